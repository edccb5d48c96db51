#include "policy/goldens/coverage.h"

#include <algorithm>

#include "model/report.h"
#include "model/unit_label.h"

namespace twinptx::policy {
namespace {

fs::path file_of(const fs::path& source) { return without_unit_label(source.native()); }

}  // namespace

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
  // Ready-made files come and go with builds, and no compile database lists them.
  const bool is_source = variant_folder.compiler != prebuilt_variant;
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
    const auto file = coverage.root / file_of(source);
    const bool is_in_scope = std::ranges::any_of(coverage.scopes, [&](const fs::path& scope) {
      return path_within(file, scope).has_value();
    });
    // The search of a folder passes over some files that are there, such as k.cpp.
    const bool left_database = is_in_scope && is_source && coverage.has_database;
    const bool was_looked_for = is_in_scope || (is_source && coverage.is_whole_project);
    const bool is_missed = is_file(file) ? left_database : was_looked_for;
    if (is_missed || built_files.contains(file_of(source))) {
      leftovers.gone.push_back({variant_folder, arch, source});
    } else if (coverage.is_whole_project) {
      leftovers.unvisited.push_back({variant_folder, arch, source});
    }
  }
  return leftovers;
}

}  // namespace twinptx::policy
