#include "emulator/core/findings.h"

#include <algorithm>
#include <cassert>

#include "model/findings/emulation.h"

namespace twinptx::emulator {
namespace {

// Locations are interned. Without one, each instruction stands for itself.
std::uintptr_t line_identity(const Site* site) {
  if (site != nullptr && site->location->line > 0) {
    return reinterpret_cast<std::uintptr_t>(site->location);
  }
  return reinterpret_cast<std::uintptr_t>(site);
}

}  // namespace

Finding Findings::completed(Finding finding, const Occurrence& occurrence) {
  assert(occurrence.rule != Rule::none && !finding.values.empty());
  finding.rule = occurrence.rule;
  finding.severity = occurrence.severity;
  finding.kernel = occurrence.kernel;
  if (occurrence.site != nullptr) {
    finding.location = *occurrence.site->location;
  }
  return finding;
}

Findings::Entry& Findings::entry_of(const Occurrence& occurrence) {
  const auto [low, high] =
      std::minmax({line_identity(occurrence.site), line_identity(occurrence.other)});
  return entry_at({low, high, occurrence.rule, occurrence.kernel, occurrence.is_apart});
}

Findings::Entry& Findings::entry_at(const Key& key) {
  const auto [known, is_new] = indices_.try_emplace(key, entries_.size());
  if (is_new) {
    entries_.push_back({key});
  }
  return entries_[known->second];
}

void Findings::add_news(const Findings& other, Rule rule) {
  for (const auto& theirs : other.entries_) {
    if (theirs.finding.rule != rule) {
      continue;
    }
    if (auto& ours = entry_at(theirs.key);
        ours.is_outdone_by(theirs.finding.severity, theirs.rank)) {
      ours = theirs;
    }
  }
}

bool Findings::has_error() const {
  return std::ranges::any_of(
      entries_, [](const Entry& entry) { return entry.finding.severity == Severity::error; });
}

std::vector<Finding> Findings::all() const {
  std::vector<Finding> findings;
  for (const auto& entry : entries_) {
    auto& finding = findings.emplace_back(entry.finding);
    if (entry.count > 1) {
      finding.values = findings::RepeatedFinding{std::move(finding.values), entry.count};
    }
    write_sentences(finding);
  }
  return findings;
}

}  // namespace twinptx::emulator
