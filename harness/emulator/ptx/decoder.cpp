#include "emulator/ptx/decoder.h"

#include <cassert>

#include "emulator/core/execution.h"
#include "emulator/ptx/flow_analysis.h"
#include "emulator/ptx/plain_forms/plain_forms.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace {

ptx::Body contracted_body(const Settings& settings, const LoadedFunction& function,
                          bool is_literal) {
  const auto& module = function.module->syntax;
  auto parsed = ptx::parse_function(module, *function.declaration);
  lower_to_plain_forms(module, parsed);
  if (settings.unfuse) {
    unfuse(module, parsed);
  }
  auto body = ptx::make_body(std::move(parsed), settings.system_folders);
  if (settings.contract && !settings.unfuse && !module.is_for_debugging && !is_literal) {
    contract(body.function);
  }
  return body;
}

std::optional<ptx::Function> find_definition(const ptx::Module& module, std::string_view name) {
  const auto found = module.function_index.find(name);
  if (found == module.function_index.end() || module.functions[found->second].body.empty()) {
    return std::nullopt;
  }
  return ptx::parse_function(module, module.functions[found->second]);
}

bool is_fused_multiply_add(const ptx::Instruction& instruction) {
  return instruction.opcode == Opcode::fma ||
         (instruction.opcode == Opcode::mad && is_float(instruction.last_type()));
}

}  // namespace

Error unknown_form() { return Error("this form is not known"); }

Decoder::Decoder(Loader& loader, const LoadedFunction& function, Decoding decoding)
    : loader_(loader),
      program_(loader.program()),
      loaded_(function),
      is_literal_(decoding == Decoding::literal),
      body_(contracted_body(loader.settings(), function, is_literal_)),
      uses_(register_uses(body_.function, body_.flow)),
      protocols_(body_, uses_),
      slots_(body_, uses_),
      product_registers_(body_.function),
      user_positions_(loader.settings().system_folders),
      in_library_function_(is_library_function()) {
  const bool is_observed = settings().observer != nullptr;
  if (settings().log_pages || is_observed || settings().checks_sass) {
    stored_types_.emplace(body_.function, [&](std::string_view name) {
      return find_definition(module().syntax, name);
    });
  }
  if (is_observed) {
    loaded_types_.emplace(body_.function);
  }
}

std::unique_ptr<Code> Decoder::decode() && {
  lay_out_variables();
  const auto& instructions = function().instructions;
  const auto order = reconvergent_order(body_.flow);
  std::vector<std::size_t> first_ops(instructions.size() + 1);
  for (std::size_t at = 0; at < order.size(); ++at) {
    auto next_instruction = instructions.size();
    if (at + 1 < order.size()) {
      next_instruction = body_.flow.blocks[order[at + 1]].first;
    }
    decode_block(order[at], next_instruction, first_ops);
  }
  first_ops.back() = code_->ops.size();
  add_unguarded(Flow::leave, 0, order.empty() ? Location{} : body_.location(index_));
  link(first_ops);
  if (!code_->data_flows.empty()) {
    code_->data_flows.resize(code_->ops.size());
  }
  code_->control_slots = slots_.control_slots();
  code_->register_slots = slots_.register_slots();
  code_->initial_frame = std::move(slots_).initial_frame();
  return std::move(code_);
}

// `next_instruction` is the one whose micro-ops will follow. A branch leads to any other.
void Decoder::decode_block(std::size_t number, std::size_t next_instruction,
                           std::vector<std::size_t>& first_ops) {
  const auto& block = body_.flow.blocks[number];
  assert(block.first < block.last);
  for (auto index = block.first; index < block.last; ++index) {
    first_ops[index] = code_->ops.size();
    if (settings().observer != nullptr && !is_literal_) {
      announce_block(number, index);
    }
    decode_instruction(index);
  }
  const bool always_jumps =
      !instruction_->guard && instruction_->is_any({Opcode::bra, Opcode::ret, Opcode::exit});
  if (next_instruction != block.last && !always_jumps) {
    add_unguarded(Flow::branch, block.last, body_.location(index_));
  }
}

void Decoder::add_unguarded(Flow flow, std::size_t target, const Location& location) {
  const auto& site = program_.add_site(location, "bra");
  code_->ops.push_back({.flow = flow, .target = static_cast<std::uint32_t>(target), .site = &site});
}

// Until here, the target of a branch is the index of an instruction.
void Decoder::link(const std::vector<std::size_t>& first_ops) {
  for (auto& op : code_->ops) {
    if (op.flow == Flow::branch) {
      op.target = static_cast<std::uint32_t>(first_ops[op.target]);
    }
  }
  for (auto& table : code_->jump_tables) {
    for (auto& target : table.targets) {
      target = static_cast<std::uint32_t>(first_ops[target]);
    }
  }
}

void Decoder::decode_instruction(std::size_t index) {
  instruction_ = &function().instructions[index];
  index_ = index;
  site_ = nullptr;
  follow_library_code();
  const auto first_op = code_->ops.size();
  try {
    decode_parts();
  } catch (const Error& error) {
    code_->ops.resize(first_op);
    emit([opcode = instruction_->spelling, reason = std::string(error.what())](Warp&, Word*, Mask) {
      throw Error("the emulator cannot run `{}`: {}", opcode, reason)
          .hint("run this kernel on a GPU");
    });
  }
  widenings_.clear();
  slots_.end_instruction(index);
}

void Decoder::decode_parts() {
  check_operands();
  const auto first_op = code_->ops.size();
  if (settings().observer != nullptr || is_literal_) {
    announce_zero_divisor();
  }
  follow_product_registers();
  const bool only_computes = !decode_in_family(*this);
  if (only_computes) {
    decode_operation();
  }
  if (settings().check_uninitialized && !is_literal_ && code_->ops.size() > first_op) {
    describe_data_flow(first_op, only_computes && code_->ops.back().flow == Flow::compute);
  }
  if (is_literal_ && code_->ops.size() > first_op) {
    flag_freedoms();
  }
  for (const auto& operation : widenings_) {
    emit(operation);
  }
}

void Decoder::follow_product_registers() {
  if (!product_registers_.concerns(*instruction_)) {
    return;
  }
  std::optional<AddressOperand> generic;
  if (instruction_->opcode == Opcode::st && instruction_->space == StateSpace::generic) {
    generic = pointer(0);
  }
  emit(product_registers_.before(*instruction_, generic));
}

void Decoder::decode_operation() {
  const auto operation = bind_operation(*instruction_, *this);
  if (!operation) {
    throw Error("this instruction is not known");
  }
  emit(*operation);
  auto& status = code_->ops.back().status;
  if (operation->approximate) {
    status |= program_.approximation_flag(instruction_->spelling);
  }
  if (is_fused_multiply_add(*instruction_)) {
    status |= status_contracted;
  }
  if (operation->approximate && is_literal_) {
    nudge_results();
  }
}

MicroOp& Decoder::add_op(Flow flow) {
  MicroOp op{.flow = flow};
  if (const auto& guard = instruction_->guard) {
    if (guard->kind != ptx::Term::Kind::reg ||
        function().registers[guard->index].type != Type::pred) {
      throw Error("the guard {} in {} is no predicate", guard->text, loaded_.declaration->name);
    }
    op.guard = slots_.of_register(guard->index);
    op.guard_flip = guard->negated ? all_lanes : 0;
  }
  return code_->ops.emplace_back(std::move(op));
}

MicroOp& Decoder::emit(Flow flow, std::size_t target) {
  auto& op = add_op(flow);
  op.target = static_cast<std::uint32_t>(target);
  if (site_ == nullptr) {
    new_site();
  }
  op.site = site_;
  return op;
}

void Decoder::emit(const Collective& collective, Action action) {
  emit(Flow::collective, code_->collectives.size()).action = std::move(action);
  code_->collectives.push_back(collective);
}

void Decoder::emit(const Operation& operation) {
  if (operation.warp_wide) {
    emit_for_whole_warp(
        [operation](Warp&, Word* frame, Mask mask) { operation.run(operation, frame, mask); });
  } else {
    add_op(Flow::compute).operation = operation;
  }
}

void Decoder::emit_for_whole_warp(Action action) {
  emit({.kind = Collective::Kind::whole_warp, .members = constant(all_lanes, Type::b32)},
       std::move(action));
}

void Decoder::emit_retrying(std::function<bool(Warp&)> attempt) {
  const Slot has_failed = slots_.own_predicate();
  emit_for_whole_warp(
      [has_failed, attempt = std::move(attempt)](Warp& warp, Word* frame, Mask mask) {
        write_predicate(frame, has_failed, mask, attempt(warp) ? 0 : all_lanes);
      });
  auto& again = emit(Flow::branch, index_);
  again.guard = has_failed;
  again.guard_flip = 0;
}

Type Decoder::type() const {
  const auto type = instruction_->last_type();
  if (type_bytes(type) == 0 && type != Type::pred) {
    throw Error("it has no type");
  }
  return type;
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
  if (index >= instruction_->operands.size()) {
    throw Error("it has too few operands");
  }
  return instruction_->operands[index];
}

const ptx::Term& Decoder::term(std::size_t index) const {
  if (operand(index).terms.empty()) {
    throw Error("operand {} is empty", index + 1);
  }
  return operand(index).terms.front();
}

RegisterUse Decoder::use_of_result() const {
  RegisterUse use;
  ptx::for_each_written_register(*instruction_, [&](std::size_t index) {
    use.is_read |= uses_[index].is_read;
    use.is_tested |= uses_[index].is_tested;
    use.is_compared |= uses_[index].is_compared;
    use.affects_control |= uses_[index].affects_control;
  });
  return use;
}

}  // namespace twinptx::emulator
