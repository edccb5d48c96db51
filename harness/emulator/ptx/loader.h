// The PTX front end: loads and links modules, lays out their variables, and adds their functions
// and kernels to the core's Program.
#pragma once

#include <deque>
#include <unordered_map>

#include "emulator/core/memory.h"
#include "emulator/core/program.h"
#include "emulator/ptx/names.h"
#include "ptx/module.h"

namespace twinptx::emulator {

using AddressOf = std::function<Address(std::string_view name)>;

class Loader;
struct LoadedModule;

class LoadedFunction final : public DeviceFunction {
 public:
  LoadedFunction(Loader& loader, const LoadedModule& its_module, const ptx::Declaration& declared)
      : DeviceFunction(declared.is_kernel),
        module(&its_module),
        declaration(&declared),
        loader_(loader) {}

  [[nodiscard]] std::string_view symbol() const override { return declaration->name; }

  [[nodiscard]] std::vector<std::string> excerpt(std::uint32_t instruction) const override;

  const LoadedModule* module;
  const ptx::Declaration* declaration;

 private:
  [[nodiscard]] std::unique_ptr<Code> decode(Decoding decoding) const override;

  Loader& loader_;
};

struct LoadedModule {
  std::string text;
  ptx::Module syntax;
  // What each name at file scope stands for, which may be another module's definition.
  std::unordered_map<std::string_view, const ptx::Variable*> variables;
  std::unordered_map<std::string_view, LoadedFunction*> functions;

  [[nodiscard]] LoadedFunction* find_function(std::string_view name) const {
    const auto found = functions.find(name);
    return found == functions.end() ? nullptr : found->second;
  }
};

// Points each name that a module declares, or defines weakly, at the one definition that counts.
void link_names(std::span<LoadedModule* const> modules);

class Loader {
 public:
  Loader(const Settings& settings, Memory& memory, Program& program)
      : settings_(settings), memory_(memory), program_(program) {}

  std::vector<ModuleHandle> load(std::vector<std::string> units);
  LoadedModule& module(ModuleHandle handle) {
    return modules_.at(static_cast<std::size_t>(handle));
  }
  // None for a function that is not of PTX.
  std::optional<ModuleHandle> module_of(const DeviceFunction& function);
  std::optional<KernelHandle> find_kernel(LoadedModule& module, std::string_view symbol);
  Buffer* find_variable(const LoadedModule& module, std::string_view name);

  // Of a variable or function at file scope. Throws Error if there is none.
  Address address_of(const LoadedModule& module, std::string_view name);
  const SharedVariable& shared_variable(const ptx::Variable& variable);
  // For a .global or .const variable that a function declares, once, when that is decoded.
  Address add_function_variable(const ptx::Variable& variable, const AddressOf& named);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  Program& program() { return program_; }

 private:
  LoadedModule& add_module(std::string text);
  void add_variables(const LoadedModule& module);
  void initialize_variables(const LoadedModule& module);

  const Settings& settings_;
  Memory& memory_;
  Program& program_;
  std::deque<LoadedModule> modules_;
  std::map<const LoadedFunction*, KernelHandle> kernel_handles_;
  std::unordered_map<const ptx::Variable*, Buffer*> buffers_;
  std::unordered_map<const ptx::Variable*, const SharedVariable*> shared_variables_;
};

// The bytes that a variable starts with. Fewer than its size if the rest are zeros.
std::string initial_bytes(const ptx::Variable& variable, const AddressOf& address_of);

KernelInfo describe_kernel(const ptx::Module& module, const ptx::Declaration& kernel);

SharedVariable describe_shared(const ptx::Variable& variable);

}  // namespace twinptx::emulator
