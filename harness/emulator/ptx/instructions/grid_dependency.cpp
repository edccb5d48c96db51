// griddepcontrol (PTX ISA 9.7.13).
#include "emulator/core/dependent_launch.h"
#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {

void decode_grid_dependency(Decoder& decoder) {
  if (decoder.has(Modifier::wait)) {
    decoder.emit([](Warp& warp, Word*, Mask mask) { wait_for_dependencies(warp, mask); });
  } else if (decoder.has(Modifier::launch_dependents)) {
    decoder.emit([](Warp& warp, Word*, Mask mask) { trigger_dependents(warp, mask); });
  } else {
    throw unknown_form();
  }
}

}  // namespace twinptx::emulator
