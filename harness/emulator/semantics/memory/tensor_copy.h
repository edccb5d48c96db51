// Copies between a box of a tensor and a tile of shared memory (PTX ISA 5.5 and 9.7.9.25.5), as an
// H200 makes them.
#pragma once

#include "emulator/semantics/memory/bulk_copy.h"

namespace twinptx::emulator::semantics {

struct TensorCopy {
  CopyForm form;  // with a barrier it is a load, and else a store
  AddressOperand tile;
  AddressOperand map;
  const Site* map_site = nullptr;  // from make_map_site
  std::vector<Slot> coordinates;
  bool is_im2col = false;
  std::vector<BitField> offsets;  // of a load with im2col
};

// From a blank one for 16 bytes.
const Site& make_map_site(Site& site);

Action tensor_copy_action(TensorCopy operands);

}  // namespace twinptx::emulator::semantics
