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
    unsigned rank = 0;      // of two with one severity, the finding shows the higher
    bool is_apart = false;  // from the others at these lines, as it takes another cure
    std::uint64_t count = 1;
  };

  // `make` gives a Finding with a cause and values. A fault may occur millions of times, so it is
  // called only for the first occurrence, and for the first that is worse.
  template <class Make>
  void add(const Occurrence& occurrence, const Make& make) {
    auto& entry = entry_of(occurrence);
    if (entry.is_outdone_by(occurrence.severity, occurrence.rank)) {
      entry.finding = completed(make(), occurrence);
      entry.rank = occurrence.rank;
    }
    entry.count += occurrence.count;
  }
  // From another run of a launch: its findings of that rule that are new, or worse.
  void add_news(const Findings& other, Rule rule);

  [[nodiscard]] bool has_error() const;
  // With their sentences, in the order of their first occurrence.
  [[nodiscard]] std::vector<Finding> all() const;

 private:
  using Key = std::tuple<std::uintptr_t, std::uintptr_t, Rule, std::string_view, bool>;
  struct Entry {
    Key key;
    Finding finding;
    unsigned rank = 0;
    std::uint64_t count = 0;

    [[nodiscard]] bool is_outdone_by(Severity severity, unsigned other_rank) const {
      return count == 0 || std::tie(severity, other_rank) > std::tie(finding.severity, rank);
    }
  };

  static Finding completed(Finding finding, const Occurrence& occurrence);
  Entry& entry_of(const Occurrence& occurrence);
  Entry& entry_at(const Key& key);

  std::map<Key, std::size_t> indices_;
  std::vector<Entry> entries_;
};

}  // namespace twinptx::emulator
