#include "experiments/causes/placement.h"

#include "model/findings/undefined_behaviour.h"

namespace twinptx::experiments {
namespace {

constexpr std::size_t most_suspects = 4;

// Those on `lines`, unless there are none.
template <class Item, class PlaceOf>
void narrow_to(const std::set<Location>& lines, const PlaceOf& place_of, std::vector<Item>& items) {
  const auto is_elsewhere = [&](const Item& item) {
    return !lines.contains(real_location(std::invoke(place_of, item)));
  };
  if (!std::ranges::all_of(items, is_elsewhere)) {
    std::erase_if(items, is_elsewhere);
  }
}

void place_at_warning(const Warning& warning, Finding& finding) {
  finding.location = warning.place();
  if (warning.cause != Cause::uninitialized_local) {
    return;
  }
  finding.variables = {warning.variable()};
  for (const auto& note : warning.diagnostic.notes) {
    if (note.text.starts_with("initialize the variable") || note.text.ends_with("declared here")) {
      add_declaration(finding.related.emplace_back(Related{note.location}), warning.variable());
    }
  }
}

void place_at_suspects(const std::vector<source::SuspectCode>& suspects, Finding& finding) {
  finding.location = suspects.front().location;
  for (const auto& [location, variable] : suspects) {
    if (!variable.empty() && finding.variables.size() < most_suspects) {
      add_unique(finding.variables, variable);
    }
    const bool is_listed = location == finding.location ||
                           std::ranges::count(finding.related, location, &Related::location) > 0;
    if (!is_listed && finding.related.size() + 1 < most_suspects) {
      finding.related.push_back({location, "or here"});
    }
  }
}

}  // namespace

Finding finding_for(const ChangedResult& change, const std::vector<Warning>& warnings,
                    Clues& clues) {
  const auto own_lines = clues.lines_of(change.kernels);
  const auto nearest =
      clues.lines_behind(change.kernels, change.store, source::LinePart::everything);
  std::vector<Warning> warned;
  std::ranges::copy_if(warnings, std::back_inserter(warned), [&](const Warning& warning) {
    const auto place = real_location(warning.place());
    return warning.cause == change.cause &&
           (own_lines.contains(place) ||
            (own_lines.empty() && place.file == real_location(change.store).file));
  });
  narrow_to(nearest, &Warning::place, warned);
  std::ranges::stable_partition(warned, &Warning::is_certain);
  auto suspects = clues.suspects(change.kernels, change.cause);
  narrow_to(nearest, &source::SuspectCode::location, suspects);

  Finding finding{
      .rule = Rule::undefined_behaviour, .location = change.store, .cause = change.cause};
  findings::ResultsDependOnFlag values{change.flag, !warned.empty() || !suspects.empty(),
                                       change.cures};
  if (!warned.empty()) {
    place_at_warning(warned.front(), finding);
    values.warnings = {warned.front().text()};
  } else if (!suspects.empty()) {
    place_at_suspects(suspects, finding);
  }
  if (change.cures) {
    finding.remedies = {change.flag};
  }
  finding.values = std::move(values);
  return make_finding(std::move(finding));
}

Finding finding_for(const Warning& warning) {
  Finding finding{.rule = Rule::undefined_behaviour,
                  .cause = warning.cause,
                  .values = findings::WarnedOf{warning.text()}};
  place_at_warning(warning, finding);
  return make_finding(std::move(finding));
}

}  // namespace twinptx::experiments
