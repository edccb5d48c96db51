#include "ptx/listing.h"

#include <map>
#include <set>

#include "model/symbol_name.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"
#include "support/interner.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

std::string_view without_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

// "$L__BB3_2" holds the function's place in its file, 3.
std::string label_text(std::string_view name) {
  return std::string(name.starts_with("$L__BB") ? "$L" + std::string(after(name.substr(6), "_"))
                                                : name);
}

// Moves care only for size: nvcc writes ld.f32 or ld.u32 where clang 22 writes ld.b32.
std::string opcode_shape(const Instruction& instruction, std::string opcode) {
  const auto type = name_of(instruction.last_type());
  const bool moves = instruction.is_any({Opcode::ld, Opcode::st, Opcode::mov, Opcode::selp});
  if (moves && opcode.ends_with(type) && (type.starts_with(".u") || type.starts_with(".f"))) {
    opcode[opcode.size() - type.size() + 1] = 'b';
  }
  return opcode;
}

// assert passes __LINE__ as the third argument; a listing must not change when lines move.
std::set<const Term*> assertion_lines(const Function& function) {
  std::set<const Term*> terms;
  std::map<std::size_t, const Term*> constants;  // by register
  const Term* third = nullptr;
  for (const auto& instruction : function.instructions) {
    const auto* to = single_term(instruction, 0);
    const auto* from = single_term(instruction, 1);
    const auto* address = address_operand(instruction);
    if (const auto* target = call_target(instruction); target && target->text == "__assertfail") {
      terms.insert(third);
    } else if (instruction.opcode == Opcode::mov && to && from && from->is_constant()) {
      constants[to->index] = from;
    } else if (address != nullptr && from != nullptr && address->terms[0].text == "param2") {
      third = from->is_constant() ? from : constants[from->index];
    }
  }
  return terms;
}

class Lowering {
 public:
  explicit Lowering(Numbering numbering) : numbering_(numbering) {}

  void add(const Body& body) {
    function_ = &body.function;
    hidden_ = assertion_lines(body.function);
    add_header();
    const auto labels = used_labels();
    for (std::size_t at = 0; at <= function_->instructions.size(); ++at) {
      for (auto [label, end] = labels.equal_range(at); label != end; ++label) {
        add_label(label->second);
      }
      if (at < function_->instructions.size()) {
        add_instruction(body, at);
      }
    }
    first_block_ += static_cast<int>(body.flow.blocks.size());
  }

  Listing finish() && {
    listing_.locations = locations_.values();
    listing_.name_count = names_.size();
    return std::move(listing_);
  }

 private:
  void add_text(const std::string& text) {
    listing_.lines.push_back({.text = text, .shape = text, .block = first_block_});
  }

  void add_header() {
    const auto& declaration = *function_->declaration;
    if (!declaration.is_kernel) {
      add_text(".func " + canonical_name(declaration.name).name);
    }
    for (std::size_t at = 0; at < function_->variables.size(); ++at) {
      const auto& variable = function_->variables[at];
      if (variable.space != StateSpace::param || at < declaration.parameters.size()) {
        add_text(fmt::format("{} .b8 {}[{}]", name_of(variable.space), variable_text(at),
                             variable.bytes));
      }
    }
    for (const auto& directive : declaration.directives) {
      auto values = directive.values;
      while (values.size() > 1 && values.back() == 1) {
        values.pop_back();
      }
      add_text(std::string(trim(fmt::format("{} {}", directive.name, join(values, ", ")))));
    }
  }

  [[nodiscard]] std::multimap<std::size_t, std::size_t> used_labels() const {
    std::set<std::size_t> used;
    for (const auto& instruction : function_->instructions) {
      for_each_read(instruction, [&](const Term& term) {
        if (term.kind == Term::Kind::label) {
          const auto targets = branch_targets(term.index);
          used.insert(targets.begin(), targets.end());
        }
      });
    }
    std::multimap<std::size_t, std::size_t> by_instruction;
    for (const auto label : used) {
      by_instruction.emplace(function_->labels[label].instruction, label);
    }
    return by_instruction;
  }

  [[nodiscard]] std::vector<std::size_t> branch_targets(std::size_t label) const {
    const auto& list = function_->labels[label].branches;
    return list.empty() ? std::vector{label} : list;
  }

  void add_label(std::size_t label) {
    listing_.lines.push_back({.block = first_block_});
    write_label(label, true);
    write(":");
  }

  void add_instruction(const Body& body, std::size_t at) {
    const auto& instruction = function_->instructions[at];
    std::string opcode(instruction.spelling);
    std::erase_if(opcode, is_space);
    const auto access = memory_access(instruction);
    listing_.lines.push_back({
        .opcode = opcode,
        .access = access && access->space != Space::param ? access : std::nullopt,
        .readonly = instruction.has(Modifier::nc),
        .guarded = instruction.guard.has_value(),
        .location = location_id(body, at),
        .block = first_block_ + static_cast<int>(body.flow.block_of[at]),
        .loop_depth = body.flow.block_at(at).loop_depth,
    });
    listing_.lines.back().names.reserve(instruction.operands.size());
    if (instruction.guard) {
      write("@");
      write_term(*instruction.guard, false);
      write(" ");
    }
    write(opcode, opcode_shape(instruction, opcode));
    for (std::size_t index = 0; index < instruction.operands.size(); ++index) {
      write(index == 0 ? " " : ", ");
      write_operand(instruction.operands[index], index == 0 && writes_first_operand(instruction));
    }
  }

  int location_id(const Body& body, std::size_t at) {
    const auto* position = body.user_position(at);
    if (position != last_position_) {
      last_position_ = position;
      last_location_ = position == nullptr ? -1 : locations_(body.location(at));
    }
    return last_location_;
  }

  void write(std::string_view text) { write(text, text); }
  void write(std::string_view text, std::string_view shape) {
    listing_.lines.back().text += text;
    listing_.lines.back().shape += shape;
  }

  void write_operand(const Operand& operand, bool written) {
    static constexpr std::array<std::string_view, 5> brackets{"", "[]", "{}", "()", ""};
    const auto pair = brackets.at(static_cast<std::size_t>(operand.form));
    write(pair.substr(0, 1));
    for (const auto& term : operand.terms) {
      if (&term != operand.terms.data()) {
        write(operand.form == Operand::Form::pair ? "|" : ", ");
      }
      write_term(term, written);
    }
    if (operand.offset != 0) {
      write(fmt::format("{:+}", operand.offset));
    }
    write(pair.substr(pair.size() / 2));
  }

  void write_term(const Term& term, bool written) {
    write(term.negated ? "!" : "");
    if (hidden_.contains(&term)) {
      write("__LINE__");
    } else if (term.kind == Term::Kind::reg) {
      write_register(term, written);
    } else if (term.kind == Term::Kind::label) {
      for (const auto label : branch_targets(term.index)) {
        write(listing_.lines.back().text.ends_with(' ') ? "" : " ");
        write_label(label, false);
      }
    } else if (term.kind == Term::Kind::variable) {
      write(variable_text(term.index));
    } else if (term.kind == Term::Kind::symbol) {
      write(symbol_text(term.text));
    } else if (term.kind == Term::Kind::integer && !parse_number(term.text)) {
      write(std::to_string(term.value));
    } else {
      write(term.text);
    }
  }

  // Returns the number that the name has among those of its prefix.
  int mention(std::size_t index, std::string_view prefix, NameUse use) {
    use.id = names_({function_, use.is_label, index});
    listing_.lines.back().names.push_back(use);
    if (std::cmp_equal(use.id, numbers_.size())) {
      numbers_.push_back(++counters_[prefix]);
    }
    return numbers_[static_cast<std::size_t>(use.id)];
  }

  void write_register(const Term& term, bool written) {
    const auto name = function_->registers[term.index].name;
    const auto prefix = without_number(name);
    const int number = mention(term.index, prefix, {.written = written});
    write(term.minus ? "-" : "");
    write(
        numbering_ == Numbering::original ? std::string(name) : fmt::format("{}{}", prefix, number),
        "%");
    write(after(term.text, name));
  }

  void write_label(std::size_t label, bool written) {
    const int number = mention(label, "$L", {.written = written, .is_label = true});
    write(numbering_ == Numbering::original ? label_text(function_->labels[label].name)
                                            : fmt::format("$L{}", number),
          "$L");
  }

  std::string variable_text(std::size_t index) {
    const auto name = function_->variables[index].name;
    if (index < function_->declaration->parameters.size()) {
      return fmt::format("param_{}", index);
    }
    return name.starts_with("__local_depot") ? "depot" : symbol_text(name);
  }

  // String literals, constant tables and call prototypes are numbered through the whole file.
  std::string symbol_text(std::string_view symbol) {
    if (contains(symbol, "$") || symbol.starts_with("__unnamed_") ||
        symbol.starts_with("prototype_")) {
      return fmt::format("unnamed_{}", unnamed_(symbol));
    }
    const auto [known, added] = symbols_.try_emplace(symbol);
    if (added) {
      // A __shared__ variable is qualified by its kernel's whole signature.
      const auto name = canonical_name(symbol).name;
      known->second = symbol.starts_with("_ZZ") ? unqualified_name(name) : name;
    }
    return known->second;
  }

  Numbering numbering_;
  Listing listing_;
  const Function* function_ = nullptr;
  std::set<const Term*> hidden_;
  int first_block_ = 0;
  const Position* last_position_ = nullptr;
  int last_location_ = -1;
  Interner<Location> locations_;
  Interner<std::tuple<const Function*, bool, std::size_t>> names_;
  Interner<std::string_view> unnamed_;
  std::map<std::string_view, std::string> symbols_;
  std::map<std::string_view, int> counters_;
  std::vector<int> numbers_;  // by name id
};

}  // namespace

Listing make_listing(const Kernel& kernel, Numbering numbering) {
  Lowering lowering(numbering);
  for (const auto& body : kernel.bodies) {
    lowering.add(body);
  }
  return std::move(lowering).finish();
}

}  // namespace twinptx::ptx
