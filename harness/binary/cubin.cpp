#include "binary/cubin.h"

#include <cassert>
#include <unordered_map>
#include <unordered_set>

#include "binary/elf.h"
#include "model/closed_libraries.h"
#include "support/byte_reader.h"
#include "support/text.h"

namespace twinptx::binary {
namespace {

constexpr std::uint16_t cuda_machine = 190;
constexpr std::uint8_t kernel_symbol_bit = 0x10;
constexpr std::uint8_t format_with_payload = 4;  // and the last of the known ones
constexpr std::uint32_t unknown_stack_size = 0xffffffff;
constexpr std::uint16_t no_register_cap = 255;

enum class Attribute : std::uint8_t {
  max_threads = 0x05,
  arch_specific = 0x09,  // in .nv.compat
  externs = 0x0f,
  required_threads = 0x10,
  frame_size = 0x11,
  stack_size = 0x12,
  register_cap = 0x1b,
  register_count = 0x2f,
  barrier_count = 0x4c,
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

Record read_record(ByteReader& reader) {
  const auto raw = read_raw_record(reader);
  Record record{static_cast<Attribute>(raw.attribute), raw.value};
  ByteReader payload(raw.payload, "a record");
  while (payload.rest().size() >= sizeof(std::uint32_t)) {
    record.words.push_back(payload.read<std::uint32_t>());
  }
  return record;
}

// None if the section is missing.
std::vector<Record> read_records(const ElfSection* section) {
  std::vector<Record> records;
  if (section == nullptr) {
    return records;
  }
  for (ByteReader reader(section->bytes, "the cubin's information"); !reader.done();) {
    records.push_back(read_record(reader));
  }
  return records;
}

// CUDA 13 moved the fields of e_flags.
bool is_abi_8(const Elf& elf) { return elf.header.e_ident[EI_ABIVERSION] >= 8; }

int arch_number(const Elf& elf) {
  const int shift = is_abi_8(elf) ? 8 : 0;
  return static_cast<int>((elf.header.e_flags >> shift) & 0xff);
}

// In e_flags up to CUDA 12. Since then it follows a note's header, owner and version.
std::optional<int> ptx_arch_number(const Elf& elf, const Sections& sections) {
  constexpr std::size_t offset_in_note = 26;
  int number = 0;
  if (!is_abi_8(elf)) {
    number = static_cast<int>((elf.header.e_flags >> 16) & 0xff);
  } else if (const auto* note = find_section(sections, ".note.nv.cuinfo");
             note != nullptr && note->bytes.size() >= offset_in_note + 2) {
    number = ByteReader(note->bytes, "the cubin's note").at<std::uint16_t>(offset_in_note);
  }
  if (number == 0) {
    return std::nullopt;
  }
  return number;
}

// The "a" of sm_90a: a flag bit up to CUDA 12, and a record since.
bool is_arch_specific(const Elf& elf, const Sections& sections) {
  const auto bit = is_abi_8(elf) ? 0x8U : 0x800U;
  const auto says_so = [](const Record& record) {
    return record.attribute == Attribute::arch_specific && record.value == 1;
  };
  return (elf.header.e_flags & bit) != 0 ||
         std::ranges::any_of(read_records(find_section(sections, ".nv.compat")), says_so);
}

std::string arch_name(const Elf& elf, const Sections& sections) {
  auto name = fmt::format("sm_{}", arch_number(elf));
  if (is_arch_specific(elf, sections)) {
    name += 'a';
  }
  return name;
}

// The note holds ptxas's command line, as in "-O 0 -arch sm_90 -m 64".
bool is_unoptimized(const Sections& sections) {
  const auto* note = find_section(sections, ".note.nv.tkinfo");
  return sections.contains(".nv_debug_info_reg_sass") ||
         (note != nullptr && contains(note->bytes, "-O 0 "));
}

// The annotations are pairs of {kind, code offset}.
std::int64_t count_spill_sites(const std::vector<std::uint32_t>& annotations) {
  constexpr std::uint32_t spill_or_refill = 1;
  std::int64_t count = 0;
  for (std::size_t at = 0; at + 1 < annotations.size(); at += 2) {
    if (annotations[at] == spill_or_refill) {
      ++count;
    }
  }
  return count;
}

void read_kernel_record(const Record& record, const std::vector<ElfSymbol>& symbols,
                        CubinKernel& kernel) {
  const auto& words = record.words;
  const auto attribute = record.attribute;
  const bool is_block_size =
      attribute == Attribute::max_threads || attribute == Attribute::required_threads;
  if (is_block_size && words.size() == 3) {
    // The masks keep the product of damaged sizes from overflowing.
    kernel.facts.launch_bound_threads =
        std::int64_t{words[0] & 0xffff} * (words[1] & 0xffff) * (words[2] & 0xffff);
  } else if (attribute == Attribute::register_cap && record.value < no_register_cap) {
    kernel.facts.register_cap = record.value;
  } else if (attribute == Attribute::barrier_count) {
    kernel.facts.named_barriers = record.value & 0xff;
  } else if (attribute == Attribute::annotations) {
    kernel.spill_sites += count_spill_sites(words);
  } else if (attribute == Attribute::externs) {
    for (const auto index : words) {
      kernel.external_calls.push_back(index < symbols.size() ? symbols[index].name : "?");
    }
  }
}

// Records of {symbol, value}.
void read_file_record(const Record& record, KernelFacts& facts) {
  assert(record.words.size() == 2);
  const auto value = record.words[1];
  if (record.attribute == Attribute::register_count) {
    facts.registers = value;
  } else if (record.attribute == Attribute::frame_size) {
    facts.frame_bytes = value;
  } else if (record.attribute == Attribute::stack_size && value != unknown_stack_size) {
    facts.stack_bytes = value;
  }
}

// From sm_90 on, a linked kernel's section includes the bytes that the system reserves.
std::int64_t shared_bytes(const Elf& elf, const ElfSection* section) {
  constexpr std::int64_t reserved_bytes = 1024;
  if (section == nullptr) {
    return 0;
  }
  const auto size = static_cast<std::int64_t>(section->header.sh_size & 0xffffffff);
  const bool has_reserve = arch_number(elf) >= 90 && elf.header.e_type != ET_REL;
  if (has_reserve && size >= reserved_bytes) {
    return size - reserved_bytes;
  }
  return size;
}

bool is_defined_kernel(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kernel_symbol_bit) != 0 &&
         symbol.st_shndx != SHN_UNDEF;
}

CubinKernel read_kernel(const Elf& elf, const Sections& sections,
                        const std::vector<ElfSymbol>& symbols, std::size_t index) {
  CubinKernel kernel{.symbol = symbols[index].name, .symbol_index = index};
  const auto own_section = [&](std::string_view prefix) {
    return find_section(sections, fmt::format("{}.{}", prefix, kernel.symbol));
  };
  for (const auto* prefix : {".text", ".nv.info"}) {
    if (own_section(prefix) == nullptr || own_section(prefix)->bytes.empty()) {
      throw damaged_cubin(fmt::format("has no {} for {}", prefix, kernel.symbol));
    }
  }
  kernel.code = own_section(".text")->bytes;
  // Up to CUDA 12 these bits of the code's flags count the barriers, and since then a record does.
  kernel.facts.named_barriers = own_section(".text")->header.sh_flags >> 20 & 0x1f;
  kernel.facts.shared_bytes = shared_bytes(elf, own_section(".nv.shared"));
  // The arrays of templates and of the whole file, which only the link gives to their kernels.
  const auto* unplaced = find_section(sections, ".nv_debug.shared");
  if (elf.header.e_type == ET_REL && unplaced != nullptr && unplaced->header.sh_size > 0) {
    kernel.facts.incomplete =
        "relocatable code that was not linked; its figures leave out shared memory that is not the "
        "kernel's alone";
  }
  for (const auto& record : read_records(own_section(".nv.info"))) {
    read_kernel_record(record, symbols, kernel);
  }
  return kernel;
}

// The function whose code a section's header points to. Empty if there is none.
std::string_view owning_function(const ElfSection& section, const Elf& elf) {
  const auto code = section.header.sh_info;
  if (code >= elf.sections.size()) {
    return "";
  }
  return after(elf.sections[code].name, ".text.");
}

// Only a kernel has a bank of parameters, so one whose symbol was lost shows by that.
void require_all_kernels(const Cubin& cubin, const Elf& elf) {
  constexpr std::string_view bank = ".nv.constant0.";
  std::unordered_set<std::string_view> symbols;
  for (const auto& kernel : cubin.kernels) {
    symbols.insert(kernel.symbol);
  }
  for (const auto& section : elf.sections) {
    if (section.name.starts_with(bank) && !symbols.contains(after(section.name, bank))) {
      throw damaged_cubin(fmt::format("has no symbol for {}", after(section.name, bank)));
    }
    // Memory names the code that it belongs to twice: by index, and in its own name.
    const auto owner = owning_function(section, elf);
    const bool is_memory = section.header.sh_type == SHT_NOBITS && section.header.sh_size > 0;
    if (is_memory && symbols.contains(owner) && !section.name.starts_with(".nv.local") &&
        after(section.name, ".nv.shared.") != owner) {
      throw damaged_cubin(fmt::format("has memory of an unknown kind for {}", owner));
    }
  }
}

}  // namespace

RawRecord read_raw_record(ByteReader& reader) {
  const auto format = reader.read<std::uint8_t>();
  if (format < 1 || format > format_with_payload) {
    throw damaged_cubin(fmt::format("has a record of the unknown format {}", format));
  }
  RawRecord record{reader.read<std::uint8_t>(), reader.read<std::uint16_t>()};
  if (format == format_with_payload) {
    record.payload = reader.take(record.value);
  }
  return record;
}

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
  Cubin cubin{.arch = arch_name(elf, sections), .relocatable = elf.header.e_type == ET_REL};
  cubin.ptx_arch = ptx_arch_number(elf, sections);
  cubin.is_unoptimized = is_unoptimized(sections);
  const auto symbols = read_symbols(elf);
  std::unordered_map<std::size_t, std::size_t> kernel_of_symbol;
  for (std::size_t index = 0; index < symbols.size(); ++index) {
    const auto& [name, entry] = symbols[index];
    cubin.has_trigonometry = cubin.has_trigonometry || contains(name, "__cudart_i2opi");
    if (is_defined_kernel(entry)) {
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
  std::erase_if(cubin.kernels,
                [](const auto& kernel) { return names_device_runtime(kernel.symbol); });
  return cubin;
}

}  // namespace twinptx::binary
