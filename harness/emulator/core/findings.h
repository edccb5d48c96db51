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
  struct Occurrence {
    Rule rule = Rule::none;
    Severity severity = Severity::error;
    std::string_view kernel;  // outlives the Findings
    const Site* site = nullptr;
    const Site* other = nullptr;
  };

  // `make` gives a Finding with a cause and values. A fault may occur millions of times, so it is
  // called only for the first occurrence, and for the first that is more severe.
  template <class Make>
  void add(const Occurrence& occurrence, const Make& make) {
    auto& entry = entry_of(occurrence);
    if (entry.count++ == 0 || occurrence.severity > entry.finding.severity) {
      entry.finding = completed(make(), occurrence);
    }
  }

  [[nodiscard]] bool has_error() const;
  // With their sentences, in the order of their first occurrence.
  [[nodiscard]] std::vector<Finding> all() const;

 private:
  struct Entry {
    Finding finding;
    std::uint64_t count = 0;
  };
  using Key = std::tuple<std::uintptr_t, std::uintptr_t, Rule, std::string_view>;

  static Finding completed(Finding finding, const Occurrence& occurrence);
  Entry& entry_of(const Occurrence& occurrence);

  std::map<Key, std::size_t> indices_;
  std::vector<Entry> entries_;
};

}  // namespace twinptx::emulator
