#include "emulator/sass/cubin_module.h"

#include "emulator/core/address_space.h"
#include "emulator/sass/decoder.h"
#include "emulator/sass/excerpt.h"
#include "emulator/semantics/device_runtime.h"
#include "emulator/semantics/system_calls.h"
#include "model/symbol_name.h"
#include "sass/section.h"
#include "support/byte_reader.h"

namespace twinptx::emulator::machine_code {
namespace {

constexpr std::string_view code_prefix = ".text.";
constexpr std::string_view constant_variables_section = ".nv.constant3";
constexpr std::uint8_t managed_symbol_bit = 4;

// nvdisasm 13.0 takes about as long to start, and to read a cubin, as to print this much code. So
// neighbours are disassembled together.
std::uint64_t disassembly_batch_bytes(std::string_view cubin) {
  return std::max<std::uint64_t>(128 << 10, cubin.size() / 4);
}

// R_CUDA_64, R_CUDA_G64 and R_CUDA_FUNC_DESC_64.
bool holds_whole_address(const binary::Relocation& relocation) {
  return relocation.type == 2 || relocation.type == 4 || relocation.type == 0x23;
}

class MachineFunction final : public DeviceFunction {
 public:
  // `kernel` is null for any other function, which is decoded as a part of the kernels that call
  // it.
  MachineFunction(CubinModule& module, std::string_view symbol, const binary::KernelLayout* kernel)
      : DeviceFunction(kernel != nullptr), module_(module), symbol_(symbol), kernel_(kernel) {}

  [[nodiscard]] std::string_view symbol() const override { return symbol_; }

  [[nodiscard]] Strings excerpt(std::uint32_t instruction) const override {
    assert(kernel_ != nullptr);
    return machine_code::excerpt(link_kernel(module_, *kernel_), instruction);
  }

 private:
  [[nodiscard]] std::unique_ptr<Code> decode(Decoding /*decoding*/) const override {
    if (kernel_ == nullptr) {
      throw Error("PTX cannot call {}, of which there is only SASS", canonical_name(symbol_).name);
    }
    return Decoder(module_, *kernel_, *this).decode();
  }

  CubinModule& module_;
  std::string_view symbol_;
  const binary::KernelLayout* kernel_;
};

KernelInfo describe(std::string_view symbol, const binary::KernelLayout& kernel) {
  const auto& facts = kernel.facts;
  KernelInfo info{.symbol = std::string(symbol),
                  .name = canonical_name(symbol).name,
                  .parameter_bytes = kernel.parameter_bytes,
                  .shared_bytes = static_cast<std::uint32_t>(facts.shared_bytes.value_or(0)),
                  .local_bytes = static_cast<std::uint32_t>(facts.frame_bytes.value_or(0)),
                  .registers = static_cast<std::uint32_t>(facts.registers.value_or(0)),
                  .required_block = kernel.required_block,
                  .cluster = kernel.cluster};
  for (const auto& [offset, bytes] : kernel.parameters) {
    info.parameters.push_back({offset, bytes});
  }
  if (facts.launch_bound_threads && !kernel.required_block) {
    info.max_threads = static_cast<std::uint32_t>(*facts.launch_bound_threads);
  }
  return info;
}

std::optional<MemoryKind> memory_kind_of(const binary::ElfSymbol& symbol,
                                         const binary::ElfSection& section) {
  if (section.name == constant_variables_section) {
    return MemoryKind::constant;
  }
  if (!is_one_of(section.name, {".nv.global", ".nv.global.init"})) {
    return std::nullopt;
  }
  if ((symbol.entry.st_other & managed_symbol_bit) != 0) {
    return MemoryKind::managed;
  }
  return MemoryKind::variable;
}

}  // namespace

Address system_call_address(std::size_t number) {
  return function_window + (number + 1) * instruction_bytes;
}

bool is_function(const binary::ElfSymbol& symbol) {
  return ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC;
}

CubinModule::CubinModule(std::string cubin, const Settings& settings, Memory& memory,
                         Program& program, const Counterparts& counterparts)
    : cubin_(std::move(cubin)),
      image_(binary::parse_cubin_image(cubin_)),
      settings_(settings),
      memory_(memory),
      program_(program) {
  if (image_.relocatable) {
    throw Error("the cubin is relocatable, and has not been linked").hint("link it with nvlink");
  }
  for (std::size_t index = 0; index < image_.symbols.size(); ++index) {
    if (is_function(image_.symbols[index])) {
      add_function(index, counterparts);
    } else {
      add_variable(index, counterparts);
    }
  }
  initialize_variables();
}

// A symbol that starts with '$' is a copy of a function within a kernel's own code.
void CubinModule::add_function(std::size_t index, const Counterparts& counterparts) {
  const auto& symbol = image_.symbols[index];
  if (const auto number = find_runtime_call(symbol.name)) {
    addresses_[index] = system_call_address(system_call_count + *number);
    return;
  }
  if (image_.section_of(symbol) == nullptr) {
    if (const auto number = find_system_call(symbol.name)) {
      addresses_[index] = system_call_address(*number);
    }
    return;
  }
  if (symbol.name.starts_with('$')) {
    return;
  }
  if (const auto* const known =
          counterparts.function ? counterparts.function(symbol.name) : nullptr) {
    addresses_[index] = known->address();
    return;
  }
  auto function = std::make_unique<MachineFunction>(*this, symbol.name, nullptr);
  const auto& added = *function;
  program_.add_function(std::move(function));
  addresses_[index] = added.address();
}

void CubinModule::add_variable(std::size_t index, const Counterparts& counterparts) {
  const auto& symbol = image_.symbols[index];
  const auto* const section = image_.section_of(symbol);
  const auto bytes = symbol.entry.st_size;
  if (section == nullptr || ELF64_ST_TYPE(symbol.entry.st_info) == STT_SECTION) {
    return;
  }
  const auto kind = memory_kind_of(symbol, *section);
  if (!kind) {
    return;
  }
  if (bytes > section->header.sh_size || symbol.entry.st_value > section->header.sh_size - bytes) {
    throw Error("the cubin is damaged: {} lies outside its section", symbol.name);
  }
  auto* buffer = counterparts.variable ? counterparts.variable(symbol.name) : nullptr;
  if (buffer == nullptr || buffer->bytes != bytes) {
    buffer = &memory_.add_variable(symbol.name, bytes, *kind);
    own_variables_.push_back(index);
  }
  variables_[index] = buffer;
  addresses_[index] = buffer->address;
}

void CubinModule::initialize_variables() {
  std::map<const binary::ElfSection*, std::string> contents;
  for (const auto index : own_variables_) {
    const auto& symbol = image_.symbols[index];
    const auto* const section = image_.section_of(symbol);
    if (section->bytes.empty()) {
      continue;
    }
    if (!contents.contains(section)) {
      contents[section] = contents_of(*section);
    }
    std::memcpy(variables_.at(index)->data, contents[section].data() + symbol.entry.st_value,
                symbol.entry.st_size);
  }
}

bool CubinModule::defines(Address address) const {
  return std::ranges::any_of(addresses_,
                             [&](const auto& entry) { return entry.second == address; });
}

Address CubinModule::address_of(std::size_t symbol) const {
  const auto found = addresses_.find(symbol);
  if (found == addresses_.end()) {
    throw Error("nothing that the emulator has defines {}",
                canonical_name(image_.symbols.at(symbol).name).name);
  }
  return found->second;
}

// The address of what nothing defines stays 0, so that only a kernel that uses it fails.
std::string CubinModule::contents_of(const binary::ElfSection& section) const {
  std::string bytes(section.bytes);
  for (const auto& relocation : image_.relocations_of(section)) {
    if (!holds_whole_address(relocation)) {
      throw Error("{} has a relocation of the unknown type {}", section.name, relocation.type);
    }
    const auto in_place = ByteReader(bytes, "a section").at<std::int64_t>(relocation.offset);
    Address address = 0;
    if (const auto known = addresses_.find(relocation.symbol); known != addresses_.end()) {
      address = known->second + static_cast<Address>(relocation.addend.value_or(in_place));
    }
    std::memcpy(&bytes[relocation.offset], &address, sizeof address);
  }
  return bytes;
}

std::string CubinModule::constant_variables() const {
  const auto* const section = image_.find_section(constant_variables_section);
  if (section == nullptr) {
    return "";
  }
  std::string bytes(section->bytes);
  for (const auto& [index, buffer] : variables_) {
    const auto& symbol = image_.symbols[index];
    if (image_.section_of(symbol) == section) {
      std::memcpy(bytes.data() + symbol.entry.st_value, buffer->data, buffer->bytes);
    }
  }
  return bytes;
}

std::optional<KernelHandle> CubinModule::find_kernel(std::string_view symbol) {
  const auto kernel = image_.kernels.find(symbol);
  if (kernel == image_.kernels.end()) {
    return std::nullopt;
  }
  const auto& [name, layout] = *kernel;
  if (!kernels_.contains(name)) {
    auto function = std::make_unique<MachineFunction>(*this, name, &layout);
    kernels_[name] = program_.add_kernel({describe(name, layout), function.get()});
    program_.add_function(std::move(function));
  }
  return kernels_[name];
}

const Buffer* CubinModule::find_variable(std::string_view name) const {
  for (const auto& [index, buffer] : variables_) {
    if (image_.symbols[index].name == name) {
      return buffer;
    }
  }
  return nullptr;
}

// The batches depend on the cubin alone, so that the cache knows them again.
void CubinModule::disassemble_around(const binary::ElfSection& section) {
  std::vector<std::size_t> batch;
  std::uint64_t batch_bytes = 0;
  bool has_section = false;
  for (std::size_t index = 0; index < image_.symbols.size(); ++index) {
    const auto& symbol = image_.symbols[index];
    const auto* const code = image_.section_of(symbol);
    if (!is_function(symbol) || code == nullptr || after(code->name, code_prefix) != symbol.name ||
        is_of_device_runtime(symbol.name)) {
      continue;
    }
    const bool is_full = batch_bytes + code->bytes.size() > disassembly_batch_bytes(cubin_);
    if (is_full && has_section) {
      break;
    }
    if (is_full) {
      batch.clear();
      batch_bytes = 0;
    }
    batch.push_back(index);
    batch_bytes += code->bytes.size();
    has_section = has_section || code == &section;
  }
  if (!settings_.tools.disassemble) {
    throw Error("SASS cannot be read without nvdisasm");
  }
  texts_.push_back(settings_.tools.disassemble(cubin_, batch));
  for (const auto text : sass::split_sections(texts_.back())) {
    disassemblies_.emplace(before(text, ","), text);
  }
}

std::string_view CubinModule::disassembly_of(const binary::ElfSection& section) {
  const auto function = after(section.name, code_prefix);
  if (!disassemblies_.contains(function)) {
    disassemble_around(section);
  }
  const auto found = disassemblies_.find(function);
  if (found == disassemblies_.end()) {
    throw Error("nvdisasm printed no code for {}", canonical_name(function).name);
  }
  return found->second;
}

}  // namespace twinptx::emulator::machine_code
