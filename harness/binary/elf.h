// The sections and symbols of a 64-bit little-endian ELF file: a host object or a cubin.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace twinptx::binary {

struct ElfSection {
  std::string_view name;
  std::string_view bytes;  // empty if the section takes no room in the file
  Elf64_Shdr header{};
};

struct ElfSymbol {
  std::string_view name;
  Elf64_Sym entry{};
};

// Views into the bytes that it was parsed from.
struct Elf {
  Elf64_Ehdr header{};
  std::vector<ElfSection> sections;
};

bool is_elf(std::string_view bytes);
Elf parse_elf(std::string_view bytes);
std::vector<ElfSymbol> read_symbols(const Elf& elf);

}  // namespace twinptx::binary
