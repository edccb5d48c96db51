#include "pipeline/device_link.h"

#include <algorithm>
#include <cassert>
#include <unordered_map>

#include "support/error.h"
#include "toolchain/device_tools.h"

namespace twinptx::pipeline {
namespace {

using SharedUnit = std::shared_ptr<const Evaluation>;

// The unit with the first definition of each name. Several programs may share a compile database,
// so linking everything at once would meet names that are defined twice.
using Definitions = std::unordered_map<std::string_view, SharedUnit>;

std::vector<std::string_view> symbols_of(const ptx::Module& module, bool defined) {
  std::vector<std::string_view> names;
  for (const auto& function : module.functions) {
    if (function.body.empty() != defined) {
      names.push_back(function.name);
    }
  }
  for (const auto& variable : module.variables) {
    if (variable.is_extern != defined) {
      names.push_back(variable.name);
    }
  }
  return names;
}

// `start` comes first.
std::vector<SharedUnit> units_needed_by(const SharedUnit& start, const Definitions& definitions) {
  std::vector needed{start};
  for (std::size_t at = 0; at < needed.size(); ++at) {
    for (const auto name : symbols_of(needed[at]->ptx->module, false)) {
      if (const auto definition = definitions.find(name); definition != definitions.end()) {
        add_unique(needed, definition->second);
      }
    }
  }
  return needed;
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
    for (const auto name : symbols_of(unit->ptx->module, true)) {
      definitions.emplace(name, unlinked.back());
    }
  }
  runner.pool().parallel_for(units.size(), [&](std::size_t at) {
    if (!units[at]->kernels().empty()) {
      link_with(*units[at], units_needed_by(unlinked[at], definitions), runner);
    }
  });
}

}  // namespace twinptx::pipeline
