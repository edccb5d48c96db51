// A warpgroup's asynchronous product D = A * B + D, as wgmma has it (PTX ISA 9.7.15).
//
// D has 64 rows. Each warp holds 16 of them, and of an A in registers, laid out as for mma.
#pragma once

#include "emulator/core/code.h"
#include "emulator/semantics/matrix.h"

namespace twinptx::emulator::semantics::matrix {

struct WarpgroupProduct {
  struct Factor {
    ElementType type;
    std::vector<Slot> registers;  // none if it is in shared memory, as B always is
    Slot descriptor = 0;          // a row of 64-bit values
    bool is_negated = false;
    bool is_transposed = false;
  };
  Shape shape;
  ElementType sum_type;
  std::vector<Slot> sums;
  Factor a;
  Factor b;
  Slot adds_to_sums = 0;         // a predicate; without it they start as zeros
  std::optional<Slot> metadata;  // of a sparse A
  unsigned selector = 0;
  bool satfinite = false;
  const Site* site = nullptr;  // reads 16 bytes of shared memory

  [[nodiscard]] unsigned sum_registers() const { return shape.n * sum_type.bits / 64; }
  // Whether its shape, types and registers go together.
  [[nodiscard]] bool is_valid() const;
};

// Issues the product, for a whole warp. core/product_queue.h completes it.
Action issue_action(WarpgroupProduct product);

}  // namespace twinptx::emulator::semantics::matrix
