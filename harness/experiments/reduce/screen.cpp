#include "experiments/reduce/screen.h"

#include "experiments/reduce/recipe.h"
#include "experiments/reduce/witnesses.h"

namespace twinptx::experiments::reduce {
namespace {

// A maintainer would close a report whose source draws one of these.
constexpr std::array screened_warnings{
    "uninitialized",    "sometimes-uninitialized", "conditional-uninitialized",
    "return-type",      "return-stack-address",    "array-bounds",
    "null-dereference", "division-by-zero",        "shift-count-overflow",
    "unsequenced",      "infinite-recursion",      "undefined-internal"};

}  // namespace

Screen::Screen(const Fault& fault, const Specimen& model, const Workspace& workspace) {
  const auto clang = under_clang(fault.bad, workspace);
  if (!clang) {
    return;
  }
  arguments_ = recipe_for(*clang, fault, model).compiler;
  append(arguments_, {"--cuda-device-only", "-fno-caret-diagnostics"});
  write_file(folder_ / "empty.cu", "");
  Command precompile{arguments_, folder_.path()};
  append(precompile.arguments, {"-S", "-Xclang", "-emit-pch", "empty.cu", "-o", "cuda.pch"});
  if (workspace.runner->run(precompile).status == 0) {
    append(arguments_, {"-Xclang", "-include-pch", "-Xclang", folder_ / "cuda.pch"});
  }
  arguments_.emplace_back("-fsyntax-only");
  for (const auto* const warning : screened_warnings) {
    arguments_.push_back(fmt::format("-W{}", warning));
  }
  const auto outcome = parse(model, workspace);
  for (const auto* const warning : screened_warnings) {
    const bool is_drawn = contains(outcome.err, fmt::format("-W{}]", warning));
    arguments_.push_back(fmt::format("-W{}={}", is_drawn ? "no-error" : "error", warning));
  }
  arguments_.emplace_back("-Wfatal-errors");
  if (outcome.status != 0 && fault.finding.rule == Rule::portability) {
    wanted_error_ = fault.complaint;
  }
  if (!admits(model, workspace)) {
    arguments_.clear();
  }
}

Outcome Screen::parse(const Specimen& specimen, const Workspace& workspace) const {
  const TempFolder folder;
  write_file(folder / repro_name, specimen.text + specimen.tail);
  Command command{arguments_};
  command.arguments.push_back(folder / repro_name);
  return workspace.runner->run(command);
}

bool Screen::admits(const Specimen& specimen, const Workspace& workspace) const {
  if (arguments_.empty()) {
    return true;
  }
  const auto outcome = parse(specimen, workspace);
  return wanted_error_.empty() ? outcome.status == 0 : contains(outcome.err, wanted_error_);
}

}  // namespace twinptx::experiments::reduce
