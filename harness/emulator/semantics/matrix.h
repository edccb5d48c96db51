// A warp's matrix product D = A * B + C, and its transposition (PTX ISA 9.7.14).
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "emulator/semantics/fragment.h"
#include "emulator/semantics/number_format.h"

namespace twinptx::emulator::semantics::matrix {

struct ElementType {
  unsigned bits = 0;  // in a register: 32 for tf32
  bool is_float = false;
  bool is_signed = false;
  Format format;  // of a float
};

// One matrix, as it is spread over the registers of a warp.
struct Fragment {
  ElementType type;
  std::size_t elements = 0;              // of the matrix
  std::vector<std::uint16_t> positions;  // in the matrix, for each element of each lane
  std::size_t first_slot = 0;            // in Operation::list

  unsigned register_bits() const { return std::max(type.bits, 32U); }
  std::size_t per_lane() const { return positions.size() / warp_size; }
  std::size_t registers() const { return per_lane() * type.bits / register_bits(); }
  std::size_t position(unsigned lane, std::size_t index) const {
    return positions[index * warp_size + lane];
  }
};

// B is kept by column, so that both factors of a dot product are contiguous.
Fragment fragment_of(ElementType type, const FragmentLayout& layout, bool by_column,
                     std::size_t first_slot);

// A sparse A keeps two of each four neighbours in a row, and its metadata says which (PTX ISA
// 9.7.14.6). An element of 32 bits counts as two neighbours, and two of 4 bits as one.
struct Sparsity {
  const Word* metadata = nullptr;  // by lane
  unsigned selector = 0;           // which lanes of each four hold it
  unsigned element_bits = 0;
  unsigned kept = 0;  // elements in a row

  [[nodiscard]] bool is_valid() const;
  // Of one of the kept elements, in one of a warp's 16 rows.
  [[nodiscard]] unsigned dense_column(unsigned row, unsigned at) const;

 private:
  // That hold the metadata of a row, and of the one 8 below it.
  [[nodiscard]] unsigned lanes() const;
};

// All that an instruction's modifiers and types decide.
struct Product {
  Shape shape;
  std::array<Fragment, 4> fragments;           // D, A, B and C
  unsigned step = 0;                           // how many products are added with one rounding
  Rounding rounding = Rounding::nearest_even;  // of f64
  bool satfinite = false;
  bool exclusive_or = false;  // single bits are combined with this, or else with `and`
  bool is_sparse = false;

  // By which a fragment is laid out.
  [[nodiscard]] Shape shape_of(Matrix role) const {
    return {shape.m, shape.n, is_sparse && role == Matrix::a ? shape.k / 2 : shape.k};
  }
  [[nodiscard]] Sparsity sparsity(const Word* metadata, unsigned selector) const {
    return {metadata, selector, fragments[1].type.bits, shape.k / 2};
  }
};

// `detail` points to a Product, and `list` holds the registers of its fragments. If it is sparse,
// `slots` has the row of the metadata, and then the selector itself.
void run_product(const Operation& operation, Word* frame, Mask mask);
// Of an 8 by 8 matrix of 16-bit elements.
void run_transpose(const Operation& operation, Word* frame, Mask mask);

}  // namespace twinptx::emulator::semantics::matrix
