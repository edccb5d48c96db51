#include "project/update.h"

#include "project/pairing.h"
#include "project/shown_path.h"
#include "support/interrupt.h"

namespace twinptx::project {
namespace {

// Under --kernel, the other kernels keep what they have.
void keep_other_kernels(Snapshot& snapshot, const Coverage& coverage) {
  auto old = golden::read_golden(coverage.folder, snapshot.key, true).value_or(golden::Golden{});
  const auto was_looked_at = [&](const auto& entry) {
    return kernel_matches(coverage.kernel_globs, entry.first);
  };
  std::erase_if(old.facts, was_looked_at);
  std::erase_if(old.listings, was_looked_at);
  auto& merged = snapshot.golden;
  merged.header = merged.header.empty() ? old.header : merged.header;
  merged.facts.merge(old.facts);
  merged.listings.merge(old.listings);
}

}  // namespace

std::string update_goldens(std::vector<Snapshot> snapshots, const Coverage& coverage) {
  for (const auto& [variant, shelf] : coverage.shelves) {
    for (const auto& arch : coverage.archs) {
      for (const auto& key : find_leftovers(shelf, arch, coverage).gone) {
        snapshots.push_back({.key = key});
      }
    }
  }
  for (auto& snapshot : snapshots) {
    if (!coverage.kernel_globs.empty()) {
      keep_other_kernels(snapshot, coverage);
    }
  }
  // From here on Ctrl-C waits, so that it leaves either all of the old goldens or all of the new.
  throw_if_interrupted();
  int written = 0;
  int unchanged = 0;
  int removed = 0;
  for (const auto& [source, variant, key, golden] : snapshots) {
    if (golden.facts.empty()) {
      removed += golden::remove_golden(coverage.folder, key) ? 1 : 0;
    } else {
      ++(golden::write_golden(coverage.folder, key, golden) ? written : unchanged);
    }
  }
  return fmt::format("Goldens in {}: {} written, {} unchanged, {} removed.",
                     shown_path(coverage.folder), written, unchanged, removed);
}

}  // namespace twinptx::project
