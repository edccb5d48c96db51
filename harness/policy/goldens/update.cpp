#include "policy/goldens/update.h"

#include "model/selector.h"
#include "policy/goldens/ratchet.h"
#include "support/interrupt.h"

namespace twinptx::policy {
namespace {

// Under --kernel, the other kernels keep what they have.
void keep_other_kernels(Snapshot& snapshot, const Coverage& coverage) {
  const auto key = stored_key(snapshot.key, coverage);
  auto old = golden::read_golden(coverage.folder, key, true).value_or(golden::Golden{});
  const auto was_looked_at = [&](const auto& entry) {
    return kernel_matches(coverage.kernel_globs, entry.first);
  };
  std::erase_if(old.facts, was_looked_at);
  std::erase_if(old.listings, was_looked_at);
  std::erase_if(old.digests, was_looked_at);
  auto& merged = snapshot.golden;
  if (merged.header.empty()) {
    merged.header = old.header;
  }
  merged.facts.merge(old.facts);
  merged.listings.merge(old.listings);
  merged.digests.merge(old.digests);
}

Strings regressions_in(const Snapshot& now, const Coverage& coverage) {
  golden::Golden old;
  try {
    old = golden::read_golden(coverage.folder, stored_key(now.key, coverage), false).value_or(old);
  } catch (const Error&) {
    return {};  // an update is how a damaged golden is mended
  }
  Strings lines;
  for (const auto& [kernel, facts] : now.golden.facts) {
    if (!old.facts.contains(kernel)) {
      continue;
    }
    const auto worse = golden::compare_facts(old.facts.at(kernel), facts).worse;
    if (!worse.empty()) {
      lines.push_back(fmt::format("Accepted as worse: {} under {} for {}: {}.", kernel, now.variant,
                                  now.key.arch, changes_text(worse)));
    }
  }
  return lines;
}

}  // namespace

Strings update_goldens(std::vector<Snapshot> snapshots, const Coverage& coverage) {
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
    append(remarks, regressions_in(snapshot, coverage));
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
  for (const auto& [source, variant, key, golden] : snapshots) {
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
