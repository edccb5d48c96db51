// A program's device memory, rebuilt from its trace one launch at a time.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/trace.h"

namespace twinptx {

class TracedMemory {
 public:
  using PageId = std::pair<std::size_t, std::uint64_t>;  // a region's number, and a page in it
  using OldPages = std::map<PageId, const char*>;        // as they were before a change

  struct Region : TracedRegion {
    // The same for every variant: "allocation 3" or "variable table".
    std::string name;
    std::string variable;            // "table"; empty for an allocation
    std::vector<const char*> pages;  // empty once it is freed
  };

  struct Place {
    std::size_t region = 0;
    std::uint64_t offset = 0;
  };

  explicit TracedMemory(const fs::path& folder);

  // Moves to just before the next launch, and returns what the host changed. None at the end.
  std::optional<OldPages> prepare_launch();
  // Moves to just after it, and returns what the kernel changed.
  OldPages finish_launch();

  [[nodiscard]] const TracedLaunch& launch() const { return launch_; }
  [[nodiscard]] const Region& region(std::size_t number) const { return regions_.at(number - 1); }
  // 0 if there is none.
  [[nodiscard]] std::size_t region_named(const std::string& name) const;
  // Where a pointer leads, freed memory included. The end of one region may be the start of
  // another.
  [[nodiscard]] std::vector<Place> places_of(std::uint64_t pointer) const;
  // Whether it leads to host memory, code, or other places that differ from run to run.
  [[nodiscard]] bool is_opaque_pointer(std::uint64_t pointer) const;

 private:
  std::string unique_variable_name(const std::string& symbol);
  void add_region(const TracedRegion& traced);
  OldPages apply(const std::vector<PageRun>& runs);

  TraceReader reader_;
  TracedLaunch launch_;
  std::vector<Region> regions_;
  std::map<std::string, std::size_t> by_name_;
  std::map<std::string, int> copies_;
  std::map<std::uint64_t, std::size_t> by_address_;
  std::size_t allocations_ = 0;
};

}  // namespace twinptx
