// ptxas's fusing of mul with add and sub. The ISA allows it wherever neither names a rounding mode
// (9.7.3); when it happens was read from the SASS of ptxas 13.0, and docs/emulator-accuracy.md
// lists the rules.
//
// The result uses two forms that are not PTX:
//
//   mul.f32 {d, x, y}, a, b;                 also copies a and b, which may change before the sum
//   fma.negating.rn.f32 d, x, y, c, signs;   bit 0 of signs negates the product, and bit 1 c
#include <algorithm>
#include <map>

#include "emulator/ptx/operations/binding.h"
#include "emulator/ptx/operations/value_flow.h"
#include "emulator/semantics/move.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace operations {
namespace {
namespace contraction {

using ptx::Instruction;
using ptx::Term;

bool has_plain_operands(const Instruction& instruction, std::size_t count) {
  return instruction.operands.size() == count &&
         std::ranges::all_of(instruction.operands, [](const auto& operand) {
           return operand.form == ptx::Operand::Form::single;
         });
}

// What must agree between a product and a sum.
struct Precision {
  Type type = Type::none;
  bool ftz = false;

  bool operator==(const Precision&) const = default;
};

// Nothing if the instruction is not one of `opcodes`, or if it cannot be fused.
std::optional<Precision> fusable_precision(const Instruction& instruction,
                                           std::initializer_list<Opcode> opcodes) {
  if (!instruction.is_any(opcodes) || !has_plain_operands(instruction, 3)) {
    return std::nullopt;
  }
  auto hindrances = instruction.modifiers.without({Modifier::ftz});
  if (instruction.opcode != Opcode::mul) {
    hindrances.erase(Modifier::sat);
  }
  const auto type = instruction.types[0];
  if (!hindrances.empty() || instruction.type_count != 1 || !is_float(type) ||
      type == Type::f32x2) {
    return std::nullopt;
  }
  return Precision{type, instruction.has(Modifier::ftz)};
}

bool is_copy(const Instruction& instruction) {
  const bool negates_float = instruction.opcode == Opcode::neg && is_float(instruction.last_type());
  return has_plain_operands(instruction, 2) && (instruction.opcode == Opcode::mov || negates_float);
}

struct Product {
  std::size_t instruction = 0;
  Precision precision;
  std::size_t uses = 0;
  bool is_addend = false;  // of an fma that was made here, so that it has to be rounded anyway
  bool keeps_factors = false;
};

// An operand of a sum that is a product, perhaps through mov and neg.
struct Candidate {
  std::size_t product = 0;
  std::size_t operand = 0;
  bool negated = false;
};

class Fuser {
 public:
  explicit Fuser(ptx::Function& function) : function_(function), flow_(value_flow(function)) {
    for (std::size_t at = 0; at < function.instructions.size(); ++at) {
      if (const auto precision = fusable_precision(function.instructions[at], {Opcode::mul})) {
        add_product({at, *precision});
      }
    }
  }

  // Products with one use go first.
  std::vector<std::size_t> fuse_all() && {
    std::vector<std::size_t> fused;
    for (const auto most_uses : {std::size_t{1}, ~std::size_t{0}}) {
      for (auto& [sum, candidates] : sums_) {
        if (const auto* best = choose(candidates, most_uses)) {
          fuse(sum, *best);
          for (const auto& other : candidates) {
            products_[other.product].is_addend |= &other != best;
          }
          candidates.clear();
          fused.push_back(sum);
        }
      }
    }
    std::ranges::sort(fused);
    return fused;
  }

 private:
  // A literal or a kernel parameter, which takes no register.
  bool is_constant(const Term* term) const {
    constexpr int longest_chain = 8;
    for (int step = 0;
         step < longest_chain && term->kind == Term::Kind::reg && flow_.only_writer[term->index];
         ++step) {
      const auto& writer = function_.instructions[*flow_.only_writer[term->index]];
      if (!is_copy(writer)) {
        return loads_constant(writer);
      }
      term = ptx::single_term(writer, 1);
    }
    return term->is_constant();
  }

  bool loads_constant(const Instruction& instruction) const {
    const auto access = ptx::memory_access(instruction);
    if (!access) {
      return false;
    }
    const auto& address = ptx::address_operand(instruction)->terms.front();
    const auto& declaration = *function_.declaration;
    if (access->space == Space::constant) {
      return address.kind == Term::Kind::symbol;
    }
    return address.kind == Term::Kind::variable && declaration.is_kernel &&
           address.index < declaration.parameters.size();
  }

  // Notes the product unless it has a use that cannot take it.
  void add_product(Product product) {
    const auto& multiply = function_.instructions[product.instruction];
    const auto region_of = [&](std::size_t at) { return flow_.results[at].region; };
    const auto home = region_of(product.instruction);
    // ptxas moves a product into the block of its use only if a factor is a constant.
    const bool can_sink =
        is_constant(ptx::single_term(multiply, 1)) || is_constant(ptx::single_term(multiply, 2));
    std::map<std::size_t, Candidate> sums;
    for (std::vector pending{std::pair(product.instruction, false)}; !pending.empty();) {
      const auto [from, negated] = pending.back();
      pending.pop_back();
      if (flow_.results[from].escapes) {
        return;
      }
      for (const auto& [at, operand] : flow_.results[from].uses) {
        const auto& user = function_.instructions[at];
        const bool stays = region_of(at) == region_of(from);
        const bool may_leave = can_sink && region_of(from) == home;
        if ((stays && at <= from) || (!stays && !may_leave)) {
          return;
        }
        if (is_copy(user)) {
          pending.emplace_back(at, negated != (user.opcode == Opcode::neg));
        } else if (fusable_precision(user, {Opcode::add, Opcode::sub}) != product.precision ||
                   !sums.emplace(at, Candidate{products_.size(), operand, negated}).second) {
          return;
        }
      }
    }
    for (const auto& [sum, candidate] : sums) {
      sums_[sum].push_back(candidate);
    }
    product.uses = sums.size();
    products_.push_back(product);
  }

  // The product with fewer uses, or else the left one.
  const Candidate* choose(const std::vector<Candidate>& candidates, std::size_t most_uses) const {
    const auto rank = [&](const Candidate& each) {
      return std::pair(products_[each.product].uses, each.operand);
    };
    const Candidate* best = nullptr;
    for (const auto& candidate : candidates) {
      const auto& product = products_[candidate.product];
      if (!product.is_addend && product.uses <= most_uses &&
          (best == nullptr || rank(candidate) < rank(*best))) {
        best = &candidate;
      }
    }
    return best;
  }

  // The product's register, and then the copies of its factors.
  const std::vector<Term>& kept_factors(Product& product) {
    auto& multiply = function_.instructions[product.instruction];
    auto& results = multiply.operands[0];
    if (!std::exchange(product.keeps_factors, true)) {
      results.form = ptx::Operand::Form::vector;
      for (const std::string_view name : {"%left_factor", "%right_factor"}) {
        results.terms.push_back(
            {.kind = Term::Kind::reg, .index = function_.registers.size(), .text = name});
        function_.registers.push_back({name, operand_type(product.precision.type)});
      }
    }
    return results.terms;
  }

  void fuse(std::size_t at, const Candidate& candidate) {
    auto& product = products_[candidate.product];
    auto& sum = function_.instructions[at];
    const auto& factors = kept_factors(product);
    const bool subtracts = sum.opcode == Opcode::sub;
    const bool on_right = candidate.operand == 2;
    const bool negates_product = candidate.negated != (subtracts && on_right);
    const bool negates_addend = subtracts && !on_right;
    const Term signs{.value = int{negates_product} | int{negates_addend} << 1, .text = "signs"};
    const auto addend = sum.operands[on_right ? 1 : 2];
    sum.operands = {sum.operands[0],
                    {.terms = {factors[1]}},
                    {.terms = {factors[2]}},
                    addend,
                    {.terms = {signs}}};
    sum.opcode = Opcode::fma;
    sum.modifiers = sum.modifiers | Modifier::negating | Modifier::rn;
  }

  ptx::Function& function_;
  ValueFlow flow_;
  std::vector<Product> products_;
  std::map<std::size_t, std::vector<Candidate>> sums_;  // by instruction
};

// The list holds the runs of the copy and of the product.
void run_keeping_factors(const Operation& operation, Word* frame, Mask mask) {
  std::array<Run, 2> runs{};
  std::memcpy(static_cast<void*>(runs.data()), operation.list, sizeof runs);
  const auto& slots = operation.slots;
  runs[0]({.slots = {slots[4], slots[1]}}, frame, mask);
  runs[0]({.slots = {slots[5], slots[2]}}, frame, mask);
  runs[1](operation, frame, mask);
}

}  // namespace contraction
}  // namespace

Bound bind_kept_product(Binding& binding) {
  auto plain = binding.instruction;
  auto& results = plain.operands[0];
  if (results.terms.size() != 3 || plain.type_count != 1) {
    return std::nullopt;
  }
  results.form = ptx::Operand::Form::single;
  const auto type = operand_type(plain.types[0]);
  auto operation = bind_operation(plain, binding.operands);
  if (operation) {
    const Run copy = element_bits(type) == 64 ? movement::copy<U64>() : movement::copy<U32>();
    const std::array runs{copy, operation->run};
    operation->run = contraction::run_keeping_factors;
    operation->list =
        binding.operands.keep(std::bit_cast<std::array<Slot, sizeof runs / sizeof(Slot)>>(runs));
    operation->slots[4] = binding.operands.destination(results.terms[1], type);
    operation->slots[5] = binding.operands.destination(results.terms[2], type);
  }
  return operation;
}

}  // namespace operations

std::vector<std::size_t> contract(ptx::Function& function) {
  return operations::contraction::Fuser(function).fuse_all();
}

}  // namespace twinptx::emulator
