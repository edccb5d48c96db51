// Collects findings, and counts the repeats of each.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "emulator/core/site.h"
#include "model/finding.h"

namespace twinptx::emulator {

class Findings {
 public:
  // One finding stands for all those of a rule in one kernel at one line, or one pair of lines.
  // `make` is called for the first, and for the first that is more severe. A site may be null.
  template <class Make>
  void add(std::string_view rule, Severity severity, std::string_view kernel, const Site* site,
           const Site* other, const Make& make) {
    auto& entry = entry_of(rule, kernel, site, other);
    if (entry.count++ == 0 || severity > entry.finding.severity) {
      entry.finding = make();
      entry.finding.rule = rule;
      entry.finding.severity = severity;
      entry.finding.kernel = kernel;
      entry.finding.location = site == nullptr ? Location{} : *site->location;
    }
  }

  // In the order of their first occurrence.
  [[nodiscard]] std::vector<Finding> all() const;

 private:
  struct Entry {
    Finding finding;
    std::uint64_t count = 0;
  };
  using Key = std::tuple<std::uintptr_t, std::uintptr_t, std::string_view, std::string_view>;

  // `rule` and `kernel` outlive this object.
  Entry& entry_of(std::string_view rule, std::string_view kernel, const Site* site,
                  const Site* other);

  std::map<Key, std::size_t> indices_;
  std::vector<Entry> entries_;
};

// "file.cu:12", or the opcode if the PTX has no line for it.
std::string describe(const Site& site);

}  // namespace twinptx::emulator
