// One row of A times eight columns of B at once, with the bits of tensor_core.h. A GEMM spends its
// time here.
#pragma once

#include <span>

#include "emulator/core/simd.h"
#include "emulator/semantics/matrix.h"

namespace twinptx::emulator::semantics::matrix {

using F32x8 [[gnu::vector_size(32)]] = float;
using S32x8 [[gnu::vector_size(32)]] = S32;

// A float holds each value exactly. Only floats have exponents, which are those of a Factor.
struct alignas(32) EightFactors {
  F32x8 values;
  S32x8 exponents;
};

// `bits` has an element in the low bits of each word, and eight words for each of `factors`.
void widen_factors(ElementType type, bool negates, std::span<const Word> bits,
                   std::span<EightFactors> factors);

struct RowProduct {
  ElementType factor;  // of either matrix
  ElementType sum;
  bool satfinite = false;
  std::span<const EightFactors> a;
  const std::uint8_t* places = nullptr;  // for each element of `a`, its row of B
  std::span<const EightFactors> b;       // for each eight columns, all `b_rows` rows
  std::size_t b_rows = 0;
};

// Adds to the elements in `sums`, which has a word for each column.
void add_row_product(const RowProduct& product, std::span<Word> sums);

}  // namespace twinptx::emulator::semantics::matrix
