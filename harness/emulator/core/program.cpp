#include "emulator/core/program.h"

#include <cassert>

#include "support/error.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

// Not a round number, so that data seldom looks like a pointer to a function.
constexpr Address first_function = function_window + 0x5bd1'e990;
constexpr Address function_spacing = 16;

// Five bits have names in code.h, and the last stands for all opcodes that come too late.
constexpr std::size_t most_approximate_opcodes = 58;

StatusFlags approximation_bit(std::size_t index) { return StatusFlags{32} << index; }

}  // namespace

void Program::add_function(std::unique_ptr<DeviceFunction> function) {
  function->address_ = first_function + function_spacing * functions_.size();
  functions_.push_back(std::move(function));
}

KernelHandle Program::add_kernel(LoadedKernel kernel) {
  assert(kernel.function->is_kernel());
  kernels_.push_back(std::move(kernel));
  return static_cast<KernelHandle>(kernels_.size() - 1);
}

std::vector<FunctionSymbol> Program::function_symbols() const {
  std::vector<FunctionSymbol> symbols;
  for (const auto& function : functions_) {
    if (!function->is_kernel()) {
      symbols.push_back({function->address(), std::string(function->symbol())});
    }
  }
  return symbols;
}

const DeviceFunction* Program::function_at(Address address) const {
  const auto index = (address - first_function) / function_spacing;
  if (index >= functions_.size() || functions_[index]->address() != address) {
    return nullptr;
  }
  return functions_[index].get();
}

const Code& Program::decode_once(const DeviceFunction& function, Decoding decoding) const {
  const std::scoped_lock lock(mutex_);
  auto& decoded = function.code_[static_cast<std::size_t>(decoding)];
  if (const auto* code = decoded.load()) {
    return *code;  // another worker was first
  }
  auto code = function.decode(decoding);
  assert(!code->ops.empty() && code->ops.back().flow == Flow::leave);
  assert(code->initial_frame.size() % row_alignment_words == 0);
  assert(code->initial_frame.at(0) == all_lanes);
  code->number = decoded_.size();
  code->sites_end = sites_.size();
  decoded.store(code.get(), std::memory_order_release);
  return *decoded_.emplace_back(std::move(code));
}

Site& Program::add_site(const Location& location, std::string_view opcode) {
  const std::scoped_lock lock(mutex_);
  const Site site{.number = static_cast<std::uint32_t>(sites_.size()),
                  .location = &*locations_.insert(location).first,
                  .opcode = opcode};
  return *sites_.emplace_back(std::make_unique<Site>(site));
}

const Site& Program::site(std::uint32_t number) const {
  const std::scoped_lock lock(mutex_);
  assert(number < sites_.size());
  return *sites_[number];
}

const SharedVariable& Program::add_shared_variable(SharedVariable variable) {
  const std::scoped_lock lock(mutex_);
  if (variable.bytes > 1 << 20) {
    throw Error("there is no room for the shared variable {} of {} bytes", variable.name,
                variable.bytes);
  }
  return shared_variables_.emplace_back(std::move(variable));
}

StatusFlags Program::approximation_flag(std::string_view opcode) {
  const std::scoped_lock lock(mutex_);
  auto& opcodes = approximate_opcodes_;
  if (opcodes.size() >= most_approximate_opcodes && !is_in(opcode, opcodes)) {
    opcode = "others";
  }
  add_unique(opcodes, opcode);
  return approximation_bit(std::ranges::find(opcodes, opcode) - opcodes.begin());
}

std::vector<std::string> Program::approximations(StatusFlags status) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> opcodes;
  if ((status & status_read_clock) != 0) {
    opcodes.emplace_back("%clock");
  }
  for (std::size_t index = 0; index < approximate_opcodes_.size(); ++index) {
    if ((status & approximation_bit(index)) != 0) {
      opcodes.emplace_back(approximate_opcodes_[index]);
    }
  }
  std::ranges::sort(opcodes);
  return opcodes;
}

}  // namespace twinptx::emulator
