#include "analysis/addresses.h"

#include <bit>

#include "support/hash.h"

namespace twinptx::analysis {
namespace {

constexpr int most_zero_bits = 4;  // no access is wider than 16 bytes

int low_zero_bits(std::int64_t value) {
  return std::min(std::countr_zero(static_cast<std::uint64_t>(value)), most_zero_bits);
}

LinearValue linear_sum(LinearValue a, LinearValue b) {
  return {a.unknown + b.unknown, a.constant + b.constant};
}

std::optional<LinearValue> linear_product(LinearValue a, LinearValue b) {
  if (a.unknown != 0 && b.unknown != 0) {
    return std::nullopt;
  }
  return LinearValue{a.unknown * b.constant + b.unknown * a.constant, a.constant * b.constant};
}

// Whether the result is always the low bits of plain integer arithmetic on the operands.
bool is_integer_operation(const ptx::Instruction& instruction) {
  return std::ranges::none_of(instruction.types, ptx::is_float) &&
         !instruction.has(ptx::Modifier::hi) && !instruction.guard;
}

int constant_shift_count(const ptx::Instruction& shift) {
  const auto* count = ptx::single_term(shift, 2);
  if (count == nullptr || !count->is_constant()) {
    return 0;
  }
  return static_cast<int>(count->value & 63);
}

}  // namespace

Addresses::Addresses(const Dataflow& flow)
    : flow_(flow), zero_bits_(flow.writers.size(), most_zero_bits) {
  // Optimistic: every register starts aligned, and loses bits until nothing changes.
  iterate_to_fixed_point(flow, [&](std::size_t at) {
    const int bits = result_zero_bits(flow.instructions()[at]);
    bool fell = false;
    ptx::for_each_written_register(flow.instructions()[at], [&](std::size_t reg) {
      fell = fell || bits < zero_bits_[reg];
      zero_bits_[reg] = std::min(zero_bits_[reg], bits);
    });
    return fell;
  });
  // Each register is an unknown of its own, unless one instruction alone computes it from others.
  for (std::size_t reg = 0; reg < flow.writers.size(); ++reg) {
    values_.push_back({hash_combine(0, reg)});
  }
  for (const auto& instruction : flow.instructions()) {
    const auto* result = ptx::single_term(instruction, 0);
    if (flow.only_writer(result) == &instruction) {
      values_[result->index] = result_value(instruction).value_or(values_[result->index]);
    }
  }
}

LinearValue Addresses::value(const ptx::Term* term) const {
  if (term == nullptr) {
    return {.unknown = 1};
  }
  if (term->kind == ptx::Term::Kind::integer) {
    return {.constant = static_cast<std::uint64_t>(term->value)};
  }
  if (term->kind == ptx::Term::Kind::reg) {
    return values_[term->index];
  }
  return {.unknown = hash64(term->text)};
}

LinearValue Addresses::value(const ptx::Operand& address) const {
  const LinearValue offset{.constant = static_cast<std::uint64_t>(address.offset)};
  return linear_sum(value(address.terms.data()), offset);
}

std::optional<LinearValue> Addresses::result_value(const ptx::Instruction& instruction) const {
  const auto* first_term = ptx::single_term(instruction, 1);
  if (first_term == nullptr || !is_integer_operation(instruction)) {
    return std::nullopt;
  }
  const auto first = value(first_term);
  const auto second = value(ptx::single_term(instruction, 2));
  switch (instruction.opcode) {
    case ptx::Opcode::mov:
    case ptx::Opcode::cvt:
    case ptx::Opcode::cvta:
      return first;
    case ptx::Opcode::add:
      return linear_sum(first, second);
    case ptx::Opcode::mul:
      return linear_product(first, second);
    case ptx::Opcode::mad:
      if (const auto product = linear_product(first, second)) {
        return linear_sum(*product, value(ptx::single_term(instruction, 3)));
      }
      return std::nullopt;
    case ptx::Opcode::bit_or:
      // An "or" into bits that are known to be 0 is an addition.
      if (second.unknown == 0 && second.constant >> zero_bits(first_term) == 0) {
        return linear_sum(first, second);
      }
      return std::nullopt;
    case ptx::Opcode::shl:
      if (second.unknown == 0 && second.constant < 64) {
        return linear_product(first, {.constant = std::uint64_t{1} << second.constant});
      }
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

int Addresses::zero_bits(const ptx::Term* term) const {
  if (term != nullptr && term->kind == ptx::Term::Kind::reg) {
    return zero_bits_[term->index];
  }
  if (term != nullptr && term->kind == ptx::Term::Kind::integer) {
    return low_zero_bits(term->value);
  }
  return 0;
}

int Addresses::result_zero_bits(const ptx::Instruction& instruction) const {
  if (!is_integer_operation(instruction)) {
    return 0;
  }
  const auto bits = [&](std::size_t index) {
    return zero_bits(ptx::single_term(instruction, index));
  };
  switch (instruction.opcode) {
    case ptx::Opcode::mov:
    case ptx::Opcode::cvt:
      return bits(1);
    case ptx::Opcode::cvta: {
      const auto* writer = flow_.only_writer(ptx::single_term(instruction, 1));
      const bool is_parameter = writer != nullptr && writer->space == ptx::StateSpace::param;
      return is_parameter ? most_zero_bits : bits(1);
    }
    case ptx::Opcode::shl:
      return std::min(bits(1) + constant_shift_count(instruction), most_zero_bits);
    case ptx::Opcode::mul:
      return std::min(bits(1) + bits(2), most_zero_bits);
    case ptx::Opcode::mad:
      return std::min(bits(1) + bits(2), bits(3));
    case ptx::Opcode::bit_and:
      return std::max(bits(1), bits(2));
    case ptx::Opcode::add:
    case ptx::Opcode::sub:
    case ptx::Opcode::bit_or:
    case ptx::Opcode::bit_xor:
    case ptx::Opcode::selp:
    case ptx::Opcode::min:
    case ptx::Opcode::max:
      return std::min(bits(1), bits(2));
    default:
      return 0;
  }
}

int Addresses::alignment_bytes(const ptx::Operand& address) const {
  return 1 << std::min(zero_bits(address.terms.data()), low_zero_bits(address.offset));
}

}  // namespace twinptx::analysis
