// What was counted while a kernel's SASS ran. The table of counts is counts.def.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/location.h"

namespace twinptx {

struct Counts {
#define TWINPTX_COUNT(name) std::int64_t name = 0;
#include "model/counts.def"

  bool operator==(const Counts&) const = default;
};

struct CountInfo {
  std::string_view name;
  std::int64_t Counts::* member = nullptr;
  bool is_work = false;
};

// Inline, like the sum, because `runtime` and `results` use them without this module.
inline constexpr CountInfo count_table[] = {
#define TWINPTX_WORK(name) {#name, &Counts::name, true},
#define TWINPTX_EVIDENCE(name) {#name, &Counts::name, false},
#include "model/counts.def"
};

// The first so many are Nsight Compute's.
inline constexpr std::size_t profiler_counts = 4;

inline Counts& operator+=(Counts& sum, const Counts& more) {
  for (const auto& count : count_table) {
    sum.*count.member += more.*count.member;
  }
  return sum;
}

struct InstructionCounts {
  std::string opcode;  // with its modifiers
  Location location;   // line 0 if the cubin has no lines
  Counts counts;
};

// The launches of one kernel that have blocks of one size.
struct LaunchCounts {
  std::int64_t block_threads = 0;
  std::int64_t shared_bytes = 0;  // static and dynamic
  std::int64_t registers = 0;
  // All of the kernel's, in the order of the cubin, and then those of separate functions.
  std::vector<InstructionCounts> instructions;
};

// What one variant's SASS did in some launches.
struct CountedWork {
  std::string variant;
  std::vector<std::string> launches;  // as a golden keeps them
  std::vector<LaunchCounts> counts;
  std::string results;  // a digest
  bool has_defined_results = true;
  std::string obstacle;  // why a launch was not counted, if one was not
};

// By which the counts of a program's kernel are filed: its name, a tab, and its parameters.
std::string counted_name(std::string_view symbol);

Counts total_of(std::span<const InstructionCounts> instructions);

// Adds it to the launches of its size, if there are any.
void add_launch(LaunchCounts launch, std::vector<LaunchCounts>& launches);

// For the messages between twinptx and its own processes. Most counts of an instruction are 0, and
// are left out. parse_counts throws Error for a damaged text.
std::string counts_text(const LaunchCounts& launch);
LaunchCounts parse_counts(std::string_view text);

}  // namespace twinptx
