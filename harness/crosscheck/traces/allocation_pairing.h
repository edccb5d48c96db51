// Which region of one run is which of another.
//
// Variables pair by name, and allocations by their order. But compilers evaluate the arguments of
// `k<<<1, 1>>>(make(), make())` in different orders. So two allocations of one size and from the
// same lines also pair if each is first handed to a kernel in the same place.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "crosscheck/traces/traced_memory.h"

namespace twinptx {

class AllocationPairing {
 public:
  // Lines in `system_folders` do not count.
  AllocationPairing(std::array<const TracedMemory*, 2> runs, Strings system_folders)
      : runs_(runs), system_folders_(std::move(system_folders)) {}

  // Follows the launch's arguments, and the pointers that the host has stored for it.
  void add_launch(const StepPair& pair);
  // In the other run; 0 if it has none.
  [[nodiscard]] std::size_t partner_of(std::size_t side, std::size_t region) const;

  // Some were paired out of order, although their lines did not tell them apart.
  bool has_guessed = false;

 private:
  const std::vector<int>& lines_of(const TracedRegion& region);
  bool may_pair(RegionPair regions, RegionPair former);
  bool pair_out_of_order(RegionPair regions);
  void add_pointers(RegionPlace left, RegionPlace right);
  void add_stored_pointers(const StepPair& pair, RegionPair regions, std::uint64_t page);

  std::array<const TracedMemory*, 2> runs_;
  Strings system_folders_;
  std::array<std::map<std::size_t, std::size_t>, 2> partners_;  // those out of order
  std::array<std::set<std::size_t>, 2> settled_;                // a kernel has had them
  std::vector<RegionPair> unsearched_;                          // for stored pointers
  std::map<std::string, std::vector<int>> lines_;               // by stack
};

}  // namespace twinptx
