#include "emulator/ptx/program.h"

#include <cstring>

#include "emulator/ptx/decoder.h"
#include "model/symbol_name.h"
#include "support/error.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

constexpr Address function_spacing = 16;
constexpr Address shared_gap = 1 << 16;

MemoryKind memory_kind(const ptx::Variable& variable) {
  if (variable.space == ptx::StateSpace::constant) {
    return MemoryKind::constant;
  }
  return variable.is_managed ? MemoryKind::managed : MemoryKind::variable;
}

}  // namespace

Address address_in_space(Address generic) {
  return generic >= shared_window && generic < function_window ? generic & 0xffff'ffff : generic;
}

std::vector<ModuleHandle> Program::load(std::vector<std::string> units) {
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

LoadedModule& Program::add_module(std::string text) {
  auto& module = modules_.emplace_back();
  module.text = std::move(text);
  module.syntax = ptx::parse_module(module.text);
  const auto first = functions_.size();
  for (const auto& declaration : module.syntax.functions) {
    functions_.push_back(
        {&module, &declaration, function_window + function_spacing * functions_.size()});
  }
  for (const auto& [name, index] : module.syntax.function_index) {
    module.functions[name] = &functions_[first + index];
  }
  for (const auto& variable : module.syntax.variables) {
    auto*& known = module.variables[variable.name];
    known = known == nullptr || known->is_extern ? &variable : known;
  }
  return module;
}

void Program::add_variables(const LoadedModule& module) {
  for (const auto& variable : module.syntax.variables) {
    if (module.variables.at(variable.name) == &variable && !variable.is_extern &&
        is_one_of(name_of(variable.space), {".global", ".const"})) {
      const auto bytes = variable.bytes > 0
                             ? static_cast<std::uint64_t>(variable.bytes)
                             : initial_bytes(variable, [](auto) { return Address{0}; }).size();
      buffers_[&variable] = &memory_.add_variable(variable.name, bytes, memory_kind(variable));
    }
  }
}

void Program::initialize_variables(const LoadedModule& module) {
  for (const auto& variable : module.syntax.variables) {
    if (const auto own = buffers_.find(&variable); own != buffers_.end()) {
      const auto bytes =
          initial_bytes(variable, [&](std::string_view name) { return address_of(module, name); });
      std::memcpy(own->second->data, bytes.data(), std::min(bytes.size(), own->second->bytes));
    }
  }
}

std::optional<KernelHandle> Program::find_kernel(LoadedModule& module, std::string_view symbol) {
  auto* function = module.find_function(symbol);
  if (function == nullptr || !function->declaration->is_kernel ||
      function->declaration->body.empty()) {
    return std::nullopt;
  }
  if (!kernel_handles_.contains(function)) {
    kernels_.push_back(
        {describe_kernel(function->module->syntax, *function->declaration), function});
    kernel_handles_[function] = static_cast<KernelHandle>(kernels_.size() - 1);
  }
  return kernel_handles_[function];
}

Buffer* Program::find_variable(const LoadedModule& module, std::string_view name) {
  const auto variable = module.variables.find(name);
  const auto buffer =
      variable == module.variables.end() ? buffers_.end() : buffers_.find(variable->second);
  return buffer == buffers_.end() ? nullptr : buffer->second;
}

LoadedFunction* Program::function_at(Address address) {
  const auto index = (address - function_window) / function_spacing;
  return index < functions_.size() && functions_[index].address == address ? &functions_[index]
                                                                           : nullptr;
}

Address Program::address_of(const LoadedModule& module, std::string_view name) {
  if (const auto variable = module.variables.find(name);
      variable != module.variables.end() && variable->second->space == ptx::StateSpace::shared) {
    return shared_address(*variable->second);
  }
  if (const auto* buffer = find_variable(module, name)) {
    return buffer->address;
  }
  if (const auto* function = module.find_function(name)) {
    return function->address;
  }
  throw Error("no PTX of the program defines {}", name);
}

const Code& Program::code_of(LoadedFunction& function) {
  if (function.declaration->body.empty()) {
    throw Error("the emulator cannot call {}, which no PTX of the program defines",
                canonical_name(function.declaration->name).name);
  }
  if (!function.code) {
    function.code = decode(*this, function);
    function.code->number = decoded_++;
  }
  return *function.code;
}

Address Program::shared_address(const ptx::Variable& variable) {
  if (variable.is_extern && variable.bytes == 0) {
    return dynamic_shared_address;
  }
  auto& address = shared_addresses_[variable.name.data()];
  if (address == 0) {
    const auto bytes = static_cast<std::uint64_t>(variable.bytes);
    if (bytes > 1 << 20 || next_shared_address_ > shared_window + (Address{1} << 31)) {
      throw Error("there is no room for the shared variable {} of {} bytes", variable.name, bytes);
    }
    address = next_shared_address_;
    next_shared_address_ += round_up(bytes, shared_gap) + shared_gap;
    shared_variables_[address] = {
        .address = address, .bytes = bytes, .name = std::string(variable.name)};
  }
  return address;
}

const Allocation* Program::shared_variable_before(Address address) const {
  const auto next = shared_variables_.upper_bound(address);
  return next == shared_variables_.begin() ? nullptr : &std::prev(next)->second;
}

StatusFlags Program::approximation_flag(std::string_view opcode) {
  // The last bit stands for all that come too late for one of their own.
  const bool has_room = approximate_opcodes_.size() < 62 || is_in(opcode, approximate_opcodes_);
  const auto name = has_room ? opcode : "others";
  add_unique(approximate_opcodes_, name);
  return StatusFlags{2} << (std::ranges::find(approximate_opcodes_, name) -
                            approximate_opcodes_.begin());
}

std::vector<std::string> Program::approximations(StatusFlags status) const {
  std::vector<std::string> opcodes;
  for (std::size_t at = 0; at < approximate_opcodes_.size(); ++at) {
    if ((status & StatusFlags{2} << at) != 0) {
      opcodes.emplace_back(approximate_opcodes_[at]);
    }
  }
  std::ranges::sort(opcodes);
  return opcodes;
}

Site& Program::add_site(const Location& location, std::string_view opcode) {
  return *sites_.emplace_back(
      std::make_unique<Site>(Site{.number = static_cast<std::uint32_t>(sites_.size()),
                                  .location = &*locations_.insert(location).first,
                                  .opcode = opcode}));
}

}  // namespace twinptx::emulator
