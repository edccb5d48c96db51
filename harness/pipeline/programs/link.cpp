#include "pipeline/programs/link.h"

#include <mutex>
#include <set>

#include "pipeline/programs/launch.h"
#include "source/declarations.h"
#include "toolchain/compatibility.h"
#include "toolchain/link.h"

namespace twinptx::pipeline {
namespace {

struct Objects {
  std::vector<fs::path> paths;  // of the units that the variant has
  bool ignores_managed = false;
  bool contracts = false;
  std::set<std::string> dropped_flags;
};

// By variant.
std::vector<Objects> build_objects(const Plan& plan, const Strings& archs, const fs::path& folder,
                                   const Workspace& workspace) {
  const auto& units = plan.inputs.units;
  const auto& variants = plan.variants;
  const std::size_t total = variants.size() * units.size();
  std::vector objects(variants.size(), Objects{std::vector<fs::path>(units.size())});
  std::mutex mutex;
  std::size_t done = 0;
  workspace.pool().parallel_for(total, [&](std::size_t index) {
    const std::size_t variant = index % variants.size();
    const std::size_t unit = index / variants.size();
    if (!has_unit(variants[variant], units[unit])) {
      return;
    }
    const auto evaluation =
        evaluate(units[unit], variants[variant], archs, Stage::object, workspace);
    objects[variant].paths[unit] = folder / fmt::format("{}.o", index);
    write_file(objects[variant].paths[unit], evaluation.compiled.output);
    const std::scoped_lock lock(mutex);
    objects[variant].ignores_managed |= toolchain::ignores_managed(evaluation.compiled.messages);
    const auto& options = evaluation.job.options;
    objects[variant].contracts |= toolchain::ptxas_contracts(options);
    objects[variant].dropped_flags.insert(options.untranslated.begin(), options.untranslated.end());
    workspace.request.progress(++done, total, unit_name(units[unit]));
  });
  for (auto& own : objects) {
    std::erase(own.paths, fs::path());
  }
  return objects;
}

}  // namespace

Strings planned_architectures(const Plan& plan) {
  Strings archs;
  for (const auto& target : plan.targets) {
    add_unique(archs, target.arch);
  }
  return archs;
}

std::vector<Program> build_programs(const Plan& plan, const fs::path& folder,
                                    const Workspace& workspace) {
  const auto archs = planned_architectures(plan);
  const auto objects = build_objects(plan, archs, folder, workspace);
  std::vector<Program> programs(plan.variants.size());
  workspace.pool().parallel_for(programs.size(), [&](std::size_t at) {
    const auto& variant = plan.variants[at];
    programs[at] = {folder / fmt::format("test_{}", at), variant.name, variant.name};
    programs[at].ignores_managed = objects[at].ignores_managed;
    programs[at].tools = code_tools_of(&variant.compiler.toolkit, workspace);
    programs[at].contracts = objects[at].contracts;
    programs[at].dropped_flags = {objects[at].dropped_flags.begin(),
                                  objects[at].dropped_flags.end()};
    link_program(objects[at].paths, plan.inputs.units, variant, archs, programs[at].path,
                 *workspace.runner);
  });
  return programs;
}

DeclaredTypes declared_types(const Plan& plan, const Workspace& workspace) {
  auto variant = std::ranges::find_if(plan.variants, [](const Variant& each) {
    return each.compiler.family == toolchain::Family::clang && !each.base;
  });
  if (variant == plan.variants.end()) {
    variant = std::prev(plan.variants.end());
  }
  std::vector<toolchain::Job> jobs;
  jobs.reserve(plan.inputs.units.size());
  for (const auto& unit : plan.inputs.units) {
    jobs.push_back(make_job(unit, *variant, planned_architectures(plan)));
  }
  return source::read_declarations(jobs, *workspace.runner);
}

void link_program(const std::vector<fs::path>& objects, const std::vector<Unit>& units,
                  const Variant& variant, const Strings& archs, const fs::path& output,
                  toolchain::Runner& runner) {
  toolchain::LinkJob link{variant.name, variant.compiler, objects, variant.flags};
  link.is_cached = !variant.keeps_paths;
  const auto is_relocatable = [&](const Unit& unit) {
    return make_job(unit, variant, archs).options.relocatable;
  };
  if (std::ranges::any_of(units, is_relocatable)) {
    link.device_link_archs = archs;
  }
  toolchain::link_test_binary(link, output, runner);
}

}  // namespace twinptx::pipeline
