#include "ptx/program_variables.h"

#include <set>

#include "model/symbol_name.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"
#include "support/hash.h"
#include "support/interner.h"
#include "support/text.h"

namespace twinptx::ptx {

ProgramVariables::ProgramVariables(const std::vector<const Module*>& modules) {
  for (const auto* module : modules) {
    for (const auto& function : module->functions) {
      homes_[&function] = module;
    }
    for (const auto& variable : module->variables) {
      if (!is_string_literal(variable.name)) {
        by_module_[{module, variable.name}] = &variable;
      }
      if (!variable.is_extern && variable.linkage != Linkage::internal) {
        exported_.try_emplace(variable.name, Definition{&variable, module});
      }
    }
  }
}

ProgramVariables::Definition ProgramVariables::find(std::string_view symbol,
                                                    const Module* user) const {
  const auto own = by_module_.find({user, symbol});
  if (own == by_module_.end()) {
    return {};
  }
  if (const auto other = exported_.find(symbol);
      own->second->is_extern && other != exported_.end()) {
    return other->second;
  }
  return {own->second, user};
}

std::vector<ProgramVariables::Definition> ProgramVariables::mentions_in(
    const Kernel& kernel) const {
  std::vector<Definition> mentions;
  for (const auto& body : kernel.bodies) {
    const auto* home = homes_.at(body.function.declaration);
    const auto add = [&](const Term& term) {
      if (term.kind == Term::Kind::variable) {
        mentions.push_back({&body.function.variables[term.index], home});
      } else if (term.kind == Term::Kind::symbol) {
        mentions.push_back(find(term.text, home));
      }
    };
    for (const auto& instruction : body.function.instructions) {
      for_each_read(instruction, add);
    }
  }
  std::erase_if(mentions, [](const Definition& each) {
    return each.variable == nullptr ||
           (each.variable->space == StateSpace::param && !each.variable->is_array);
  });
  return mentions;
}

std::string ProgramVariables::layout(const Kernel& kernel) const {
  Interner<const Variable*> numbers;
  std::string text;
  for (const auto& mention : mentions_in(kernel)) {
    text += fmt::format("{} ", numbers(mention.variable));
  }
  for (const auto* variable : numbers.values()) {
    text += fmt::format("\n{} {} {} {}", name_of(variable->space), variable->bytes,
                        variable->alignment, variable->is_managed);
  }
  return text;
}

ProgramVariables::InitialValue ProgramVariables::read_value(const Definition& definition) const {
  const auto initializer = definition.variable->initializer;
  InitialValue value;
  std::string text(name_of(definition.variable->type));
  for (Lexer lexer(initializer, initializer); !lexer.peek().empty();) {
    const auto token = lexer.next();
    if (!is_name(token)) {
      text += token;
    } else if (!is_string_literal(token)) {
      const auto symbol = canonical_name(token);
      text += symbol.name + symbol.parameters;
      value.holds_function |= definition.home->function_index.contains(token);
      value.pointees.push_back(find(token, definition.home));
    }
  }
  value.digest = digest(text);
  return value;
}

const ProgramVariables::InitialValue& ProgramVariables::value_of(const Definition& definition) {
  const auto [known, is_new] = values_.try_emplace(definition.variable->initializer.data());
  if (is_new) {
    known->second = read_value(definition);
  }
  return known->second;
}

InitialData ProgramVariables::initial_data(const Kernel& kernel) {
  InitialData data;
  std::set<const Variable*> seen;
  for (auto waiting = mentions_in(kernel); !waiting.empty();) {
    const auto next = waiting.back();
    waiting.pop_back();
    if (next.variable == nullptr || !seen.insert(next.variable).second ||
        next.variable->initializer.empty()) {
      continue;
    }
    // Those that start as zeros are counted, so that a value cannot move to one of them unseen.
    const auto& value = value_of(next);
    data.text += fmt::format("{} {}\n", seen.size(), value.digest);
    data.holds_function |= value.holds_function;
    append(waiting, value.pointees);
  }
  return data;
}

Strings ProgramVariables::function_tables() {
  Strings tables;
  for (const auto& [key, variable] : by_module_) {
    if (variable->initializer.empty()) {
      continue;
    }
    if (const auto& value = value_of({variable, key.first}); value.holds_function) {
      tables.push_back(canonical_name(variable->name).name + value.digest);
    }
  }
  return tables;
}

}  // namespace twinptx::ptx
