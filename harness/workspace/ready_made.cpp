#include "workspace/ready_made.h"

#include "binary/cubin.h"
#include "ptx/module.h"
#include "support/error.h"
#include "toolchain/flags/architectures.h"

namespace twinptx::workspace {
namespace {

std::int64_t generation_of(std::string_view arch) {
  return leading_integer(after(arch, "_")).value_or(0);
}

// PTX for "sm_90a" and its kin runs on no later architecture, and for "sm_100f" only in its family.
bool can_be_compiled_for(const binary::DeviceCode& ptx, const std::string& arch) {
  if (ptx.arch.ends_with('a')) {
    return ptx.arch == arch;
  }
  return ptx.arch == arch || toolchain::best_for_gpu({ptx.arch}, arch).has_value();
}

std::vector<SymbolName> kernels_in_cubin(std::string_view bytes) {
  std::vector<SymbolName> names;
  for (const auto& kernel : binary::parse_cubin(bytes).kernels) {
    names.push_back(canonical_name(kernel.symbol));
  }
  std::ranges::reverse(names);  // ptxas 12 and 13 put the last kernel first
  return names;
}

std::vector<SymbolName> kernels_in_ptx(std::string_view text) {
  std::vector<SymbolName> names;
  for (const auto& function : ptx::parse_module(text).functions) {
    if (function.is_kernel && !function.body.empty()) {
      names.push_back(canonical_name(function.name));
    }
  }
  return names;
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

std::vector<SymbolName> kernels_in(const binary::DeviceCode& code) {
  if (code.kind == binary::CodeKind::other) {
    return {};
  }
  try {
    const auto bytes = binary::unpack(code);
    return code.kind == binary::CodeKind::cubin ? kernels_in_cubin(bytes) : kernels_in_ptx(bytes);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace twinptx::workspace
