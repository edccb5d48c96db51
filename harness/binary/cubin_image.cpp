#include "binary/cubin_image.h"

#include <algorithm>

#include "support/byte_reader.h"
#include "support/text.h"

namespace twinptx::binary {
namespace {

enum class LayoutAttribute : std::uint8_t {
  parameter_bank = 0x0a,  // u32 symbol, u16 offset, u16 size
  required_threads = 0x10,
  parameter = 0x17,  // u32 0, u16 ordinal, u16 offset, then the size in the upper 14 bits of a u32
  cluster = 0x3d,
  reserved_shared = 0x41,
  large_parameter = 0x45,  // likewise, with the size in a u16
};

constexpr std::size_t most_parameters = 1 << 15;

void add_parameter(KernelLayout& kernel, const ByteReader& payload, std::uint32_t bytes) {
  const std::size_t ordinal = payload.at<std::uint16_t>(4) % most_parameters;
  kernel.parameters.resize(std::max(kernel.parameters.size(), ordinal + 1));
  kernel.parameters[ordinal] = {payload.at<std::uint16_t>(6), bytes};
}

void read_layout_record(const RawRecord& record, KernelLayout& kernel) {
  const ByteReader payload(record.payload, "a record of the cubin");
  switch (static_cast<LayoutAttribute>(record.attribute)) {
    case LayoutAttribute::parameter_bank:
      kernel.first_parameter = payload.at<std::uint16_t>(4);
      kernel.parameter_bytes = payload.at<std::uint16_t>(6);
      break;
    case LayoutAttribute::parameter:
      add_parameter(kernel, payload, payload.at<std::uint32_t>(8) >> 18);
      break;
    case LayoutAttribute::large_parameter:
      add_parameter(kernel, payload, payload.at<std::uint16_t>(8));
      break;
    case LayoutAttribute::required_threads:
      kernel.required_block = payload.at<std::array<std::uint32_t, 3>>(0);
      break;
    case LayoutAttribute::cluster:
      kernel.cluster = payload.at<std::array<std::uint32_t, 3>>(0);
      break;
    case LayoutAttribute::reserved_shared:
      kernel.uses_reserved_shared = true;
      break;
  }
}

KernelLayout read_layout(const CubinImage& image, const CubinKernel& kernel) {
  KernelLayout layout{.symbol = kernel.symbol_index, .facts = kernel.facts};
  const auto* const records = image.find_section(fmt::format(".nv.info.{}", kernel.symbol));
  assert(records != nullptr);
  for (ByteReader reader(records->bytes, "the cubin's information"); !reader.done();) {
    read_layout_record(read_raw_record(reader), layout);
  }
  for (const auto& [offset, bytes] : layout.parameters) {
    if (offset + bytes > layout.parameter_bytes) {
      throw Error("the cubin is damaged: a parameter of {} lies outside its bank", kernel.symbol);
    }
  }
  return layout;
}

void read_relocations(const ElfSection& section, CubinImage& image) {
  auto& relocations = image.relocations[section.header.sh_info];
  for (ByteReader table(section.bytes, "a table of relocations"); !table.done();) {
    const auto entry = table.read<Elf64_Rel>();
    Relocation relocation{entry.r_offset, static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info)),
                          ELF64_R_SYM(entry.r_info)};
    if (section.header.sh_type == SHT_RELA) {
      relocation.addend = table.read<std::int64_t>();
    }
    if (relocation.symbol >= image.symbols.size()) {
      throw Error("the cubin is damaged: {} names a symbol that it does not have", section.name);
    }
    relocations.push_back(relocation);
  }
  std::ranges::stable_sort(relocations, {}, &Relocation::offset);
}

}  // namespace

const ElfSection* CubinImage::find_section(std::string_view name) const {
  const auto found = section_indices.find(name);
  return found == section_indices.end() ? nullptr : &elf.sections[found->second];
}

const ElfSection* CubinImage::section_of(const ElfSymbol& symbol) const {
  const std::size_t index = symbol.entry.st_shndx;
  return index == SHN_UNDEF || index >= elf.sections.size() ? nullptr : &elf.sections[index];
}

std::span<const Relocation> CubinImage::relocations_of(const ElfSection& section) const {
  const auto found = relocations.find(static_cast<std::size_t>(&section - elf.sections.data()));
  if (found == relocations.end()) {
    return {};
  }
  return found->second;
}

CubinImage parse_cubin_image(std::string_view bytes) {
  const auto cubin = parse_cubin(bytes);
  CubinImage image{.arch = cubin.arch,
                   .capability = leading_integer<int>(after(cubin.arch, "_")).value_or(0),
                   .relocatable = cubin.relocatable,
                   .elf = parse_elf(bytes)};
  image.symbols = read_symbols(image.elf);
  for (std::size_t index = 0; index < image.elf.sections.size(); ++index) {
    const auto& section = image.elf.sections[index];
    image.section_indices.emplace(section.name, index);
    const bool relocates = section.header.sh_type == SHT_REL || section.header.sh_type == SHT_RELA;
    if (relocates && !contains(section.name, "debug_")) {
      read_relocations(section, image);
    }
  }
  for (const auto& kernel : cubin.kernels) {
    image.kernels.emplace(kernel.symbol, read_layout(image, kernel));
  }
  return image;
}

}  // namespace twinptx::binary
