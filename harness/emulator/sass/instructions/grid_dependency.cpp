// What orders a launch with its dependents: ACQBULK is griddepcontrol.wait, and PREEXIT the
// trigger.
#include "emulator/core/access.h"
#include "emulator/core/dependent_launch.h"
#include "emulator/sass/instructions/families.h"

namespace twinptx::emulator::machine_code {

void decode_dependency_wait(Decoder& decoder) {
  decoder.emit([](Warp& warp, Word*, Mask mask) { wait_for_dependencies(warp, mask); });
}

void decode_trigger(Decoder& decoder) {
  decoder.emit([](Warp& warp, Word*, Mask mask) { trigger_dependents(warp, mask); });
}

// Only one for the whole device matters, to a dependent launch.
void decode_memory_barrier(Decoder& decoder) {
  decoder.ignore({"SC", "ALL", "CTA", "SM", "VC", "MMIO"});
  if (decoder.take_one_of({"GPU", "SYS"})) {
    auto& site = decoder.new_site();
    site.scope = Scope::device;
    site.releases = true;
    decoder.emit([&site](Warp& warp, Word*, Mask mask) { run_fence(warp, mask, site); });
  }
}

}  // namespace twinptx::emulator::machine_code
