// Holds a launch's SASS to its PTX, and finds out why they differ.
//
// The PTX has run in the real memory, with all checks. The SASS then runs from the snapshot. Where
// the two have stored different values, each thing that ptxas is free to do is tried in turn, on
// the PTX or on a further build, and the words that it explains are set aside:
//
//   addresses, NaNs   are told by their bits
//   unspecified       the PTX has read a clock or the active mask, or has divided by zero
//   the schedule      it gives other results under another seed
//   unwritten values  these words change when registers and memory start with other contents
//   fusing            with --fmad=false, the SASS agrees with the PTX taken literally
//   approximations    these words change when approximate results are nudged, and ptxas may fold
//   those races             the race check has a finding
//
// What is left is a mismatch. It is the fault of ptxas if another level or version of it agrees
// with the PTX. The real memory gets the SASS's values where those are what a GPU would leave.
#pragma once

#include "emulator/assembler/results.h"
#include "emulator/assembler/twin.h"
#include "model/findings/assembler.h"

namespace twinptx::emulator::assembler {

// A launch whose PTX has run to its end.
struct EndedLaunch {
  const Grid& grid;
  std::uint64_t most_loops = 0;
  const Snapshot& snapshot;
  Listener* sass_observer = nullptr;  // of the SASS that ships

  [[nodiscard]] Outcome trial(const TrialOptions& options) const {
    return run_trial(grid, most_loops, snapshot, options);
  }
};

// At most one is set.
struct Verdict {
  std::optional<findings::OpenResult> open;
  std::optional<findings::AssemblerMismatch> mismatch;
  const Site* site = nullptr;  // of the mismatch
};

// `ptx` is the text of the kernel's unit. Throws Error if the SASS cannot be run.
Verdict hold_to_ptx(const EndedLaunch& launch, Twin& twin, std::string_view ptx);

// Whether a result of the launch changes when approximate instructions give slightly other values.
bool depends_on_approximations(const EndedLaunch& launch);

}  // namespace twinptx::emulator::assembler
