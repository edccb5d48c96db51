#include "emulator/ptx/decoder.h"

#include "emulator/core/execution.h"
#include "emulator/ptx/flow_analysis.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

ptx::Body contracted_body(const Settings& settings, const LoadedFunction& function,
                          std::vector<std::size_t>& fused) {
  auto body =
      ptx::load_body(function.module->syntax, *function.declaration, settings.system_folders);
  if (settings.contract) {
    fused = contract(body.function);
    std::ranges::sort(fused);
  }
  return body;
}

// Headers such as sm_30_intrinsics.hpp only give instructions a name in C++.
bool wraps_instructions(std::string_view file) {
  const auto name = file.substr(file.rfind('/') + 1);
  return contains(name, "intrinsics") || name.starts_with("sm_") ||
         name.starts_with("__clang_cuda_") || contains(file, "atomic") ||
         contains(name, "_functions") || name.starts_with("cuda_fp") || name.starts_with("cuda_bf");
}

}  // namespace

Error unknown_form() { return Error("this form is not known"); }

Decoder::Decoder(Loader& loader, const LoadedFunction& function)
    : loader_(loader),
      program_(loader.program()),
      loaded_(function),
      body_(contracted_body(loader.settings(), function, fused_)),
      uses_(register_uses(body_.function)),
      slots_(body_, uses_),
      user_positions_(loader.settings().system_folders) {}

std::unique_ptr<Code> Decoder::decode() && {
  lay_out_variables();
  const auto& instructions = function().instructions;
  const auto order = reconvergent_order(body_.flow);
  std::vector<std::size_t> first_ops(instructions.size() + 1);
  const auto add_unguarded = [&](Flow flow, std::size_t target) {
    const auto& site =
        program_.add_site(order.empty() ? Location{} : body_.location(index_), "bra");
    code_->ops.push_back(
        {.flow = flow, .target = static_cast<std::uint32_t>(target), .site = &site});
  };
  for (std::size_t at = 0; at < order.size(); ++at) {
    const auto& block = body_.flow.blocks[order[at]];
    for (auto index = block.first; index < block.last; ++index) {
      first_ops[index] = code_->ops.size();
      decode_instruction(index);
    }
    const auto next =
        at + 1 < order.size() ? body_.flow.blocks[order[at + 1]].first : instructions.size();
    const bool jumps =
        !instruction_->guard && is_one_of(ptx::base_opcode(*instruction_), {"bra", "ret", "exit"});
    if (next != block.last && !jumps) {
      add_unguarded(Flow::branch, block.last);
    }
  }
  first_ops.back() = code_->ops.size();
  add_unguarded(Flow::leave, 0);
  link(first_ops);
  code_->control_slots = slots_.control_slots();
  code_->initial_frame = std::move(slots_).initial_frame();
  return std::move(code_);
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
  afterwards_.clear();
  slots_.end_instruction(index);
}

void Decoder::decode_parts() {
  check_operands();
  if (!decode_in_family(*this)) {
    const auto operation = bind_operation(*instruction_, *this);
    if (!operation) {
      throw Error("this instruction is not known");
    }
    emit(*operation);
    const auto base = ptx::base_opcode(*instruction_);
    const bool fuses = base == "fma" || (base == "mad" && type().starts_with(".f")) ||
                       std::ranges::binary_search(fused_, index_);
    code_->ops.back().status =
        (operation->approximate ? program_.approximation_flag(instruction_->spelling) : 0) |
        (fuses ? status_contracted : 0);
  }
  for (const auto& operation : afterwards_) {
    emit(operation);
  }
}

// Of the inlined calls that lead to the instruction, the first that leaves the user's code.
const ptx::Position* Decoder::library_entry() {
  const ptx::Position* entry = nullptr;
  for (int at = instruction_->position; at >= 0;) {
    const auto& position = function().positions[static_cast<std::size_t>(at)];
    if (user_positions_.is_users(position)) {
      break;
    }
    entry = position.line > 0 ? &position : entry;
    at = position.inlined_at;
  }
  return entry;
}

// The PTX that clang 22 and older embed does not say where an intrinsic was inlined. It then counts
// as a part of the code before it.
void Decoder::follow_library_code() {
  const auto* entry = library_entry();
  const bool wraps = entry != nullptr && wraps_instructions(entry->file);
  const bool has_line =
      instruction_->position >= 0 &&
      function().positions[static_cast<std::size_t>(instruction_->position)].line > 0;
  if (has_line && (!wraps || entry->inlined_at >= 0)) {
    in_library_ = entry != nullptr && !wraps;
  }
}

Site& Decoder::new_site() {
  const auto& positions = function().positions;
  const auto* entry = library_entry();
  auto location = body_.location(index_);
  // In a library's own kernel, the last line of the user's code is only some functor's.
  if (entry != nullptr &&
      (location.line == 0 || (entry->inlined_at < 0 && positions.front().line > 0 &&
                              !user_positions_.is_users(positions.front())))) {
    const auto& innermost = positions[static_cast<std::size_t>(instruction_->position)];
    location = {fs::path(innermost.file).lexically_normal(), innermost.line};
  }
  site_ = &program_.add_site(location, instruction_->spelling);
  site_->in_library = in_library_;
  return *site_;
}

MicroOp& Decoder::add_op(Flow flow) {
  MicroOp op{.flow = flow};
  if (const auto& guard = instruction_->guard) {
    if (guard->kind != ptx::Term::Kind::reg ||
        function().registers[guard->index].type != ptx::Type::pred) {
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
  op.site = site_ != nullptr ? site_ : &new_site();
  return op;
}

void Decoder::emit(const Collective& collective, Action action) {
  emit(Flow::collective, code_->collectives.size()).action = std::move(action);
  code_->collectives.push_back(collective);
}

void Decoder::emit(const Operation& operation) {
  if (operation.warp_wide) {
    emit({.kind = Collective::Kind::whole_warp, .members = constant(all_lanes, ".b32")},
         [operation](Warp&, Word* frame, Mask mask) { operation.run(operation, frame, mask); });
  } else {
    add_op(Flow::compute).operation = operation;
  }
}

bool Decoder::has(std::string_view modifier) const {
  return ptx::has_modifier(*instruction_, modifier);
}

// Inline assembly may put the type before other modifiers, as in "atom.u32.add".
std::string_view Decoder::type() const {
  for (auto rest = instruction_->spelling; contains(rest, ".");
       rest = rest.substr(0, rest.rfind('.'))) {
    const auto modifier = trim(rest.substr(rest.rfind('.')));
    if (modifier == ".pred" || ptx::type_bytes(modifier) > 0) {
      return modifier;
    }
  }
  throw Error("it has no type");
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
    use = {use.is_read || uses_[index].is_read, use.is_tested || uses_[index].is_tested,
           use.is_compared || uses_[index].is_compared,
           use.affects_control || uses_[index].affects_control};
  });
  return use;
}

}  // namespace twinptx::emulator
