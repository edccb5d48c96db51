#include "binary/elf.h"

#include "support/byte_reader.h"

namespace twinptx::binary {
namespace {

// Counts that overflow the file header stand in the first section header.
std::uint64_t section_count(const Elf64_Ehdr& header, const Elf64_Shdr& first) {
  return header.e_shnum != 0 ? header.e_shnum : first.sh_size;
}

std::uint64_t section_of_names(const Elf64_Ehdr& header, const Elf64_Shdr& first) {
  return header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
}

// A relocatable cubin marks its empty memory sections with types of NVIDIA's own.
bool takes_room_in_file(const ElfSection& section) {
  const auto name = section.name;
  const bool is_device_memory = name.starts_with(".nv.shared") || name.starts_with(".nv.local") ||
                                name == ".nv.global" || name == ".nv_debug.shared" ||
                                name.starts_with(".nv.merc");
  return section.header.sh_type != SHT_NOBITS && !is_device_memory;
}

std::vector<ElfSection> read_sections(const ByteReader& file, const Elf64_Ehdr& header) {
  const auto header_at = [&](std::uint64_t index) {
    return file.at<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const auto count = section_count(header, header_at(0));
  const auto names_index = section_of_names(header, header_at(0));
  const auto names_header = header_at(names_index);
  const ByteReader names(file.slice(names_header.sh_offset, names_header.sh_size),
                         "the table of section names");
  // Sections are found by name, so with wrong names the file would seem to hold nothing.
  if (names_index >= count || !names.string_at(names_header.sh_name).ends_with("strtab")) {
    throw Error("the ELF file is damaged: its sections have no names");
  }
  std::vector<ElfSection> sections;
  for (std::uint64_t index = 0; index < count; ++index) {
    ElfSection section{.header = header_at(index)};
    section.name = names.string_at(section.header.sh_name);
    if (index > 0 && takes_room_in_file(section)) {
      section.bytes = file.slice(section.header.sh_offset, section.header.sh_size);
    }
    sections.push_back(section);
  }
  return sections;
}

}  // namespace

bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

Elf parse_elf(std::string_view bytes) {
  const ByteReader file(bytes, "the ELF file");
  const auto header = file.at<Elf64_Ehdr>(0);
  if (!is_elf(bytes) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw Error("this is no 64-bit little-endian ELF file");
  }
  if (header.e_shoff == 0) {
    throw Error("the ELF file has no section table");
  }
  return {header, read_sections(file, header)};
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
