#include "policy/goldens/update.h"

#include "model/cost.h"
#include "model/selector.h"
#include "policy/goldens/ratchet.h"
#include "support/interrupt.h"

namespace twinptx::policy {
namespace {

// What `check` would have held it against: its own golden, or that of the nearest version.
golden::Key previous_key(const Snapshot& now, const Coverage& coverage) {
  auto key = now.key;
  key.variant_folder = golden::nearest_variant_folder(coverage.folder, key.variant_folder, key.arch)
                           .value_or(key.variant_folder);
  return stored_key(key, coverage);
}

// Under --kernel, the other kernels keep what they have.
void keep_other_kernels(Snapshot& snapshot, const Coverage& coverage) {
  const auto key = previous_key(snapshot, coverage);
  auto old = golden::read_golden(coverage.folder, key, true).value_or(golden::Golden{});
  const auto was_looked_at = [&](const auto& entry) {
    return kernel_matches(coverage.kernel_globs, entry.first);
  };
  std::erase_if(old.facts, was_looked_at);
  std::erase_if(old.listings, was_looked_at);
  std::erase_if(old.digests, was_looked_at);
  std::erase_if(old.work, was_looked_at);
  auto& merged = snapshot.golden;
  if (merged.header.empty()) {
    merged.header = old.header;
  }
  merged.facts.merge(old.facts);
  merged.listings.merge(old.listings);
  merged.digests.merge(old.digests);
  merged.work.merge(old.work);
}

golden::Golden previous_golden(const Snapshot& now, const Coverage& coverage,
                               const Lineage& lineage) {
  const auto key = previous_key(now, coverage);
  try {
    return inherited_golden(now, key, lineage, coverage, false).value_or(golden::Golden{});
  } catch (const Error&) {
    return {};  // an update is how a damaged golden is mended
  }
}

Strings regressions_in(const Snapshot& now, const Coverage& coverage, const Lineage& lineage) {
  const auto old = previous_golden(now, coverage, lineage);
  Strings lines;
  // The first goldens accept all that there is, and the count of files shows a source that is gone.
  if (now.variant.empty() ||
      !golden::nearest_variant_folder(coverage.folder, now.key.variant_folder, now.key.arch)) {
    return lines;
  }
  const auto add = [&](const std::string& kernel, const std::string& change) {
    lines.push_back(fmt::format("Accepted as worse: {} under {} for {}: {}.", kernel, now.variant,
                                now.key.arch, change));
  };
  for (const auto& [kernel, facts] : now.golden.facts) {
    if (!old.facts.contains(kernel)) {
      if (const auto rules = golden::rules_with_more_debt({}, facts); !rules.empty()) {
        add(kernel, "it is new, with " + prose_list(rules));
      }
    } else if (const auto worse = golden::compare_facts(old.facts.at(kernel), facts).worse;
               !worse.empty()) {
      add(kernel, changes_text(worse));
    } else if (const auto rules = golden::rules_with_more_debt(old.facts.at(kernel), facts);
               !rules.empty()) {
      add(kernel, "more of " + prose_list(rules));
    }
  }
  for (const auto& [kernel, cost] : now.costs) {
    for (const auto& finding : cost.findings) {
      add(kernel, finding.rule == Rule::slowdown ? estimate_text(cost.ratio.value_or(1))
                                                 : "it gives other results");
    }
  }
  for (const auto& [kernel, facts] : old.facts) {
    if (!now.golden.facts.contains(kernel) && kernel_matches(coverage.kernel_globs, kernel)) {
      add(kernel, "it is gone");
    }
  }
  return lines;
}

}  // namespace

Strings update_goldens(std::vector<Snapshot> snapshots, const Coverage& coverage,
                       const Lineage& lineage) {
  for (const auto& [variant, variant_folder] : coverage.variant_folders) {
    auto archs = coverage.archs;
    append(archs, architectures_without_inputs(variant_folder, coverage));
    for (const auto& arch : archs) {
      for (const auto& key : find_leftovers(variant_folder, arch, coverage).gone) {
        snapshots.push_back({.key = key});
      }
    }
  }
  Strings remarks;
  std::vector<Snapshot> vacated;
  for (auto& snapshot : snapshots) {
    if (const auto move = coverage.moved.find(snapshot.key); move != coverage.moved.end()) {
      vacated.push_back({.key = move->second});
    }
    append(remarks, regressions_in(snapshot, coverage, lineage));
    if (!coverage.kernel_globs.empty()) {
      keep_other_kernels(snapshot, coverage);
    }
  }
  append(snapshots, std::move(vacated));
  // From here on Ctrl-C waits, so that it leaves either all of the old goldens or all of the new.
  throw_if_interrupted();
  int written = 0;
  int unchanged = 0;
  int removed = 0;
  for (const auto& [source, variant, key, golden, costs] : snapshots) {
    if (golden.facts.empty()) {
      if (golden::remove_golden(coverage.folder, key)) {
        ++removed;
      }
    } else if (golden::write_golden(coverage.folder, key, golden)) {
      ++written;
    } else {
      ++unchanged;
    }
  }
  constexpr std::size_t most_named = 20;
  if (const auto count = remarks.size(); count > most_named) {
    remarks.resize(most_named);
    remarks.back() = fmt::format("Accepted as worse: {} more.", count - most_named + 1);
  }
  remarks.push_back(fmt::format("Goldens in {}: {} written, {} unchanged, {} removed.",
                                shown_path(coverage.folder), written, unchanged, removed));
  return remarks;
}

}  // namespace twinptx::policy
