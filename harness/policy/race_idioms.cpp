#include "policy/race_idioms.h"

#include <algorithm>
#include <map>
#include <set>

#include "support/text.h"

namespace twinptx::policy {
namespace {

struct Idiom {
  std::set<Location> lines;
  std::set<std::size_t> races;  // in the findings
};

std::set<Location> lines_of_race(const Finding& race) {
  std::set<Location> lines{race.location};
  for (const auto& related : race.related) {
    lines.insert(related.location);
  }
  std::erase_if(lines, [](const Location& location) { return location.line == 0; });
  return lines;
}

// 0 for a cause that says more than how far apart the threads are.
int width_of(const Finding& race) {
  if (race.cause == Cause::between_blocks) {
    return 3;
  }
  if (race.cause == Cause::between_warps) {
    return 2;
  }
  return race.cause == Cause::between_lanes ? 1 : 0;
}

// Launches of different shapes may each have shown the same race.
void drop_narrower_races(std::vector<Finding>& findings) {
  const auto key_of = [](const Finding& race) {
    return std::tuple(race.source, race.kernel, race.variant, race.arch, race.severity,
                      lines_of_race(race));
  };
  std::map<decltype(key_of({})), int> widest;
  for (const auto& race : findings) {
    if (width_of(race) > 0) {
      auto& width = widest[key_of(race)];
      width = std::max(width, width_of(race));
    }
  }
  std::erase_if(findings, [&](const Finding& race) {
    return width_of(race) > 0 && race.location.line > 0 && width_of(race) < widest.at(key_of(race));
  });
}

void add_race(Idiom race, std::vector<Idiom>& idioms) {
  const auto own_lines = race.lines;
  const auto shares_a_line = [&](const Idiom& idiom) {
    return std::ranges::any_of(own_lines,
                               [&](const auto& line) { return idiom.lines.contains(line); });
  };
  for (const auto& idiom : idioms) {
    if (shares_a_line(idiom)) {
      race.lines.insert(idiom.lines.begin(), idiom.lines.end());
      race.races.insert(idiom.races.begin(), idiom.races.end());
    }
  }
  std::erase_if(idioms, shares_a_line);
  idioms.push_back(std::move(race));
}

// Between streams, each race has work of its own on the other side, which no line tells.
std::vector<Idiom> find_idioms(const std::vector<Finding>& findings) {
  using View = std::string_view;
  std::map<std::tuple<View, View, View, Severity, View>, std::vector<Idiom>> by_kind;
  for (std::size_t at = 0; at < findings.size(); ++at) {
    const auto& race = findings[at];
    if (race.rule == Rule::data_race && race.cause != Cause::between_streams &&
        race.location.line > 0) {
      add_race(
          {lines_of_race(race), {at}},
          by_kind[{race.source, race.kernel, name_of(race.cause), race.severity, race.accepted}]);
    }
  }
  std::vector<Idiom> all;
  for (auto& [kind, idioms] : by_kind) {
    append(all, std::move(idioms));
  }
  return all;
}

void fold_into(Finding& head, const Finding& race) {
  const auto known = lines_of_race(head);
  for (const auto& line : lines_of_race(race)) {
    if (!known.contains(line)) {
      head.related.push_back({line, "races likewise"});
    }
  }
  for (const auto& variable : race.variables) {
    add_unique(head.variables, variable);
  }
}

}  // namespace

void fold_race_idioms(std::vector<Finding>& findings) {
  drop_narrower_races(findings);
  std::set<std::size_t> folded;
  for (const auto& idiom : find_idioms(findings)) {
    const auto& [file, line] = *idiom.lines.begin();
    std::map<std::pair<std::string_view, std::string_view>, Finding*> heads;
    for (const auto at : idiom.races) {
      auto& race = findings[at];
      race.group = fmt::format("{} {} {}:{}", name_of(race.rule), name_of(race.cause), file, line);
      if (const auto [head, is_first] = heads.try_emplace({race.variant, race.arch}, &race);
          !is_first) {
        fold_into(*head->second, race);
        folded.insert(at);
      }
    }
  }
  std::vector<Finding> kept;
  for (std::size_t at = 0; at < findings.size(); ++at) {
    if (!folded.contains(at)) {
      kept.push_back(std::move(findings[at]));
    }
  }
  findings = std::move(kept);
}

}  // namespace twinptx::policy
