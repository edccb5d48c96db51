#include "ptx/listing.h"

#include <cassert>
#include <map>
#include <set>

#include "model/symbol_name.h"
#include "ptx/classify.h"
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
  constexpr std::string_view block_prefix = "$L__BB";
  if (!name.starts_with(block_prefix)) {
    return std::string(name);
  }
  return fmt::format("$L{}", after(name.substr(block_prefix.size()), "_"));
}

struct Punctuation {
  std::string_view open;
  std::string_view separator;
  std::string_view close;
};

Punctuation punctuation_of(Operand::Form form) {
  switch (form) {
    case Operand::Form::address:
      return {"[", ", ", "]"};
    case Operand::Form::vector:
      return {"{", ", ", "}"};
    case Operand::Form::list:
      return {"(", ", ", ")"};
    case Operand::Form::pair:
      return {"", "|", ""};
    default:
      return {};
  }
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
    assertion_lines_ = assertion_lines(body.function);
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
          const auto targets = branch_targets(*function_, term);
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

  void add_label(std::size_t label) {
    listing_.lines.push_back({.block = first_block_});
    write_label(label, true);
    write(":");
  }

  void add_instruction(const Body& body, std::size_t at) {
    const auto& instruction = function_->instructions[at];
    std::string spelling(instruction.spelling);
    std::erase_if(spelling, is_space);
    auto& line = listing_.lines.emplace_back(classify(instruction, spelling));
    line.location = location_id(body, at);
    line.block = first_block_ + static_cast<int>(body.flow.block_of[at]);
    line.loop_depth = body.flow.block_at(at).loop_depth;
    line.names.reserve(instruction.operands.size());
    if (instruction.guard) {
      write("@");
      write_term(*instruction.guard, false);
      write(" ");
    }
    write(spelling, line.opcode);
    for (std::size_t index = 0; index < instruction.operands.size(); ++index) {
      write(index == 0 ? " " : ", ");
      write_operand(instruction.operands[index], index == 0 && writes_first_operand(instruction));
    }
  }

  int location_id(const Body& body, std::size_t at) {
    const auto* position = body.user_position(at);
    if (position != last_position_) {
      last_position_ = position;
      last_location_ = -1;
      if (position != nullptr) {
        last_location_ = locations_(body.location(at));
      }
    }
    return last_location_;
  }

  void write(std::string_view text) { write(text, text); }
  void write(std::string_view text, std::string_view shape) {
    listing_.lines.back().text += text;
    listing_.lines.back().shape += shape;
  }

  void write_operand(const Operand& operand, bool written) {
    if (operand.index_scale != 0) {
      write_array_element(operand);
      return;
    }
    const auto [open, separator, close] = punctuation_of(operand.form);
    write(open);
    for (const auto& term : operand.terms) {
      if (&term != operand.terms.data()) {
        write(separator);
      }
      write_term(term, written);
    }
    if (operand.offset != 0) {
      write(fmt::format("{:+}", operand.offset));
    }
    write(close);
  }

  void write_array_element(const Operand& operand) {
    write_term(operand.terms[0], false);
    write("[");
    write_term(operand.terms[1], false);
    if (operand.offset != 0) {
      write(fmt::format("{:+}", operand.offset / operand.index_scale));
    }
    write("]");
  }

  void write_term(const Term& term, bool written) {
    if (term.negated) {
      write("!");
    }
    if (assertion_lines_.contains(&term)) {
      write("__LINE__");
    } else if (term.kind == Term::Kind::reg) {
      write_register(term, written);
    } else if (term.kind == Term::Kind::label) {
      write_branch_targets(term);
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

  void write_branch_targets(const Term& term) {
    for (const auto label : branch_targets(*function_, term)) {
      if (!listing_.lines.back().text.ends_with(' ')) {
        write(" ");
      }
      write_label(label, false);
    }
  }

  // Returns the number that the name has among those of its prefix.
  int mention(std::size_t index, std::string_view prefix, NameUse use) {
    use.id = names_({function_, use.is_label, index});
    listing_.lines.back().names.push_back(use);
    if (std::cmp_equal(use.id, numbers_.size())) {
      numbers_.push_back(++counters_[prefix]);
    }
    assert(std::cmp_less(use.id, numbers_.size()));
    return numbers_[static_cast<std::size_t>(use.id)];
  }

  void write_register(const Term& term, bool written) {
    const auto name = function_->registers[term.index].name;
    const auto prefix = without_number(name);
    const int number = mention(term.index, prefix, {.written = written});
    if (term.minus) {
      write("-");
    }
    if (numbering_ == Numbering::original) {
      write(name, "%");
    } else {
      write(fmt::format("{}{}", prefix, number), "%");
    }
    write(after(term.text, name));
  }

  void write_label(std::size_t label, bool written) {
    const int number = mention(label, "$L", {.written = written, .is_label = true});
    if (numbering_ == Numbering::original) {
      write(label_text(function_->labels[label].name), "$L");
    } else {
      write(fmt::format("$L{}", number), "$L");
    }
  }

  std::string variable_text(std::size_t index) {
    const auto name = function_->variables[index].name;
    if (index < function_->declaration->parameters.size()) {
      return fmt::format("param_{}", index);
    }
    if (name.starts_with("__local_depot")) {
      return "depot";
    }
    return symbol_text(name);
  }

  // String literals, constant tables and call prototypes are numbered through the whole file.
  std::string symbol_text(std::string_view symbol) {
    if (contains(symbol, "$") || symbol.starts_with("__unnamed_") ||
        symbol.starts_with("prototype_")) {
      return fmt::format("unnamed_{}", unnamed_(symbol));
    }
    const auto [known, added] = symbols_.try_emplace(symbol);
    if (added) {
      known->second = canonical_name(symbol).name;
      // A __shared__ variable is qualified by its kernel's whole signature.
      if (symbol.starts_with("_ZZ")) {
        known->second = std::string(unqualified_name(known->second));
      }
    }
    return known->second;
  }

  Numbering numbering_;
  Listing listing_;
  const Function* function_ = nullptr;
  std::set<const Term*> assertion_lines_;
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
