// The device code that a program registers at start-up. The runtime API names each kernel and
// variable by an address on the host, and a binary is loaded when one of them is first needed.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "runtime/core/device.h"

namespace twinptx::runtime::cudart {

struct Context;

// Code that a program has loaded by a call, with the bytes that it views.
struct OwnedImage {
  ModuleImage image;
  std::deque<std::string> bytes;
};

// One translation unit, or several after a device link. Its address is the handle of a module or a
// library.
struct Binary {
  const void* wrapper = nullptr;          // the compiler's description of its fatbin
  std::map<void**, std::string> managed;  // the host's pointer to each __managed__ variable
  bool has_managed_pointers = false;      // the program has asked for them
  bool is_unregistered = false;           // so the wrapper may be gone, as after dlclose
  std::optional<ModuleId> module;         // none until it is loaded

  std::shared_ptr<const OwnedImage> code;  // in place of a wrapper
  const Context* owner = nullptr;          // of a module of the driver API
  std::set<std::string> kernel_handles;    // the address of each name is a handle
  bool is_unloaded = false;
};

// The fatbin that starts there.
std::string_view fatbin_bytes(const char* start);
ModuleImage image_of(const Binary& binary);
// Also points the host at the binary's __managed__ variables.
ModuleId load_once(Device& device, Binary& binary);

class Registry {
 public:
  Binary& add_binary(const void* wrapper);
  // After dlclose, another library may register the same address; the latest counts.
  void add_kernel(Binary& binary, const void* host_function, const char* symbol);
  void add_variable(Binary& binary, const void* host_variable, const char* symbol);

  // Null if the program registered no such address. These throw if it holds no PTX for it.
  const Kernel* find_kernel(Device& device, const void* host_function);
  const Allocation* find_variable(Device& device, const void* host_variable);
  // The address by which the program knows a kernel that find_kernel has given.
  [[nodiscard]] const void* host_function_of(const Kernel& kernel) const;
  // Demangled. It loads nothing.
  [[nodiscard]] std::optional<std::string> kernel_name(const void* host_function) const;

  // A handle that serves wherever the address of a kernel on the host does.
  const void* kernel_handle(Binary& binary, std::string_view symbol);
  // Both give null for an address that stands for no such thing.
  Binary* find_binary(const void* handle);
  [[nodiscard]] Binary* binary_of_kernel(const void* host_function) const;
  // Its handles become invalid. Its code stays, as work that waits may still need it.
  void unload(Binary& binary);
  void unload_modules_of(const Context& owner);
  [[nodiscard]] bool has_code_for(std::string_view arch) const;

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
