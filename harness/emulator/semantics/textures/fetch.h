// A warp's fetch from textures, with the checked loads of its texels.
#pragma once

#include "emulator/semantics/bit_field.h"
#include "emulator/semantics/textures/objects.h"
#include "emulator/semantics/textures/sampling.h"

namespace twinptx::emulator::semantics {

struct Fetch {
  FetchForm form;
  HandleOperand handle;
  SitesBySize sites{};
  // The slots of a FetchPoint. Only those that the form has are read.
  std::array<Slot, 3> coordinates{};
  BitField layer;
  Slot level = 0;
  std::array<std::array<Slot, 3>, 2> gradients{};
  std::array<BitField, 3> offsets;
  bool scales_direction = false;  // of a cube, to a largest component of 1, as ptxas's code does

  enum class Results : std::uint8_t { words, halves, packed_halves };
  Results results_are = Results::words;
  std::array<std::optional<Slot>, 4> results;  // by channel; packed ones share a slot in pairs
  std::optional<Slot> is_resident;             // a predicate, and all memory is
  StatusFlags approximation = 0;               // is raised by a Footprint that is not exact
};

Action fetch_action(const Fetch& fetch);

}  // namespace twinptx::emulator::semantics
