#include "emulator/sass/linked_kernel.h"

#include "emulator/semantics/device_runtime.h"

namespace twinptx::emulator::machine_code {
namespace {

bool calls_through_pointer(const sass::Instruction& instruction) {
  return instruction.spelling.starts_with("CALL.ABS") && !instruction.operands.empty() &&
         instruction.operands[0].kind == OperandKind::reg;
}

// Instructions are found by their address, so none may be missing. For sm_75, ptxas 13.0 makes one
// of `cvt.satfinite.f16.f32` that nvdisasm leaves out.
void require_every_instruction(const LinkedSection& section) {
  const auto& instructions = section.listing.instructions;
  bool is_whole = instructions.size() * instruction_bytes == section.elf->bytes.size();
  for (std::size_t at = 0; at < instructions.size(); ++at) {
    is_whole = is_whole && instructions[at].address == at * instruction_bytes;
  }
  if (!is_whole || instructions.empty()) {
    throw Error("nvdisasm did not print every instruction of {}", section.listing.symbol);
  }
}

class Linker {
 public:
  explicit Linker(CubinModule& module) : module_(module), image_(module.image()) {}

  LinkedKernel link(const binary::KernelLayout& kernel) && {
    add(image_.symbols[kernel.symbol]);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (std::size_t at = 0; at < linked_.sections.size(); ++at) {
      const auto& code = *linked_.sections[at].elf;
      const bool has_pointers =
          std::ranges::any_of(linked_.sections[at].listing.instructions, calls_through_pointer);
      add_functions_named_in(code);
      if (has_pointers) {
        add_functions_that_may_be_pointed_to();
      }
    }
    return std::move(linked_);
  }

 private:
  void add(const binary::ElfSymbol& function) {
    const auto* const code = image_.section_of(function);
    if (code == nullptr || linked_.find(code) != nullptr) {
      return;
    }
    LinkedSection section{.elf = code,
                          .listing = sass::parse_section(module_.disassembly_of(*code), {},
                                                         module_.settings().system_folders),
                          .first = linked_.instructions};
    require_every_instruction(section);
    for (const auto& [name, instruction] : section.listing.labels) {
      section.labels.emplace(name, section.first + instruction);
      if (name.starts_with('$')) {
        linked_.functions.emplace(after(name.substr(1), "$"), section.first + instruction);
      }
    }
    linked_.functions.emplace(section.listing.symbol, section.first);
    linked_.instructions += section.listing.instructions.size();
    linked_.sections.push_back(std::move(section));
  }

  void add_if_callable(const binary::Relocation& relocation) {
    const auto& symbol = image_.symbols[relocation.symbol];
    if (is_function(symbol) && !image_.kernels.contains(symbol.name) &&
        !is_of_device_runtime(symbol.name)) {
      add(symbol);
    }
  }

  void add_functions_named_in(const binary::ElfSection& section) {
    for (const auto& relocation : image_.relocations_of(section)) {
      add_if_callable(relocation);
    }
  }

  // Some other kernel or a variable may have taken the address. A relocation with an addend is a
  // return address, and one of the type R_CUDA_ABS47_34 or R_CUDA_ABS55_16_34 a direct call.
  void add_functions_that_may_be_pointed_to() {
    if (std::exchange(has_pointed_to_, true)) {
      return;
    }
    for (const auto& [section, relocations] : image_.relocations) {
      for (const auto& relocation : relocations) {
        const bool is_call = relocation.type == 0x3a || relocation.type == 0x4b;
        if (!is_call && relocation.addend.value_or(0) == 0) {
          add_if_callable(relocation);
        }
      }
    }
  }

  CubinModule& module_;
  const binary::CubinImage& image_;
  LinkedKernel linked_;
  bool has_pointed_to_ = false;
};

}  // namespace

const LinkedSection* LinkedKernel::find(const binary::ElfSection* section) const {
  const auto found = std::ranges::find(sections, section, &LinkedSection::elf);
  return found == sections.end() ? nullptr : &*found;
}

LinkedKernel link_kernel(CubinModule& module, const binary::KernelLayout& kernel) {
  return Linker(module).link(kernel);
}

}  // namespace twinptx::emulator::machine_code
