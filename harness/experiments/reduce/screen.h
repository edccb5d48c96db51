// Turns away, in a fraction of a compile, a candidate that is no C++ or that has plainly undefined
// behaviour. Most are such. It is clang's parser, with CUDA's own headers precompiled.
#pragma once

#include "experiments/reduce/fault.h"

namespace twinptx::experiments::reduce {

class Screen {
 public:
  // It objects to nothing that `model` has. If clang cannot read that, it lets all pass.
  Screen(const Fault& fault, const Specimen& model, const Workspace& workspace);

  [[nodiscard]] bool admits(const Specimen& specimen, const Workspace& workspace) const;

 private:
  [[nodiscard]] Outcome parse(const Specimen& specimen, const Workspace& workspace) const;

  TempFolder folder_;
  Strings arguments_;         // empty to let all pass
  std::string wanted_error_;  // if clang's refusal is the fault
};

}  // namespace twinptx::experiments::reduce
