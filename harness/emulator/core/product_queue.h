// The matrix products that a warpgroup has issued and not yet waited for (PTX ISA 9.7.15).
//
// On a GPU the parts of the four warps are one operation, which reads a tile once for all. So it
// starts only after each has issued its part, and the first that waits completes them all. CUTLASS
// counts on both. A product completes as late as the program allows, so that a missing wait shows.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "emulator/device.h"

namespace twinptx::emulator {

struct Site;
struct Warp;

inline constexpr unsigned warpgroup_warps = 4;

// One warp's part of a product.
class AsyncProduct {
 public:
  AsyncProduct() = default;
  AsyncProduct(const AsyncProduct&) = delete;
  AsyncProduct& operator=(const AsyncProduct&) = delete;
  virtual ~AsyncProduct() = default;

  // The addresses in shared memory that it will read, of Site::bytes each.
  [[nodiscard]] virtual std::vector<Address> chunks(Warp& warp) const = 0;
  // Takes over what the four parts have in common from that of the first warp, before they start.
  virtual void follow(const AsyncProduct& first) = 0;
  // Reads shared memory through `reader`, and writes the accumulators. `first` is the part of the
  // first warp, which may be this one and has otherwise just completed.
  virtual void complete(Warp& reader, const AsyncProduct& first) = 0;
};

// What products have done with one register, or with the one that it is a copy of.
struct RegisterHistory {
  std::uint64_t summed_by = 0;  // the latest product that has it as an accumulator
  std::uint64_t read_by = 0;    // or as A
  const Site* product = nullptr;
  const Site* writer = nullptr;  // that has changed it, and that no compiler can have moved there
  std::uint64_t fences = 0;      // before the writer
  bool is_derived = false;       // it only follows from an accumulator, by arithmetic
};

// A warp's products are numbered from 1.
struct ProductQueue {
  std::vector<std::unique_ptr<AsyncProduct>> pending;  // the latest ones
  std::uint64_t issued = 0;
  std::uint64_t committed = 0;
  std::uint64_t awaited = 0;
  std::vector<std::uint64_t> groups;  // the last product of each that has not been waited for
  const Site* latest = nullptr;

  // Only PTX has these, since ptxas orders the registers of machine code.
  std::uint64_t fences = 0;
  bool has_waited_since_fence = false;
  std::vector<std::vector<RegisterHistory>> registers;  // by the depth of their function's call
};

// Stops the launch if a warp of the warpgroup can no longer take part.
void issue_product(Warp& warp, const Site& site, std::unique_ptr<AsyncProduct> product);
// An action that follows the issue. It suspends the warp until the others have issued theirs, which
// orders the product but none of their own accesses.
void meet_warpgroup(Warp& warp);
void commit_products(Warp& warp);
// For all committed groups but the latest `pending_groups`.
void wait_for_product_groups(Warp& warp, std::size_t pending_groups);
// In these two, for the products up to and including the one with that number.
void wait_for_products(Warp& warp, std::uint64_t last);
// The accumulators get their values, and the products still count as in flight.
void complete_products(Warp& warp, std::uint64_t last);

// For a warp whose last lanes are about to exit.
void leave_warpgroup(Warp& warp);

}  // namespace twinptx::emulator
