// A one-to-one correspondence between the registers and labels of two listings.
#pragma once

#include <vector>

#include "model/listing.h"

namespace twinptx::diff {

class Renaming {
 public:
  Renaming(const Listing& left, const Listing& right);

  // Pairs two names. False if either already corresponds to another.
  bool bind(int left, int right);
  // Pairs the names of two lines, in order.
  bool bind(const ListingLine& left, const ListingLine& right);

 private:
  static constexpr int unbound = -1;

  std::vector<int> to_right_;
  std::vector<int> to_left_;
};

}  // namespace twinptx::diff
