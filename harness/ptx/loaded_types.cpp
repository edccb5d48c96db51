#include "ptx/loaded_types.h"

#include <utility>

#include "ptx/instruction.h"

namespace twinptx::ptx {
namespace {

using UsesOfBytes = std::array<UsedAs, 8>;

UsesOfBytes all_used_as(UsedAs use) {
  UsesOfBytes bytes{};
  bytes.fill(use);
  return bytes;
}

UsedAs use_by_type(Type type) {
  switch (type) {
    case Type::f16:
    case Type::f16x2:
      return UsedAs::float16;
    case Type::bf16:
    case Type::bf16x2:
      return UsedAs::bfloat16;
    case Type::tf32:
    case Type::f32:
    case Type::f32x2:
      return UsedAs::float32;
    case Type::f64:
      return UsedAs::float64;
    default:
      return is_float(type) ? UsedAs::bits : UsedAs::integer;
  }
}

// Byte `at` of the result is byte `at + distance` of the source.
UsesOfBytes before_shift(const UsesOfBytes& result, std::int64_t distance) {
  UsesOfBytes source{};
  for (std::int64_t at = 0; at < std::ssize(result); ++at) {
    if (at + distance >= 0 && at + distance < std::ssize(source)) {
      source[at + distance] = result[at];
    }
  }
  return source;
}

UsesOfBytes uses_of_shifted(const Instruction& shift, const UsesOfBytes& result) {
  const auto bits = constant_at(shift, 2).value_or(0);
  const bool is_left = shift.opcode == Opcode::shl;
  const auto use = std::ranges::max(result);
  const bool takes_upper_word = !is_left && bits == 32;
  if (bits != 0 && bits % 8 == 0 && (is_float(use) || takes_upper_word)) {
    return before_shift(result, is_left ? -bits / 8 : bits / 8);
  }
  const bool scales = use >= UsedAs::integer && (is_left || bits < 8);
  return all_used_as(scales ? UsedAs::integer : UsedAs::bits);
}

// A mask that keeps the upper bits aligns a value or drops its sign, and leaves it what it was.
UsesOfBytes uses_of_masked(const Instruction& mask, const UsesOfBytes& result) {
  constexpr std::int64_t widest_field = 0x7fff'0000;
  const auto kept = constant_at(mask, 2);
  if (kept && (*kept < 0 || *kept >= widest_field)) {
    return result;
  }
  return all_used_as(UsedAs::bits);
}

bool is_bit_operation(const Instruction& instruction) {
  using enum Opcode;
  return class_of(instruction.opcode) == OpcodeClass::video ||
         instruction.is_any({bit_xor, lop3, prmt, bfe, bfi, shf, popc, clz, brev, dp2a, dp4a});
}

// For an instruction that uses all its sources alike.
UsedAs use_by_operation(const Instruction& instruction) {
  if (instruction.is_any({Opcode::cvta, Opcode::isspacep})) {
    return UsedAs::pointer;
  }
  if (instruction.is_any(
          {Opcode::mma, Opcode::wmma, Opcode::wgmma, Opcode::movmatrix, Opcode::call})) {
    return UsedAs::copied;
  }
  if (is_bit_operation(instruction)) {
    return UsedAs::bits;
  }
  return use_by_type(instruction.last_type());
}

}  // namespace

LoadedTypes::LoadedTypes(const Function& function)
    : origins_(function.registers.size()), registers_(function.registers.size()) {
  find_origins(function);
  for (has_learned_ = true; std::exchange(has_learned_, false);) {
    for (auto at = function.instructions.size(); at-- > 0;) {
      mark_operands(function.instructions[at]);
    }
  }
}

LoadedTypes::Origin LoadedTypes::origin_of(const Instruction& instruction,
                                           std::size_t operand) const {
  const auto* term = single_term(instruction, operand);
  if (term == nullptr) {
    return Origin::offset;
  }
  if (term->kind == Term::Kind::variable || term->kind == Term::Kind::symbol) {
    return Origin::address;
  }
  return term->kind == Term::Kind::reg ? origins_[term->index] : Origin::offset;
}

LoadedTypes::Origin LoadedTypes::origin_of_result(const Instruction& instruction) const {
  switch (instruction.opcode) {
    case Opcode::cvta:
      return Origin::address;
    case Opcode::ld:
    case Opcode::ldu:
      return type_bytes(instruction.last_type()) == 8 ? Origin::loaded : Origin::offset;
    case Opcode::mov:
    case Opcode::sub:
    case Opcode::bit_and:
      return origin_of(instruction, 1);
    case Opcode::add:
    case Opcode::selp:
      return std::max(origin_of(instruction, 1), origin_of(instruction, 2));
    case Opcode::mad:
      return origin_of(instruction, 3);
    default:
      return Origin::offset;
  }
}

void LoadedTypes::find_origins(const Function& function) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const auto& instruction : function.instructions) {
      const auto origin = origin_of_result(instruction);
      for_each_written_register(instruction, [&](std::size_t index) {
        has_changed = has_changed || origin > origins_[index];
        origins_[index] = std::max(origins_[index], origin);
      });
    }
  }
}

// The targets of "mov {a, b}, c" count as the parts of one value.
LoadedTypes::Bytes LoadedTypes::uses_of_result(const Instruction& instruction) const {
  Bytes uses{};
  if (!writes_first_operand(instruction)) {
    return uses;
  }
  const auto& targets = instruction.operands[0].terms;
  const auto whole = std::min<std::size_t>(type_bytes(instruction.types[0]), uses.size());
  const bool unpacks = instruction.opcode == Opcode::mov && targets.size() > 1;
  const std::size_t count = unpacks ? targets.size() : std::min<std::size_t>(targets.size(), 1);
  for (std::size_t at = 0; at < count; ++at) {
    const auto part = unpacks ? whole / count : uses.size();
    if (targets[at].kind == Term::Kind::reg) {
      std::copy_n(registers_[targets[at].index].begin(), part, uses.begin() + at * part);
    }
  }
  return uses;
}

void LoadedTypes::mark(const Term& term, const Bytes& uses) {
  if (term.kind != Term::Kind::reg) {
    return;
  }
  auto& known = registers_[term.index];
  for (std::size_t at = 0; at < known.size(); ++at) {
    has_learned_ = has_learned_ || uses[at] > known[at];
    known[at] = std::max(known[at], uses[at]);
  }
}

void LoadedTypes::mark(const Instruction& instruction, std::size_t operand, const Bytes& uses) {
  if (operand < instruction.operands.size()) {
    for (const auto& term : instruction.operands[operand].terms) {
      mark(term, uses);
    }
  }
}

void LoadedTypes::mark_memory_operands(const Instruction& instruction) {
  auto value = use_by_type(instruction.last_type());
  // Data of any type is moved as float4, and as integers.
  if (instruction.is_any({Opcode::st, Opcode::sust}) &&
      (!is_float(value) || instruction.vector_width > 1)) {
    value = UsedAs::copied;
  }
  const bool is_offset = instruction.space == StateSpace::shared;
  for (auto at = std::size_t{writes_first_operand(instruction)}; at < instruction.operands.size();
       ++at) {
    auto use = value;
    if (instruction.operands[at].form == Operand::Form::address) {
      use = is_offset && instruction.opcode != Opcode::cp ? UsedAs::integer : UsedAs::pointer;
    }
    const auto& terms = instruction.operands[at].terms;
    if (use != UsedAs::pointer || terms.size() < 2) {
      mark(instruction, at, all_used_as(use));
      continue;
    }
    // A handle and its coordinates. A layer comes first, and is an integer.
    const bool has_layer = instruction.has(Modifier::layered1) ||
                           instruction.has(Modifier::layered2) ||
                           instruction.has(Modifier::layered_cube);
    mark(terms.front(), all_used_as(use));
    for (std::size_t next = 1; next < terms.size(); ++next) {
      const bool is_layer = has_layer && next == 1;
      const bool is_real = instruction.is_any({Opcode::tex, Opcode::tld4}) && !is_layer;
      mark(terms[next], all_used_as(is_real ? value : UsedAs::integer));
    }
  }
}

void LoadedTypes::mark_moved(const Instruction& move, const Bytes& result) {
  if (move.operands.size() < 2) {
    return;
  }
  const auto& sources = move.operands[1].terms;
  for (std::size_t at = 0; at < sources.size(); ++at) {
    const auto part = std::min<std::size_t>(type_bytes(move.types[0]), 8) / sources.size();
    Bytes uses{};
    std::copy_n(result.begin() + at * part, part, uses.begin());
    mark(sources[at], uses);
  }
}

void LoadedTypes::mark_address_sum(const Instruction& sum) {
  std::size_t pointer = 1;
  if (sum.opcode == Opcode::mad) {
    pointer = 3;
  } else if (sum.opcode == Opcode::add && origin_of(sum, 2) > origin_of(sum, 1)) {
    pointer = 2;
  }
  for (std::size_t at = 1; at < sum.operands.size(); ++at) {
    const bool is_pointer = at == pointer && origin_of(sum, at) != Origin::offset;
    mark(sum, at, all_used_as(is_pointer ? UsedAs::pointer : UsedAs::integer));
  }
}

void LoadedTypes::mark_operands(const Instruction& instruction) {
  if (address_operand(instruction) != nullptr) {
    mark_memory_operands(instruction);
    return;
  }
  const auto result = uses_of_result(instruction);
  const bool gives_pointer = result[0] == UsedAs::pointer;
  const bool resizes = instruction.opcode == Opcode::cvt && !is_float(instruction.types[0]) &&
                       !is_float(instruction.last_type());
  if (instruction.opcode == Opcode::mov) {
    mark_moved(instruction, result);
  } else if (instruction.opcode == Opcode::shfl || (resizes && !gives_pointer)) {
    Bytes kept{};
    std::copy_n(result.begin(), std::min(type_bytes(instruction.types[0]), 8), kept.begin());
    mark(instruction, 1, kept);
  } else if (instruction.is_any({Opcode::selp, Opcode::bit_or, Opcode::bit_not})) {
    mark(instruction, 1, result);
    mark(instruction, 2, result);
  } else if (instruction.is_any({Opcode::shl, Opcode::shr})) {
    mark(instruction, 1, uses_of_shifted(instruction, result));
    mark(instruction, 2, all_used_as(UsedAs::integer));
  } else if (instruction.opcode == Opcode::bit_and) {
    mark(instruction, 1, uses_of_masked(instruction, result));
    mark(instruction, 2, all_used_as(UsedAs::bits));
  } else if (gives_pointer && instruction.is_any({Opcode::add, Opcode::sub, Opcode::mad})) {
    mark_address_sum(instruction);
  } else {
    const auto uses = all_used_as(use_by_operation(instruction));
    for_each_read(instruction, [&](const Term& term) { mark(term, uses); });
  }
}

LoadedBytes LoadedTypes::of(const Instruction& load) const {
  const auto type = load.last_type();
  LoadedBytes loaded{};
  if (load.is_any({Opcode::atom, Opcode::red})) {
    loaded.fill(use_by_type(type));
    return loaded;
  }
  const auto width = static_cast<std::size_t>(type_bytes(type));
  if (!load.is_any({Opcode::ld, Opcode::ldu}) || load.operands.empty() || width > Bytes{}.size()) {
    loaded.fill(UsedAs::copied);
    return loaded;
  }
  const auto& targets = load.operands[0].terms;
  for (std::size_t at = 0; at < targets.size() && (at + 1) * width <= loaded.size(); ++at) {
    if (targets[at].kind == Term::Kind::reg) {
      std::copy_n(registers_[targets[at].index].begin(), width, loaded.begin() + at * width);
    }
  }
  if (is_float(type) && targets.size() == 1 && loaded[0] == UsedAs::copied) {
    std::fill_n(loaded.begin(), width, use_by_type(type));
  }
  return loaded;
}

}  // namespace twinptx::ptx
