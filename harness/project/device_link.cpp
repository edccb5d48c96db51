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

std::vector<std::string_view> cubins_needed_by(std::size_t start, const Compilations& compilations,
                                               const Definers& definers) {
  std::vector<std::size_t> needed{start};
  std::vector<std::string_view> cubins;
  for (std::size_t at = 0; at < needed.size(); ++at) {
    const auto& compilation = *compilations[needed[at]];
    cubins.emplace_back(compilation.image.cubin);
    for (const auto name : symbols_of(compilation, false)) {
      if (const auto definer = definers.find(name); definer != definers.end()) {
        add_unique(needed, definer->second);
      }
    }
  }
  return cubins;
}

// The linked cubin also holds the kernels of the other units.
void adopt_linked(Compilation& compilation, std::string linked) {
  const auto is_foreign = [&](const binary::CubinKernel& kernel) {
    return compilation.entry_of(kernel) == nullptr;
  };
  const auto own =
      std::ranges::count_if(binary::parse_cubin(linked).kernels, std::not_fn(is_foreign));
  if (own == std::ssize(compilation.cubin.kernels)) {
    compilation.image.cubin = std::move(linked);
    compilation.cubin = binary::parse_cubin(compilation.image.cubin);
    std::erase_if(compilation.cubin.kernels, is_foreign);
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
        linked[at] =
            toolchain::link_cubins(cubins_needed_by(at, compilations, definers),
                                   compilation.job.compiler.toolkit, compilation.arch, runner);
      }
    } catch (const Error&) {
      linked[at].clear();  // a callee is in a file that was not given
    }
  });
  for (std::size_t at = 0; at < compilations.size(); ++at) {
    if (!linked[at].empty()) {
      adopt_linked(*compilations[at], std::move(linked[at]));
    }
  }
}

}  // namespace twinptx::project
