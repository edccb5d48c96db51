// Resolves names among the units of a device link (PTX ISA 11.6).
#include "emulator/ptx/loader.h"

namespace twinptx::emulator {
namespace {

// Nothing for a mere declaration.
std::optional<ptx::Linkage> linkage_of(const ptx::Variable* variable) {
  if (variable->is_extern) {
    return std::nullopt;
  }
  return variable->linkage;
}

std::optional<ptx::Linkage> linkage_of(const LoadedFunction* function) {
  if (function->declaration->body.empty()) {
    return std::nullopt;
  }
  return function->declaration->linkage;
}

template <class Names>
void link_all(std::span<LoadedModule* const> modules, Names LoadedModule::* names) {
  Names chosen;
  for (const auto* module : modules) {
    for (const auto& [name, entity] : module->*names) {
      auto& best = chosen.try_emplace(name, entity).first->second;
      if (linkage_of(entity) > linkage_of(best)) {
        best = entity;
      }
    }
  }
  for (auto* module : modules) {
    for (auto& [name, entity] : module->*names) {
      if (linkage_of(entity) != ptx::Linkage::internal) {
        entity = chosen.at(name);
      }
    }
  }
}

}  // namespace

void link_names(std::span<LoadedModule* const> modules) {
  link_all(modules, &LoadedModule::variables);
  link_all(modules, &LoadedModule::functions);
}

}  // namespace twinptx::emulator
