// Builds the binary formats that the module reads, from their parts.
#pragma once

#include <elf.h>
#include <gmock/gmock.h>

#include <cstring>

#include "support/error.h"
#include "support/text.h"

namespace twinptx::binary {

template <class... T>
std::string bytes_of(const T&... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

template <class T>
std::string patched(std::string bytes, std::size_t offset, T value) {
  return bytes.replace(offset, sizeof value, bytes_of(value));
}

struct SectionPart {
  std::string name;
  std::string bytes;
  std::uint32_t type = SHT_PROGBITS;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
};

// The sections get the indices from 1.
inline std::string elf_file(std::vector<SectionPart> sections,
                            Elf64_Ehdr header = {.e_type = ET_REL}) {
  sections.push_back({".shstrtab"});
  std::string names(1, '\0');
  std::string contents;
  auto table = bytes_of(Elf64_Shdr{});
  for (const auto& section : sections) {
    const auto name = static_cast<std::uint32_t>(names.size());
    names += section.name + '\0';
    const auto& bytes = &section == &sections.back() ? names : section.bytes;
    table += bytes_of(Elf64_Shdr{.sh_name = name,
                                 .sh_type = section.type,
                                 .sh_offset = sizeof header + contents.size(),
                                 .sh_size = bytes.size(),
                                 .sh_link = section.link,
                                 .sh_info = section.info});
    contents += section.type == SHT_NOBITS ? "" : bytes;
  }
  std::ranges::copy(std::string_view(ELFMAG "\2\1"), std::begin(header.e_ident));
  header.e_shoff = sizeof header + contents.size();
  header.e_shstrndx = static_cast<std::uint16_t>(sections.size());
  header.e_shnum = header.e_shstrndx + 1;
  return bytes_of(header) + contents + table;
}

// A record of .nv.info with a payload.
template <class... Words>
std::string record(std::uint8_t attribute, Words... words) {
  return bytes_of(std::uint8_t{4}, attribute, std::uint16_t{4 * sizeof...(words)},
                  static_cast<std::uint32_t>(words)...);
}

struct CubinParts {
  std::uint8_t abi = 8;  // 7 up to CUDA 12.6
  std::uint32_t flags = 90 << 8;
  std::uint16_t type = ET_EXEC;
  std::string info = record(0x2f, 1, 40) + record(0x11, 1, 192);
  std::vector<SectionPart> more;
};

// Symbol 1 is the kernel k, and symbol 2 the function f.
inline std::string cubin_file(const CubinParts& parts = {}) {
  const auto symbols =
      bytes_of(Elf64_Sym{}, Elf64_Sym{1, STT_FUNC, 0x10, 3}, Elf64_Sym{3, STT_FUNC, 0, 3});
  std::vector<SectionPart> sections{{".strtab", {"\0k\0f", 5}},
                                    {".symtab", symbols, SHT_SYMTAB, 1},
                                    {".text.k", "code"},
                                    {".nv.info", parts.info}};
  append(sections, parts.more);
  sections.push_back({".nv.info.k", record(0x1c, 0)});  // unless `more` has one
  Elf64_Ehdr header{.e_type = parts.type, .e_machine = 190, .e_flags = parts.flags};
  header.e_ident[EI_ABIVERSION] = parts.abi;
  return elf_file(sections, header);
}

struct EntryPart {
  std::uint16_t kind = 1;
  std::string payload;
  std::uint32_t arch = 90;
  std::uint64_t flags = 0;
  std::uint64_t plain_bytes = 0;
};

inline std::string fatbin_file(const std::vector<EntryPart>& entries) {
  std::string body;
  for (const auto& entry : entries) {
    const auto padded = entry.payload + std::string(8 - entry.payload.size() % 8, '\0');
    auto header =
        bytes_of(entry.kind, std::uint16_t{0x101}, 64U, padded.size(), entry.payload.size());
    header.resize(64);
    body +=
        patched(patched(patched(header, 28, entry.arch), 40, entry.flags), 56, entry.plain_bytes) +
        padded;
  }
  return bytes_of(0xBA55ED50U, std::uint16_t{1}, std::uint16_t{16}, body.size()) + body;
}

inline std::string archive_member(std::string_view name, const std::string& bytes) {
  return fmt::format("{:48}{:<10}`\n{}{}", name, bytes.size(), bytes,
                     bytes.size() % 2 == 0 ? "" : "\n");
}

template <class Call>
std::string error_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace twinptx::binary
