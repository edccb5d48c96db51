#include "project/plan.h"

#include <algorithm>
#include <map>

#include "project/ready_made.h"
#include "project/selection.h"
#include "project/shard.h"
#include "project/shown_path.h"
#include "support/error.h"
#include "toolchain/architectures.h"
#include "toolchain/device_tools.h"

namespace twinptx::project {
namespace {

// nvcc's "all" is every plain architecture, and "all-major" the first of each generation.
Strings expand_architecture(const std::string& arch, Plan& plan, toolchain::Runner& runner) {
  if (arch == "native") {
    add_unique(plan.not_checked,
               fmt::format("the architecture `native`, which depends on the machine: {} stands in "
                           "for it unless --arch is given",
                           default_architecture));
    return {std::string(default_architecture)};
  }
  if (!is_one_of(arch, {"all", "all-major"})) {
    return {arch};
  }
  auto archs = toolchain::supported_architectures(plan.variants.front().compiler.toolkit, runner);
  std::erase_if(archs, [&, oldest = archs.at(0)](const std::string& each) {
    return !is_digit(each.back()) || (arch == "all-major" && each.back() != '0' && each != oldest);
  });
  return archs;
}

Strings source_architectures(const Unit& unit, Plan& plan, Session& session) {
  auto asked = requested_architectures(session);
  asked = asked.empty() ? toolchain::flag_architectures(unit.flags) : asked;
  Strings archs;
  for (const auto& name : asked.empty() ? Strings{std::string(default_architecture)} : asked) {
    for (const auto& arch : expand_architecture(name, plan, session.runner)) {
      add_unique(archs, arch);
    }
  }
  return archs;
}

void require_requested_architectures(Plan& plan, Session& session) {
  for (const auto& name : requested_architectures(session)) {
    for (const auto& arch : expand_architecture(name, plan, session.runner)) {
      for (const auto& variant : plan.variants) {
        require_architecture(arch, variant.compiler.toolkit, session.runner);
      }
    }
  }
}

// What one ready-made file holds, and what of it is looked at.
struct FileCoverage {
  Strings held;
  Strings chosen;
  Strings only_as_ptx;
  std::map<std::string, int> units_without;
};

void add_ready_made_targets(std::size_t index, const Request& request, Plan& plan,
                            FileCoverage& file) {
  const auto& code = plan.inputs.units[index].code;
  const auto held = held_architectures(code);
  const bool has_cubins =
      std::ranges::count(code, binary::CodeKind::cubin, &binary::DeviceCode::kind) > 0;
  for (const auto& arch : request.archs.empty() ? held : real_architectures(request.archs)) {
    const auto chosen = choose_code(code, arch);
    if (chosen.cubin == nullptr && chosen.ptx == nullptr) {
      ++file.units_without[arch];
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
    plan.not_checked.push_back(fmt::format("{} for {} where it holds only PTX (--facts-only)", name,
                                           prose_list(file.only_as_ptx)));
  }
  for (const auto& [arch, count] : file.units_without) {
    if (is_in(arch, file.chosen)) {
      plan.not_checked.push_back(
          fmt::format("{} of {}, with no code for {}", count_of(count, "unit"), name, arch));
    } else {
      plan.inputs.failures.push_back({name, "",
                                      fmt::format("it holds no PTX or cubin for {}", arch),
                                      "it has code for " + prose_list(file.held)});
    }
  }
}

void report_base_limits(const BaseTree& base, Plan& plan) {
  for (const auto& name : base.stand_ins) {
    plan.not_checked.push_back(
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
    const auto old = base.find(scope).value_or("");
    for (const auto& unit : is_folder(old) ? read_inputs({old}).units : std::vector<Unit>{}) {
      if (const auto inside = path_within(unit.path, old); inside && !is_file(scope / *inside)) {
        add_unique(plan.not_checked, fmt::format("{}, which only {} has",
                                                 shown_path(scope / *inside), base.revision));
      }
    }
  }
  if (plan.inputs.has_database) {
    plan.not_checked.push_back(fmt::format(
        "changes of flags: {} is built with those of today's compile database", base.revision));
  }
}

}  // namespace

Strings requested_architectures(const Session& session) {
  auto archs = session.request.archs;
  archs = archs.empty() ? toolchain::flag_architectures(shared_flags(session)) : archs;
  return real_architectures(archs.empty() ? session.config.archs : archs);
}

void require_architecture(const std::string& arch, const toolchain::Toolkit& toolkit,
                          toolchain::Runner& runner) {
  if (const auto known = toolchain::supported_architectures(toolkit, runner); !is_in(arch, known)) {
    throw Error("CUDA {} knows no architecture `{}`", toolkit.version.text(), arch)
        .hint("give --arch one of " + join(known, ", "));
  }
}

Plan make_plan(const Strings& input_names, Session& session) {
  Plan plan{read_inputs(input_names)};
  const auto& units = plan.inputs.units;
  if (std::ranges::any_of(units, &Unit::is_source)) {
    plan.variants = find_variants(session);
    require_requested_architectures(plan, session);
    if (const auto& base = plan.variants.front().base) {
      report_base_limits(*base, plan);
    }
  }
  std::map<fs::path, FileCoverage> files;
  for (std::size_t index = 0; index < units.size(); ++index) {
    if (!units[index].is_source()) {
      add_ready_made_targets(index, session.request, plan, files[units[index].path]);
      continue;
    }
    for (const auto& arch : source_architectures(units[index], plan, session)) {
      plan.targets.push_back({index, arch});
    }
  }
  for (const auto& [path, file] : files) {
    report_coverage(shown_path(path), file, plan);
  }
  keep_own_shard(plan, session);
  return plan;
}

Report start_report(std::string command, const Plan& plan) {
  Report report{.command = std::move(command),
                .failures = plan.inputs.failures,
                .not_checked = plan.not_checked,
                .shard = plan.shard};
  std::ranges::transform(plan.variants, std::back_inserter(report.variants), variant_info);
  if (!std::ranges::all_of(plan.inputs.units, &Unit::is_source)) {
    report.variants.push_back({.name = std::string(prebuilt_variant)});
  }
  return report;
}

}  // namespace twinptx::project
