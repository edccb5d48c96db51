#include "emulator/ptx/loader.h"

#include <cstring>

#include "emulator/ptx/decoder.h"
#include "model/symbol_name.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

MemoryKind memory_kind(const ptx::Variable& variable) {
  if (variable.space == StateSpace::constant) {
    return MemoryKind::constant;
  }
  if (variable.is_managed) {
    return MemoryKind::managed;
  }
  return MemoryKind::variable;
}

// An array of open size is as long as its initializer.
std::uint64_t size_of(const ptx::Variable& variable) {
  if (variable.bytes > 0) {
    return static_cast<std::uint64_t>(variable.bytes);
  }
  return initial_bytes(variable, [](auto) { return Address{0}; }).size();
}

void initialize(Buffer& buffer, const ptx::Variable& variable, const AddressOf& address_of) {
  const auto bytes = initial_bytes(variable, address_of);
  std::memcpy(buffer.data, bytes.data(), std::min(bytes.size(), buffer.bytes));
}

}  // namespace

std::unique_ptr<Code> LoadedFunction::decode(Decoding decoding) const {
  if (declaration->body.empty()) {
    throw Error("the emulator cannot call {}, which no PTX of the program defines",
                canonical_name(declaration->name).name);
  }
  return Decoder(loader_, *this, decoding).decode();
}

std::vector<ModuleHandle> Loader::load(std::vector<std::string> units) {
  std::vector<ModuleHandle> handles;
  std::vector<LoadedModule*> modules;
  for (auto& text : units) {
    handles.push_back(static_cast<ModuleHandle>(modules_.size()));
    modules.push_back(&add_module(std::move(text)));
  }
  link_names(modules);
  for (const auto* module : modules) {
    add_variables(*module);
  }
  for (const auto* module : modules) {
    initialize_variables(*module);
  }
  return handles;
}

LoadedModule& Loader::add_module(std::string text) {
  auto& module = modules_.emplace_back();
  module.text = std::move(text);
  module.syntax = ptx::parse_module(module.text);
  std::vector<LoadedFunction*> functions;
  for (const auto& declaration : module.syntax.functions) {
    auto function = std::make_unique<LoadedFunction>(*this, module, declaration);
    functions.push_back(function.get());
    program_.add_function(std::move(function));
  }
  for (const auto& [name, index] : module.syntax.function_index) {
    module.functions[name] = functions[index];
  }
  for (const auto& variable : module.syntax.variables) {
    auto*& known = module.variables[variable.name];
    if (known == nullptr || known->is_extern) {
      known = &variable;
    }
  }
  return module;
}

void Loader::add_variables(const LoadedModule& module) {
  for (const auto& variable : module.syntax.variables) {
    const bool is_chosen = module.variables.at(variable.name) == &variable && !variable.is_extern;
    const bool has_buffer =
        variable.space == StateSpace::global || variable.space == StateSpace::constant;
    if (is_chosen && has_buffer) {
      buffers_[&variable] =
          &memory_.add_variable(variable.name, size_of(variable), memory_kind(variable));
    }
  }
}

void Loader::initialize_variables(const LoadedModule& module) {
  for (const auto& variable : module.syntax.variables) {
    if (const auto own = buffers_.find(&variable); own != buffers_.end()) {
      initialize(*own->second, variable,
                 [&](std::string_view name) { return address_of(module, name); });
    }
  }
}

Address Loader::add_function_variable(const ptx::Variable& variable, const AddressOf& named) {
  auto& buffer = memory_.add_variable(variable.name, size_of(variable), memory_kind(variable));
  initialize(buffer, variable, named);
  return buffer.address;
}

std::optional<ModuleHandle> Loader::module_of(const DeviceFunction& function) {
  for (std::size_t index = 0; index < modules_.size(); ++index) {
    if (modules_[index].find_function(function.symbol()) == &function) {
      return static_cast<ModuleHandle>(index);
    }
  }
  return std::nullopt;
}

std::optional<KernelHandle> Loader::find_kernel(LoadedModule& module, std::string_view symbol) {
  auto* function = module.find_function(symbol);
  if (function == nullptr || !function->declaration->is_kernel ||
      function->declaration->body.empty()) {
    return std::nullopt;
  }
  if (!kernel_handles_.contains(function)) {
    const auto handle = program_.add_kernel(
        {describe_kernel(function->module->syntax, *function->declaration), function});
    kernel_handles_[function] = handle;
  }
  return kernel_handles_[function];
}

Buffer* Loader::find_variable(const LoadedModule& module, std::string_view name) {
  const auto variable = module.variables.find(name);
  if (variable == module.variables.end() || !buffers_.contains(variable->second)) {
    return nullptr;
  }
  return buffers_.at(variable->second);
}

Address Loader::address_of(const LoadedModule& module, std::string_view name) {
  if (const auto* buffer = find_variable(module, name)) {
    return buffer->address;
  }
  if (const auto* function = module.find_function(name)) {
    return function->address();
  }
  throw Error("no PTX of the program defines {}", name);
}

const SharedVariable& Loader::shared_variable(const ptx::Variable& variable) {
  static const SharedVariable dynamic;
  if (variable.is_extern && variable.bytes == 0) {
    return dynamic;
  }
  auto& known = shared_variables_[&variable];
  if (known == nullptr) {
    known = &program_.add_shared_variable(describe_shared(variable));
  }
  return *known;
}

SharedVariable describe_shared(const ptx::Variable& variable) {
  return {std::string(variable.name), static_cast<std::uint64_t>(variable.bytes),
          static_cast<std::uint64_t>(variable.alignment)};
}

}  // namespace twinptx::emulator
