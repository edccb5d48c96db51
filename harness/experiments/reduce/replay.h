// Looks for a fault in one fixed launch: a result that differs, or a finding of the emulator.
#pragma once

#include "experiments/reduce/fault.h"

namespace twinptx::experiments::reduce {

// Runs the fault's kernel under each variant. Throws if one does not build, or lacks the kernel.
launches::Replayed replay(const Fault& fault, const std::vector<Variant>& variants,
                          const Unit& unit, const launches::FixedLaunch& launch,
                          const Workspace& workspace);

// Whether a side has a clean launch, and the results that the witness is to have.
bool bears_out(const Witness& witness, const launches::ReplayedSide& side);

std::optional<Sighting> sight_by_replay(const Fault& fault, const Unit& unit,
                                        const launches::FixedLaunch& launch, Likeness likeness,
                                        const Workspace& workspace);

}  // namespace twinptx::experiments::reduce
