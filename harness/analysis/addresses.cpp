#include "analysis/addresses.h"

#include <bit>

#include "support/hash.h"
#include "support/text.h"

namespace twinptx::analysis {
namespace {

constexpr int most_zero_bits = 4;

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

bool is_integer_operation(const ptx::Instruction& instruction) {
  return !contains(instruction.spelling, ".f") && !ptx::has_modifier(instruction, ".hi") &&
         !instruction.guard;
}

}  // namespace

Addresses::Addresses(const Dataflow& flow)
    : flow_(flow), zero_bits_(flow.writers.size(), most_zero_bits) {
  iterate(flow, [&](std::size_t at) {
    const int bits = result_zero_bits(flow.instructions()[at]);
    bool fell = false;
    ptx::for_each_written_register(flow.instructions()[at], [&](std::size_t reg) {
      fell = fell || bits < zero_bits_[reg];
      zero_bits_[reg] = std::min(zero_bits_[reg], bits);
    });
    return fell;
  });
  for (std::size_t reg = 0; reg < flow.writers.size(); ++reg) {
    values_.push_back({hash_combine(0, reg)});
  }
  for (const auto& instruction : flow.instructions()) {
    const auto* to = ptx::single_term(instruction, 0);
    if (flow.only_writer(to) == &instruction) {
      values_[to->index] = result_value(instruction).value_or(values_[to->index]);
    }
  }
}

LinearValue Addresses::value(const ptx::Term* term) const {
  if (term == nullptr) {
    return {1};
  }
  if (term->kind == ptx::Term::Kind::integer) {
    return {0, static_cast<std::uint64_t>(term->value)};
  }
  return term->kind == ptx::Term::Kind::reg ? values_[term->index]
                                            : LinearValue{hash64(term->text)};
}

LinearValue Addresses::value(const ptx::Operand& address) const {
  return linear_sum(value(address.terms.data()), {0, static_cast<std::uint64_t>(address.offset)});
}

std::optional<LinearValue> Addresses::result_value(const ptx::Instruction& instruction) const {
  const auto operand = [&](std::size_t index) {
    return value(ptx::single_term(instruction, index));
  };
  const auto base = ptx::base_opcode(instruction);
  const auto* first = ptx::single_term(instruction, 1);
  if (first == nullptr || !is_integer_operation(instruction)) {
    return std::nullopt;
  }
  const auto second = operand(2);
  // An "or" into bits that are known to be 0 is an addition.
  const bool or_adds =
      base == "or" && second.unknown == 0 && second.constant >> zero_bits(first) == 0;
  if (base == "add" || or_adds) {
    return linear_sum(operand(1), second);
  }
  if (base == "shl" && second.unknown == 0 && second.constant < 64) {
    return linear_product(operand(1), {0, std::uint64_t{1} << second.constant});
  }
  if (const auto product = linear_product(operand(1), second);
      product && (base == "mul" || base == "mad")) {
    return base == "mul" ? product : linear_sum(*product, operand(3));
  }
  return is_one_of(base, {"mov", "cvt", "cvta"}) ? std::optional(operand(1)) : std::nullopt;
}

int Addresses::zero_bits(const ptx::Term* term) const {
  if (term != nullptr && term->kind == ptx::Term::Kind::reg) {
    return zero_bits_[term->index];
  }
  return term != nullptr && term->kind == ptx::Term::Kind::integer ? low_zero_bits(term->value) : 0;
}

int Addresses::result_zero_bits(const ptx::Instruction& instruction) const {
  const auto bits = [&](std::size_t index) {
    return zero_bits(ptx::single_term(instruction, index));
  };
  const auto base = ptx::base_opcode(instruction);
  if (!is_integer_operation(instruction)) {
    return 0;
  }
  if (base == "cvta") {
    const auto* source = flow_.only_writer(ptx::single_term(instruction, 1));
    return source != nullptr && ptx::has_modifier(*source, ".param") ? most_zero_bits : bits(1);
  }
  if (base == "shl") {
    const auto* count = ptx::single_term(instruction, 2);
    return std::min(
        bits(1) + (count && count->is_constant() ? static_cast<int>(count->value & 63) : 0),
        most_zero_bits);
  }
  if (base == "mul" || base == "mad") {
    return std::min(bits(1) + bits(2), base == "mad" ? bits(3) : most_zero_bits);
  }
  if (is_one_of(base, {"add", "sub", "or", "xor", "selp", "min", "max"})) {
    return std::min(bits(1), bits(2));
  }
  if (base == "and") {
    return std::max(bits(1), bits(2));
  }
  return base == "mov" || base == "cvt" ? bits(1) : 0;
}

int Addresses::alignment_bytes(const ptx::Operand& address) const {
  return 1 << std::min(zero_bits(address.terms.data()), low_zero_bits(address.offset));
}

}  // namespace twinptx::analysis
