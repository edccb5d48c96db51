// A kernel and the functions that it may call, one after the other in one list of instructions.
//
// Machine code keeps its return addresses and its stack itself, so to the core a call is a jump,
// and the whole list is one function. The address of instruction i is code_base + 16 i.
#pragma once

#include <unordered_map>

#include "emulator/sass/cubin_module.h"
#include "sass/section.h"

namespace twinptx::emulator::machine_code {

inline constexpr Address code_base = function_window + (Address{1} << 32);

inline Address code_address(std::size_t instruction) {
  return code_base + instruction * instruction_bytes;
}

struct LinkedSection {
  const binary::ElfSection* elf = nullptr;
  sass::Section listing;
  std::size_t first = 0;  // the index of its first instruction
  std::unordered_map<std::string_view, std::size_t> labels;
};

struct LinkedKernel {
  std::vector<LinkedSection> sections;  // the kernel's first
  std::size_t instructions = 0;
  // The first instruction of each function, by its symbol, less the "$kernel$" of a copy.
  std::unordered_map<std::string_view, std::size_t> functions;

  // Null if it has not been linked in.
  [[nodiscard]] const LinkedSection* find(const binary::ElfSection* section) const;
};

LinkedKernel link_kernel(CubinModule& module, const binary::KernelLayout& kernel);

}  // namespace twinptx::emulator::machine_code
