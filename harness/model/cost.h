// What one kernel costs under one variant: its counts, and the estimate that is made of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/counts.h"
#include "model/enum_names.h"

namespace twinptx {

// A ratio of estimates under this is within their error, and counts as no change.
inline constexpr double least_felt_ratio = 1.1;
inline constexpr double usual_slowdown_limit = 1.2;

// What can bound the time of a launch.
enum class Resource : std::uint8_t {
  none,
  issue,
  fp32,
  logic,
  multiplier,
  fp64,
  special,
  tensor,
  l1,
  constants,
  l2_loads,
  l2_stores,
  dram,
  atomics,
  contention,
  fences,
  block_starts,
  latency,
};

inline constexpr std::size_t resource_count = static_cast<std::size_t>(Resource::latency) + 1;

inline std::span<const std::string_view> enum_names(Resource /*unused*/) {
  static constexpr std::string_view names[resource_count] = {
      "",        "issue",   "fp32",       "logic",     "multiplier",   "fp64",
      "special", "tensor",  "l1",         "constants", "l2-loads",     "l2-stores",
      "dram",    "atomics", "contention", "fences",    "block-starts", "latency"};
  return names;
}

// Reads on from "bound by ".
std::string_view resource_text(Resource resource);

// "1.7", or "12".
std::string ratio_text(double ratio);
// "1.7 times slower by estimate", "1.3 times faster by estimate" or "no slower by estimate".
std::string estimate_text(double ratio);

struct LineCost {
  Location location;  // line 0 holds the code that has none
  std::string text;
  Counts counts;
  double relative_time = 0;  // its part of KernelCost::relative_time
};

// What the kernel ran on.
enum class Workload : std::uint8_t { none, invented, stated, cases, program };

inline std::span<const std::string_view> enum_names(Workload /*unused*/) {
  static constexpr std::string_view names[] = {"", "invented", "stated", "cases", "program"};
  return names;
}

struct KernelCost {
  std::string kernel;
  std::string source;
  std::string arch;
  std::string variant;
  OpenEnum<Workload> workload;
  std::optional<Counts> counts;  // nothing below is known without them
  std::string obstacle;          // why there are none
  std::optional<std::int64_t> resident_warps;
  std::optional<double> relative_time;  // to the kernel's fastest variant
  std::optional<double> golden_ratio;   // to its golden, on the golden's launches
  OpenEnum<Resource> bound;
  std::string card;               // whose constants the estimate has
  bool is_card_measured = false;  // or else they are from published figures
  std::vector<LineCost> lines;    // the dearest first; empty where there was nothing to explain
};

}  // namespace twinptx
