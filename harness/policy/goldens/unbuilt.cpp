#include "policy/goldens/unbuilt.h"

#include <algorithm>
#include <map>

#include "model/findings/goldens.h"
#include "policy/selection.h"

namespace twinptx::policy {
namespace {

// What the run made of one source.
struct BuiltSource {
  std::string shown;
  std::set<std::string> archs;
};

struct Unbuilt {
  std::set<std::string> sources;  // as the report shows them
  std::set<std::string> folders;
};

struct UnbuiltSet {
  std::map<std::pair<Cause, std::string>, Unbuilt> by_name;
  std::set<std::string> other_versions;
};

// As `with` of the config would name it.
const std::string& variant_name_of(const golden::VariantFolder& folder) {
  return folder.variant.empty() ? folder.compiler : folder.variant;
}

bool is_version_of_any(const golden::VariantFolder& folder, const Coverage& coverage) {
  return std::ranges::any_of(coverage.variant_folders, [&](const auto& entry) {
    return entry.second.compiler == folder.compiler && entry.second.variant == folder.variant;
  });
}

void add_unbuilt(const golden::Key& key, const BuiltSource& source, bool is_folder_used,
                 const Coverage& coverage, UnbuiltSet& found) {
  const auto folder = coverage.folder / key.variant_folder.name();
  if (is_folder_used) {
    auto& unbuilt = found.by_name[{Cause::unbuilt_architecture, key.arch}];
    unbuilt.sources.insert(source.shown);
    unbuilt.folders.insert(shown_path(folder / key.arch));
  } else if (is_version_of_any(key.variant_folder, coverage)) {
    found.other_versions.insert(key.variant_folder.name());
  } else {
    auto& unbuilt = found.by_name[{Cause::unbuilt_compiler, variant_name_of(key.variant_folder)}];
    unbuilt.sources.insert(source.shown);
    unbuilt.folders.insert(shown_path(folder));
  }
}

UnbuiltSet find_unbuilt(const std::vector<Snapshot>& snapshots,
                        const std::set<golden::VariantFolder>& used, const Coverage& coverage) {
  std::map<fs::path, BuiltSource> built;
  for (const auto& snapshot : snapshots) {
    auto& source = built[stored_key(snapshot.key, coverage).source];
    source.shown = snapshot.source;
    source.archs.insert(snapshot.key.arch);
  }
  UnbuiltSet found;
  for (auto key : golden::list_architecture_folders(coverage.folder)) {
    const bool is_folder_used = used.contains(key.variant_folder);
    for (const auto& [path, source] : built) {
      key.source = path;
      const bool was_checked = is_folder_used && source.archs.contains(key.arch);
      if (!was_checked && golden::has_golden(coverage.folder, key)) {
        add_unbuilt(key, source, is_folder_used, coverage, found);
      }
    }
  }
  return found;
}

}  // namespace

void report_unbuilt_goldens(const std::vector<Snapshot>& snapshots,
                            const std::set<golden::VariantFolder>& used, const Coverage& coverage,
                            Report& report) {
  const auto found = find_unbuilt(snapshots, used, coverage);
  Strings elsewhere(found.other_versions.begin(), found.other_versions.end());
  for (const auto& [cause_and_name, unbuilt] : found.by_name) {
    const auto& [cause, name] = cause_and_name;
    if (is_in(name, coverage.of_other_jobs)) {
      elsewhere.push_back(name);
      continue;
    }
    Place place{.source = *unbuilt.sources.begin()};
    auto& named_part = cause == Cause::unbuilt_architecture ? place.arch : place.variant;
    named_part = name;
    const findings::UnbuiltGoldens values{
        name, {unbuilt.folders.begin(), unbuilt.folders.end()}, unbuilt.sources.size()};
    report.findings.push_back(finding_at(Rule::golden, place, {place.source}, values, cause));
    report.findings.back().severity = Severity::warning;
  }
  if (!elsewhere.empty()) {
    report.not_checked.emplace_back(
        fmt::format("the goldens of {}, which this run does not build", prose_list(elsewhere)));
  }
}

}  // namespace twinptx::policy
