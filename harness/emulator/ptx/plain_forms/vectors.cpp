// Vector registers, their members, and mov of whole vectors (PTX ISA 5.4.2 and 6.4.3).
#include <map>

#include "emulator/ptx/plain_forms/rewriter.h"
#include "ptx/instruction.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

// %tid and its kin are vectors of four, whose last member is 0.
bool has_axes(const ptx::Term& term) {
  return term.kind == ptx::Term::Kind::special &&
         is_one_of(before(term.text, "."), {"%tid", "%ntid", "%ctaid", "%nctaid", "%clusterid",
                                            "%nclusterid", "%cluster_ctaid", "%cluster_nctaid"});
}

class VectorLowering {
 public:
  explicit VectorLowering(Rewriter& rewriter) : rewriter_(rewriter) {}

  void lower(ptx::Instruction& instruction) {
    for (auto& operand : instruction.operands) {
      lower_operand(operand, instruction);
    }
    if (instruction.opcode == Opcode::mov && moves_members(instruction)) {
      move_members(instruction);
    } else {
      rewriter_.add(std::move(instruction));
    }
  }

 private:
  // 1 for a term that is no vector.
  [[nodiscard]] std::size_t width_of(const ptx::Term& term) const {
    if (const auto* const declared = rewriter_.register_of(term)) {
      return declared->vector_width;
    }
    return has_axes(term) ? 4 : 1;
  }

  ptx::Term member_of(ptx::Term vector, std::size_t member) {
    if (vector.kind == ptx::Term::Kind::special) {
      vector.axis = static_cast<std::uint8_t>(member);
      return member == 3 ? constant_term(0) : vector;
    }
    const auto [entry, is_new] = members_.try_emplace({vector.index, member});
    if (is_new) {
      entry->second = rewriter_.new_register(rewriter_.register_of(vector)->type);
    }
    return entry->second;
  }

  void lower_operand(ptx::Operand& operand, const ptx::Instruction& instruction) {
    for (auto& term : operand.terms) {
      const auto width = width_of(term);
      if (width == 1 || term.minus || term.negated) {
        continue;
      }
      if (const auto member = member_index_of(term); member && *member < width) {
        term = member_of(term, *member);
      }
    }
    if (operand.form == ptx::Operand::Form::single && operand.terms.size() == 1) {
      spread_whole_vector(operand, instruction);
    }
  }

  static std::optional<std::size_t> member_index_of(const ptx::Term& term) {
    return ptx::member_index(after(term.text, "."));
  }

  void spread_whole_vector(ptx::Operand& operand, const ptx::Instruction& instruction) {
    const auto vector = operand.terms.front();
    const auto width = width_of(vector);
    const bool is_scalar_use = has_axes(vector) && instruction.vector_width == 1;
    if (width == 1 || contains(vector.text, ".") || is_scalar_use || vector.minus) {
      return;
    }
    operand.form = ptx::Operand::Form::vector;
    operand.terms.clear();
    for (std::size_t member = 0; member < width; ++member) {
      operand.terms.push_back(member_of(vector, member));
    }
  }

  // "mov.v2.u32 {a, b}, {c, d}" or "mov.u32 {a}, b", and no packing.
  static bool moves_members(const ptx::Instruction& move) {
    const auto has_all_members = [&](const ptx::Operand& operand) {
      return operand.terms.size() == move.vector_width && operand.offset == 0;
    };
    const auto is_in_braces = [](const ptx::Operand& operand) {
      return operand.form == ptx::Operand::Form::vector;
    };
    return move.operands.size() == 2 && move.type_count == 1 &&
           std::ranges::all_of(move.operands, has_all_members) &&
           std::ranges::any_of(move.operands, is_in_braces);
  }

  // By way of copies, since the two sides may share registers.
  void move_members(const ptx::Instruction& move) {
    const auto type = move.last_type();
    std::vector<ptx::Term> copies;
    for (const auto& source : move.operands[1].terms) {
      copies.push_back(rewriter_.new_register(type));
      rewriter_.add("mov", {operand_of(copies.back()), operand_of(source)}, type);
    }
    for (std::size_t at = 0; at < copies.size(); ++at) {
      rewriter_.add("mov", {operand_of(move.operands[0].terms[at]), operand_of(copies[at])}, type);
    }
  }

  Rewriter& rewriter_;
  std::map<std::pair<std::size_t, std::size_t>, ptx::Term> members_;  // by register and member
};

}  // namespace

void lower_vectors(Rewriter& rewriter) {
  VectorLowering lowering(rewriter);
  rewriter.rewrite([&](ptx::Instruction& instruction) { lowering.lower(instruction); });
}

}  // namespace twinptx::emulator
