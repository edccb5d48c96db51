#include "workspace/plan.h"

#include <algorithm>
#include <map>

#include "support/error.h"
#include "toolchain/device_tools.h"
#include "toolchain/flags/architectures.h"
#include "toolchain/flags/nvcc_environment.h"
#include "workspace/ready_made.h"
#include "workspace/shard.h"

namespace twinptx::workspace {
namespace {

// Those of nvcc's command line, to which its environment adds.
Strings architectures_of(toolchain::Flags flags) {
  return toolchain::flag_architectures(
      toolchain::with_environment_flags(std::move(flags), toolchain::Family::clang));
}

Strings expand_architecture(const std::string& arch, Plan& plan, toolchain::Runner& runner) {
  if (arch == "native") {
    add_unique(plan.not_checked,
               fmt::format("the architecture `native`, which depends on the machine: {} stands in "
                           "for it unless --arch is given",
                           default_architecture));
    return {std::string(default_architecture)};
  }
  return toolchain::architectures_meant_by(arch, plan.variants.front().compiler.toolkit, runner);
}

Strings source_architectures(const Unit& unit, Plan& plan, const Workspace& workspace) {
  auto asked = requested_architectures(workspace);
  if (asked.empty()) {
    asked = architectures_of(unit.flags);
  }
  if (asked.empty()) {
    asked.emplace_back(default_architecture);
  }
  Strings archs;
  for (const auto& name : asked) {
    for (const auto& arch : expand_architecture(name, plan, *workspace.runner)) {
      add_unique(archs, arch);
    }
  }
  return archs;
}

void require_requested_architectures(Plan& plan, const Workspace& workspace) {
  for (const auto& name : requested_architectures(workspace)) {
    for (const auto& arch : expand_architecture(name, plan, *workspace.runner)) {
      for (const auto& variant : plan.variants) {
        require_architecture(arch, variant.compiler.toolkit, *workspace.runner);
      }
    }
  }
}

void report_overruled_architectures(Plan& plan, const Workspace& workspace) {
  const auto requested = requested_architectures(workspace);
  auto overruled = architectures_of({});
  std::erase_if(overruled, [&](const std::string& arch) { return is_in(arch, requested); });
  if (!requested.empty() && !overruled.empty()) {
    plan.not_checked.emplace_back(
        fmt::format("{} of NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS, since {} was asked for",
                    prose_list(overruled), prose_list(requested)));
  }
}

Strings architectures_in_flags_of(const Config& config) {
  return toolchain::flag_architectures(
      toolchain::parse_flags(config.flags, toolchain::Family::nvcc, config.folder()));
}

// The config's list is easily forgotten when the build moves on.
void report_architectures_beyond_config(Plan& plan, const Workspace& workspace) {
  const auto& config = workspace.config;
  const auto in_flags = architectures_in_flags_of(config);
  if (config.archs.empty() && in_flags.empty()) {
    return;
  }
  auto known = requested_architectures(workspace);
  append(known, toolchain::real_architectures(config.checked_elsewhere));
  auto listed = toolchain::real_architectures(config.archs);
  auto overruled = listed;
  std::erase_if(overruled, [&](const std::string& arch) { return is_in(arch, known); });
  if (!in_flags.empty() && !overruled.empty() && workspace.request.archs.empty()) {
    plan.not_checked.emplace_back(
        fmt::format("{} of the config's `arch`, as its `flags` ask for {}", prose_list(overruled),
                    prose_list(in_flags)));
  }
  append(known, listed);
  Strings beyond;
  for (const auto& unit : plan.inputs.units) {
    for (const auto& arch : toolchain::flag_architectures(unit.flags)) {
      if (!is_in(arch, known) && arch != "native") {
        add_unique(beyond, arch);
      }
    }
  }
  if (!beyond.empty()) {
    plan.not_checked.emplace_back(
        fmt::format("{} of the compile database, which `{}` of the config leaves out",
                    prose_list(beyond), in_flags.empty() ? "arch" : "flags"));
  }
}

void report_architectures_of_one_variant(Plan& plan) {
  for (const auto& variant : plan.variants) {
    for (const auto& arch : toolchain::flag_architectures(variant.own_flags)) {
      if (std::ranges::count(plan.targets, arch, &Target::arch) == 0) {
        add_unique(plan.not_checked,
                   fmt::format("{} in the flags of {}: all variants take the same, from --arch",
                               arch, variant.name));
      }
    }
  }
}

// A real architecture is built from one PTX, though the flags may give it several.
void report_unbuilt_ptx(const Unit& unit, const Strings& archs, Plan& plan,
                        const Workspace& workspace) {
  auto flags = unit.flags;
  append(flags, shared_flags(workspace));
  for (const auto& arch : toolchain::passed_over_ptx(flags, archs)) {
    add_unique(plan.not_checked,
               fmt::format("the PTX for {}, since another -gencode makes code for the same GPU",
                           replace_all(arch, "sm_", "compute_")));
  }
}

// Of the architectures that the user's own build has, the one whose code would run on `gpu`.
std::string program_architecture(const std::string& gpu, Plan& plan, const Workspace& workspace) {
  Strings named;
  for (const auto& unit : plan.inputs.units) {
    auto flags = shared_flags(workspace);
    if (toolchain::flag_architectures(flags).empty()) {
      flags = unit.flags;
    }
    for (const auto& arch : architectures_of(flags)) {
      add_unique(named, arch);
    }
  }
  if (named.empty()) {
    named = toolchain::real_architectures(workspace.config.archs);
  }
  const auto is_any = [](const std::string& arch) { return toolchain::cuda_arch_value(arch) == 0; };
  if (named.empty() || std::ranges::any_of(named, is_any)) {
    return gpu;
  }
  auto usable = named;
  for (const auto& variant : plan.variants) {
    const auto known = supported_architectures(variant.compiler.toolkit, *workspace.runner);
    std::erase_if(usable, [&](const std::string& arch) { return !is_in(arch, known); });
  }
  if (const auto best = toolchain::best_for_gpu(usable, gpu)) {
    std::erase(named, *best);
    if (!named.empty() && plan.variants.size() > 1) {
      plan.not_checked.emplace_back(fmt::format(
          "the code for {}: that for {} is run unless --arch is given", prose_list(named), *best));
    }
    return *best;
  }
  plan.not_checked.emplace_back(
      fmt::format("the code for {}, which the flags or the config ask for: {} is built and run "
                  "unless --arch is given",
                  prose_list(named), gpu));
  return gpu;
}

// What one ready-made file holds, and what of it is looked at.
struct FileCoverage {
  Strings held;
  Strings chosen;
  Strings only_as_ptx;
  Strings only_for_lto;  // in some unit
  std::map<std::string, int> units_without;
};

void add_ready_made_targets(std::size_t index, const Request& request, Plan& plan,
                            FileCoverage& file) {
  const auto& code = plan.inputs.units[index].code;
  const auto held = held_architectures(code);
  const bool has_cubins =
      std::ranges::count(code, binary::CodeKind::cubin, &binary::DeviceCode::kind) > 0;
  const auto wanted = request.archs.empty() ? held : toolchain::real_architectures(request.archs);
  for (const auto& arch : wanted) {
    const auto chosen = choose_code(code, arch);
    if (chosen.cubin == nullptr && chosen.ptx == nullptr) {
      ++file.units_without[arch];
      if (is_in(arch, held)) {
        add_unique(file.only_for_lto, arch);
      }
    } else if (chosen.cubin == nullptr && has_cubins && request.facts_only) {
      add_unique(file.only_as_ptx, arch);
    } else {
      plan.targets.push_back({index, arch});
      add_unique(file.chosen, arch);
    }
  }
  for (const auto& arch : held) {
    add_unique(file.held, arch);
  }
}

void report_coverage(const std::string& name, const FileCoverage& file, Plan& plan) {
  if (!file.only_as_ptx.empty()) {
    plan.not_checked.emplace_back(fmt::format("{} for {} where it holds only PTX (--facts-only)",
                                              name, prose_list(file.only_as_ptx)));
  }
  for (const auto& [arch, count] : file.units_without) {
    const bool is_for_lto = is_in(arch, file.only_for_lto);
    if (is_in(arch, file.chosen)) {
      plan.not_checked.emplace_back(
          fmt::format("{} of {}, with no code for {}{}", count_of(count, "unit"), name, arch,
                      is_for_lto ? " but for link-time optimisation" : ""));
    } else if (is_for_lto) {
      plan.inputs.failures.push_back(
          {name, "", fmt::format("its code for {} is for link-time optimisation", arch),
           "pass the linked program or library, or build without -dlto, code=lto_NN and "
           "-foffload-lto"});
    } else {
      plan.inputs.failures.push_back({name, "",
                                      fmt::format("it holds no PTX or cubin for {}", arch),
                                      "it has code for " + prose_list(file.held)});
    }
  }
}

void report_deleted_sources(const BaseTree& base, const fs::path& scope, Plan& plan) {
  const auto old_scope = base.find(scope);
  if (!old_scope || !is_folder(*old_scope)) {
    return;
  }
  for (const auto& unit : read_inputs({*old_scope}).units) {
    const auto inside = path_within(unit.path, *old_scope);
    if (inside && !is_file(scope / *inside)) {
      add_unique(plan.not_checked,
                 fmt::format("{}, which only {} has", shown_path(scope / *inside), base.revision));
    }
  }
}

void report_base_limits(const BaseTree& base, Plan& plan) {
  for (const auto& name : base.missing_submodules) {
    plan.not_checked.emplace_back(
        fmt::format("the submodule {} at {}: that commit of it is not here, so the working tree's "
                    "stands in",
                    name, base.revision));
  }
  for (const auto& unit : plan.inputs.units) {
    if (unit.is_source() && !base.find(unit.path)) {
      add_unique(plan.not_checked, fmt::format("{} against {}, which has no such file",
                                               shown_path(unit.path), base.revision));
    }
  }
  for (const auto& scope : plan.inputs.scopes) {
    report_deleted_sources(base, scope, plan);
  }
  if (plan.inputs.has_database) {
    plan.not_checked.emplace_back(fmt::format(
        "changes of flags: {} is built with those of today's compile database", base.revision));
  }
}

}  // namespace

Strings requested_architectures(const Workspace& workspace) {
  auto archs = workspace.request.archs;
  if (archs.empty() && !toolchain::flag_architectures(shared_flags(workspace)).empty()) {
    archs = architectures_of(shared_flags(workspace));
  }
  if (archs.empty()) {
    archs = workspace.config.archs;
  }
  return toolchain::real_architectures(archs);
}

Strings requested_or_default_architectures(const Workspace& workspace) {
  auto archs = requested_architectures(workspace);
  if (archs.empty()) {
    archs = architectures_of({});
  }
  if (archs.empty()) {
    archs.emplace_back(default_architecture);
  }
  return archs;
}

void require_architecture(const std::string& arch, const toolchain::Toolkit& toolkit,
                          toolchain::Runner& runner) {
  if (const auto known = toolchain::supported_architectures(toolkit, runner); !is_in(arch, known)) {
    throw Error("CUDA {} knows no architecture `{}`", toolkit.version.text(), arch)
        .hint("give --arch one of " + join(known, ", "));
  }
}

Plan make_plan(const Strings& input_names, const Workspace& workspace) {
  Plan plan{read_inputs(input_names)};
  const auto& units = plan.inputs.units;
  if (std::ranges::any_of(units, &Unit::is_source)) {
    plan.variants = find_variants(workspace);
    require_requested_architectures(plan, workspace);
    report_overruled_architectures(plan, workspace);
    report_architectures_beyond_config(plan, workspace);
    if (const auto* base = base_of(plan.variants)) {
      report_base_limits(*base, plan);
    }
  }
  std::map<fs::path, FileCoverage> files;
  for (std::size_t index = 0; index < units.size(); ++index) {
    if (!units[index].is_source()) {
      add_ready_made_targets(index, workspace.request, plan, files[units[index].path]);
      continue;
    }
    const auto archs = source_architectures(units[index], plan, workspace);
    for (const auto& arch : archs) {
      plan.targets.push_back({index, arch});
    }
    report_unbuilt_ptx(units[index], archs, plan, workspace);
  }
  for (const auto& [path, file] : files) {
    report_coverage(shown_path(path), file, plan);
  }
  report_architectures_of_one_variant(plan);
  keep_own_shard(plan, workspace);
  return plan;
}

Plan make_program_plan(const std::string& gpu_arch, const Workspace& workspace) {
  Plan plan{read_inputs(workspace.request.inputs)};
  require_readable(plan.inputs);
  for (const auto& unit : plan.inputs.units) {
    if (!unit.is_source()) {
      throw Error("{} is not a source, a test binary or a results folder", shown_path(unit.path));
    }
  }
  plan.variants = find_variants(workspace);
  auto archs = toolchain::real_architectures(workspace.request.archs);
  if (archs.empty()) {
    archs = {program_architecture(gpu_arch, plan, workspace)};
  }
  for (const auto& arch : archs) {
    for (const auto& variant : plan.variants) {
      require_architecture(arch, variant.compiler.toolkit, *workspace.runner);
    }
    for (std::size_t unit = 0; unit < plan.inputs.units.size(); ++unit) {
      plan.targets.push_back({unit, arch});
    }
  }
  report_architectures_of_one_variant(plan);
  if (const auto* base = base_of(plan.variants)) {
    report_base_limits(*base, plan);
  }
  return plan;
}

Plan make_launch_plan(const std::string& gpu_arch, const Workspace& workspace) {
  const auto& inputs = workspace.request.inputs;
  if (std::ranges::all_of(read_inputs(inputs).units, &Unit::is_source)) {
    return make_program_plan(gpu_arch, workspace);
  }
  auto plan = make_plan(inputs, workspace);
  std::map<std::size_t, Strings> archs;  // by unit
  for (const auto& target : std::exchange(plan.targets, {})) {
    archs[target.unit].push_back(target.arch);
  }
  for (const auto& [unit, held] : archs) {
    plan.targets.push_back({unit, toolchain::best_for_gpu(held, gpu_arch).value_or(held.front())});
  }
  return plan;
}

Report start_report(Subcommand command, const Plan& plan) {
  Report report{.command = command,
                .failures = plan.inputs.failures,
                .not_checked = plan.not_checked,
                .shard = plan.shard};
  append(report.not_checked, plan.inputs.not_checked);
  std::ranges::transform(plan.variants, std::back_inserter(report.variants), variant_info);
  if (!std::ranges::all_of(plan.inputs.units, &Unit::is_source)) {
    report.variants.push_back({.name = std::string(prebuilt_variant)});
  }
  return report;
}

}  // namespace twinptx::workspace
