// The findings of register-spill and occupancy: a kernel is short of registers, or takes too many.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/facts.h"
#include "model/finding_values.h"

namespace twinptx::findings {

// The finding's cause says which limit forced it.
struct RegisterSpill {
  Figure store_bytes;  // these two are unknown for ready-made code
  Figure load_bytes;
  std::int64_t instructions = 0;
  std::optional<std::int64_t> registers;  // that the limit allows
  Figure launch_bound_threads;
  Figure launch_bound_blocks;
  std::string largest_variable;  // of those in registers; empty if none stands out
  std::int64_t largest_variable_bytes = 0;
};

struct Occupancy {
  std::int64_t resource = 0;  // registers, bytes or barriers, as the finding's cause says
  std::int64_t blocks_per_sm = 0;
  std::int64_t percent = 0;
};

struct LowerOccupancy {
  Occupancy own;
  Occupancy rival;
  std::string rival_variant;
  std::int64_t block_threads = 0;
  bool is_block_assumed = false;           // it has no launch bounds, and no launch is known
  std::optional<std::int64_t> safe_bound;  // threads, if no launch has more
};

Sentences describe(const RegisterSpill& spill, const Finding& finding);
Sentences describe(const LowerOccupancy& occupancy, const Finding& finding);

}  // namespace twinptx::findings
