#include "crosscheck/types/congruences.h"

#include <bit>
#include <cstring>
#include <numeric>

#include "ptx/instruction.h"

namespace twinptx {
namespace {

using ptx::Opcode;

// Larger numbers are given up on, so that no sum or product overflows.
constexpr std::int64_t largest_followed = std::int64_t{1} << 31;

Congruence bounded(Congruence value) {
  if (value.stride > 0) {
    value.offset %= value.stride;
    value.offset += value.offset < 0 ? value.stride : 0;
  }
  const bool is_small = value.offset > -largest_followed && value.offset < largest_followed;
  if (!is_small || value.stride >= largest_followed) {
    return {value.region};
  }
  return value;
}

Congruence exactly(std::int64_t number, std::size_t region = Congruence::no_region) {
  return bounded({region, number, 0});
}

bool is_constant(const Congruence& value) {
  return value.region == Congruence::no_region && value.stride == 0;
}

Congruence either_of(const Congruence& a, const Congruence& b) {
  const auto region = a.region == b.region ? a.region : Congruence::any_region;
  return bounded({region, a.offset, std::gcd(std::gcd(a.stride, b.stride), a.offset - b.offset)});
}

Congruence sum_of(const Congruence& a, const Congruence& b) {
  if (a.region != Congruence::no_region && b.region != Congruence::no_region) {
    return {Congruence::any_region};
  }
  return bounded({std::max(a.region, b.region), a.offset + b.offset, std::gcd(a.stride, b.stride)});
}

Congruence product_of(const Congruence& a, const Congruence& b) {
  if (a.region != Congruence::no_region || b.region != Congruence::no_region) {
    return {Congruence::any_region};
  }
  const auto stride =
      std::gcd(std::gcd(a.stride * b.stride, a.stride * b.offset), a.offset * b.stride);
  return bounded({Congruence::no_region, a.offset * b.offset, stride});
}

// Compilers write a sum so where its terms have no bit in common.
Congruence disjunction_of(const Congruence& a, const Congruence& b) {
  const auto known_bits = (a.stride & -a.stride) - 1;
  const bool is_sum = is_constant(b) && (b.offset & ~known_bits) == 0 && (b.offset & a.offset) == 0;
  if (is_sum) {
    return sum_of(a, b);
  }
  return sum_of({a.region}, {b.region});
}

Congruence conjunction_of(const Congruence& a, const Congruence& b) {
  if (is_constant(b) && a.region == Congruence::no_region) {
    return bounded({a.region, 0, b.offset & -b.offset});
  }
  return sum_of({a.region}, {b.region});
}

Congruence shifted_left(const Congruence& value, const Congruence& count) {
  if (!is_constant(count) || count.offset < 0 || count.offset > 30) {
    return {};
  }
  return product_of(value, exactly(std::int64_t{1} << count.offset));
}

// How many operands the result follows from. 0 if it may be any number.
std::size_t source_count(const ptx::Instruction& instruction) {
  using enum Opcode;
  if (std::ranges::any_of(instruction.types, ptx::is_float) || instruction.has(ptx::Modifier::hi)) {
    return 0;
  }
  // To narrow a number is to wrap it.
  const bool narrows = type_bytes(instruction.types[0]) < type_bytes(instruction.last_type());
  if (instruction.is_any({mov, cvta}) || (instruction.opcode == cvt && !narrows)) {
    return 1;
  }
  if (instruction.is_any({add, sub, mul, shl, bit_or, bit_and, selp})) {
    return 2;
  }
  return instruction.opcode == mad ? 3 : 0;
}

Congruence evaluate_on(Opcode opcode, const std::array<Congruence, 3>& sources) {
  const auto& [a, b, c] = sources;
  switch (opcode) {
    case Opcode::add:
      return sum_of(a, b);
    case Opcode::sub:
      return sum_of(a, product_of(b, exactly(-1)));
    case Opcode::mul:
      return product_of(a, b);
    case Opcode::mad:
      return sum_of(product_of(a, b), c);
    case Opcode::shl:
      return shifted_left(a, b);
    case Opcode::bit_or:
      return disjunction_of(a, b);
    case Opcode::bit_and:
      return conjunction_of(a, b);
    case Opcode::selp:
      return either_of(a, b);
    default:
      return a;
  }
}

}  // namespace

Congruences::Congruences(const ptx::Function& function, const TracedMemory& run, const Step& step)
    : function_(function), run_(run), step_(step), registers_(function.registers.size()) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const auto& instruction : function.instructions) {
      ptx::for_each_written_register(instruction, [&](std::size_t index) {
        const auto result = result_of(instruction);
        auto& known = registers_[index];
        if (result) {
          const auto wider = either_of(known.value_or(*result), *result);
          has_changed = has_changed || wider != known;
          known = wider;
        }
      });
    }
  }
}

Congruence Congruences::variable_named(std::string_view symbol) const {
  for (const auto number : run_.variables()) {
    if (run_.region(number).symbol == symbol) {
      return exactly(0, number);
    }
  }
  return {Congruence::any_region};
}

std::optional<Congruence> Congruences::value_of(const ptx::Operand& operand) const {
  if (operand.terms.size() != 1) {
    return Congruence{};
  }
  const auto& term = operand.terms[0];
  std::optional<Congruence> value = Congruence{};
  if (term.kind == ptx::Term::Kind::reg) {
    value = registers_[term.index];
  } else if (term.kind == ptx::Term::Kind::integer) {
    value = exactly(term.value);
  } else if (term.kind == ptx::Term::Kind::symbol) {
    value = variable_named(term.text);
  } else if (term.kind == ptx::Term::Kind::variable) {
    value = Congruence{Congruence::off_trace};
  }
  if (!value) {
    return std::nullopt;
  }
  return sum_of(*value, exactly(operand.offset));
}

Congruence Congruences::argument_in(const ptx::Instruction& load) const {
  const auto* const source = ptx::address_operand(load);
  if (source == nullptr || source->terms.size() != 1 ||
      source->terms[0].kind != ptx::Term::Kind::variable) {
    return {};
  }
  const auto argument = source->terms[0].index;
  const auto byte = static_cast<std::size_t>(source->offset);
  const auto width = static_cast<std::size_t>(type_bytes(load.last_type()));
  if (argument >= step_.arguments.size() || byte >= step_.arguments[argument].size() ||
      width > step_.arguments[argument].size() - byte || width > sizeof(std::int64_t)) {
    return {};
  }
  for (const auto& pointer : step_.pointers) {
    if (pointer.argument == argument && pointer.byte == byte && width == sizeof(void*)) {
      return exactly(static_cast<std::int64_t>(pointer.place.offset), pointer.place.region);
    }
  }
  // A negative number of fewer bytes is too large then, and so is not followed.
  std::int64_t number = 0;
  std::memcpy(&number, &step_.arguments[argument][byte], width);
  return width < sizeof(std::int32_t) ? Congruence{} : exactly(number);
}

std::optional<Congruence> Congruences::result_of(const ptx::Instruction& instruction) const {
  const auto& operands = instruction.operands;
  if (operands[0].terms.size() != 1) {
    return Congruence{};
  }
  if (instruction.opcode == Opcode::ld && instruction.space == ptx::StateSpace::param &&
      function_.declaration->is_kernel) {
    return argument_in(instruction);
  }
  const auto count = source_count(instruction);
  if (count == 0 || count >= operands.size()) {
    return Congruence{};
  }
  std::array<Congruence, 3> sources;
  for (std::size_t at = 0; at < count; ++at) {
    const auto source = value_of(operands[at + 1]);
    if (!source) {
      return std::nullopt;
    }
    sources.at(at) = *source;
  }
  return evaluate_on(instruction.opcode, sources);
}

Congruence Congruences::address(const ptx::Operand& operand) const {
  return value_of(operand).value_or(Congruence{});
}

}  // namespace twinptx
