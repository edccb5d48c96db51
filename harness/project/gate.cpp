#include "project/gate.h"

#include <algorithm>
#include <set>

#include "golden/ratchet.h"
#include "project/pairing.h"
#include "project/selection.h"
#include "project/shown_path.h"
#include "support/error.h"

namespace twinptx::project {
namespace {

constexpr std::string_view update_hint =
    "if this is intended, run `twinptx check --update` and commit the result";

// The goldens on `shelf` whose sources were looked for and gave no kernel.
std::vector<golden::Key> stale_keys(const golden::Shelf& shelf, const std::string& arch,
                                    const std::vector<Snapshot>& snapshots,
                                    const Coverage& coverage) {
  auto current = coverage.in_other_shards;
  for (const auto& snapshot : snapshots) {
    current.insert(snapshot.key.source);
  }
  std::vector<golden::Key> keys;
  for (const auto& source : golden::list_sources(coverage.folder, shelf, arch)) {
    const bool was_sought = std::ranges::any_of(coverage.scopes, [&](const fs::path& scope) {
      return path_within(coverage.root / source, scope).has_value();
    });
    // "k.cu#2" is the second build of k.cu.
    const auto file = coverage.root / source;
    const bool was_deleted =
        coverage.is_whole_project && file.extension().string().starts_with(".cu") &&
        !is_file(file.parent_path() /
                 (file.stem().string() + std::string(before(file.extension().string(), "#"))));
    if ((was_sought || was_deleted) && !current.contains(source) && coverage.kernel_globs.empty()) {
      keys.push_back({shelf, arch, source});
    }
  }
  return keys;
}

class Gate {
 public:
  Gate(const Coverage& coverage, bool exact, Report& report)
      : coverage_(coverage), exact_(exact), report_(report) {
    for (auto& finding : report.findings) {
      findings_[place_of(finding)].push_back(&finding);
    }
  }

  void run(const std::vector<Snapshot>& snapshots) {
    for (const auto& [variant, wanted] : coverage_.shelves) {
      for (const auto& arch : coverage_.archs) {
        if (const auto shelf = choose_shelf(variant, wanted, arch)) {
          check_shelf(variant, *shelf, arch, snapshots);
        }
      }
    }
    append(report_.findings, added_);
  }

 private:
  std::optional<golden::Shelf> choose_shelf(const std::string& variant, const golden::Shelf& wanted,
                                            const std::string& arch) {
    auto shelf = golden::nearest_shelf(coverage_.folder, wanted, arch);
    if (!shelf || (exact_ && shelf != wanted)) {
      report_.failures.push_back(
          {shown_path(coverage_.folder), variant,
           fmt::format("there is no golden of {} for {}", shelf ? wanted.name() : wanted.compiler,
                       arch),
           "write the first ones with `twinptx check --update`, and commit them"});
      return std::nullopt;
    }
    if (shelf != wanted) {
      add_unique(
          report_.remarks,
          fmt::format(
              "There is no golden of {}, so its facts were held against the nearest version, {}.",
              wanted.name(), shelf->name()));
    }
    return shelf;
  }

  void check_shelf(const std::string& variant, const golden::Shelf& shelf, const std::string& arch,
                   const std::vector<Snapshot>& snapshots) {
    for (const auto& snapshot : snapshots) {
      if (snapshot.variant == variant && snapshot.key.arch == arch) {
        check_source(snapshot, golden::read_golden(coverage_.folder,
                                                   {shelf, arch, snapshot.key.source}, exact_));
      }
    }
    // A source that did not build has no snapshot either.
    for (const auto& key : has_failed_builds_ ? std::vector<golden::Key>{}
                                              : stale_keys(shelf, arch, snapshots, coverage_)) {
      add({"", shown_path(coverage_.root / key.source), arch, variant}, Severity::error, "vanished",
          "this source has a golden, but it is gone");
    }
  }

  void check_source(const Snapshot& now, const std::optional<golden::Golden>& golden) {
    Place place{"", now.source, now.key.arch, now.variant};
    if (!golden) {
      if (!now.golden.facts.empty()) {
        add(place, Severity::error, "missing", "this source has no golden");
      }
      return;
    }
    for (const auto& [kernel, facts] : golden->facts) {
      if (!now.golden.facts.contains(kernel) && kernel_matches(coverage_.kernel_globs, kernel)) {
        place.kernel = kernel;
        add(place, Severity::error, "vanished", "this kernel has a golden, but it is gone");
      }
    }
    for (const auto& [kernel, facts] : now.golden.facts) {
      place.kernel = kernel;
      if (golden->facts.contains(kernel)) {
        check_kernel(place, *golden, now.golden);
      } else {
        add(place, exact_ ? Severity::error : Severity::warning, "new",
            "this kernel has no golden yet");
      }
    }
  }

  void check_kernel(const Place& place, const golden::Golden& golden, const golden::Golden& now) {
    const auto& old_facts = golden.facts.at(place.kernel);
    const auto& new_facts = now.facts.at(place.kernel);
    golden::accept_known_findings(old_facts, new_facts, findings_[place]);
    const auto drift = golden::compare_facts(old_facts, new_facts);
    const auto listing = [&](const golden::Golden& of) {
      const auto found = of.listings.find(place.kernel);
      return found == of.listings.end() ? "" : found->second;
    };
    if (!drift.worse.empty()) {
      add(place, Severity::error, "worse", "worse than its golden: " + join(drift.worse, ", "));
    } else if (exact_ && listing(golden) != listing(now)) {
      add(place, Severity::error, "listing", "its PTX is not that of its golden (--exact)");
    } else if (!drift.better.empty()) {
      add(place, Severity::note, "better", "better than its golden: " + join(drift.better, ", "));
      added_.back().hint = "keep the gain with `twinptx check --update`";
    }
  }

  void add(const Place& place, Severity severity, std::string cause, std::string message) {
    added_.push_back({.rule = "golden",
                      .severity = severity,
                      .kernel = place.kernel,
                      .source = place.source,
                      .arch = place.arch,
                      .variant = place.variant,
                      .location = {place.source},
                      .cause = std::move(cause),
                      .message = std::move(message),
                      .hint = std::string(update_hint)});
  }

  const Coverage& coverage_;
  bool exact_;
  Report& report_;
  bool has_failed_builds_ = !report_.failures.empty();
  std::map<Place, std::vector<Finding*>> findings_;
  std::vector<Finding> added_;
};

// Under --kernel, the other kernels keep what they have.
golden::Golden merged_golden(const Snapshot& snapshot, const Coverage& coverage) {
  auto merged = snapshot.golden;
  if (!coverage.kernel_globs.empty()) {
    auto old = golden::read_golden(coverage.folder, snapshot.key, true).value_or(golden::Golden{});
    const auto was_looked_at = [&](const auto& entry) {
      return kernel_matches(coverage.kernel_globs, entry.first);
    };
    std::erase_if(old.facts, was_looked_at);
    std::erase_if(old.listings, was_looked_at);
    merged.facts.merge(old.facts);
    merged.listings.merge(old.listings);
  }
  return merged;
}

}  // namespace

void hold_against_goldens(const std::vector<Snapshot>& snapshots, const Coverage& coverage,
                          bool exact, Report& report) {
  Gate(coverage, exact, report).run(snapshots);
}

std::string update_goldens(const std::vector<Snapshot>& snapshots, const Coverage& coverage) {
  std::int64_t written = 0;
  std::int64_t unchanged = 0;
  std::vector<golden::Key> stale;
  for (const auto& snapshot : snapshots) {
    if (const auto golden = merged_golden(snapshot, coverage); !golden.facts.empty()) {
      ++(golden::write_golden(coverage.folder, snapshot.key, golden) ? written : unchanged);
    } else if (is_file(coverage.folder / (snapshot.key.stem() + ".facts"))) {
      stale.push_back(snapshot.key);
    }
  }
  for (const auto& [variant, shelf] : coverage.shelves) {
    for (const auto& arch : coverage.archs) {
      append(stale, stale_keys(shelf, arch, snapshots, coverage));
    }
  }
  for (const auto& key : stale) {
    golden::remove_golden(coverage.folder, key);
  }
  return fmt::format("Goldens in {}: {} written, {} unchanged, {} removed.",
                     shown_path(coverage.folder), written, unchanged, stale.size());
}

}  // namespace twinptx::project
