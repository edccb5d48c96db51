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
#include <mutex>
#include <set>

#include "emulator/ptx/operations/binding.h"
#include "emulator/ptx/operations/value_flow.h"
#include "ptx/instruction.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace semantics {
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

// What must agree between a product and a sum, such as ".ftz.f32". Empty if the instruction is not
// one of `bases`, or if it cannot be fused.
std::string flavour_of(const Instruction& instruction, Names bases) {
  if (!is_in(ptx::base_opcode(instruction), bases) || !has_plain_operands(instruction, 3)) {
    return {};
  }
  Opcode opcode(instruction.spelling);
  const bool ftz = opcode.take(".ftz");
  if (opcode.base != "mul") {
    opcode.take(".sat");
  }
  const bool fusable =
      opcode.modifiers.empty() && opcode.types.size() == 1 && opcode.types[0].is_float();
  return fusable ? (ftz ? ".ftz" : "") + std::string(opcode.types[0].name) : "";
}

bool is_copy(const Instruction& instruction) {
  const auto base = ptx::base_opcode(instruction);
  return has_plain_operands(instruction, 2) &&
         (base == "mov" || (base == "neg" && contains(ptx::last_modifier(instruction), "f")));
}

// An Instruction only views its opcode. There are a few dozen of these at most.
std::string_view lasting(std::string opcode) {
  static std::mutex mutex;
  static auto* const opcodes = new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return *opcodes->insert(std::move(opcode)).first;
}

struct Product {
  std::size_t instruction = 0;
  std::string flavour;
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
      if (auto flavour = flavour_of(function.instructions[at], {"mul"}); !flavour.empty()) {
        add_product({at, std::move(flavour)});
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
    return access->space == Space::constant
               ? address.kind == Term::Kind::symbol
               : address.kind == Term::Kind::variable && declaration.is_kernel &&
                     address.index < declaration.parameters.size();
  }

  // Notes the product unless it has a use that cannot take it.
  void add_product(Product product) {
    const auto& multiply = function_.instructions[product.instruction];
    const auto region_of = [&](std::size_t at) { return flow_.results[at].region; };
    const auto home = region_of(product.instruction);
    const bool travels =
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
        if (region_of(at) == region_of(from) ? at <= from : !travels || region_of(from) != home) {
          return;
        }
        if (is_copy(user)) {
          pending.emplace_back(at, negated != (ptx::base_opcode(user) == "neg"));
        } else if (flavour_of(user, {"add", "sub"}) != product.flavour ||
                   !sums.emplace(at, Candidate{products_.size(), operand, negated}).second) {
          return;
        }
      }
    }
    for (const auto& [sum, candidate] : sums) {
      sums_[sum].push_back(candidate);
    }
    product.uses = sums.size();
    products_.push_back(std::move(product));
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
        function_.registers.push_back(
            {name, ptx::find_type(Opcode(multiply.spelling).types[0].carrier())});
      }
    }
    return results.terms;
  }

  void fuse(std::size_t at, const Candidate& candidate) {
    auto& product = products_[candidate.product];
    auto& sum = function_.instructions[at];
    const auto& factors = kept_factors(product);
    const bool subtracts = ptx::base_opcode(sum) == "sub";
    const bool on_right = candidate.operand == 2;
    const Term signs{.value = (candidate.negated != (subtracts && on_right) ? 1 : 0) |
                              (subtracts && !on_right ? 2 : 0),
                     .text = "signs"};
    sum.operands = {sum.operands[0],
                    {.terms = {factors[1]}},
                    {.terms = {factors[2]}},
                    sum.operands[on_right ? 1 : 2],
                    {.terms = {signs}}};
    static_cast<ptx::Mnemonic&>(sum) = ptx::parse_mnemonic(
        lasting((ptx::has_modifier(sum, ".sat") ? "fma.negating.rn.sat" : "fma.negating.rn") +
                product.flavour));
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
  if (results.terms.size() != 3 || binding.opcode.types.size() != 1) {
    return std::nullopt;
  }
  results.form = ptx::Operand::Form::single;
  const auto type = binding.opcode.types[0];
  auto operation = bind_operation(plain, binding.operands);
  if (operation) {
    const std::array runs{opcode_table().find(Opcode(type.bits == 64 ? "mov.b64" : "mov.b32"))->run,
                          operation->run};
    operation->run = contraction::run_keeping_factors;
    operation->list =
        binding.operands.keep(std::bit_cast<std::array<Slot, sizeof runs / sizeof(Slot)>>(runs));
    operation->slots[4] = binding.operands.destination(results.terms[1], type.carrier());
    operation->slots[5] = binding.operands.destination(results.terms[2], type.carrier());
  }
  return operation;
}

}  // namespace semantics

std::vector<std::size_t> contract(ptx::Function& function) {
  return semantics::contraction::Fuser(function).fuse_all();
}

}  // namespace twinptx::emulator
