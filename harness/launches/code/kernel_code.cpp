#include "launches/code/kernel_code.h"

#include "ptx/instruction.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/text.h"

namespace twinptx::launches {
namespace {

using ptx::Opcode;
using ptx::SpecialRegister;
using ptx::StateSpace;
using ptx::Term;

void note_special(const Term& term, KernelCode& code) {
  if (term.special == SpecialRegister::tid) {
    code.thread_axes[term.axis] = true;
  } else if (term.special == SpecialRegister::laneid || term.special == SpecialRegister::warpid) {
    code.thread_axes[0] = true;
  } else if (term.special == SpecialRegister::ctaid || term.special == SpecialRegister::clusterid) {
    code.block_axes[term.axis] = true;
  }
  code.reads_shared_size |= term.special == SpecialRegister::dynamic_smem_size ||
                            term.special == SpecialRegister::total_smem_size;
  code.is_cooperative |= term.special == SpecialRegister::envreg1;
}

void note_variable(const ptx::Variable& variable, KernelCode& code) {
  const bool is_in_memory =
      variable.space == StateSpace::global || variable.space == StateSpace::constant;
  if (variable.space == StateSpace::shared && variable.bytes == 0) {
    code.has_dynamic_shared = true;
  } else if (variable.space == StateSpace::shared) {
    add_unique(code.shared_arrays, &variable);
  } else if (is_in_memory) {
    add_unique(code.variables, &variable);
  }
}

using VariablesByName = std::map<std::string_view, const ptx::Variable*>;

// A definition wins over a declaration, and the kernel's own module over the others.
VariablesByName file_variables(const std::vector<const ptx::Module*>& modules) {
  VariablesByName variables;
  for (const auto* module : modules) {
    for (const auto& variable : module->variables) {
      if (auto*& known = variables[variable.name]; known == nullptr || known->is_extern) {
        known = &variable;
      }
    }
  }
  return variables;
}

void note_operands(const ptx::Function& function, const ptx::Instruction& instruction,
                   const VariablesByName& variables, KernelCode& code) {
  code.digest = hash64(instruction.spelling, code.digest);
  ptx::for_each_read(instruction, [&](const Term& term) {
    code.digest = hash_combine(code.digest, term.index + static_cast<std::uint64_t>(term.value));
    if (term.kind == Term::Kind::special) {
      note_special(term, code);
    } else if (term.kind == Term::Kind::variable) {
      note_variable(function.variables[term.index], code);
    } else if (term.kind == Term::Kind::symbol && variables.contains(term.text)) {
      note_variable(*variables.at(term.text), code);
    }
  });
  if (const auto* address = ptx::address_operand(instruction)) {
    code.digest = hash_combine(code.digest, static_cast<std::uint64_t>(address->offset));
  }
}

void note_effects(const ptx::Instruction& instruction, CodeBlock& block, KernelCode& code) {
  const bool is_atomic = class_of(instruction.opcode) == ptx::OpcodeClass::atomic ||
                         instruction.opcode == Opcode::sured;
  const bool copies_out =
      instruction.opcode == Opcode::cp && instruction.has(ptx::Modifier::bulk_group);
  const bool writes =
      is_atomic || copies_out ||
      instruction.is_any({Opcode::st, Opcode::sust, Opcode::wmma, Opcode::multimem});
  code.needs_warpgroups |= instruction.is_any({Opcode::wgmma, Opcode::setmaxnreg});

  const auto* callee = ptx::call_target(instruction);
  code.has_atomics |= is_atomic;
  block.stores |= writes && accesses_global(instruction);
  block.shares |= instruction.space == StateSpace::shared && instruction.opcode != Opcode::cvta;
  block.aborts |= !instruction.guard && instruction.opcode == Opcode::trap;
  block.aborts |= callee != nullptr && callee->text == "__assertfail";
  if (const auto access = ptx::memory_access(instruction); access && accesses_global(instruction)) {
    code.widest_access_bytes = std::max<unsigned>(code.widest_access_bytes, access->bits / 8);
  }
  for (std::size_t body = 1; callee != nullptr && body < code.kernel.bodies.size(); ++body) {
    if (code.kernel.bodies[body].function.declaration->name == callee->text) {
      block.successors.push_back(static_cast<int>(code.first_blocks[body]));
    }
  }
}

void link_block(const ptx::Body& body, std::size_t number, std::size_t base, CodeBlock& block) {
  const auto& last = body.function.instructions[block.last - 1];
  block.is_conditional = last.guard && class_of(last.opcode) == ptx::OpcodeClass::jump;
  for (const auto successor : body.flow.blocks[number].successors) {
    block.successors.push_back(static_cast<int>(base + successor));
    if (block.is_conditional) {
      (successor == number + 1 ? block.fall : block.jump) = block.successors.back();
    }
  }
}

void add_blocks(std::size_t index, const VariablesByName& variables, KernelCode& code) {
  const auto& body = code.kernel.bodies[index];
  for (std::size_t number = 0; number < body.flow.blocks.size(); ++number) {
    CodeBlock block{index, body.flow.blocks[number].first, body.flow.blocks[number].last};
    block.is_own = index == 0 || !ptx::is_library_function(body.function.declaration->name);
    for (auto at = block.first; at < block.last; ++at) {
      note_operands(body.function, body.function.instructions[at], variables, code);
      note_effects(body.function.instructions[at], block, code);
      if (auto& blocks = code.blocks_by_line[line_of(body, at)];
          blocks.empty() || blocks.back() != code.blocks.size()) {
        blocks.push_back(code.blocks.size());
      }
    }
    link_block(body, number, code.first_blocks[index], block);
    code.has_stores |= block.stores;
    code.blocks.push_back(std::move(block));
  }
}

// Follows the addresses of parameters through the registers.
class ParameterAddresses {
 public:
  explicit ParameterAddresses(const ptx::Function& function)
      : count_(function.declaration->parameters.size()) {}

  // Only its place is filled in.
  [[nodiscard]] std::optional<ParameterLoad> at(const ptx::Operand& operand) const {
    std::optional<ParameterLoad> place;
    const auto* term = operand.terms.empty() ? nullptr : operand.terms.data();
    if (term != nullptr && term->kind == Term::Kind::variable && term->index < count_) {
      place = {.parameter = static_cast<std::uint32_t>(term->index)};
    } else if (term != nullptr && term->kind == Term::Kind::reg && places_.contains(term->index)) {
      place = places_.at(term->index);
    }
    if (place) {
      place->offset += static_cast<std::uint32_t>(operand.offset);
    }
    return place;
  }

  void follow(const ptx::Instruction& instruction) {
    if (!instruction.is_any({Opcode::mov, Opcode::cvta, Opcode::cvt, Opcode::add})) {
      return;
    }
    for (std::size_t index = 1; index < instruction.operands.size(); ++index) {
      auto place = at(instruction.operands[index]);
      if (!place) {
        continue;
      }
      if (const auto* addend = ptx::single_term(instruction, 3 - std::min<std::size_t>(index, 2));
          instruction.opcode == Opcode::add && addend != nullptr) {
        place->offset += static_cast<std::uint32_t>(addend->is_constant() ? addend->value : 0);
        place->is_indexed |= !addend->is_constant();
      }
      ptx::for_each_written_register(instruction, [&](std::size_t to) { places_[to] = *place; });
    }
  }

 private:
  std::size_t count_;
  std::map<std::size_t, ParameterLoad> places_;  // by register
};

std::vector<ParameterLoad> find_parameter_loads(const ptx::Function& function) {
  const ptx::LoadedTypes types(function);
  ParameterAddresses addresses(function);
  std::vector<ParameterLoad> loads;
  for (std::size_t at = 0; at < function.instructions.size(); ++at) {
    const auto& instruction = function.instructions[at];
    addresses.follow(instruction);
    const auto* address = ptx::address_operand(instruction);
    auto load = instruction.opcode == Opcode::ld && address != nullptr ? addresses.at(*address)
                                                                       : std::nullopt;
    if (load) {
      load->instruction = at;
      load->element_bytes = std::max(type_bytes(instruction.last_type()), 1);
      load->bytes = std::min<std::uint32_t>(load->element_bytes * instruction.vector_width, 32);
      load->uses = types.of(instruction);
      loads.push_back(*load);
    }
  }
  return loads;
}

}  // namespace

void mark_as_outline(KernelCode& code) {
  code.is_outline = true;
  code.blocks.front().is_own = false;
  for (std::size_t block = 1; block < code.blocks.size(); ++block) {
    const auto& access = code.kernel.bodies[0].function.instructions[code.blocks[block].first];
    code.outline_blocks[static_cast<std::uint32_t>(ptx::address_operand(access)->offset)] = block;
  }
}

bool accesses_global(const ptx::Instruction& instruction) {
  const bool may_be_global = instruction.space == StateSpace::global ||
                             instruction.space == StateSpace::generic ||
                             instruction.opcode == Opcode::cp;
  return may_be_global && ptx::address_operand(instruction) != nullptr;
}

int line_of(const ptx::Body& body, std::size_t instruction) {
  const auto* position = body.user_position(instruction);
  return position == nullptr ? 0 : position->line;
}

KernelCode read_kernel_code(const std::vector<const ptx::Module*>& modules, std::string_view symbol,
                            const ptx::SystemFolders& folders) {
  const auto& module = *modules.at(0);
  const auto entry = module.function_index.find(symbol);
  if (entry == module.function_index.end()) {
    throw Error("the PTX has no kernel {}", symbol);
  }
  KernelCode code{ptx::load_kernel(module, module.functions[entry->second], folders,
                                   {modules.begin() + 1, modules.end()})};
  std::size_t blocks = 0;
  for (const auto& body : code.kernel.bodies) {
    code.first_blocks.push_back(blocks);
    blocks += body.flow.blocks.size();
  }
  const auto variables = file_variables(modules);
  for (std::size_t body = 0; body < code.kernel.bodies.size(); ++body) {
    add_blocks(body, variables, code);
  }
  code.parameter_loads = find_parameter_loads(code.kernel.bodies[0].function);
  code.location = ptx::head_location(module, code.entry());
  const ptx::Position head{code.location.file, code.location.line};
  code.is_library = code.location.line > 0 && !ptx::UserPositions(folders).is_users(head);
  return code;
}

}  // namespace twinptx::launches
