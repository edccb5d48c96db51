// Finds the launches after which two runs of a program hold different device memory.
//
// A byte counts only if a kernel changed it in at least one run. Stored pointers agree if they lead
// to the same offset of the same allocation, or both to places that the trace does not follow.
#pragma once

#include <twinptx/values.h>

#include <set>

#include "crosscheck/traced_memory.h"

namespace twinptx {

struct MemoryDifference {
  std::array<std::size_t, 2> regions{};  // its number in each run; 0 if a run has no such region
  std::string region_name;
  std::string variable;  // if the region is one
  HostStack allocation_site;
  std::uint64_t offset = 0;  // of the first element that differs
  std::string argument;      // "argument 2", if one leads there
  std::uint64_t offset_from_argument = 0;
  ElementType type;
  bool type_is_guessed = false;
  std::array<std::string, 2> values;
  std::size_t count = 0;     // of the elements that differ by more than the tolerance
  bool is_rounding = false;  // floating-point values, all within a few ULP
};

struct LaunchDifference {
  std::int64_t number = 0;                              // from 1
  std::array<std::optional<TracedLaunch>, 2> launches;  // none if a run had ended
  // Empty if the runs launched different kernels, or one of them faulted.
  std::optional<MemoryDifference> memory;
  std::string differing_input;  // what the host had already given them differently, if anything
};

// Approximate instructions that only one run used in a kernel.
struct OneSidedApproximation {
  std::size_t side = 0;
  std::string symbol;
  HostStack site;  // of its first such launch
  Strings opcodes;
};

class TraceComparison {
 public:
  // The tolerance holds for floating-point values only.
  TraceComparison(const fs::path& left, const fs::path& right, const Tolerance& tolerance);

  // None at the end, which also follows a difference that is not in memory.
  std::optional<LaunchDifference> next_difference();

  // These tell of the launches so far.
  std::int64_t launches = 0;
  std::int64_t changed_bytes = 0;  // in whole pages
  bool used_tolerance = false;
  std::vector<OneSidedApproximation> approximations;
  Strings not_checked;

 private:
  using Changes = std::array<TracedMemory::OldPages, 2>;
  struct Slice;

  bool is_same_pointer(std::uint64_t left, std::uint64_t right) const;
  std::map<std::string, std::set<std::uint64_t>> changed_pages(const Changes& changes) const;
  std::vector<Slice> slices_of(std::size_t region) const;
  std::vector<Slice> differing_slices(const std::string& name, const std::set<std::uint64_t>& pages,
                                      const Changes& changes);
  // Adds the words of one page that differ. Returns whether any bytes were passed over as padding.
  bool add_differing_words(std::array<std::size_t, 2> regions, std::uint64_t page,
                           const Changes& changes, std::vector<Slice>& slices) const;
  std::optional<MemoryDifference> judge(Slice& slice);
  std::optional<MemoryDifference> compare_region(const std::string& name,
                                                 const std::set<std::uint64_t>& pages,
                                                 const Changes& changes);
  bool is_same_argument(const std::vector<std::uint8_t>& left,
                        const std::vector<std::uint8_t>& right) const;
  void note_host_changes(const Changes& changes);
  void note_approximations();
  std::string differing_input() const;

  std::array<TracedMemory, 2> runs_;
  Tolerance tolerance_;
  std::set<std::string> differing_inputs_;  // names of regions
  bool ended_ = false;
};

}  // namespace twinptx
