// The device code that a program registers at start-up. It is unpacked when it is first needed.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "emulator/device.h"

namespace twinptx::cudart {

// One translation unit, or several after a device link.
struct Binary {
  const void* wrapper = nullptr;
  std::map<void**, std::string> managed;  // the host's pointer to each __managed__ variable
  bool has_managed_pointers = false;      // the program has asked for them
};

struct Symbol {
  const Binary* binary = nullptr;
  const char* name = nullptr;
};

struct Registry {
  std::deque<Binary> binaries;
  std::unordered_map<const void*, Symbol> kernels;  // by the address that stands for it on the host
  std::unordered_map<const void*, Symbol> variables;
};

struct Kernel {
  emulator::KernelHandle handle{};
  emulator::KernelInfo info;
  const Binary* binary = nullptr;
  int ptx_capability = 0;
  int max_dynamic_shared_bytes = 0;  // the program may change these two
  int carveout = -1;
};

class Modules {
 public:
  explicit Modules(emulator::Device& device) : device_(device) {}

  struct Module {
    emulator::ModuleHandle handle{};
    int capability = 0;
  };
  const std::vector<Module>& load(const Binary& binary);

  // Null if the program registered no such address.
  Kernel* kernel(const void* host_function);
  const emulator::Allocation* variable(const void* host_variable);
  // What ptxas gave the kernel, if the program holds a cubin for the emulated GPU.
  int registers(const Kernel& kernel);

 private:
  const emulator::Allocation* find_variable(const Binary& binary, std::string_view name);

  emulator::Device& device_;
  std::map<const Binary*, std::vector<Module>> modules_;
  std::map<const Binary*, std::map<std::string, int>> registers_;
  std::unordered_map<const void*, Kernel> kernels_;
};

}  // namespace twinptx::cudart
