#include "binary/cubin.h"

#include <unordered_map>
#include <unordered_set>

#include "binary/elf.h"
#include "support/byte_reader.h"
#include "support/text.h"

namespace twinptx::binary {
namespace {

constexpr std::uint16_t cuda_machine = 190;
constexpr std::uint8_t kernel_symbol_bit = 0x10;

enum class Attribute : std::uint8_t {
  max_threads = 0x05,
  arch_specific = 0x09,  // in .nv.compat
  externs = 0x0f,
  required_threads = 0x10,
  frame_size = 0x11,
  stack_size = 0x12,
  register_cap = 0x1b,
  register_count = 0x2f,
  annotations = 0x55,
};

struct Record {
  Attribute attribute;
  std::uint16_t value = 0;
  std::vector<std::uint32_t> words;
};

Error damaged_cubin(std::string_view what) {
  return Error("the cubin {}", what)
      .hint("it may be damaged, or from a CUDA version that is not supported yet");
}

using Sections = std::unordered_map<std::string_view, const ElfSection*>;

const ElfSection* find_section(const Sections& sections, const std::string& name) {
  const auto found = sections.find(name);
  return found == sections.end() ? nullptr : found->second;
}

std::vector<Record> read_records(const ElfSection* section) {
  std::vector<Record> records;
  for (ByteReader reader(section ? section->bytes : "", "the cubin's information");
       !reader.done();) {
    const auto format = reader.read<std::uint8_t>();
    if (format < 1 || format > 4) {
      throw damaged_cubin(fmt::format("has a record of the unknown format {}", format));
    }
    const bool has_payload = format == 4;
    Record record{reader.read<Attribute>(), reader.read<std::uint16_t>()};
    for (ByteReader payload(reader.take(has_payload ? record.value : 0), "a record");
         payload.rest().size() >= 4;) {
      record.words.push_back(payload.read<std::uint32_t>());
    }
    records.push_back(std::move(record));
  }
  return records;
}

int arch_number(const Elf& elf) {
  const bool is_abi_8 = elf.header.e_ident[EI_ABIVERSION] >= 8;
  return static_cast<int>(elf.header.e_flags >> (is_abi_8 ? 8 : 0) & 0xff);
}

// The "a" of sm_90a: a flag bit up to CUDA 12, and a record since.
bool is_arch_specific(const Elf& elf, const Sections& sections) {
  const auto bit = elf.header.e_ident[EI_ABIVERSION] >= 8 ? 0x8U : 0x800U;
  return (elf.header.e_flags & bit) != 0 ||
         std::ranges::any_of(
             read_records(find_section(sections, ".nv.compat")), [](const Record& record) {
               return record.attribute == Attribute::arch_specific && record.value == 1;
             });
}

void read_kernel_record(const Record& record, const std::vector<ElfSymbol>& symbols,
                        CubinKernel& kernel) {
  const auto& words = record.words;
  const auto attribute = record.attribute;
  if ((attribute == Attribute::max_threads || attribute == Attribute::required_threads) &&
      words.size() == 3) {
    kernel.facts.launch_bound_threads =
        std::int64_t{words[0] & 0xffff} * (words[1] & 0xffff) * (words[2] & 0xffff);
  } else if (attribute == Attribute::register_cap && record.value < 255) {
    kernel.facts.register_cap = record.value;
  } else if (attribute == Attribute::annotations) {
    // Pairs of {kind, code offset}; kind 1 is a spill or refill.
    for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
      kernel.spill_sites += words[at] == 1 ? 1 : 0;
    }
  } else if (attribute == Attribute::externs) {
    for (const auto index : words) {
      kernel.external_calls.push_back(index < symbols.size() ? symbols[index].name : "?");
    }
  }
}

// Records of {symbol, value}.
void read_file_record(const Record& record, KernelFacts& facts) {
  const auto value = record.words[1];
  if (record.attribute == Attribute::register_count) {
    facts.registers = value;
  } else if (record.attribute == Attribute::frame_size) {
    facts.frame_bytes = value;
  } else if (record.attribute == Attribute::stack_size && value != 0xffffffff) {
    facts.stack_bytes = value;
  }
}

// From sm_90 on, a linked kernel's section includes the 1,024 bytes that the system reserves.
std::int64_t shared_bytes(const Elf& elf, const ElfSection* section) {
  const auto size = section ? static_cast<std::int64_t>(section->header.sh_size & 0xffffffff) : 0;
  const bool has_reserve = arch_number(elf) >= 90 && elf.header.e_type != ET_REL;
  return has_reserve && size >= 1024 ? size - 1024 : size;
}

CubinKernel read_kernel(const Elf& elf, const Sections& sections,
                        const std::vector<ElfSymbol>& symbols, std::size_t index) {
  CubinKernel kernel{.symbol = symbols[index].name, .symbol_index = index};
  const auto own = [&](std::string_view prefix) {
    return find_section(sections, fmt::format("{}.{}", prefix, kernel.symbol));
  };
  for (const auto* prefix : {".text", ".nv.info"}) {
    if (own(prefix) == nullptr || own(prefix)->bytes.empty()) {
      throw damaged_cubin(fmt::format("has no {} for {}", prefix, kernel.symbol));
    }
  }
  kernel.code = own(".text")->bytes;
  kernel.facts.shared_bytes = shared_bytes(elf, own(".nv.shared"));
  for (const auto& record : read_records(own(".nv.info"))) {
    read_kernel_record(record, symbols, kernel);
  }
  return kernel;
}

// Only a kernel has a bank of parameters, so one whose symbol was lost shows by that.
void require_all_kernels(const Cubin& cubin, const Elf& elf) {
  constexpr std::string_view bank = ".nv.constant0.";
  std::unordered_set<std::string_view> symbols;
  for (const auto& kernel : cubin.kernels) {
    symbols.insert(kernel.symbol);
    if (!kernel.facts.registers || !kernel.facts.frame_bytes) {
      throw damaged_cubin(fmt::format("gives no registers or frame size for {}", kernel.symbol));
    }
  }
  for (const auto& section : elf.sections) {
    if (section.name.starts_with(bank) && !symbols.contains(after(section.name, bank))) {
      throw damaged_cubin(fmt::format("has no symbol for {}", after(section.name, bank)));
    }
    // Memory names the code that it belongs to twice: by index, and in its own name.
    const auto code = section.header.sh_info;
    const auto owner = code < elf.sections.size() ? after(elf.sections[code].name, ".text.") : "";
    if (section.header.sh_type == SHT_NOBITS && symbols.contains(owner) &&
        !section.name.starts_with(".nv.local") && after(section.name, ".nv.shared.") != owner) {
      throw damaged_cubin(fmt::format("has memory of an unknown kind for {}", owner));
    }
  }
}

}  // namespace

bool is_cubin(std::string_view bytes) {
  return is_elf(bytes) && bytes.size() >= sizeof(Elf64_Ehdr) &&
         ByteReader(bytes, "").at<Elf64_Ehdr>(0).e_machine == cuda_machine;
}

Cubin parse_cubin(std::string_view bytes) {
  const auto elf = parse_elf(bytes);
  if (!is_cubin(bytes)) {
    throw Error("this ELF file is no cubin");
  }
  Sections sections;
  for (const auto& section : elf.sections) {
    sections.emplace(section.name, &section);
  }
  Cubin cubin{
      .arch = fmt::format("sm_{}{}", arch_number(elf), is_arch_specific(elf, sections) ? "a" : ""),
      .relocatable = elf.header.e_type == ET_REL};
  const auto symbols = read_symbols(elf);
  std::unordered_map<std::size_t, std::size_t> kernel_of_symbol;
  for (std::size_t index = 0; index < symbols.size(); ++index) {
    const auto& [name, entry] = symbols[index];
    cubin.has_trigonometry = cubin.has_trigonometry || contains(name, "__cudart_i2opi");
    if (ELF64_ST_TYPE(entry.st_info) == STT_FUNC && (entry.st_other & kernel_symbol_bit) != 0 &&
        entry.st_shndx != SHN_UNDEF) {
      kernel_of_symbol[index] = cubin.kernels.size();
      cubin.kernels.push_back(read_kernel(elf, sections, symbols, index));
    }
  }
  for (const auto& record : read_records(find_section(sections, ".nv.info"))) {
    if (record.words.size() == 2 && kernel_of_symbol.contains(record.words[0])) {
      read_file_record(record, cubin.kernels[kernel_of_symbol[record.words[0]]].facts);
    }
  }
  require_all_kernels(cubin, elf);
  return cubin;
}

}  // namespace twinptx::binary
