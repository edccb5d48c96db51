// The device code that a program registers at start-up. The runtime API names each kernel and
// variable by an address on the host, and a binary is loaded when one of them is first needed.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "runtime/core/device.h"

namespace twinptx::runtime::cudart {

// One translation unit, or several after a device link.
struct Binary {
  const void* wrapper = nullptr;          // the compiler's description of its fatbin
  std::map<void**, std::string> managed;  // the host's pointer to each __managed__ variable
  bool has_managed_pointers = false;      // the program has asked for them
  std::optional<ModuleId> module;         // none until it is loaded
};

class Registry {
 public:
  Binary& add_binary(const void* wrapper);
  // After dlclose, another library may register the same address; the latest counts.
  void add_kernel(Binary& binary, const void* host_function, const char* symbol);
  void add_variable(Binary& binary, const void* host_variable, const char* symbol);

  // Null if the program registered no such address. These throw if it holds no PTX for it.
  const Kernel* find_kernel(Device& device, const void* host_function);
  const Allocation* find_variable(Device& device, const void* host_variable);
  // Demangled. It loads nothing.
  [[nodiscard]] std::optional<std::string> kernel_name(const void* host_function) const;

  // Call it when the device has been reset, and so has lost its modules.
  void reload(Device& device);

 private:
  struct Symbol {
    Binary* binary = nullptr;
    const char* name = nullptr;
  };

  std::deque<Binary> binaries_;
  std::unordered_map<const void*, Symbol> kernels_;
  std::unordered_map<const void*, Symbol> variables_;
};

}  // namespace twinptx::runtime::cudart
