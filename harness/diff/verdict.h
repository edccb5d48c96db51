// Decides how far two listings agree. Every verdict short of `changed` is a proof, so it errs
// towards `changed`.
#pragma once

#include <cstdint>
#include <vector>

#include "model/kernel_diff.h"
#include "model/listing.h"

namespace twinptx::diff {

Verdict judge(const Listing& left, const Listing& right);

// A one-to-one correspondence of registers and labels, built up pair by pair.
class Renaming {
 public:
  Renaming(const Listing& left, const Listing& right);
  // False if either name already corresponds to another.
  bool bind(int left, int right);
  bool bind(const ListingLine& left, const ListingLine& right);

 private:
  std::vector<int> to_right_;
  std::vector<int> to_left_;
};

// Follows values through a listing in the order of its text.
struct Values {
  // By line: a hash of its shape and of the values that it reads.
  std::vector<std::uint64_t> hashes;
  // By line and name: the line that last wrote it, or -1.
  std::vector<std::vector<int>> writers;
};

Values follow_values(const Listing& listing);

}  // namespace twinptx::diff
