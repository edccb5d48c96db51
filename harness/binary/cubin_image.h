// What a driver needs from a cubin to load it: variables, constant banks, relocations, and each
// kernel's parameters. cubin.h describes the records that hold the last.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>

#include "binary/cubin.h"
#include "binary/elf.h"

namespace twinptx::binary {

// The place gets the symbol's address plus the addend.
struct Relocation {
  std::uint64_t offset = 0;  // in its section
  std::uint32_t type = 0;
  std::size_t symbol = 0;
  std::optional<std::int64_t> addend;  // or else the place holds it
};

struct KernelLayout {
  struct Parameter {
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;
  };
  std::size_t symbol = 0;
  KernelFacts facts;
  std::vector<Parameter> parameters;
  std::uint32_t first_parameter = 0;  // its offset in constant bank 0
  std::uint32_t parameter_bytes = 0;
  std::optional<std::array<std::uint32_t, 3>> required_block;
  std::optional<std::array<std::uint32_t, 3>> cluster;
  bool uses_reserved_shared = false;
};

// Views into the bytes that it was parsed from.
struct CubinImage {
  std::string arch;
  int capability = 0;  // 90 for sm_90 and sm_90a
  bool relocatable = false;
  Elf elf;
  std::vector<ElfSymbol> symbols;
  std::map<std::string_view, std::size_t> section_indices;
  std::map<std::size_t, std::vector<Relocation>> relocations;  // by section, and by offset
  std::map<std::string_view, KernelLayout> kernels;

  // Null if there is none.
  [[nodiscard]] const ElfSection* find_section(std::string_view name) const;
  // Null for a symbol that is undefined.
  [[nodiscard]] const ElfSection* section_of(const ElfSymbol& symbol) const;
  [[nodiscard]] std::span<const Relocation> relocations_of(const ElfSection& section) const;
};

CubinImage parse_cubin_image(std::string_view bytes);

}  // namespace twinptx::binary
