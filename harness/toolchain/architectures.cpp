#include "toolchain/architectures.h"

namespace twinptx::toolchain {
namespace {

struct ArchitecturePair {
  std::string code;
  std::string ptx;
};

Strings architectures_in(std::string_view value) {
  std::string list(value);
  std::erase_if(list, [](char c) { return contains("[]\"\\ ", {&c, 1}); });
  Strings archs;
  for (const auto item : split(list, ',')) {
    const bool is_virtual = item.starts_with("compute_") || item.starts_with("lto_");
    archs.push_back(is_virtual ? fmt::format("sm_{}", after(item, "_")) : std::string(item));
  }
  return archs;
}

std::vector<ArchitecturePair> architecture_pairs(const Flags& flags) {
  const auto is_code = [](const Flag& flag) { return is_one_of(flag.name, {"code", "gpu-code"}); };
  const auto is_arch = [](const Flag& flag) {
    return is_one_of(flag.name, {"arch", "gpu-architecture"});
  };
  // With -code, the last -arch only names the PTX.
  const bool has_code = std::ranges::any_of(flags, is_code);
  std::string_view last_arch;
  for (const auto& flag : flags) {
    if (is_arch(flag)) {
      last_arch = flag.value;
    }
  }
  std::vector<ArchitecturePair> pairs;
  for (const auto& flag : flags) {
    if (flag.row == nullptr || flag.row->role != Role::architecture ||
        (has_code && is_arch(flag))) {
      continue;
    }
    const std::string_view value = flag.value;
    const auto ptx = is_code(flag) ? last_arch : after(value, "arch=");
    const auto codes = contains(value, "code=") ? before(after(value, "code="), ",arch=") : value;
    for (const auto& code : architectures_in(codes)) {
      pairs.push_back({code, ptx.empty() ? code : architectures_in(before(ptx, ","))[0]});
    }
  }
  return pairs;
}

}  // namespace

Strings real_architectures(const Strings& names) {
  Strings archs;
  for (const auto& name : names) {
    std::string_view number = name;
    if (name.starts_with("compute_")) {
      number = after(name, "_");
    }
    add_unique(archs, leading_integer(number) ? fmt::format("sm_{}", number) : name);
  }
  return archs;
}

Strings flag_architectures(const Flags& flags) {
  Strings archs;
  for (const auto& pair : architecture_pairs(flags)) {
    add_unique(archs, pair.code);
  }
  return archs;
}

std::map<std::string, std::string> ptx_architectures(const Flags& flags) {
  std::map<std::string, std::string> archs;
  for (const auto& [code, ptx] : architecture_pairs(flags)) {
    archs[code] = ptx;
  }
  return archs;
}

}  // namespace twinptx::toolchain
