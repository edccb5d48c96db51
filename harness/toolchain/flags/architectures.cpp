#include "toolchain/flags/architectures.h"

namespace twinptx::toolchain {
namespace {

struct ArchitecturePair {
  std::string code;
  std::string ptx;
  bool is_assembled = true;  // false for code=compute_80, which embeds only PTX
};

int number_of(std::string_view arch) {
  return leading_integer<std::uint16_t>(after(arch, "_")).value_or(0);
}

// PTX for "sm_90a" runs on that architecture alone, and for "sm_100f" on later ones of its family.
bool runs_on(std::string_view arch, int gpu) {
  const int number = number_of(arch);
  if (arch.ends_with('a')) {
    return number == gpu;
  }
  return number != 0 && number <= gpu && (!arch.ends_with('f') || number / 10 == gpu / 10);
}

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

// Whether the list has "sm_90" itself, and not only "compute_90" or "sm_90a".
bool names_real(std::string_view list, const std::string& arch) {
  return is_in(arch, architectures_in(replace_all(list, "compute_", "virtual_")));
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
      const auto made_for = ptx.empty() ? code : architectures_in(before(ptx, ","))[0];
      pairs.push_back({code, made_for, names_real(codes, code)});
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
  auto pairs = architecture_pairs(flags);
  // The driver takes a cubin where there is one.
  std::ranges::stable_sort(pairs, {}, &ArchitecturePair::is_assembled);
  for (const auto& pair : pairs) {
    archs[pair.code] = pair.ptx;
  }
  return archs;
}

Strings passed_over_ptx(const Flags& flags, const Strings& built) {
  Strings archs;
  for (const auto& pair : architecture_pairs(flags)) {
    if (is_in(pair.code, built)) {
      add_unique(archs, pair.ptx);
    }
  }
  for (const auto& [code, ptx] : ptx_architectures(flags)) {
    if (is_in(code, built)) {
      std::erase(archs, ptx);
    }
  }
  return archs;
}

Strings virtual_architectures(const Flags& flags) {
  Strings archs;
  for (const auto& pair : architecture_pairs(flags)) {
    add_unique(archs, pair.ptx);
  }
  return archs;
}

std::optional<std::string> best_for_gpu(const Strings& archs, std::string_view gpu) {
  const auto rank = [](const std::string& arch) {
    return std::tuple(number_of(arch), arch.ends_with('a'), arch.ends_with('f'));
  };
  std::optional<std::string> best;
  for (const auto& arch : archs) {
    if (runs_on(arch, number_of(gpu)) && (!best || rank(arch) > rank(*best))) {
      best = arch;
    }
  }
  return best;
}

int cuda_arch_value(std::string_view arch) { return 10 * number_of(arch); }

}  // namespace twinptx::toolchain
