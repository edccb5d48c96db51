#include "pipeline/reading_aids.h"

#include <algorithm>
#include <map>
#include <set>

namespace twinptx::pipeline {
namespace {

std::vector<Location> locations_in(const Finding& finding) {
  std::vector<Location> locations{finding.location};
  for (const auto& related : finding.related) {
    locations.push_back(related.location);
  }
  for (const auto& slot : finding.slots) {
    locations.push_back(slot.declared);
  }
  return locations;
}

std::map<std::string, std::set<int>> named_lines(const Report& report) {
  std::map<std::string, std::set<int>> lines;
  const auto add = [&](const std::vector<Location>& locations) {
    for (const auto& location : locations) {
      if (location.line > 0) {
        lines[location.file].insert(location.line);
      }
    }
  };
  for (const auto& finding : report.findings) {
    add(locations_in(finding));
  }
  for (const auto& listing : report.listings) {
    if (listing.ptx) {
      add(listing.ptx->locations);
    }
    if (listing.sass) {
      add(listing.sass->locations);
    }
  }
  return lines;
}

void cut_excerpts(const std::string& file, std::string_view text, const std::set<int>& wanted,
                  std::vector<Excerpt>& excerpts) {
  constexpr std::int64_t context_lines = 4;
  const auto lines = split_lines(text);
  std::int64_t next = 0;  // the line that would continue the last excerpt
  for (const int line : wanted) {
    const auto last = std::min(line + context_lines, std::ssize(lines));
    for (auto at = std::max({line - context_lines, next, std::int64_t{1}}); at <= last; ++at) {
      if (at != next) {
        excerpts.push_back({{file, static_cast<int>(at)}});
      }
      excerpts.back().lines.emplace_back(lines[static_cast<std::size_t>(at - 1)]);
      next = at + 1;
    }
  }
}

std::optional<fs::path> repository_above(fs::path folder) {
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_folder(folder / ".git") || is_file(folder / ".git")) {
      return folder;
    }
  }
  return std::nullopt;
}

// A build folder may lie outside the repository, so a file's own is the second choice.
void add_repository_paths(Report& report) {
  std::set<std::string> files;
  for (const auto& finding : report.findings) {
    files.insert(finding.source);
    for (const auto& location : locations_in(finding)) {
      files.insert(location.file);
    }
  }
  for (const auto& failure : report.failures) {
    files.insert(failure.source);
  }
  for (const auto& kernel : report.kernels) {
    files.insert({kernel.source, kernel.location.file});
  }
  for (const auto& fix : report.fixes) {
    for (const auto& patch : fix.patches) {
      files.insert(patch.file);
    }
  }
  files.erase("");
  const auto current = repository_above(fs::current_path());
  for (const auto& file : files) {
    const auto path = fs::absolute(file).lexically_normal();
    const auto root = current ? current : repository_above(path.parent_path());
    if (!root) {
      continue;
    }
    if (const auto inside = path_within(path, *root); inside && *inside != file) {
      report.repository_paths[file] = *inside;
    }
  }
}

}  // namespace

void add_excerpts(Report& report, const std::vector<workspace::Variant>& variants) {
  for (const auto& [file, lines] : named_lines(report)) {
    if (const auto path = file_behind(file, variants); is_file(path)) {
      cut_excerpts(file, read_text(path), lines, report.excerpts);
    }
  }
}

void add_reading_aids(Report& report, const workspace::Request& request) {
  add_repository_paths(report);
  if (request.listings && report.excerpts.empty()) {
    add_excerpts(report, {});
  }
}

}  // namespace twinptx::pipeline
