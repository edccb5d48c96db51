#include "diff/renaming.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace twinptx::diff {

Renaming::Renaming(const Listing& left, const Listing& right)
    : to_right_(static_cast<std::size_t>(left.name_count), unbound),
      to_left_(static_cast<std::size_t>(right.name_count), unbound) {}

bool Renaming::bind(int left, int right) {
  assert(left >= 0 && std::cmp_less(left, to_right_.size()));
  assert(right >= 0 && std::cmp_less(right, to_left_.size()));
  auto& forward = to_right_[static_cast<std::size_t>(left)];
  auto& backward = to_left_[static_cast<std::size_t>(right)];
  if (forward == unbound && backward == unbound) {
    forward = right;
    backward = left;
  }
  return forward == right;
}

bool Renaming::bind(const ListingLine& left, const ListingLine& right) {
  return std::ranges::equal(left.names, right.names,
                            [&](const NameUse& a, const NameUse& b) { return bind(a.id, b.id); });
}

}  // namespace twinptx::diff
