// Compares two sides' results of a launch on a GPU. The emulator's runs give the types and lines of
// the stores, and the likely cause of a difference.
#pragma once

#include "launches/gpu/staged_launch.h"
#include "launches/verdict/causes.h"

namespace twinptx::launches {

class GpuComparer {
 public:
  // All must outlive this.
  GpuComparer(Gpu& gpu, const Subject& subject, const Tolerance& tolerance, Strings& not_checked)
      : gpu_(gpu), subject_(subject), tolerance_(tolerance), not_checked_(not_checked) {}

  // Nothing, and a line in `not_checked`, if it may not or cannot run there. The result points into
  // this object.
  std::optional<Comparison> compare(const Trial& trial, SidePair pair, const Comparison& emulated);

 private:
  const WrittenMemory& result_of(const Trial& trial, std::size_t side);
  [[nodiscard]] Cause cause_of(const Trial& trial, SidePair pair, const Comparison& emulated,
                               const Differences& differences) const;

  Gpu& gpu_;
  const Subject& subject_;
  const Tolerance& tolerance_;
  Strings& not_checked_;
  std::map<std::pair<const Trial*, std::size_t>, WrittenMemory> results_;
};

}  // namespace twinptx::launches
