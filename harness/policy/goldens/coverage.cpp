#include "policy/goldens/coverage.h"

#include <algorithm>

#include "model/report.h"
#include "model/unit_label.h"

namespace twinptx::policy {
namespace {

fs::path file_of(const fs::path& source) { return without_unit_label(source.native()); }

void add_leftover(const golden::Key& key, const Coverage& coverage, Leftovers& leftovers) {
  const auto file = coverage.root / file_of(key.source);
  const bool is_in_scope = std::ranges::any_of(
      coverage.scopes, [&](const fs::path& scope) { return path_within(file, scope).has_value(); });
  // Ready-made files come and go with builds, and no compile database lists them.
  const bool is_source = key.variant_folder.compiler != prebuilt_variant;
  const bool has_database = is_source && coverage.has_database;
  const bool is_unlisted = has_database && !coverage.database_files.contains(file);
  bool is_gone = false;
  if (is_file(file)) {
    // With other architectures, another build may well have other sources.
    is_gone = is_in_scope && has_database && is_in(key.arch, coverage.archs);
  } else {
    // A source that the database lists may be one that is yet to be generated.
    is_gone = is_in_scope || is_unlisted || (is_source && coverage.is_whole_project);
  }
  if (is_gone) {
    leftovers.gone.push_back(key);
  } else if (coverage.is_whole_project) {
    leftovers.unvisited.push_back(key);
  } else if (is_in_scope) {
    leftovers.passed_over.push_back(key);
  } else if (is_unlisted) {
    leftovers.unlisted.push_back(key);
  } else if (is_source && !has_database && !is_file(file)) {
    leftovers.absent.push_back(key);
  }
}

}  // namespace

Strings architectures_without_inputs(const golden::VariantFolder& variant_folder,
                                     const Coverage& coverage) {
  Strings archs;
  for (const auto& key : golden::list_architecture_folders(coverage.folder)) {
    if (coverage.inputs_choose_archs && key.variant_folder == variant_folder &&
        !is_in(key.arch, coverage.archs) && !is_in(key.arch, coverage.of_other_jobs)) {
      archs.push_back(key.arch);
    }
  }
  return archs;
}

std::vector<golden::Key> goldens_of_absent_kind(const Coverage& coverage) {
  const auto is_ready_made = [](const golden::VariantFolder& folder) {
    return folder.compiler == prebuilt_variant;
  };
  std::set<bool> kinds;
  for (const auto& [variant, folder] : coverage.variant_folders) {
    kinds.insert(is_ready_made(folder));
  }
  std::set<fs::path> seen = coverage.sources;
  std::vector<golden::Key> keys;
  for (const auto& [folder, arch, none] : golden::list_architecture_folders(coverage.folder)) {
    if (kinds.contains(is_ready_made(folder))) {
      continue;
    }
    for (const auto& source : golden::list_sources(coverage.folder, folder, arch)) {
      if (seen.insert(source).second) {
        keys.push_back({folder, arch, source});
      }
    }
  }
  return keys;
}

golden::Key stored_key(const golden::Key& key, const Coverage& coverage) {
  const auto move = coverage.moved.find(key);
  if (move == coverage.moved.end() || golden::has_golden(coverage.folder, key)) {
    return key;
  }
  return move->second;
}

Leftovers find_leftovers(const golden::VariantFolder& variant_folder, const std::string& arch,
                         const Coverage& coverage) {
  std::set<fs::path> built_files;
  std::ranges::transform(coverage.sources, std::inserter(built_files, built_files.end()), file_of);
  std::set<golden::Key> still_in_use;
  for (const auto& [key, stored] : coverage.moved) {
    still_in_use.insert(stored_key(key, coverage));
  }
  Leftovers leftovers;
  for (const auto& source : golden::list_sources(coverage.folder, variant_folder, arch)) {
    if (coverage.sources.contains(source) ||
        still_in_use.contains({variant_folder, arch, source})) {
      continue;
    }
    const bool holds_all_units =
        variant_folder.compiler == prebuilt_variant || is_in(arch, coverage.archs);
    const bool lost_its_unit = holds_all_units && built_files.contains(file_of(source));
    const golden::Key key{variant_folder, arch, source};
    if (lost_its_unit) {
      leftovers.gone.push_back(key);
    } else {
      add_leftover(key, coverage, leftovers);
    }
  }
  return leftovers;
}

}  // namespace twinptx::policy
