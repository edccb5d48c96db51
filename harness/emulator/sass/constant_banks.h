// The constant banks of a kernel.
//
//   0  what the driver knows of the launch, and then the parameters
//   2  constants and jump tables that ptxas made for the kernel
//   3  the `__constant__` variables
//   4  the addresses of variables and functions
//
// The driver's part of bank 0 is not documented. Its places were read from what ptxas 12.6 to 13.2
// makes of PTX's special registers.
#pragma once

#include "emulator/sass/cubin_module.h"

namespace twinptx::emulator::machine_code {

inline constexpr std::uint32_t launch_bank = 0;
inline constexpr std::uint32_t kernel_bank = 2;
inline constexpr std::uint32_t variable_bank = 3;
inline constexpr std::uint32_t bank_count = 5;

class ConstantBanks {
 public:
  ConstantBanks(const CubinModule& module, const binary::KernelLayout& kernel);

  // Throws Error unless the word is there, and its meaning is known.
  void require(std::uint32_t bank, std::uint64_t offset) const;
  // Only banks that are marked as used get contents.
  void mark_used(std::uint32_t bank);
  void set_stack_bytes(std::uint32_t bytes) { stack_bytes_ = bytes; }

  [[nodiscard]] SharedLayout shared_layout() const;
  [[nodiscard]] std::uint32_t reserved_shared_bytes() const;
  [[nodiscard]] bool is_generic_address_of_variables(std::uint32_t bank,
                                                     std::uint64_t offset) const;
  [[nodiscard]] std::vector<Buffer> for_launch(const Grid& grid) const;

 private:
  [[nodiscard]] std::string launch_words(const Grid& grid) const;

  const CubinModule& module_;
  const binary::KernelLayout& kernel_;
  std::array<std::string, bank_count> contents_;
  std::uint32_t stack_bytes_ = 0;
  bool uses_variables_ = false;
};

}  // namespace twinptx::emulator::machine_code
