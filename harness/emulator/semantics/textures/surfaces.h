// Loads, stores and reductions on surfaces (PTX ISA 9.7.11).
#pragma once

#include "emulator/semantics/textures/objects.h"

namespace twinptx::emulator::semantics {

// What becomes of an access that is out of range.
enum class Boundary : std::uint8_t { trap, clamp, zero };

enum class SurfaceReduction : std::uint8_t { add, min, max, bit_and, bit_or };

struct SurfaceAccess {
  HandleOperand handle;
  Geometry geometry = Geometry::plane;
  std::array<Slot, 3> coordinates{};  // as many as there are axes
  Slot layer = 0;
  Boundary boundary = Boundary::trap;
  // x counts texels and not bytes, and a store converts each value to the surface's format.
  bool is_formatted = false;
  SitesBySize sites{};
  std::vector<Slot> values;
  unsigned value_bytes = 4;  // of each: 1, 2, 4 or 8
  SurfaceReduction reduction = SurfaceReduction::add;
  bool is_signed = false;  // of a reduction that is not formatted
};

Action surface_load_action(const SurfaceAccess& access);
Action surface_store_action(const SurfaceAccess& access);
// `addresses` is a scratch row of 64 bits.
Action surface_reduction_action(const SurfaceAccess& access, Slot addresses);

}  // namespace twinptx::emulator::semantics
