// What `check --exact` compares besides a kernel's PTX listing: all else that decides what the
// kernel does. The text of string literals is left out, since __FILE__ would tie it to a folder.
#pragma once

#include <optional>
#include <string>

#include "binary/cubin_digests.h"
#include "pipeline/evaluate.h"
#include "policy/goldens/format.h"
#include "ptx/program_variables.h"

namespace twinptx::pipeline {

// Keeps the digests of what the kernels of one evaluation share.
class KernelDigester {
 public:
  explicit KernelDigester(const Evaluation& evaluation);

  // `kernel` is one of the evaluation's. What it has nothing of is left out.
  golden::Digests digests_of(const binary::CubinKernel& kernel);

 private:
  void add_ptx_digests(const ptx::Declaration& entry, golden::Digests& digests);
  const std::string& every_function_digest();

  const Evaluation& evaluation_;
  std::vector<const ptx::Module*> modules_;  // its own first, then those that it was linked with
  ptx::ProgramVariables variables_{modules_};
  std::optional<std::string> every_function_;
  std::optional<binary::CubinDigests> cubin_;  // only if the cubin was ready-made
};

}  // namespace twinptx::pipeline
