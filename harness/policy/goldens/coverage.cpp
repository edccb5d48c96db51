#include "policy/goldens/coverage.h"

#include <algorithm>

#include "model/report.h"

namespace twinptx::policy {
namespace {

// Less the label of its unit: "k.cu#2", "libk.a(scan.o)", "libk.a(scan.o)#2".
fs::path file_of(const fs::path& source) {
  auto name = source.filename().string();
  if (const auto mark = name.rfind('#');
      mark != std::string::npos && parse_integer(name.substr(mark + 1))) {
    name.resize(mark);
  }
  if (name.ends_with(')')) {
    name.resize(std::min(name.size(), name.find('(', name.find('.'))));
  }
  return source.parent_path() / name;
}

}  // namespace

Leftovers find_leftovers(const golden::VariantFolder& variant_folder, const std::string& arch,
                         const Coverage& coverage) {
  std::set<fs::path> built_files;
  std::ranges::transform(coverage.sources, std::inserter(built_files, built_files.end()), file_of);
  // Ready-made files come and go with builds, and no compile database lists them.
  const bool is_source = variant_folder.compiler != prebuilt_variant;
  Leftovers leftovers;
  for (const auto& source : golden::list_sources(coverage.folder, variant_folder, arch)) {
    if (coverage.sources.contains(source)) {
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
