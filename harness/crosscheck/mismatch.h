// From the first launch that differs to a finding. On the emulator, further runs of the program
// find the line of the store and the likely cause.
#pragma once

#include "crosscheck/judge_program.h"
#include "crosscheck/traces/trace_compare.h"

namespace twinptx {

struct Mismatch {
  std::array<std::size_t, 2> builds{};  // in the ProgramCheck
  std::array<fs::path, 2> traces;
  LaunchDifference difference;
  ProgramTypes* declared = nullptr;
  bool has_threads = false;
  bool may_be_contraction = true;      // false if the emulator saw no fused operation at all
  std::array<Strings, 2> miscompiled;  // the kernels that ptxas is known to have got wrong
};

Finding explain_mismatch(const ProgramCheck& check, const Mismatch& mismatch);

}  // namespace twinptx
