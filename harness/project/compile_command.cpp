#include "project/compile_command.h"

#include <algorithm>

#include "project/plan.h"
#include "support/error.h"
#include "toolchain/depfile.h"
#include "toolchain/link.h"

namespace twinptx::project {
namespace {

std::string compile_to_object(const toolchain::Job& job, const CcOptions& options,
                              toolchain::Runner& runner) {
  auto compiled = toolchain::compile_object(job, runner);
  write_file(options.output, compiled.output);
  if (!options.depfile.empty()) {
    write_file(options.depfile, toolchain::format_depfile(options.output, compiled.dependencies));
  }
  for (const auto& flag : job.options.untranslated) {
    compiled.messages += fmt::format("twinptx: warning: {} has no equivalent of {} [portability]\n",
                                     job.compiler.label(), flag);
  }
  if (!compiled.portability_errors.empty()) {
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

std::string compile_or_link(const CcOptions& options, Session& session) {
  const auto& inputs = session.request.inputs;
  const bool links = std::ranges::all_of(inputs, is_link_input);
  if (session.request.with.size() != 1 || session.is_whole_project ||
      (!links && inputs.size() > 1)) {
    throw Error("cc takes one --with, and either one source or the objects to link");
  }
  const auto variant = find_variants(session).front();
  auto archs = requested_architectures(session);
  archs = archs.empty() ? Strings{std::string(default_architecture)} : archs;
  for (const auto& arch : archs) {
    require_architecture(arch, variant.compiler.toolkit, session.runner);
  }
  const auto job = make_job({.path = absolute_input(inputs.front())}, variant, archs);
  if (!links) {
    return compile_to_object(job, options, session.runner);
  }
  toolchain::LinkJob link{variant.name,
                          variant.compiler,
                          {},
                          variant.shared_flags,
                          job.options.relocatable ? archs : Strings{}};
  append(link.flags, variant.own_flags);
  std::ranges::transform(inputs, std::back_inserter(link.objects), absolute_input);
  toolchain::link_test_binary(link, fs::absolute(options.output), session.runner);
  return "";
}

}  // namespace twinptx::project
