// The SASS front end: loads a cubin, gives its variables memory, and adds its kernels to the core's
// Program. A kernel is disassembled and decoded when it is first launched.
#pragma once

#include <map>

#include "binary/cubin_image.h"
#include "emulator/core/memory.h"
#include "emulator/core/program.h"
#include "emulator/sass/names.h"

namespace twinptx::emulator::machine_code {

// The variables and functions of the PTX from which a cubin was made. The cubin uses those in place
// of its own, so that either form of a kernel can go on where the other has stopped.
struct Counterparts {
  // Both give null if there is none.
  std::function<Buffer*(std::string_view name)> variable;
  std::function<const DeviceFunction*(std::string_view name)> function;
};

class CubinModule {
 public:
  CubinModule(std::string cubin, const Settings& settings, Memory& memory, Program& program,
              const Counterparts& counterparts = {});
  CubinModule(const CubinModule&) = delete;
  CubinModule& operator=(const CubinModule&) = delete;
  ~CubinModule() = default;

  std::optional<KernelHandle> find_kernel(std::string_view symbol);
  [[nodiscard]] const Buffer* find_variable(std::string_view name) const;

  [[nodiscard]] const binary::CubinImage& image() const { return image_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Program& program() const { return program_; }

  [[nodiscard]] bool defines(Address address) const;
  // What a pointer to the variable or function holds. Throws Error if nothing defines it.
  [[nodiscard]] Address address_of(std::size_t symbol) const;
  // The contents of a section of data, relocated.
  [[nodiscard]] std::string contents_of(const binary::ElfSection& section) const;
  // Constant bank 3 as it is now, which the `__constant__` variables make up.
  [[nodiscard]] std::string constant_variables() const;
  // Of a section of code, in the form of sass/section.h. The text lasts as long as the module.
  std::string_view disassembly_of(const binary::ElfSection& section);

 private:
  void add_function(std::size_t index, const Counterparts& counterparts);
  void add_variable(std::size_t index, const Counterparts& counterparts);
  void initialize_variables();
  void disassemble_around(const binary::ElfSection& section);

  std::string cubin_;
  binary::CubinImage image_;
  const Settings& settings_;
  Memory& memory_;
  Program& program_;
  std::map<std::size_t, Address> addresses_;  // by symbol, like the next two
  std::map<std::size_t, Buffer*> variables_;
  std::vector<std::size_t> own_variables_;
  std::map<std::string_view, KernelHandle> kernels_;
  std::deque<std::string> texts_;
  std::map<std::string_view, std::string_view> disassemblies_;  // by function
};

// Where a kernel calls vprintf and its kin. The functions of the device runtime follow those.
Address system_call_address(std::size_t number);

bool is_function(const binary::ElfSymbol& symbol);

}  // namespace twinptx::emulator::machine_code
