#include "binary/cubin_digests.h"

#include <algorithm>
#include <array>

#include "binary/cubin.h"
#include "binary/elf.h"
#include "model/symbol_name.h"
#include "support/byte_reader.h"
#include "support/hash.h"
#include "support/text.h"

namespace twinptx::binary {
namespace {

class CubinDigester {
 public:
  explicit CubinDigester(std::string_view bytes)
      : elf_(parse_elf(bytes)), symbols_(read_symbols(elf_)) {
    for (const auto& section : elf_.sections) {
      by_name_.emplace(section.name, &section);
    }
  }

  [[nodiscard]] std::string of_function(std::string_view symbol) const {
    Strings parts;
    for (const auto* prefix : {".text.", ".nv.constant2."}) {
      const auto name = prefix + std::string(symbol);
      parts.push_back(digest(bytes_of(name)));
      for (const auto& [offset, target] : relocations_of(name)) {
        parts.push_back(fmt::format("{} {}", offset, target));
      }
    }
    parts.push_back(digest(attributes_of(symbol)));
    return digest(join(parts, "\n"));
  }

  [[nodiscard]] std::string of_shared(const CubinDigests& own) const {
    Strings parts;
    for (const auto& [name, section] : by_name_) {
      if (name.starts_with(".text.") && !own.kernels.contains(after(name, ".text."))) {
        const auto symbol = after(name, ".text.");
        parts.push_back(canonical_name(symbol).name + of_function(symbol));
      }
    }
    for (const auto& symbol : symbols_) {
      if (const auto value = initial_value(symbol); !value.empty()) {
        parts.push_back(canonical_name(symbol.name).name + digest(value));
      }
    }
    std::ranges::sort(parts);
    // Addresses that are values: bank 4 is the table through which code finds the variables.
    for (const auto* name : {".nv.constant3", ".nv.constant4", ".nv.global.init"}) {
      for (const auto& [offset, target] : relocations_of(name)) {
        parts.push_back(target);
      }
    }
    return digest(join(parts, "\n"));
  }

 private:
  [[nodiscard]] std::string_view bytes_of(std::string_view section) const {
    const auto found = by_name_.find(section);
    return found == by_name_.end() ? "" : found->second->bytes;
  }

  // Launch bounds, cluster sizes, parameters and the like, in the records that cubin.h describes.
  [[nodiscard]] std::string attributes_of(std::string_view symbol) const {
    // The bank of parameters and the list of callees hold indices of symbols, which move.
    constexpr std::array<std::uint8_t, 2> left_out{0x0a, 0x0f};
    std::string text;
    for (ByteReader records(bytes_of(".nv.info." + std::string(symbol)), "a record");
         !records.done();) {
      const auto [attribute, value, payload] = read_raw_record(records);
      if (!is_in(attribute, left_out)) {
        text += fmt::format("{} {} {}\n", attribute, value, payload);
      }
    }
    return text;
  }

  // What each refers to, by the offset at which it applies.
  [[nodiscard]] std::multimap<std::uint64_t, std::string> relocations_of(
      const std::string& section) const {
    std::multimap<std::uint64_t, std::string> targets;
    const auto add = [&](std::uint64_t offset, std::uint64_t info, std::int64_t addend) {
      const auto index = ELF64_R_SYM(info);
      if (index < symbols_.size() && !is_string_literal(symbols_[index].name)) {
        targets.emplace(offset,
                        fmt::format("{}{:+}", canonical_name(symbols_[index].name).name, addend));
      }
    };
    for (ByteReader table(bytes_of(".rel" + section), "the relocations"); !table.done();) {
      const auto entry = table.read<Elf64_Rel>();
      add(entry.r_offset, entry.r_info, 0);
    }
    for (ByteReader table(bytes_of(".rela" + section), "the relocations"); !table.done();) {
      const auto entry = table.read<Elf64_Rela>();
      add(entry.r_offset, entry.r_info, entry.r_addend);
    }
    return targets;
  }

  // Empty for all but a __device__ or __constant__ variable that starts with a value.
  [[nodiscard]] std::string_view initial_value(const ElfSymbol& symbol) const {
    const auto& entry = symbol.entry;
    if (entry.st_shndx >= elf_.sections.size() || is_string_literal(symbol.name)) {
      return {};
    }
    const auto& section = elf_.sections[entry.st_shndx];
    if (!is_one_of(section.name, {".nv.constant3", ".nv.global.init"})) {
      return {};
    }
    return ByteReader(section.bytes, "the cubin's data").slice(entry.st_value, entry.st_size);
  }

  Elf elf_;
  std::vector<ElfSymbol> symbols_;
  std::map<std::string_view, const ElfSection*> by_name_;
};

}  // namespace

CubinDigests digest_cubin(std::string_view bytes) {
  const CubinDigester digester(bytes);
  CubinDigests digests;
  for (const auto& kernel : parse_cubin(bytes).kernels) {
    digests.kernels[kernel.symbol] = digester.of_function(kernel.symbol);
  }
  digests.shared = digester.of_shared(digests);
  return digests;
}

}  // namespace twinptx::binary
