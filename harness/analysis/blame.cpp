#include "analysis/blame.h"

#include <cassert>
#include <set>

namespace twinptx::analysis {
namespace {

// A line on which a slot is used, or through which the code that uses it was inlined.
struct UseLine {
  Location location;
  bool is_store = false;

  auto operator<=>(const UseLine&) const = default;
};

std::set<UseLine> use_lines_of(const StackSlot& slot) {
  const auto& body = *slot.flow->body;
  std::set<UseLine> lines{{function_location(body)}};
  std::set<std::pair<int, bool>> visited;
  for (const auto& use : slot.uses) {
    const bool is_store = writes_slot(use);
    int at = body.user_positions[use.index];
    while (at >= 0 && visited.emplace(at, is_store).second) {
      const auto& position = body.function.positions[static_cast<std::size_t>(at)];
      lines.insert({location_of(position), is_store});
      at = position.inlined_at;
    }
  }
  return lines;
}

bool is_in_scope(const DeclaredVariable& variable, const Location& location,
                 const SourceFiles& sources) {
  const auto file = sources.find(location.file);
  return location.file == variable.location.file && file != sources.end() &&
         location.line >= variable.function_line &&
         location.line <= source::function_end(file->second, variable.function_line);
}

bool lives_per_thread(const DeclaredVariable& variable, const SourceFiles& sources) {
  const auto words = names_at(sources, variable.location).all;
  return variable.is_parameter || std::ranges::none_of(words, [](const std::string& word) {
           return is_one_of(word, {"__shared__", "static", "extern"});
         });
}

bool could_fill(const DeclaredVariable& variable, const StackSlot& slot) {
  return !variable.is_pointer && variable.bytes != 0 && variable.bytes <= slot.bytes &&
         slot.bytes - variable.bytes <= most_padding_bytes;
}

// What the lines that use a slot say of one variable.
struct Mentions {
  bool in_scope = false;
  bool is_passed = false;
  int lines = 0;  // that name it
  int matching_accesses =
      0;  // that write it where the slot is written, or read it where it is read
};

Mentions find_mentions(const DeclaredVariable& variable, const std::set<UseLine>& use_lines,
                       const SourceFiles& sources) {
  Mentions mentions;
  for (const auto& [location, is_store] : use_lines) {
    if (!is_in_scope(variable, location, sources)) {
      continue;
    }
    mentions.in_scope = true;
    if (location.line < variable.location.line) {
      continue;
    }
    const auto names = names_at(sources, location);
    mentions.is_passed = mentions.is_passed || is_in(variable.name, names.passed);
    if (is_in(variable.name, names.all)) {
      ++mentions.lines;
    }
    if (is_in(variable.name, is_store ? names.assigned : names.loaded)) {
      ++mentions.matching_accesses;
    }
  }
  return mentions;
}

// 0 if the variable cannot be the one.
int plausibility(const DeclaredVariable& variable, const StackSlot& slot,
                 const std::set<UseLine>& use_lines, const SourceFiles& sources) {
  if (!could_fill(variable, slot)) {
    return 0;
  }
  const auto mentions = find_mentions(variable, use_lines, sources);
  // Scalars of the right size abound, so one counts only if it is handed on and its address
  // escapes.
  const bool needs_memory = variable.is_aggregate || (mentions.is_passed && slot.escapes);
  if (!mentions.in_scope || !needs_memory || !lives_per_thread(variable, sources)) {
    return 0;
  }
  int score = 1 + 4 * mentions.lines + 8 * mentions.matching_accesses;
  if (variable.bytes == slot.bytes) {
    score += 6;
  }
  if (!variable.is_parameter) {
    score += 2;
  }
  return score;
}

// The likeliest variables first.
std::vector<DeclaredVariable> candidates_for(const StackSlot& slot, const DebugInfo& debug,
                                             const SourceFiles& sources) {
  if (slot.cause == StackCause::library) {
    return {};
  }
  const auto use_lines = use_lines_of(slot);
  std::multimap<int, DeclaredVariable, std::greater<>> ranked;
  for (const auto& variable : debug.variables) {
    if (const int score = plausibility(variable, slot, use_lines, sources); score > 0) {
      ranked.emplace(score, variable);
    }
  }
  std::vector<DeclaredVariable> candidates;
  for (const auto& [score, variable] : ranked) {
    candidates.push_back(variable);
  }
  return candidates;
}

const DeclaredVariable* find_variable(const std::vector<DeclaredVariable>& variables,
                                      const DeclaredVariable& sought) {
  const auto found = std::ranges::find_if(variables, [&](const DeclaredVariable& variable) {
    return variable.name == sought.name && variable.location == sought.location;
  });
  return found == variables.end() ? nullptr : &*found;
}

bool holds(const StackSlot& slot, const DeclaredVariable& variable) {
  return find_variable(slot.variables, variable) != nullptr;
}

bool is_placed(const DeclaredVariable& variable, const std::vector<StackSlot>& slots) {
  return std::ranges::any_of(slots, [&](const StackSlot& slot) { return holds(slot, variable); });
}

// clang also lists the pointers and references that lead to a slot, and a library's own names.
void keep_owners(StackSlot& slot, const DebugInfo& debug, const SourceFiles& sources) {
  std::vector<DeclaredVariable> owners;
  for (const auto& listed : slot.variables) {
    // The frame layout has only names and lines. The types are in the DWARF.
    const auto* typed = find_variable(debug.variables, listed);
    const auto& variable = typed != nullptr ? *typed : listed;
    const bool is_repeated = find_variable(owners, variable) != nullptr;
    if (!variable.is_pointer && !is_repeated && sources.contains(variable.location.file)) {
      owners.push_back(variable);
    }
  }
  slot.variables = std::move(owners);
}

// A variable that has no slot yet is preferred, if it is as good. Otherwise the best is taken
// again, since a function that is inlined twice has its variables twice.
const DeclaredVariable& choose_variable(const std::vector<DeclaredVariable>& candidates,
                                        const std::vector<StackSlot>& slots) {
  assert(!candidates.empty());
  const auto& best = candidates.front();
  const auto unplaced = std::ranges::find_if(
      candidates, [&](const DeclaredVariable& variable) { return !is_placed(variable, slots); });
  if (unplaced != candidates.end() && unplaced->function_line == best.function_line &&
      unplaced->bytes == best.bytes) {
    return *unplaced;
  }
  return best;
}

// A local that is passed by value to an inlined function shares the slot of that parameter, and is
// what the user can change.
void put_argument_first(StackSlot& slot, const std::vector<DeclaredVariable>& candidates,
                        const SourceFiles& sources) {
  if (slot.variables.empty() || !slot.variables[0].is_parameter) {
    return;
  }
  const auto& parameter = slot.variables[0];
  const auto use_lines = use_lines_of(slot);
  const auto is_mentioned = [&](const DeclaredVariable& variable) {
    return std::ranges::any_of(use_lines, [&](const UseLine& line) {
      return is_in(variable.name, names_at(sources, line.location).all);
    });
  };
  const auto argument = std::ranges::find_if(candidates, [&](const DeclaredVariable& variable) {
    return !variable.is_parameter && variable.bytes == parameter.bytes &&
           variable.function_line != parameter.function_line && !holds(slot, variable) &&
           is_mentioned(variable);
  });
  if (argument != candidates.end()) {
    slot.variables.insert(slot.variables.begin(), *argument);
  }
}

}  // namespace

void name_slots(std::vector<StackSlot>& slots, const Build& build, const SourceFiles& sources) {
  if (build.debug == nullptr) {
    return;
  }
  for (auto& slot : slots) {
    keep_owners(slot, *build.debug, sources);
  }
  for (auto& slot : slots) {
    const auto candidates = candidates_for(slot, *build.debug, sources);
    if (slot.variables.empty() && !candidates.empty()) {
      slot.variables = {choose_variable(candidates, slots)};
      slot.inferred = true;
      slot.bytes = slot.variables[0].bytes;  // the rest is padding
    }
    put_argument_first(slot, candidates, sources);
  }
}

std::optional<DeclaredVariable> largest_register_aggregate(const Build& build,
                                                           const std::vector<StackSlot>& slots,
                                                           const SourceFiles& sources) {
  if (build.debug == nullptr || !build.ptx) {
    return std::nullopt;
  }
  std::set<Location> kernel_lines;
  for (const auto& position : build.ptx->bodies.front().function.positions) {
    kernel_lines.insert(location_of(position));
  }
  const auto is_in_kernel = [&](const DeclaredVariable& variable) {
    const auto next = kernel_lines.lower_bound(variable.location);
    return next != kernel_lines.end() && is_in_scope(variable, *next, sources);
  };
  // Anything smaller is no likelier than the scalars around it; anything larger cannot fit.
  std::int64_t least_bytes = 32;
  const auto most_bytes =
      4 * build.facts.registers.value_or(0) + build.facts.frame_bytes.value_or(0);
  std::optional<DeclaredVariable> largest;
  for (const auto& variable : build.debug->variables) {
    const bool is_local_aggregate = variable.is_aggregate && !variable.is_parameter;
    if (!is_local_aggregate || variable.bytes < least_bytes || variable.bytes > most_bytes) {
      continue;
    }
    if (is_in_kernel(variable) && lives_per_thread(variable, sources) &&
        !is_placed(variable, slots)) {
      largest = variable;
      least_bytes = variable.bytes + 1;
    }
  }
  return largest;
}

}  // namespace twinptx::analysis
