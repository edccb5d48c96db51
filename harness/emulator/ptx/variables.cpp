// Where a function's variables and parameters lie: in the parameter window, in shared, global or
// constant memory, or in the function's part of the stack.
#include "emulator/core/execution.h"
#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {
namespace {

// Unused bytes after each variable on the stack, in which a small overrun is noticed.
constexpr std::uint32_t local_gap = 16;

AddressOperand absolute_address(Address generic) {
  return {.offset = address_in_space(generic), .window = generic - address_in_space(generic)};
}

}  // namespace

// Its initializer may name the variables that the function has declared before it.
Address Decoder::add_to_memory(const ptx::Variable& variable) {
  const auto address_named = [&](std::string_view name) {
    for (auto index = variables_.size(); index-- > 0;) {
      if (function().variables[index].name == name) {
        return variables_[index].window + variables_[index].offset;
      }
    }
    return loader_.address_of(module(), name);
  };
  return loader_.add_function_variable(variable, address_named);
}

LocalVariable Decoder::add_to_stack(const ptx::Variable& variable) {
  const auto alignment = std::clamp<std::uint64_t>(variable.alignment, 1, 4096);
  const auto offset = round_up(code_->local_bytes, alignment);
  if (offset + variable.bytes > 1 << 30) {
    throw Error("the local variables of {} take more than 1 GiB", loaded_.declaration->name);
  }
  const LocalVariable local{static_cast<std::uint32_t>(offset),
                            static_cast<std::uint32_t>(variable.bytes)};
  code_->locals.push_back(local);
  code_->local_bytes = local.offset + local.bytes;
  if (variable.space == StateSpace::local) {
    code_->local_bytes += local_gap;
  }
  code_->local_alignment = std::max(code_->local_alignment, static_cast<Word>(alignment));
  return local;
}

void Decoder::lay_out_variables() {
  const auto& declaration = *loaded_.declaration;
  for (const auto& variable : function().variables) {
    const auto index = variables_.size();
    const bool is_parameter = index < declaration.parameters.size();
    if (is_parameter && declaration.is_kernel) {
      variables_.push_back(absolute_address(parameter_address(index)));
    } else if (variable.space == StateSpace::shared) {
      variables_.push_back(shared_pointer(program_.add_shared_variable(describe_shared(variable))));
    } else if (variable.space == StateSpace::local || variable.space == StateSpace::param) {
      const auto local = add_to_stack(variable);
      variables_.push_back(
          {.base = AddressOperand::Base::frame, .offset = local.offset, .window = local_window});
      if (is_parameter) {
        code_->parameters.push_back(local);
      } else if (index < declaration.parameters.size() + declaration.results.size()) {
        code_->results.push_back(local);
      }
    } else if (variable.space == StateSpace::global || variable.space == StateSpace::constant) {
      variables_.push_back(absolute_address(add_to_memory(variable)));
    } else {
      throw Error("the emulator cannot place the {} variable {} of {}", name_of(variable.space),
                  variable.name, declaration.name);
    }
  }
}

LocalVariable Decoder::local_variable(const ptx::Term& term) const {
  if (term.kind != ptx::Term::Kind::variable ||
      variables_[term.index].base != AddressOperand::Base::frame) {
    throw Error("{} is no .param variable", term.text);
  }
  return {static_cast<std::uint32_t>(variables_[term.index].offset),
          static_cast<std::uint32_t>(function().variables[term.index].bytes)};
}

AddressOperand Decoder::address_of(const ptx::Term& term) {
  if (term.kind == ptx::Term::Kind::variable) {
    return variables_[term.index];
  }
  if (const auto variable = module().variables.find(term.text);
      variable != module().variables.end() && variable->second->space == StateSpace::shared) {
    return shared_pointer(loader_.shared_variable(*variable->second));
  }
  return absolute_address(loader_.address_of(module(), term.text));
}

Slot Decoder::shared_row(const SharedVariable& variable, std::uint64_t offset, Type type) {
  const bool wide = slot_words(type) > warp_size;
  auto& rows = code_->shared_rows;
  const auto known = std::ranges::find_if(rows, [&](const SharedAddressRow& row) {
    return row.variable == &variable && row.offset == offset && row.wide == wide;
  });
  if (known != rows.end()) {
    return known->slot;
  }
  return rows.emplace_back(slots_.fixed_row(slot_words(type)), &variable, offset, wide).slot;
}

AddressOperand Decoder::shared_pointer(const SharedVariable& variable) {
  return {.base = AddressOperand::Base::variable,
          .slot = shared_row(variable, 0, Type::u32),
          .window = shared_window};
}

}  // namespace twinptx::emulator
