// Resolves names among the units of a device link (PTX ISA 11.6).
#include "emulator/ptx/loader.h"

namespace twinptx::emulator {
namespace {

// Nothing for a mere declaration.
std::optional<ptx::Linkage> linkage_of(const ptx::Variable* variable) {
  return variable->is_extern ? std::nullopt : std::optional(variable->linkage);
}

std::optional<ptx::Linkage> linkage_of(const LoadedFunction* function) {
  const auto& declaration = *function->declaration;
  return declaration.body.empty() ? std::nullopt : std::optional(declaration.linkage);
}

template <class Names>
void link_all(std::span<LoadedModule* const> modules, Names LoadedModule::* names) {
  Names chosen;
  for (const auto* module : modules) {
    for (const auto& [name, entity] : module->*names) {
      auto& best = chosen.try_emplace(name, entity).first->second;
      best = linkage_of(entity) > linkage_of(best) ? entity : best;
    }
  }
  for (auto* module : modules) {
    for (auto& [name, entity] : module->*names) {
      entity = linkage_of(entity) == ptx::Linkage::internal ? entity : chosen.at(name);
    }
  }
}

}  // namespace

void link_names(std::span<LoadedModule* const> modules) {
  link_all(modules, &LoadedModule::variables);
  link_all(modules, &LoadedModule::functions);
}

}  // namespace twinptx::emulator
