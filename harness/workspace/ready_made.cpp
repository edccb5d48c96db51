#include "workspace/ready_made.h"

namespace twinptx::workspace {
namespace {

std::int64_t generation_of(std::string_view arch) {
  return leading_integer(after(arch, "_")).value_or(0);
}

// PTX for "sm_90a" and its kin runs on no later architecture.
bool can_be_compiled_for(const binary::DeviceCode& ptx, const std::string& arch) {
  return ptx.arch == arch || (!ptx.arch.empty() && is_digit(ptx.arch.back()) &&
                              generation_of(ptx.arch) <= generation_of(arch));
}

}  // namespace

Strings held_architectures(const binary::Fatbin& code) {
  Strings archs;
  for (const auto& entry : code) {
    add_unique(archs, entry.arch);
  }
  return archs;
}

ChosenCode choose_code(const binary::Fatbin& code, const std::string& arch) {
  ChosenCode chosen;
  for (const auto& entry : code) {
    if (entry.kind == binary::CodeKind::cubin && entry.arch == arch) {
      chosen.cubin = &entry;
    } else if (entry.kind == binary::CodeKind::ptx && can_be_compiled_for(entry, arch) &&
               (chosen.ptx == nullptr || entry.arch == arch ||
                generation_of(entry.arch) > generation_of(chosen.ptx->arch))) {
      chosen.ptx = &entry;
    }
  }
  if (chosen.cubin != nullptr && chosen.ptx != nullptr && chosen.ptx->arch != arch) {
    chosen.ptx = nullptr;
  }
  return chosen;
}

}  // namespace twinptx::workspace
