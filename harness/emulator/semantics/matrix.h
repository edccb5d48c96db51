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

// All that an instruction's modifiers and types decide.
struct Product {
  Shape shape;
  std::array<Fragment, 4> fragments;           // D, A, B and C
  unsigned step = 0;                           // how many products are added with one rounding
  Rounding rounding = Rounding::nearest_even;  // of f64
  bool satfinite = false;
  bool exclusive_or = false;  // single bits are combined with this, or else with `and`
};

// `detail` points to a Product, and `list` holds the registers of its fragments.
void run_product(const Operation& operation, Word* frame, Mask mask);
// Of an 8 by 8 matrix of 16-bit elements.
void run_transpose(const Operation& operation, Word* frame, Mask mask);

}  // namespace twinptx::emulator::semantics::matrix
