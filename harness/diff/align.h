// Lines up two sequences in time that grows about linearly with their length.
#pragma once

#include <cstdint>
#include <vector>

namespace twinptx::diff {

inline constexpr int no_partner = -1;

// For each element of `left`, the index of its equal partner in `right`. Partners ascend.
std::vector<int> align(const std::vector<std::uint64_t>& left,
                       const std::vector<std::uint64_t>& right);

}  // namespace twinptx::diff
