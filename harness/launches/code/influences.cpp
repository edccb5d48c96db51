#include "launches/code/influences.h"

#include <bit>
#include <set>
#include <utility>

#include "ptx/instruction.h"

namespace twinptx::launches {
namespace {

using ptx::Modifier;
using ptx::Opcode;
using ptx::SpecialRegister;
using ptx::StateSpace;
using ptx::Term;
using ptx::Writers;

Sources sources_of_special(const Term& term) {
  switch (term.special) {
    case SpecialRegister::tid:
      return Sources::thread(term.axis);
    case SpecialRegister::laneid:
    case SpecialRegister::warpid:
      return Sources::thread(0);
    case SpecialRegister::ctaid:
    case SpecialRegister::clusterid:
    case SpecialRegister::cluster_ctaid:
    case SpecialRegister::cluster_ctarank:
      return Sources::block(term.axis);
    case SpecialRegister::ntid:
      return Sources::block_size();
    case SpecialRegister::nctaid:
    case SpecialRegister::nclusterid:
    case SpecialRegister::cluster_nctaid:
    case SpecialRegister::cluster_nctarank:
      return Sources::grid_size();
    default:
      return {};
  }
}

bool divides_by(const ptx::Instruction& instruction, std::int64_t divisor) {
  const auto constant = ptx::constant_at(instruction, 2);
  if (instruction.opcode == Opcode::shr) {
    return constant == std::countr_zero(static_cast<std::uint64_t>(divisor));
  }
  return instruction.opcode == Opcode::div && constant == divisor;
}

// With a size in it, a quotient by 32 is the trip count of a loop in steps of a warp.
bool is_thread_index(const Sources& sources) {
  return sources.meets(Sources::thread(0)) &&
         !sources.meets(Sources::all_fields() | Sources::data());
}

// The sources of every register of a kernel and its callees.
class Taints {
 public:
  Taints(const KernelCode& code, const std::vector<Placement>& places) : code_(code) {
    for (const auto& body : code.kernel.bodies) {
      registers_.emplace_back(body.function.registers.size());
    }
    for (const auto& load : code.parameter_loads) {
      taint_parameter_load(load, places);
    }
    while (std::exchange(has_changed_, false)) {
      for (std::size_t body = 0; body < registers_.size(); ++body) {
        spread(body);
      }
    }
  }

  [[nodiscard]] Sources of(std::size_t body, const Term& term) const {
    if (term.kind == Term::Kind::reg) {
      return registers_[body][term.index];
    }
    return term.kind == Term::Kind::special ? sources_of_special(term) : Sources{};
  }

  [[nodiscard]] Sources of(std::size_t body, const ptx::Operand& operand) const {
    Sources sources;
    for (const auto& term : operand.terms) {
      sources |= of(body, term);
    }
    return sources;
  }

 private:
  void add(Sources& known, const Sources& more) {
    const auto both = known | more;
    has_changed_ = has_changed_ || both != known;
    known = both;
  }

  void taint_parameter_load(const ParameterLoad& load, const std::vector<Placement>& places) {
    parameter_loads_.insert(load.instruction);
    const auto& targets =
        code_.kernel.bodies[0].function.instructions[load.instruction].operands[0].terms;
    for (std::size_t at = 0; at < targets.size(); ++at) {
      const auto first = load.offset + at * load.element_bytes;
      for (std::size_t field = 0; field < places.size() && targets[at].kind == Term::Kind::reg;
           ++field) {
        const auto& [parameter, offset, bytes] = places[field];
        if (parameter == load.parameter && offset + bytes > first &&
            (load.is_indexed || offset < first + load.element_bytes)) {
          registers_[0][targets[at].index] |= Sources::field(field);
        }
      }
    }
  }

  [[nodiscard]] Sources loaded_from(StateSpace space) const {
    const bool is_private = space == StateSpace::local || space == StateSpace::param;
    return is_private ? private_memory_ : Sources::data();
  }

  void spread(std::size_t body) {
    const auto& instructions = code_.kernel.bodies[body].function.instructions;
    for (std::size_t at = 0; at < instructions.size(); ++at) {
      const auto& instruction = instructions[at];
      Sources sources;
      if (ptx::address_operand(instruction) == nullptr) {
        ptx::for_each_read(instruction, [&](const Term& term) { sources |= of(body, term); });
      } else if (body != 0 || !parameter_loads_.contains(at)) {
        sources = loaded_from(instruction.space);
      }
      if (divides_by(instruction, 32) && is_thread_index(sources)) {
        sources |= Sources::warp();
      }
      const bool is_private =
          instruction.space == StateSpace::local || instruction.space == StateSpace::param;
      if (instruction.opcode == Opcode::st && is_private && instruction.operands.size() > 1) {
        add(private_memory_, of(body, instruction.operands[1]));
      }
      ptx::for_each_written_register(
          instruction, [&](std::size_t index) { add(registers_[body][index], sources); });
    }
  }

  const KernelCode& code_;
  std::vector<std::vector<Sources>> registers_;  // by body
  std::set<std::size_t> parameter_loads_;
  Sources private_memory_;  // of all local memory and all the arguments of calls together
  bool has_changed_ = true;
};

void add_constant(const ptx::Instruction& instruction, const Term& term, Condition& condition) {
  if (term.kind == Term::Kind::f32) {
    add_unique(condition.reals, std::bit_cast<float>(static_cast<std::uint32_t>(term.value)));
  } else if (term.kind == Term::Kind::f64) {
    add_unique(condition.reals, std::bit_cast<double>(term.value));
  } else if (instruction.is_any({Opcode::shl, Opcode::shr}) && term.value >= 0 && term.value < 32) {
    add_unique(condition.integers, std::int64_t{1} << term.value);
  } else {
    add_unique(condition.integers, term.value);
  }
}

// Those that are nearest to the branch come first.
void gather_constants(const Term& guard, const Writers& writers, Condition& condition) {
  constexpr std::size_t most_registers = 16;
  std::vector<std::size_t> registers{guard.index};
  for (std::size_t next = 0; next < std::min(registers.size(), most_registers); ++next) {
    for (const auto* writer : writers[registers[next]]) {
      if (ptx::address_operand(*writer) != nullptr) {
        continue;
      }
      ptx::for_each_read(*writer, [&](const Term& term) {
        if (term.kind == Term::Kind::reg) {
          add_unique(registers, term.index);
        } else if (term.is_constant()) {
          add_constant(*writer, term, condition);
        }
      });
    }
  }
}

class UseFinder {
 public:
  UseFinder(const KernelCode& code, const std::vector<Placement>& places)
      : code_(code), taints_(code, places) {
    result_.fields.resize(places.size());
    result_.conditions.resize(code.blocks.size());
  }

  Influences run() && {
    Writers writers;
    for (std::size_t number = 0; number < code_.blocks.size(); ++number) {
      const auto& block = code_.blocks[number];
      const auto& body = code_.kernel.bodies[block.body];
      if (block.first == 0) {
        writers = ptx::writers_of(body.function);
      }
      body_ = block.body;
      for (auto at = block.first; at < block.last; ++at) {
        note_arrival_count(body.function.instructions[at], writers);
        note(body.function.instructions[at], line_of(body, at));
      }
      const auto& guard = body.function.instructions[block.last - 1].guard;
      if (block.is_conditional && guard && guard->kind == Term::Kind::reg) {
        result_.conditions[number].sources = taints_.of(body_, *guard);
        gather_constants(*guard, writers, result_.conditions[number]);
      }
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] Sources operand(const ptx::Instruction& instruction, std::size_t index) const {
    return index < instruction.operands.size() ? taints_.of(body_, instruction.operands[index])
                                               : Sources{};
  }

  void mark(const Sources& sources, bool FieldUse::* use) {
    for (std::size_t at = 0; sources.meets(Sources::all_fields()) && at < result_.fields.size();
         ++at) {
      result_.fields[at].*use |= sources.meets(Sources::field(at));
    }
  }

  void note(const ptx::Instruction& instruction, int line) {
    if (ptx::address_operand(instruction) != nullptr) {
      note_access(instruction, line);
      return;
    }
    if (is_float(instruction.last_type())) {
      return;
    }
    const auto left = operand(instruction, 1);
    const auto right = operand(instruction, 2);
    if (instruction.opcode == Opcode::setp) {
      note_comparison(instruction, left, right);
    } else if (instruction.is_any({Opcode::div, Opcode::rem})) {
      result_.divisors[line] |= right;
      mark(right, &FieldUse::is_divisor);
      mark(left.varies_by_thread() ? Sources{} : left, &FieldUse::is_dividend);
    } else if (instruction.is_any({Opcode::shl, Opcode::shr})) {
      mark(right.varies_by_thread() ? Sources{} : right, &FieldUse::is_shift);
    } else if (instruction.is_any({Opcode::mul, Opcode::mad})) {
      note_factor(instruction, left, right);
      note_factor(instruction, right, left);
    }
    note_block_size(instruction, left);
  }

  // The constant may have gone through a register, for an asm statement.
  void note_arrival_count(const ptx::Instruction& instruction, const Writers& writers) {
    if (instruction.opcode != Opcode::mbarrier || !instruction.has(Modifier::init)) {
      return;
    }
    auto count = ptx::constant_at(instruction, 1);
    const auto* const term = ptx::single_term(instruction, 1);
    if (term != nullptr && term->kind == Term::Kind::reg && writers[term->index].size() == 1 &&
        writers[term->index][0]->opcode == Opcode::mov) {
      count = ptx::constant_at(*writers[term->index][0], 1);
    }
    if (count > 0 && count <= 1024) {
      add_unique(result_.arrival_counts, static_cast<std::uint32_t>(count.value_or(0)));
    }
  }

  void note_access(const ptx::Instruction& instruction, int line) {
    if (instruction.opcode == Opcode::cp && instruction.has(Modifier::bulk)) {
      result_.addresses[line] |= operand(instruction, 2);  // its size must be aligned too
    }
    for (const auto& each : instruction.operands) {
      if (each.form != ptx::Operand::Form::address) {
        continue;
      }
      const auto sources = taints_.of(body_, each);
      result_.addresses[line] |= sources;
      if (accesses_global(instruction)) {
        mark(sources, &FieldUse::is_in_address);
        add_unique(result_.global_addresses, sources);
      }
    }
  }

  void note_factor(const ptx::Instruction& product, const Sources& factor, const Sources& other) {
    if (factor.varies_by_thread() || factor.meets(Sources::data())) {
      return;
    }
    const auto* constant = ptx::single_term(product, 2);
    if (constant != nullptr && constant->is_constant()) {
      return;
    }
    const bool varies = other.varies_by_thread() || other.meets(Sources::data());
    mark(factor,
         product.has(Modifier::hi) && varies ? &FieldUse::is_reciprocal : &FieldUse::is_factor);
    mark(other.meets(Sources::threads()) ? factor : Sources{}, &FieldUse::scales_thread);
  }

  void note_comparison(const ptx::Instruction& test, const Sources& left, const Sources& right) {
    const bool tests_equality = test.has(Modifier::eq) || test.has(Modifier::ne);
    if (tests_equality && (left == Sources{} || right == Sources{})) {
      for (std::size_t at = 0; at < result_.fields.size(); ++at) {
        result_.fields[at].is_tested_for_zero |= (left | right) == Sources::field(at);
      }

      return;
    }
    // Of `index < bound`, the fields that only make up the index bound nothing.
    auto bound = left | right;
    if (left.varies_by_thread() != right.varies_by_thread()) {
      const auto& fixed = left.varies_by_thread() ? right : left;
      bound = fixed.meets(Sources::all_fields()) ? fixed : bound;
    }
    mark(bound, &FieldUse::is_bound);
    auto guard = (left | right).meets(Sources::warp()) ? bound | Sources::warp() : bound;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (const auto& index : {Sources::thread(axis), Sources::block(axis)}) {
        guard |= (left | right).meets(index) ? index : Sources{};
      }
    }
    for (std::size_t at = 0; guard.varies_by_thread() && at < result_.fields.size(); ++at) {
      if (bound.meets(Sources::field(at)) && result_.fields[at].guarded == Sources{}) {
        result_.fields[at].guarded = guard;
      }
    }
  }

  void note_block_size(const ptx::Instruction& instruction, const Sources& left) {
    const auto constant = ptx::constant_at(instruction, 2);
    if (!constant || *constant < 0) {
      return;
    }
    const auto value = *constant;
    // By 8 it is the offset of the warp's word.
    result_.finds_its_warp |=
        is_thread_index(left) && (divides_by(instruction, 32) || divides_by(instruction, 8));
    const bool scales_block =
        left == Sources::block(0) && instruction.is_any({Opcode::mul, Opcode::mad});
    const bool steps_thread = left == Sources::thread(0) && instruction.opcode == Opcode::add &&
                              type_bytes(instruction.last_type()) == 4;
    std::int64_t size = scales_block || steps_thread ? value : 0;
    if (left == Sources::block(0) && instruction.opcode == Opcode::shl && value <= 10) {
      size = std::int64_t{1} << value;
    }
    if (size >= 32 && size <= 1024 && size % 32 == 0) {
      add_unique(result_.block_sizes, size);
    }
  }

  const KernelCode& code_;
  Taints taints_;
  Influences result_;
  std::size_t body_ = 0;
};

}  // namespace

Influences find_influences(const KernelCode& code, const std::vector<Placement>& places) {
  return UseFinder(code, places).run();
}

}  // namespace twinptx::launches
