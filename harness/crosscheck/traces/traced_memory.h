// A program's device memory, rebuilt from its trace one launch at a time.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "results/trace.h"

namespace twinptx {

// A byte of a region.
struct RegionPlace {
  std::size_t region = 0;
  std::uint64_t offset = 0;
};

// A word of a launch's arguments that leads into a region.
struct ArgumentPointer {
  std::size_t argument = 0;
  std::size_t byte = 0;  // within the argument
  RegionPlace place;
};

// Counts the halves of launches: first the host changes memory, and then the kernel does.
using Moment = std::int64_t;

// A launch, with what is known of it once those before it have been read.
struct Step : TracedLaunch {
  std::int64_t index = 0;  // among the launches of all threads, from 0
  std::vector<ArgumentPointer> pointers;
  // Of what the host has put into the allocations that it points to, if other threads than the main
  // one made them.
  std::uint64_t input_digest = 0;

  [[nodiscard]] Moment start() const { return 2 * index; }
  [[nodiscard]] Moment end() const { return 2 * index + 1; }
};

// One page from some moment on.
struct PageVersion {
  Moment since = -1;
  const char* bytes = nullptr;
  const char* marks = nullptr;  // a StoredAs for each byte; null on a GPU
  // Before and after the host's latest change; null if it made none.
  const char* host_found = nullptr;
  const char* host_left = nullptr;
};

class TracedMemory {
 public:
  struct Page {
    std::vector<PageVersion> versions;
    std::string thread;  // of the latest launch that wrote it
    bool has_several_writers = false;
  };

  struct Region : TracedRegion {
    // The same for every variant: "allocation 3", "allocation 1 of thread 2" or "variable table".
    std::string name;
    std::string source_name;                        // of a variable; several may share it
    std::string variable;                           // "table"; empty for an allocation
    std::unordered_map<std::uint64_t, Page> pages;  // those that have changed
    std::uint64_t input_digest = 0;
  };

  explicit TracedMemory(const fs::path& folder);

  // Whether other threads than the main one allocate or launch. Only then is the memory remembered
  // further back than the start of the latest step.
  [[nodiscard]] bool has_threads() const { return reader_.has_threads(); }
  void keep_history() { keeps_history_ = true; }

  // None at the end.
  std::optional<Step> next_step();

  [[nodiscard]] PageVersion page_at(std::size_t number, std::uint64_t page, Moment moment) const;
  // 0 unless the place is aligned, and the word lies within the region.
  [[nodiscard]] std::uint64_t word_at(RegionPlace place, Moment moment) const;
  [[nodiscard]] const Region& region(std::size_t number) const { return regions_.at(number - 1); }
  // 0 if there is none.
  [[nodiscard]] std::size_t region_named(const std::string& name) const;
  // How many variables have the same name in the source as this one.
  [[nodiscard]] int copies_of(const Region& variable) const;
  // The numbers of the regions that are variables.
  [[nodiscard]] const std::vector<std::size_t>& variables() const { return variables_; }
  // Where a pointer or the handle of a texture leads, freed memory included. The end of one region
  // may be the start of another.
  [[nodiscard]] std::vector<RegionPlace> places_of(std::uint64_t pointer) const;
  // Null unless it leads to host memory, code, or other places that differ from run to run. Symbols
  // have names that are the same under every compiler.
  [[nodiscard]] const OpaqueRange* opaque_range_of(std::uint64_t pointer) const;
  // From the first opaque range that is not the host's to the end of the last.
  [[nodiscard]] const std::optional<AddressRange>& opaque_extent() const { return opaque_extent_; }

 private:
  std::string unique_variable_name(std::string name);
  void add_region(const TracedRegion& traced);
  void add_version(const Step& step, Moment moment, std::size_t number, std::uint64_t index);
  void apply(const Step& step, Moment moment, const std::vector<PageRun>& runs);
  void find_pointers(Step& step) const;

  TraceReader reader_;
  std::map<std::uint64_t, OpaqueRange> opaque_;  // by address
  std::optional<AddressRange> opaque_extent_;
  bool keeps_history_ = false;
  bool has_marks_ = false;
  std::int64_t steps_ = 0;
  std::deque<Region> regions_;
  std::vector<std::size_t> variables_;
  std::map<std::string, std::size_t> by_name_;
  std::map<std::string, int> copies_;
  std::map<std::uint64_t, std::size_t> by_address_;
  std::map<std::uint64_t, std::uint64_t> handles_;  // to addresses
};

class AllocationPairing;

// The same launch in two runs, and the memory of each. A side is 0 or 1.
struct StepPair {
  std::array<const TracedMemory*, 2> runs{};
  std::array<const Step*, 2> steps{};
  const AllocationPairing* allocations = nullptr;
};

// The numbers of one region in two runs; 0 if a run lacks it.
using RegionPair = std::array<std::size_t, 2>;

}  // namespace twinptx
