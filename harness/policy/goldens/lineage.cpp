#include "policy/goldens/lineage.h"

#include "model/selector.h"
#include "model/symbol_name.h"
#include "policy/goldens/overloads.h"

namespace twinptx::policy {
namespace {

// How alike two kernels' instructions must be. A rename may come with a regression, which is why
// little is asked where one kernel has gone from a source and one has come.
constexpr double likeness_in_place = 0.3;
constexpr double likeness_elsewhere = 0.7;

// What a kernel is known by once its name and its source have changed.
struct Portrait {
  std::string kernel;
  fs::path source;
  std::map<std::string, int> opcodes;
};

Portrait portrait_of(const std::string& kernel, const fs::path& source,
                     const golden::Golden& golden) {
  Portrait portrait{kernel, source};
  if (const auto listing = golden.listings.find(kernel); listing != golden.listings.end()) {
    for (const auto line : split_lines(listing->second)) {
      const auto instruction = trim(line).starts_with('@') ? after(trim(line), " ") : trim(line);
      if (line.starts_with("  ")) {
        ++portrait.opcodes[std::string(before(before(instruction, " "), "."))];
      }
    }
  }
  return portrait;
}

// Dice's coefficient of the kinds of instruction, and of their numbers, in equal parts.
double likeness(const Portrait& a, const Portrait& b) {
  double kinds = 0;
  double shared = 0;
  double all = 0;
  for (const auto& [opcode, count] : a.opcodes) {
    const auto other = b.opcodes.find(opcode);
    kinds += other == b.opcodes.end() ? 0 : 1;
    shared += other == b.opcodes.end() ? 0 : std::min(count, other->second);
    all += count;
  }
  for (const auto& [opcode, count] : b.opcodes) {
    all += count;
  }
  return all == 0 ? 0
                  : kinds / static_cast<double>(a.opcodes.size() + b.opcodes.size()) + shared / all;
}

// 0 for two that are not to be paired.
double pairing_score(const Portrait& old, const Portrait& now, bool is_only_change) {
  if (old.kernel == now.kernel) {
    return 4 + likeness(old, now);
  }
  const bool is_in_place = old.source == now.source;
  const auto alike = likeness(old, now);
  if (alike < (is_in_place && is_only_change ? likeness_in_place : likeness_elsewhere)) {
    return 0;
  }
  const bool has_same_arguments = after(old.kernel, "<") == after(now.kernel, "<");
  // Another instance of a template is a new kernel.
  if (!has_same_arguments && unqualified_name(old.kernel) == unqualified_name(now.kernel)) {
    return 0;
  }
  return alike + (is_in_place ? 0.5 : 0) + (has_same_arguments ? 1 : 0);
}

// Follows the kernels of one variant and architecture.
class Tracer {
 public:
  Tracer(const Coverage& coverage, Lineage& lineage) : coverage_(coverage), lineage_(lineage) {}

  void run(const std::vector<const Snapshot*>& snapshots) && {
    auto folder_key = snapshots.front()->key;
    const auto folder = golden::nearest_variant_folder(coverage_.folder, folder_key.variant_folder,
                                                       folder_key.arch);
    if (!folder) {
      return;
    }
    folder_key.variant_folder = *folder;
    for (const auto* snapshot : snapshots) {
      add_source(*snapshot,
                 stored_key({*folder, folder_key.arch, snapshot->key.source}, coverage_));
    }
    if (newcomers_.empty()) {
      return;
    }
    for (const auto& key : find_leftovers(*folder, folder_key.arch, coverage_).gone) {
      add_vanished(key, {});
    }
    pair_kernels();
    if (!has_only_current_goldens(folder_key, coverage_)) {
      for (const auto& [place, portrait] : newcomers_) {
        if (!lineage_.predecessors.contains(place)) {
          lineage_.with_only_facts.insert(place);
        }
      }
    }
  }

 private:
  struct Vanished {
    Predecessor entry;
    Portrait portrait;
    std::optional<golden::KeptWork> work;
  };

  [[nodiscard]] std::optional<golden::Golden> read(const golden::Key& key,
                                                   bool with_listings) const {
    try {
      return golden::read_golden(coverage_.folder, key, with_listings);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void add_source(const Snapshot& now, const golden::Key& key) {
    auto golden = read(key, false).value_or(golden::Golden{});
    try {
      follow_overloads(coverage_.folder, key, now.golden, golden);
    } catch (const Error&) {
      return;
    }
    for (const auto& [kernel, facts] : now.golden.facts) {
      const Place place{kernel, now.source, now.key.arch, now.variant};
      if (golden.work.contains(kernel)) {
        lineage_.work[place] = golden.work.at(kernel);
      } else if (golden.facts.contains(kernel)) {
        lineage_.with_only_facts.insert(place);
      } else {
        newcomers_.emplace_back(place, portrait_of(kernel, key.source, now.golden));
      }
    }
    const auto is_gone = [&](const auto& entry) { return !now.golden.facts.contains(entry.first); };
    if (std::ranges::any_of(golden.facts, is_gone)) {
      add_vanished(key, now.golden);
    }
  }

  void add_vanished(const golden::Key& key, const golden::Golden& now) {
    auto golden = read(key, true);
    if (!golden || golden->format < golden::format_with_costs) {
      return;
    }
    follow_overloads(coverage_.folder, key, now, *golden);
    for (const auto& [kernel, facts] : golden->facts) {
      if (!now.facts.contains(kernel) && kernel_matches(coverage_.kernel_globs, kernel)) {
        auto& vanished = vanished_.emplace_back(
            Vanished{{key, kernel}, portrait_of(kernel, key.source, *golden)});
        if (golden->work.contains(kernel)) {
          vanished.work = golden->work.at(kernel);
        }
      }
    }
  }

  // The likeliest pairs first.
  void pair_kernels() {
    std::map<fs::path, int> changes;  // by source
    for (const auto& vanished : vanished_) {
      ++changes[vanished.portrait.source];
    }
    for (const auto& [place, portrait] : newcomers_) {
      ++changes[portrait.source];
    }
    std::multimap<double, std::pair<const Vanished*, const Place*>, std::greater<>> candidates;
    for (const auto& vanished : vanished_) {
      for (const auto& [place, portrait] : newcomers_) {
        if (const auto score =
                pairing_score(vanished.portrait, portrait, changes[portrait.source] == 2);
            score > 0) {
          candidates.emplace(score, std::pair(&vanished, &place));
        }
      }
    }
    for (const auto& [score, candidate] : candidates) {
      const auto [vanished, place] = candidate;
      if (lineage_.predecessors.contains(*place) ||
          !lineage_.succeeded.insert(vanished->entry).second) {
        continue;
      }
      lineage_.predecessors.emplace(*place, vanished->entry);
      if (vanished->work) {
        lineage_.work[*place] = *vanished->work;
      } else {
        lineage_.with_only_facts.insert(*place);
      }
    }
  }

  const Coverage& coverage_;
  Lineage& lineage_;
  std::vector<Vanished> vanished_;
  std::vector<std::pair<Place, Portrait>> newcomers_;
};

template <class Value>
void copy_entry(const std::map<std::string, Value>& from, const std::string& old_name,
                std::map<std::string, Value>& to, const std::string& name) {
  if (const auto entry = from.find(old_name); entry != from.end()) {
    to[name] = entry->second;
  }
}

}  // namespace

Lineage trace_lineage(const std::vector<Snapshot>& snapshots, const Coverage& coverage) {
  std::map<std::pair<std::string, std::string>, std::vector<const Snapshot*>> by_folder;
  for (const auto& snapshot : snapshots) {
    by_folder[{snapshot.variant, snapshot.key.arch}].push_back(&snapshot);
  }
  Lineage lineage;
  for (const auto& [folder, its_snapshots] : by_folder) {
    Tracer(coverage, lineage).run(its_snapshots);
  }
  return lineage;
}

std::optional<golden::Golden> inherited_golden(const Snapshot& now, const golden::Key& key,
                                               const Lineage& lineage, const Coverage& coverage,
                                               bool with_listings) {
  auto golden = golden::read_golden(coverage.folder, key, with_listings);
  if (golden && golden->facts.empty()) {
    throw golden::damaged(coverage.folder, key, "it holds no kernel");
  }
  if (golden) {
    follow_overloads(coverage.folder, key, now.golden, *golden);
    std::erase_if(golden->facts, [&](const auto& entry) {
      return lineage.succeeded.contains({key, entry.first});
    });
  }
  std::map<golden::Key, golden::Golden> others;
  for (const auto& [kernel, facts] : now.golden.facts) {
    const auto found = lineage.predecessors.find({kernel, now.source, now.key.arch, now.variant});
    if (found == lineage.predecessors.end()) {
      continue;
    }
    const auto& [old_key, old_name] = found->second;
    const auto [other, is_new] = others.try_emplace(old_key);
    if (is_new) {
      other->second =
          golden::read_golden(coverage.folder, old_key, with_listings).value_or(golden::Golden{});
    }
    auto& own = golden ? *golden : golden.emplace(golden::Golden{.header = other->second.header});
    copy_entry(other->second.facts, old_name, own.facts, kernel);
    copy_entry(other->second.listings, old_name, own.listings, kernel);
    copy_entry(other->second.digests, old_name, own.digests, kernel);
  }
  return golden;
}

bool has_only_current_goldens(const golden::Key& key, const Coverage& coverage) {
  return std::ranges::all_of(golden::list_sources(coverage.folder, key.variant_folder, key.arch),
                             [&](const fs::path& source) {
                               return golden::format_of(coverage.folder,
                                                        {key.variant_folder, key.arch, source}) >=
                                      golden::format_with_costs;
                             });
}

}  // namespace twinptx::policy
