// Which regions, pointers and inputs of one run stand for which of another, in one launch.
//
// Pointers agree if they lead to the same offset of the same region, function, variable or string.
#pragma once

#include <string>
#include <vector>

#include "crosscheck/traces/traced_memory.h"

namespace twinptx {

enum class PointerMatch : std::uint8_t {
  same,
  different,  // or they are no pointers
  unknown,    // if they are pointers, both lead to places of one kind that have no name
};

class Correspondence {
 public:
  explicit Correspondence(const StepPair& pair);

  // In the other run; 0 if it has none.
  [[nodiscard]] std::size_t partner_of(std::size_t side, std::size_t region) const;
  [[nodiscard]] PointerMatch match_pointers(std::array<std::uint64_t, 2> values) const;
  // What the host has given the two launches differently: "argument 2", the name of a region, or
  // nothing.
  [[nodiscard]] std::string differing_input() const;

 private:
  [[nodiscard]] bool is_same_argument(const std::vector<std::uint8_t>& left,
                                      const std::vector<std::uint8_t>& right) const;
  [[nodiscard]] bool has_differing_input(RegionPair regions) const;

  StepPair pair_;
  std::vector<RegionPair> own_allocations_;  // of other threads than the main one
};

}  // namespace twinptx
