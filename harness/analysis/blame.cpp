#include "analysis/blame.h"

#include <filesystem>
#include <set>

namespace twinptx::analysis {
namespace {

// A line on which a slot is touched, or through which the touching code was inlined.
struct Witness {
  Location location;
  bool is_store = false;

  auto operator<=>(const Witness&) const = default;
};

Location position_location(const ptx::Position& position) {
  return {std::filesystem::path(position.file).lexically_normal(), position.line};
}

std::set<Witness> witnesses_of(const StackSlot& slot) {
  const auto& body = *slot.flow->body;
  std::set<std::pair<int, bool>> positions;
  for (const auto& site : slot.touches) {
    const bool is_store = ptx::base_opcode(site.instruction()) == "st" &&
                          !ptx::has_modifier(site.instruction(), ".param");
    for (int at = body.user_positions[site.index];
         at >= 0 && positions.emplace(at, is_store).second;) {
      at = body.function.positions[static_cast<std::size_t>(at)].inlined_at;
    }
  }
  std::set<Witness> witnesses{{function_location(body)}};
  for (const auto& [at, is_store] : positions) {
    witnesses.insert(
        {position_location(body.function.positions[static_cast<std::size_t>(at)]), is_store});
  }
  return witnesses;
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

// 0 if the variable cannot be the one.
int plausibility(const DeclaredVariable& variable, const StackSlot& slot,
                 const std::set<Witness>& witnesses, const SourceFiles& sources) {
  constexpr int most_padding = 15;
  if (variable.is_pointer || variable.bytes == 0 || variable.bytes > slot.bytes ||
      slot.bytes - variable.bytes > most_padding) {
    return 0;
  }
  int mentions = 0;
  bool in_scope = false;
  bool is_passed = false;
  for (const auto& [location, is_store] : witnesses) {
    if (is_in_scope(variable, location, sources)) {
      in_scope = true;
      const auto names = location.line >= variable.location.line ? names_at(sources, location)
                                                                 : source::StatementNames{};
      is_passed = is_passed || is_in(variable.name, names.passed);
      mentions += is_in(variable.name, names.all) ? 1 : 0;
      mentions += is_in(variable.name, is_store ? names.assigned : names.loaded) ? 2 : 0;
    }
  }
  // Scalars of the right size abound, so one counts only if it is handed on and its address
  // escapes.
  const bool possible = variable.is_aggregate || (is_passed && slot.escapes);
  if (!in_scope || !possible || !lives_per_thread(variable, sources)) {
    return 0;
  }
  return 1 + 4 * mentions + (variable.bytes == slot.bytes ? 6 : 0) +
         (variable.is_parameter ? 0 : 2);
}

// The likeliest variables first.
std::vector<DeclaredVariable> candidates_for(const StackSlot& slot, const DebugInfo& debug,
                                             const SourceFiles& sources) {
  const auto witnesses = witnesses_of(slot);
  std::multimap<int, DeclaredVariable, std::greater<>> ranked;
  for (const auto& variable : debug.variables) {
    if (const int score = plausibility(variable, slot, witnesses, sources); score > 0) {
      ranked.emplace(score, variable);
    }
  }
  std::vector<DeclaredVariable> candidates;
  for (const auto& [score, variable] : ranked) {
    candidates.push_back(variable);
  }
  return candidates;
}

bool is_same_variable(const DeclaredVariable& a, const DeclaredVariable& b) {
  return a.name == b.name && a.location == b.location;
}

bool holds(const StackSlot& slot, const DeclaredVariable& variable) {
  return std::ranges::any_of(slot.variables,
                             [&](const auto& own) { return is_same_variable(own, variable); });
}

bool is_placed(const DeclaredVariable& variable, const std::vector<StackSlot>& slots) {
  return std::ranges::any_of(slots, [&](const StackSlot& slot) { return holds(slot, variable); });
}

// clang also lists the pointers and references that lead to a slot, and a library's own names.
void keep_owners(StackSlot& slot, const DebugInfo& debug, const SourceFiles& sources) {
  std::vector<DeclaredVariable> owners;
  for (auto variable : slot.variables) {
    const auto declared = std::ranges::find_if(
        debug.variables, [&](const auto& d) { return is_same_variable(d, variable); });
    variable = declared == debug.variables.end() ? variable : *declared;
    const bool repeated =
        std::ranges::any_of(owners, [&](const auto& o) { return is_same_variable(o, variable); });
    if (!variable.is_pointer && !repeated && sources.contains(variable.location.file)) {
      owners.push_back(variable);
    }
  }
  slot.variables = std::move(owners);
}

// A local that is passed by value to an inlined function shares the slot of that parameter, and is
// what the user can change.
void put_argument_first(StackSlot& slot, const std::vector<DeclaredVariable>& candidates,
                        const SourceFiles& sources) {
  const auto witnesses = witnesses_of(slot);
  const auto argument = std::ranges::find_if(candidates, [&](const DeclaredVariable& variable) {
    return !variable.is_parameter && variable.bytes == slot.variables[0].bytes &&
           variable.function_line != slot.variables[0].function_line && !holds(slot, variable) &&
           std::ranges::any_of(witnesses, [&](const Witness& w) {
             return is_in(variable.name, names_at(sources, w.location).all);
           });
  });
  if (slot.variables[0].is_parameter && argument != candidates.end()) {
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
    const auto candidates = slot.cause == StackCause::library
                                ? std::vector<DeclaredVariable>{}
                                : candidates_for(slot, *build.debug, sources);
    if (slot.variables.empty() && !candidates.empty()) {
      // A function that is inlined twice has its variables twice, so a name may be taken again.
      const auto unplaced =
          std::ranges::find_if(candidates, [&](const auto& v) { return !is_placed(v, slots); });
      const bool as_good = unplaced != candidates.end() &&
                           unplaced->function_line == candidates[0].function_line &&
                           unplaced->bytes == candidates[0].bytes;
      slot.variables = {as_good ? *unplaced : candidates[0]};
      slot.inferred = true;
      slot.bytes = slot.variables[0].bytes;  // the rest is padding
    }
    if (!slot.variables.empty()) {
      put_argument_first(slot, candidates, sources);
    }
  }
}

std::optional<DeclaredVariable> largest_register_aggregate(const Build& build,
                                                           const std::vector<StackSlot>& slots,
                                                           const SourceFiles& sources) {
  if (build.debug == nullptr || !build.ptx) {
    return std::nullopt;
  }
  std::set<Location> lines;
  for (const auto& position : build.ptx->bodies.front().function.positions) {
    lines.insert(position_location(position));
  }
  // Anything smaller is no likelier than the scalars around it; anything larger cannot fit.
  constexpr std::int64_t least_bytes = 32;
  const auto most_bytes =
      4 * build.facts.registers.value_or(0) + build.facts.frame_bytes.value_or(0);
  std::optional<DeclaredVariable> largest;
  for (const auto& variable : build.debug->variables) {
    const auto next = lines.lower_bound(variable.location);
    if (variable.is_aggregate && !variable.is_parameter &&
        variable.bytes >= (largest ? largest->bytes + 1 : least_bytes) &&
        variable.bytes <= most_bytes && next != lines.end() &&
        is_in_scope(variable, *next, sources) && lives_per_thread(variable, sources) &&
        !is_placed(variable, slots)) {
      largest = variable;
    }
  }
  return largest;
}

}  // namespace twinptx::analysis
