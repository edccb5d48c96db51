#include "commands/cc.h"

#include <algorithm>

#include "pipeline/programs/link.h"
#include "support/error.h"
#include "toolchain/depfile.h"

namespace twinptx::commands {
namespace {

std::string write_object(pipeline::Evaluation evaluation, const CcOptions& options) {
  const auto& job = evaluation.job;
  auto& compiled = evaluation.compiled;
  write_file(options.output, compiled.output);
  if (!options.depfile.empty()) {
    write_file(options.depfile, toolchain::format_depfile(options.output, compiled.dependencies));
  }
  for (const auto& flag : job.options.untranslated) {
    compiled.messages += fmt::format("twinptx: warning: {} has no equivalent of {} [portability]\n",
                                     job.compiler.label(), flag);
  }
  if (!compiled.portability.errors.empty()) {
    compiled.messages += fmt::format(
        "{}: warning: clang builds this only through twinptx's compatibility header "
        "[portability]\n",
        job.source);
  }
  return compiled.messages;
}

bool is_link_input(const std::string& name) {
  return is_one_of(fs::path(name).extension().string(), {".o", ".a", ".so"}) ||
         contains(name, ".so.");
}

}  // namespace

std::string compile_or_link(const CcOptions& options, const Workspace& workspace) {
  const auto& inputs = workspace.request.inputs;
  const bool links = std::ranges::all_of(inputs, is_link_input);
  if (workspace.request.with.size() != 1 || workspace.is_whole_project ||
      (!links && inputs.size() > 1)) {
    throw Error("cc takes one --with, and either one source or the objects to link");
  }
  auto variant = find_variants(workspace).front();
  variant.keeps_paths = true;
  const auto archs = requested_or_default_architectures(workspace);
  const workspace::Unit first{.path = workspace::absolute_input(inputs.front())};
  if (!links) {
    return write_object(evaluate(first, variant, archs, pipeline::Stage::object, workspace),
                        options);
  }
  for (const auto& arch : archs) {
    workspace::require_architecture(arch, variant.compiler.toolkit, *workspace.runner);
  }
  std::vector<fs::path> objects;
  std::ranges::transform(inputs, std::back_inserter(objects), workspace::absolute_input);
  pipeline::link_program(objects, {first}, variant, archs, fs::absolute(options.output),
                         *workspace.runner);
  return "";
}

}  // namespace twinptx::commands
