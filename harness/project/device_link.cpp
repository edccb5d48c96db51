#include "project/device_link.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "support/error.h"
#include "support/parallel.h"
#include "toolchain/device_tools.h"

namespace twinptx::project {
namespace {

// The first definition of each name, as an index. Several programs may share a compile database, so
// linking everything at once would meet names that are defined twice.
using Definers = std::unordered_map<std::string_view, std::size_t>;

std::vector<std::string_view> symbols_of(const Compilation& compilation, bool defined) {
  std::vector<std::string_view> names;
  for (const auto& function : compilation.module->functions) {
    if (function.body.empty() != defined) {
      names.push_back(function.name);
    }
  }
  for (const auto& variable : compilation.module->variables) {
    if (variable.is_extern != defined) {
      names.push_back(variable.name);
    }
  }
  return names;
}

// The unit at `start` comes first.
std::vector<const Compilation*> units_needed_by(std::size_t start, const Compilations& compilations,
                                                const Definers& definers) {
  std::vector<const Compilation*> needed{compilations[start].get()};
  for (std::size_t at = 0; at < needed.size(); ++at) {
    for (const auto name : symbols_of(*needed[at], false)) {
      if (const auto definer = definers.find(name); definer != definers.end()) {
        add_unique(needed, compilations[definer->second].get());
      }
    }
  }
  return needed;
}

std::string link_units(const std::vector<const Compilation*>& units, toolchain::Runner& runner) {
  std::vector<std::string_view> cubins;
  cubins.reserve(units.size());
  for (const auto* unit : units) {
    cubins.emplace_back(unit->image.cubin);
  }
  return toolchain::link_cubins(cubins, units[0]->job.compiler.toolkit, units[0]->arch, runner);
}

// The linked cubin also holds the kernels of the other units.
void adopt_linked(Compilation& compilation, std::string linked,
                  const std::vector<const Compilation*>& units) {
  const auto is_foreign = [&](const binary::CubinKernel& kernel) {
    return compilation.entry_of(kernel) == nullptr;
  };
  const auto own =
      std::ranges::count_if(binary::parse_cubin(linked).kernels, std::not_fn(is_foreign));
  if (own == std::ssize(compilation.cubin.kernels)) {
    compilation.image.cubin = std::move(linked);
    compilation.cubin = binary::parse_cubin(compilation.image.cubin);
    std::erase_if(compilation.cubin.kernels, is_foreign);
    compilation.linked.assign(units.begin() + 1, units.end());
    for (const auto* other : compilation.linked) {
      compilation.log->functions.insert(other->log->functions.begin(), other->log->functions.end());
    }
  }
}

}  // namespace

void link_relocatable(const Compilations& compilations, toolchain::Runner& runner) {
  Definers definers;
  for (std::size_t at = 0; at < compilations.size(); ++at) {
    for (const auto name : symbols_of(*compilations[at], true)) {
      definers.emplace(name, at);
    }
  }
  Strings linked(compilations.size());
  parallel_for(compilations.size(), runner.jobs(), [&](std::size_t at) {
    const auto& compilation = *compilations[at];
    try {
      if (!compilation.cubin.kernels.empty()) {
        linked[at] = link_units(units_needed_by(at, compilations, definers), runner);
      }
    } catch (const Error& error) {
      // nvlink refuses if a callee is in a file that was not given. A crash or a hang is no answer.
      if (!contains(error.what(), "nvlink error")) {
        throw;
      }
    }
  });
  for (std::size_t at = 0; at < compilations.size(); ++at) {
    if (!linked[at].empty()) {
      adopt_linked(*compilations[at], std::move(linked[at]),
                   units_needed_by(at, compilations, definers));
    }
  }
}

}  // namespace twinptx::project
