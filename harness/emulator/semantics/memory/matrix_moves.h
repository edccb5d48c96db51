// Moves matrices between memory and the registers of a whole warp (PTX ISA 9.7.14).
//
// Which lane's register holds an element is no business of the program, so for the race check the
// warp makes the access as one: it comes after all that its lanes did before, and before the rest.
#pragma once

#include <vector>

#include "emulator/core/code.h"
#include "emulator/core/warp_access.h"
#include "emulator/semantics/fragment.h"

namespace twinptx::emulator::semantics {

// One to four 8 by 8 matrices of 16-bit elements, each in one register.
struct MatrixMove {
  AddressOperand rows;  // lane 8m + r gives row r of matrix m
  std::vector<Slot> slots;
  bool transposes = false;
  const Site* row_site = nullptr;  // of a whole row, for its alignment
  const Site* site = nullptr;      // of what a lane moves at a time
};

// One matrix, whose lines lie `stride` elements apart.
struct FragmentMove {
  AddressOperand matrix;
  std::vector<Slot> slots;
  FragmentLayout layout;
  Slot stride = 0;
  bool by_columns = false;
  std::size_t register_bytes = 0;
  const Site* site = nullptr;   // of one element, or one byte of smaller ones
  bool by_whole_lines = false;  // ptxas makes an ldmatrix of it
};

// The site says whether they load or store. Both are for a Collective of the whole warp.
Action matrix_move_action(const MatrixMove& move);
Action fragment_move_action(const FragmentMove& move);

}  // namespace twinptx::emulator::semantics
