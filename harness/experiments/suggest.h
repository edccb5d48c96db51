// --suggest: evaluates again with other flags and compilers, and keeps what made a finding go away.
#pragma once

#include <vector>

#include "pipeline/examine.h"

namespace twinptx::experiments {

// "frame 192 to 0, registers 40 to 64"
std::string changed_figures(const KernelFacts& old_facts, const KernelFacts& new_facts);

// Does nothing unless the request has --suggest.
class Suggester {
 public:
  explicit Suggester(const workspace::Workspace& workspace);

  // Fills in the `remedies` of the findings. May be called from several threads.
  void add_remedies(const pipeline::EvaluatedTarget& target, pipeline::Examined& examined) const;

  // One remark, so that a search which found nothing is seen to have run.
  void add_summary(Report& report) const;

 private:
  const workspace::Workspace& workspace_;
  std::vector<toolchain::Compiler> compilers_;  // all that work here, each with a toolkit
};

}  // namespace twinptx::experiments
