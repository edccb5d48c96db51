#include "pipeline/repeated_sources.h"

#include <cassert>
#include <map>
#include <set>

namespace twinptx::pipeline {
namespace {

// The first target of each unit of one source, by the unit's index.
using SourceBuilds = std::map<std::size_t, workspace::Target>;

// By unit.
std::map<std::size_t, std::string> fitting_labels(const SourceBuilds& builds,
                                                  const workspace::Plan& plan,
                                                  const LabelFits& fits) {
  const auto& units = plan.inputs.units;
  std::map<std::size_t, std::string> labels;
  std::set<std::size_t> unclaimed;  // units, for their present labels
  for (const auto& [unit, target] : builds) {
    if (fits(target, units[unit])) {
      labels[unit] = units[unit].label;
    } else {
      unclaimed.insert(unit);
    }
  }
  for (const bool must_fit : {true, false}) {
    for (const auto& build : builds) {
      if (labels.contains(build.first)) {
        continue;
      }
      const auto owner = std::ranges::find_if(unclaimed, [&](std::size_t other) {
        return !must_fit || fits(build.second, units[other]);
      });
      if (owner != unclaimed.end()) {
        labels[build.first] = units[*owner].label;
        unclaimed.erase(owner);
      }
    }
  }
  assert(labels.size() == builds.size());
  return labels;
}

}  // namespace

void relabel_repeated_sources(workspace::Plan& plan, const LabelFits& fits) {
  std::map<fs::path, SourceBuilds> sources;
  for (const auto& target : plan.targets) {
    if (const auto& unit = plan.unit_of(target); unit.is_source()) {
      sources[unit.path].emplace(target.unit, target);
    }
  }
  for (const auto& [path, builds] : sources) {
    if (builds.size() == 1) {
      continue;
    }
    for (const auto& [unit, label] : fitting_labels(builds, plan, fits)) {
      plan.inputs.units[unit].label = label;
    }
  }
}

}  // namespace twinptx::pipeline
