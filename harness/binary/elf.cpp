#include "binary/elf.h"

#include "support/byte_reader.h"

namespace twinptx::binary {

bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

Elf parse_elf(std::string_view bytes) {
  const ByteReader file(bytes, "the ELF file");
  Elf elf{.header = file.at<Elf64_Ehdr>(0)};
  const auto& header = elf.header;
  if (!is_elf(bytes) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw Error("this is no 64-bit little-endian ELF file");
  }
  if (header.e_shoff == 0) {
    throw Error("the ELF file has no section table");
  }
  // Counts that overflow the file header stand in the first section header.
  const auto first = file.at<Elf64_Shdr>(header.e_shoff);
  const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
  const std::uint64_t names_index =
      header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
  const auto header_at = [&](std::uint64_t index) {
    return file.at<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const auto names_header = header_at(names_index);
  const ByteReader names(file.slice(names_header.sh_offset, names_header.sh_size),
                         "the table of section names");
  // Sections are found by name, so with wrong names the file would seem to hold nothing.
  if (names_index >= count || !names.string_at(names_header.sh_name).ends_with("strtab")) {
    throw Error("the ELF file is damaged: its sections have no names");
  }
  for (std::uint64_t index = 0; index < count; ++index) {
    ElfSection section{.header = header_at(index)};
    section.name = names.string_at(section.header.sh_name);
    // A relocatable cubin marks its empty memory sections with types of NVIDIA's own.
    const bool is_memory = section.name.starts_with(".nv.shared") ||
                           section.name.starts_with(".nv.local") || section.name == ".nv.global" ||
                           section.name.starts_with(".nv.merc");
    if (index > 0 && section.header.sh_type != SHT_NOBITS && !is_memory) {
      section.bytes = file.slice(section.header.sh_offset, section.header.sh_size);
    }
    elf.sections.push_back(section);
  }
  return elf;
}

std::vector<ElfSymbol> read_symbols(const Elf& elf) {
  std::vector<ElfSymbol> symbols;
  for (const auto& section : elf.sections) {
    if (section.header.sh_type == SHT_SYMTAB && section.header.sh_link < elf.sections.size()) {
      const ByteReader names(elf.sections[section.header.sh_link].bytes,
                             "the table of symbol names");
      for (ByteReader table(section.bytes, "the symbol table"); !table.done();) {
        const auto entry = table.read<Elf64_Sym>();
        symbols.push_back({names.string_at(entry.st_name), entry});
      }
      break;
    }
  }
  return symbols;
}

}  // namespace twinptx::binary
