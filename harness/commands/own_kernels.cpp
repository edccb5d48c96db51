#include "commands/own_kernels.h"

#include "binary/elf.h"
#include "model/closed_libraries.h"
#include "pipeline/launches/launch_kernels.h"

namespace twinptx::commands {
namespace {

// One that it is linked with, or names to dlopen.
bool loads_closed_library(const fs::path& executable) {
  const MappedFile file(executable);
  if (!binary::is_elf(file.bytes())) {
    return false;
  }
  for (const auto& section : binary::parse_elf(file.bytes()).sections) {
    if (is_one_of(section.name, {".dynstr", ".rodata"}) &&
        std::ranges::any_of(split(section.bytes, '\0'), [](std::string_view text) {
          return is_closed_library_name(text) && contains(text, ".so");
        })) {
      return true;
    }
  }
  return false;
}

}  // namespace

void launch_own_kernels(const fs::path& executable, const pipeline::RunOptions& options,
                        const workspace::Workspace& workspace, Report& report) {
  if (report.failures.empty() || !is_file(executable) || !loads_closed_library(executable) ||
      pipeline::invention_of(options.invent, workspace) == workspace::Invention::none) {
    return;
  }
  const auto backend = choose_backend(options.on);
  if (!backend.is_emulator()) {
    return;
  }
  const auto plan = make_launch_plan(backend.arch, workspace);
  pipeline::LaunchRequest request{.settings = launch_settings(options, backend, workspace),
                                  .launched = report.launched_kernels};
  // What is in `linked` counts as a source whose object has been built.
  for (const auto& unit : plan.inputs.units) {
    if (unit.is_source()) {
      request.linked.push_back(unit.path);
    }
  }
  launch_kernels(plan, request, workspace, report);
}

}  // namespace twinptx::commands
