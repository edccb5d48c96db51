#include "emulator/core/findings.h"

#include <fmt/format.h>

#include <algorithm>

namespace twinptx::emulator {
namespace {

// Locations are interned. Without one, each instruction stands for itself.
std::uintptr_t line_identity(const Site* site) {
  return site != nullptr && site->location->line > 0
             ? reinterpret_cast<std::uintptr_t>(site->location)
             : reinterpret_cast<std::uintptr_t>(site);
}

}  // namespace

Findings::Entry& Findings::entry_of(std::string_view rule, std::string_view kernel,
                                    const Site* site, const Site* other) {
  const auto [low, high] = std::minmax({line_identity(site), line_identity(other)});
  const auto [entry, added] = indices_.try_emplace({low, high, rule, kernel}, entries_.size());
  return added ? entries_.emplace_back() : entries_[entry->second];
}

std::vector<Finding> Findings::all() const {
  std::vector<Finding> findings;
  for (const auto& [finding, count] : entries_) {
    findings.push_back(finding);
    if (count > 1) {
      findings.back().message += fmt::format(" ({} times)", count);
    }
  }
  return findings;
}

std::string describe(const Site& site) {
  const auto& [file, line] = *site.location;
  return line == 0 ? fmt::format("`{}`", site.opcode)
                   : fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line);
}

}  // namespace twinptx::emulator
