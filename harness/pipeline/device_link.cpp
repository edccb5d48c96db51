#include "pipeline/device_link.h"

#include <algorithm>
#include <cassert>
#include <unordered_map>

#include "model/symbol_name.h"
#include "support/error.h"
#include "toolchain/device_tools.h"

namespace twinptx::pipeline {
namespace {

using SharedUnit = std::shared_ptr<const Evaluation>;

struct Definition {
  SharedUnit unit;
  bool is_weak = false;  // of an inline function or a template, so all are meant to be alike
};

// Several programs may share a compile database, so linking everything at once would meet names
// that are defined twice.
using Definitions = std::unordered_map<std::string_view, std::vector<Definition>>;

void add_definitions(const SharedUnit& unit, Definitions& definitions) {
  const auto add = [&](std::string_view name, ptx::Linkage linkage) {
    if (linkage != ptx::Linkage::internal) {
      definitions[name].push_back({unit, linkage == ptx::Linkage::weak});
    }
  };
  for (const auto& function : unit->ptx->module.functions) {
    if (!function.body.empty()) {
      add(function.name, function.linkage);
    }
  }
  for (const auto& variable : unit->ptx->module.variables) {
    if (!variable.is_extern) {
      add(variable.name, variable.linkage);
    }
  }
}

std::vector<std::string_view> undefined_symbols(const ptx::Module& module) {
  std::vector<std::string_view> names;
  for (const auto& function : module.functions) {
    if (function.body.empty()) {
      names.push_back(function.name);
    }
  }
  for (const auto& variable : module.variables) {
    if (variable.is_extern) {
      names.push_back(variable.name);
    }
  }
  return names;
}

struct LinkSet {
  std::vector<SharedUnit> units;  // the one that it was made for comes first
  Limits guesses;
};

// The more, the likelier it is that the unit belongs to this program: it is linked already, has
// more of its folders in common with the first unit, or has its flags.
auto kinship(const Evaluation& unit, const LinkSet& program) {
  const auto& own = program.units.front()->job;
  const auto folder = own.source.parent_path();
  const auto other = unit.job.source.parent_path();
  const auto common = std::distance(folder.begin(), std::ranges::mismatch(folder, other).in1);
  const bool is_linked = std::ranges::count(program.units, &unit, &SharedUnit::get) > 0;
  return std::tuple(is_linked, common, folder == other,
                    unit.job.options.compiler == own.options.compiler);
}

void link_definition(std::string_view name, const std::vector<Definition>& candidates,
                     LinkSet& program) {
  const auto rank = [&](const Definition& each) { return kinship(*each.unit, program); };
  const auto chosen = std::ranges::max(candidates, {}, rank);
  if (!chosen.is_weak && std::ranges::count(candidates, rank(chosen), rank) > 1) {
    program.guesses.emplace_back(
        fmt::format("{} with another `{}` than that of {}: several inputs define it, so check each "
                    "program apart",
                    shown_path(program.units.front()->job.source), canonical_name(name).name,
                    shown_path(chosen.unit->job.source)));
  }
  add_unique(program.units, chosen.unit);
}

// Its values are unknown, and nvlink refuses to link.
void note_undefined_variables(const ptx::Module& module, const Definitions& definitions,
                              LinkSet& program) {
  for (const auto& variable : module.variables) {
    if (variable.is_extern && variable.space != ptx::StateSpace::shared &&
        !definitions.contains(variable.name)) {
      program.guesses.emplace_back(fmt::format("the values of `{}`, which no input defines",
                                               canonical_name(variable.name).name));
    }
  }
}

LinkSet link_set_of(const SharedUnit& start, const Definitions& definitions) {
  LinkSet program{{start}};
  for (std::size_t at = 0; at < program.units.size(); ++at) {
    for (const auto name : undefined_symbols(program.units[at]->ptx->module)) {
      if (const auto candidates = definitions.find(name); candidates != definitions.end()) {
        link_definition(name, candidates->second, program);
      }
    }
    note_undefined_variables(program.units[at]->ptx->module, definitions, program);
  }
  return program;
}

// Nothing if nvlink refuses, as when a callee is in a file that was not given.
std::optional<std::string> link_units(const std::vector<SharedUnit>& units,
                                      toolchain::Runner& runner) {
  std::vector<std::string_view> cubins;
  cubins.reserve(units.size());
  for (const auto& unit : units) {
    cubins.emplace_back(unit->machine->bytes);
  }
  try {
    return toolchain::link_cubins(cubins, units[0]->job.compiler.toolkit, units[0]->arch, runner);
  } catch (const Error& error) {
    if (!toolchain::is_refusal_of_nvlink(error)) {
      throw;  // a crash or a hang is no answer
    }
    return std::nullopt;
  }
}

// `units` start with the evaluation's own.
void link_with(Evaluation& evaluation, const std::vector<SharedUnit>& units,
               toolchain::Runner& runner) {
  auto bytes = link_units(units, runner);
  if (!bytes) {
    return;
  }
  const auto linked = parse_machine_code(std::move(*bytes), evaluation.machine->log);
  // The linked cubin also holds the kernels of the other units.
  std::erase_if(linked->cubin.kernels, [&](const binary::CubinKernel& kernel) {
    return evaluation.entry_of(kernel) == nullptr;
  });
  if (linked->cubin.kernels.size() != evaluation.kernels().size()) {
    return;
  }
  evaluation.linked.assign(units.begin() + 1, units.end());
  for (const auto& other : evaluation.linked) {
    const auto& functions = other->machine->log->functions;
    linked->log->functions.insert(functions.begin(), functions.end());
  }
  evaluation.machine = linked;
}

}  // namespace

void link_relocatable(const std::vector<Evaluation*>& units, toolchain::Runner& runner) {
  std::vector<SharedUnit> unlinked;
  Definitions definitions;
  for (const auto* unit : units) {
    assert(unit->ptx != nullptr && unit->linked.empty());
    unlinked.push_back(std::make_shared<const Evaluation>(*unit));
    add_definitions(unlinked.back(), definitions);
  }
  runner.pool().parallel_for(units.size(), [&](std::size_t at) {
    if (!units[at]->kernels().empty()) {
      auto program = link_set_of(unlinked[at], definitions);
      link_with(*units[at], program.units, runner);
      units[at]->not_checked = std::move(program.guesses);
    }
  });
}

}  // namespace twinptx::pipeline
