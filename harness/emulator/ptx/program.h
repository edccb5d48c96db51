// The loaded modules: their variables, functions and kernels, and the sites of their instructions.
#pragma once

#include <deque>
#include <set>

#include "emulator/core/code.h"
#include "emulator/core/memory.h"
#include "ptx/module.h"

namespace twinptx::emulator {

struct LoadedModule;

struct LoadedFunction {
  LoadedModule* module = nullptr;
  const ptx::Declaration* declaration = nullptr;
  Address address = 0;
  std::unique_ptr<Code> code;  // once it has been needed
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

struct LoadedKernel {
  KernelInfo info;
  LoadedFunction* function = nullptr;
};

// Every shared variable has an address of its own in the window, whatever kernel uses it. All
// `.extern` arrays are the one variable with no name, whose size the launch gives.
inline constexpr Address dynamic_shared_address = shared_window + (1 << 16);

class Program {
 public:
  Program(const Settings& settings, Memory& memory) : settings_(settings), memory_(memory) {}

  std::vector<ModuleHandle> load(std::vector<std::string> units);
  LoadedModule& module(ModuleHandle handle) {
    return modules_.at(static_cast<std::size_t>(handle));
  }
  std::optional<KernelHandle> find_kernel(LoadedModule& module, std::string_view symbol);
  LoadedKernel& kernel(KernelHandle handle) {
    return kernels_.at(static_cast<std::size_t>(handle));
  }

  Buffer* find_variable(const LoadedModule& module, std::string_view name);
  LoadedFunction* function_at(Address address);
  // Of a variable or function at file scope. Throws Error if there is none.
  Address address_of(const LoadedModule& module, std::string_view name);
  // Throws Error if no module defines it.
  const Code& code_of(LoadedFunction& function);

  Address shared_address(const ptx::Variable& variable);
  // The last static shared variable that starts at or before `address`, or null.
  [[nodiscard]] const Allocation* shared_variable_before(Address address) const;

  StatusFlags approximation_flag(std::string_view opcode);
  [[nodiscard]] std::vector<std::string> approximations(StatusFlags status) const;

  Site& add_site(const Location& location, std::string_view opcode);
  [[nodiscard]] const Site& site(std::uint32_t number) const { return *sites_[number]; }
  [[nodiscard]] const Settings& settings() const { return settings_; }

 private:
  LoadedModule& add_module(std::string text);
  void add_variables(const LoadedModule& module);
  void initialize_variables(const LoadedModule& module);

  const Settings& settings_;
  Memory& memory_;
  std::deque<LoadedModule> modules_;
  std::deque<LoadedFunction> functions_;
  std::deque<LoadedKernel> kernels_;
  std::map<const LoadedFunction*, KernelHandle> kernel_handles_;
  std::unordered_map<const ptx::Variable*, Buffer*> buffers_;
  // By where the name stands in its declaration: inner scopes may use one name several times.
  std::unordered_map<const char*, Address> shared_addresses_;
  std::map<Address, Allocation> shared_variables_;
  Address next_shared_address_ = shared_window + (1 << 20);
  std::set<Location> locations_;
  std::vector<std::unique_ptr<Site>> sites_;
  std::vector<std::string_view> approximate_opcodes_;
  std::size_t decoded_ = 0;
};

// A generic address as its own state space sees it.
Address address_in_space(Address generic);

// The bytes that a variable starts with. Fewer than its size if the rest are zeros.
std::string initial_bytes(const ptx::Variable& variable,
                          const std::function<Address(std::string_view)>& address_of);

std::vector<KernelInfo::Parameter> parameter_layout(const ptx::Declaration& kernel);
KernelInfo describe_kernel(const ptx::Module& module, const ptx::Declaration& kernel);

}  // namespace twinptx::emulator
