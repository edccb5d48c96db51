#include "experiments/fixes/evidence.h"

#include <cmath>

#include "experiments/suggest.h"

namespace twinptx::experiments {
namespace {

using policy::Place;

Place place_of_twin(Place place) {
  place.variant = twin_of(place.variant);
  return place;
}

const KernelFacts* facts_at(const Report& report, const Place& place) {
  for (const auto& kernel : report.kernels) {
    const auto own = std::ranges::find(kernel.variants, place.variant, &VariantFacts::variant);
    if (own != kernel.variants.end() &&
        Place{kernel.name, kernel.source, kernel.arch, own->variant} == place) {
      return &own->facts;
    }
  }
  return nullptr;
}

std::string figures_at(const Report& report, const Place& place) {
  const auto* const old_facts = facts_at(report, place_of_twin(place));
  const auto* const new_facts = facts_at(report, place);
  return old_facts != nullptr && new_facts != nullptr ? changed_figures(*old_facts, *new_facts)
                                                      : "";
}

std::string results_text(const ComparedResults& results) {
  auto runs = results.launches == 1 ? "1 launch" : fmt::format("{} launches", results.launches);
  if (results.cases > 0) {
    runs += " and " + count_of(results.cases, "case");
  }
  return fmt::format("results {} in {}, {:.0f}% covered",
                     results.has_rounding ? "differ by rounding" : "equal", runs,
                     std::floor(100 * results.coverage));
}

}  // namespace

std::vector<Place> changed_code(const Report& report) {
  std::vector<Place> changes;
  for (const auto& diff : report.diffs) {
    const Place place{diff.kernel, diff.source, diff.arch, diff.right};
    if (diff.verdict > Verdict::renamed || !figures_at(report, place).empty()) {
      changes.push_back(place);
    }
  }
  return changes;
}

std::optional<double> time_of(const Report& report, const Place& place) {
  const auto cost = std::ranges::find(report.costs, place, [](const KernelCost& each) {
    return Place{each.kernel, each.source, each.arch, each.variant};
  });
  return cost == report.costs.end() ? std::nullopt : cost->relative_time;
}

std::optional<double> ratio_to_twin(const Report& report, const Place& place) {
  const auto now = time_of(report, place);
  const auto before = time_of(report, place_of_twin(place));
  return now && before ? std::optional(*now / *before) : std::nullopt;
}

std::string evidence_text(const Report& report, const Finding& finding,
                          const std::vector<Place>& changes, const ComparedResults& results) {
  Strings parts;
  Strings unchanged;
  Strings others;
  for (const auto& variant : report.variants) {
    const auto own = std::ranges::find_if(changes, [&](const Place& place) {
      return std::tie(place.kernel, place.arch, place.variant) ==
             std::tie(finding.kernel, finding.arch, variant.name);
    });
    if (own != changes.end()) {
      const auto figures = figures_at(report, *own);
      parts.push_back(fmt::format("{}: {}{}{}", variant.name, figures, figures.empty() ? "" : ", ",
                                  estimate_text(ratio_to_twin(report, *own).value_or(1))));
    } else if (variant.base_of.empty()) {
      unchanged.push_back(variant.name + " unchanged");
    }
  }
  append(parts, unchanged);
  for (const auto& place : changes) {
    if (place.kernel != finding.kernel) {
      add_unique(others, place.kernel);
    }
  }
  if (!others.empty()) {
    parts.push_back(count_of(std::ssize(others), "other kernel") + " no slower");
  }
  parts.push_back(results_text(results));
  return join(parts, "; ");
}

}  // namespace twinptx::experiments
