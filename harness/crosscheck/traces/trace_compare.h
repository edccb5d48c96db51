// Finds the launches after which two runs of a program hold different device memory.
//
// Where threads of the host update one word in an order that differs between the runs, it is
// compared once both runs have made the same launches.
#pragma once

#include <twinptx/values.h>

#include <set>

#include "crosscheck/traces/allocation_pairing.h"
#include "crosscheck/traces/launch_pairing.h"
#include "crosscheck/traces/word_judge.h"

namespace twinptx {

struct LaunchDifference {
  std::array<std::optional<TracedLaunch>, 2> launches;  // none if a run made no such launch
  // Empty if the runs launched different kernels, or one of them faulted.
  std::optional<MemoryDifference> memory;
  std::string differing_input;  // what the host had already given them differently, if anything
  bool both_faulted = false;

  // Of the left run, if that made the launch.
  [[nodiscard]] findings::LaunchName name() const;
};

// Approximate instructions that only one run used in a kernel.
struct OneSidedApproximation {
  std::size_t side = 0;
  std::string symbol;
  HostStack site;  // of its first such launch
  Strings opcodes;
};

using PageSet = std::set<std::uint64_t>;

struct ComparisonOptions {
  Tolerance tolerance;
  // A run that was stopped from outside says nothing by the launches that it lacks.
  std::array<bool, 2> is_cut_short{};
  TypeSources types;
  Strings system_folders;
  std::array<fs::path, 2> programs;
};

class TraceComparison {
 public:
  TraceComparison(const fs::path& left, const fs::path& right, const ComparisonOptions& options);
  TraceComparison(const TraceComparison&) = delete;
  TraceComparison& operator=(const TraceComparison&) = delete;
  ~TraceComparison() = default;

  // None at the end, which also follows a difference that is not in memory.
  std::optional<LaunchDifference> next_difference();
  // Lets the latest difference in memory pass. Those that may follow from it are then only listed
  // as not checked: in the same kernel, or in one whose arguments lead to memory that differs.
  void accept_difference();

  [[nodiscard]] bool has_threads() const {
    return runs_[0].has_threads() || runs_[1].has_threads();
  }

  // These tell of the launches so far.
  std::int64_t launches = 0;
  std::int64_t changed_bytes = 0;  // in whole pages
  bool used_tolerance = false;
  bool presumed_padding = false;
  std::vector<OneSidedApproximation> approximations;
  std::set<std::string> not_checked;

 private:
  struct PostponedWord {
    StepPair pair;  // the latest that wrote it
    DifferingWord word;
  };

  std::optional<StepPair> next_pair();
  bool are_comparable(const TracedLaunch& left, const TracedLaunch& right);
  std::optional<LaunchDifference> compare_launches(const StepPair& pair);
  std::optional<MemoryDifference> compare_lone_region(RegionPair regions);
  bool has_comparable_sizes(const StepPair& pair, RegionPair regions);
  bool postpone(const StepPair& pair, RegionPair regions, DifferingWord word);
  void note_writer(const StepPair& pair, RegionPair regions, std::uint64_t page);
  void compare_last_words(const StepPair& first, const StepPair& second, RegionPair regions,
                          std::uint64_t page);
  std::optional<MemoryDifference> take_verdict(const WordJudge& judge, RegionPair regions);
  std::optional<MemoryDifference> compare_region(const StepPair& pair, RegionPair regions,
                                                 const PageSet& pages);
  [[nodiscard]] bool follows_accepted(const StepPair& pair, std::size_t region) const;
  std::optional<LaunchDifference> compare_regions(const StepPair& pair);
  std::optional<LaunchDifference> compare_postponed(Moment moment);
  void note_approximations(const StepPair& pair);
  void note_stray_stores(const StepPair& pair);

  std::array<TracedMemory, 2> runs_;
  ComparisonOptions options_;
  AllocationPairing allocations_;
  ProgramTypes signature_types_;                             // unless the options have better ones
  std::set<std::array<std::string, 2>> comparable_kernels_;  // by symbols that differ
  bool ended_ = false;
  std::optional<StepPair> differing_pair_;  // of the latest difference in memory
  std::set<std::string> accepted_kernels_;  // by the left run's symbols
  std::set<std::size_t> accepted_regions_;  // of the left run
  std::array<std::vector<Step>, 2> steps_;  // all if there are threads, and else the latest

  // The rest is for programs with threads.
  std::vector<StepIndices> pairs_;
  std::size_t next_pair_ = 0;
  std::int64_t furthest_right_ = -1;  // of the steps that were compared
  bool is_reordered_ = false;
  std::map<std::pair<RegionPair, std::uint64_t>, PostponedWord> postponed_;  // by offset
  // By page, since both runs had last made the same launches.
  std::map<std::pair<RegionPair, std::uint64_t>, std::vector<StepPair>> writers_;
};

}  // namespace twinptx
