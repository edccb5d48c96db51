// Parameters and results in the .reg space, and arguments that are no .param variables (PTX
// ISA 7.1).
#include <algorithm>

#include "emulator/ptx/plain_forms/rewriter.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace {

// A .param variable, and the register or constant that it carries.
struct Carried {
  ptx::Term variable;
  ptx::Term value;
  Type type = Type::none;
};

ptx::Operand address_operand_of(const ptx::Term& variable) {
  return {.form = ptx::Operand::Form::address, .terms = {variable}};
}

void store_carried(Rewriter& rewriter, const Carried& carried) {
  rewriter.add("st.param", {address_operand_of(carried.variable), operand_of(carried.value)},
               carried.type);
}

void load_carried(Rewriter& rewriter, const Carried& carried) {
  rewriter.add("ld.param", {operand_of(carried.value), address_operand_of(carried.variable)},
               carried.type);
}

ptx::Term variable_term(const ptx::Function& function, std::size_t index) {
  return {
      .kind = ptx::Term::Kind::variable, .index = index, .text = function.variables[index].name};
}

// A floating-point constant takes the type of its parameter. A call copies the low bytes of others.
Type constant_type(const Rewriter& rewriter, const ptx::Instruction& call, std::size_t argument) {
  const auto& module = rewriter.module;
  const auto* const target = ptx::call_target(call);
  const auto callee = module.function_index.find(target != nullptr ? target->text : "");
  if (callee == module.function_index.end()) {
    return Type::b64;
  }
  const auto& parameters = module.functions[callee->second].parameters;
  if (argument >= parameters.size() || parameters[argument].bytes != 4) {
    return Type::b64;
  }
  return parameters[argument].type;
}

// Puts a new variable in the place of each register and constant of a call's list.
std::vector<Carried> carry_list(Rewriter& rewriter, const ptx::Instruction& call,
                                ptx::Operand& list) {
  std::vector<Carried> carried;
  auto& variables = rewriter.function.variables;
  for (std::size_t at = 0; at < list.terms.size(); ++at) {
    auto& term = list.terms[at];
    const auto* const held_in = rewriter.register_of(term);
    if (held_in == nullptr && !term.is_constant()) {
      continue;
    }
    const auto type = held_in != nullptr ? held_in->type : constant_type(rewriter, call, at);
    const std::int64_t count = held_in != nullptr ? held_in->vector_width : 1;
    const auto bytes = count * type_bytes(type);
    variables.push_back({.name = term.text,
                         .space = StateSpace::param,
                         .type = type,
                         .bytes = bytes,
                         .alignment = bytes});
    carried.push_back({variable_term(rewriter.function, variables.size() - 1), term, type});
    term = carried.back().variable;
  }
  return carried;
}

void lower_call(Rewriter& rewriter, ptx::Instruction& call) {
  std::vector<Carried> results;
  for (auto& operand : call.operands) {
    if (operand.form != ptx::Operand::Form::list) {
      continue;
    }
    const auto carried = carry_list(rewriter, call, operand);
    if (&operand == call.operands.data()) {
      results = carried;
      continue;
    }
    for (const auto& argument : carried) {
      store_carried(rewriter, argument);
    }
  }
  rewriter.add(std::move(call));
  for (const auto& result : results) {
    load_carried(rewriter, result);
  }
}

struct OwnRegisters {
  std::vector<Carried> parameters;
  std::vector<Carried> results;
};

OwnRegisters own_registers(const ptx::Function& function) {
  OwnRegisters own;
  for (std::size_t index = 0; index < function.registers.size(); ++index) {
    const auto& declared = function.registers[index];
    if (!declared.variable) {
      continue;
    }
    const bool is_parameter = *declared.variable < function.declaration->parameters.size();
    auto& list = is_parameter ? own.parameters : own.results;
    list.push_back({variable_term(function, *declared.variable),
                    {.kind = ptx::Term::Kind::reg, .index = index, .text = declared.name},
                    declared.type});
  }
  return own;
}

// No label leads to them, as a loop must not load the parameters again.
void load_parameters_first(Rewriter& rewriter, const std::vector<Carried>& parameters) {
  auto& instructions = rewriter.function.instructions;
  const auto body = std::ssize(instructions);
  for (const auto& parameter : parameters) {
    load_carried(rewriter, parameter);
  }
  std::ranges::rotate(instructions, instructions.begin() + body);
  for (auto& label : rewriter.function.labels) {
    label.instruction += parameters.size();
  }
}

}  // namespace

void lower_register_parameters(Rewriter& rewriter) {
  const auto own = own_registers(rewriter.function);
  for (auto& variable : rewriter.function.variables) {
    if (variable.space == StateSpace::reg) {
      variable.space = StateSpace::param;
    }
  }
  if (!own.results.empty()) {
    rewriter.add("ret", {});
  }
  rewriter.rewrite([&](ptx::Instruction& instruction) {
    if (instruction.opcode == Opcode::call) {
      lower_call(rewriter, instruction);
      return;
    }
    if (instruction.opcode == Opcode::ret) {
      for (const auto& result : own.results) {
        store_carried(rewriter, result);
      }
    }
    rewriter.add(std::move(instruction));
  });
  load_parameters_first(rewriter, own.parameters);
}

}  // namespace twinptx::emulator
