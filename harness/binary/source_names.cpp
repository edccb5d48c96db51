#include "binary/source_names.h"

namespace twinptx::binary {

std::string source_stem(std::string_view file) {
  auto name = file.substr(file.rfind('/') + 1);
  if (name.starts_with("tmpxft_")) {
    name = after(after(name, "-"), "_");
  }
  return std::string(before(name, "."));
}

Strings fatbin_sources(const Elf& elf, std::size_t fatbin_count) {
  constexpr std::uint64_t wrapper_bytes = 24;
  Strings sources(fatbin_count);
  const auto wrappers = std::ranges::find(elf.sections, ".nvFatBinSegment", &ElfSection::name);
  if (wrappers == elf.sections.end() || wrappers->bytes.size() != fatbin_count * wrapper_bytes) {
    return sources;
  }
  std::string_view file;
  for (const auto& [name, entry] : read_symbols(elf)) {
    // GNU ld may put symbols of its own there, which have no size.
    const bool is_wrapper = ELF64_ST_BIND(entry.st_info) == STB_LOCAL &&
                            entry.st_size == wrapper_bytes &&
                            entry.st_shndx == wrappers - elf.sections.begin();
    const auto index = (entry.st_value - wrappers->header.sh_addr) / wrapper_bytes;
    if (ELF64_ST_TYPE(entry.st_info) == STT_FILE) {
      file = name;
    } else if (is_wrapper && index < fatbin_count) {
      sources[index] = source_stem(file);
    }
  }
  return sources;
}

}  // namespace twinptx::binary
