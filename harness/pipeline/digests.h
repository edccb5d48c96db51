// What `check --exact` compares besides a kernel's PTX listing: all else that decides what the
// kernel does. The text of string literals is left out, since __FILE__ would tie it to a folder.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "binary/cubin_digests.h"
#include "pipeline/evaluate.h"
#include "policy/goldens/format.h"
#include "ptx/kernel.h"

namespace twinptx::pipeline {

struct InitialValue {
  std::string digest;  // empty if the variable starts with none
  std::vector<std::string_view> pointees;
};

// Keeps the digests of what the kernels of one evaluation share.
class KernelDigester {
 public:
  explicit KernelDigester(const Evaluation& evaluation);

  // `kernel` is one of the evaluation's. What it has nothing of is left out.
  golden::Digests digests_of(const binary::CubinKernel& kernel);

 private:
  void add_ptx_digests(const ptx::Declaration& entry, golden::Digests& digests);
  [[nodiscard]] const ptx::Variable* variable_of(const ptx::Term& term,
                                                 const ptx::Function& function) const;
  [[nodiscard]] std::string layout_text(const ptx::Kernel& kernel) const;
  Strings variables_reached(const ptx::Kernel& kernel);
  const InitialValue& value_of(std::string_view symbol);
  const std::string& every_function_digest();

  const Evaluation& evaluation_;
  std::vector<const ptx::Module*> modules_;  // its own first, then those that it was linked with
  std::map<std::string_view, const ptx::Variable*> variables_;
  std::map<std::string_view, InitialValue> values_;
  std::optional<std::string> every_function_;
  std::optional<binary::CubinDigests> cubin_;  // only if the cubin was ready-made
};

}  // namespace twinptx::pipeline
