#include "project/kernel_code.h"

#include <algorithm>
#include <set>

#include "project/evidence.h"
#include "project/listings.h"
#include "project/survey.h"
#include "support/parallel.h"

namespace twinptx::project {
namespace {

CodeText code_text(const Listing& listing, const std::vector<Variant>& variants) {
  CodeText code{.locations = listing.locations};
  for (const auto& line : listing.lines) {
    code.lines.push_back(line.text);
    code.places.push_back(line.location);
  }
  for (auto& location : code.locations) {
    location.file = shown_file(location.file, variants);
  }
  return code;
}

std::vector<KernelCode> code_of_side(const Built& built, std::size_t side, const Examined& examined,
                                     const std::vector<Variant>& variants, Session& session) {
  const auto& compilation = *built.compilations[side];
  std::vector<KernelCode> listings;
  std::vector<std::size_t> indices;
  for (const auto& [name, members] : examined.pairings) {
    if (members[side]) {
      listings.push_back({name, unit_name(*built.unit), built.arch, compilation.variant.name});
      indices.push_back(*members[side]);
    }
  }
  const auto nvdisasm = find_nvdisasm(compilation, session);
  const auto sass = nvdisasm ? fetch_sass(compilation, indices, true, *nvdisasm, session.runner)
                             : std::map<std::string, Listing>{};
  for (std::size_t at = 0; at < indices.size(); ++at) {
    const auto& kernel = compilation.cubin.kernels[indices[at]];
    if (compilation.entry_of(kernel) != nullptr) {
      listings[at].ptx =
          code_text(ptx_listing(compilation, indices[at], ptx::Numbering::original), variants);
    }
    if (nvdisasm) {
      listings[at].sass = code_text(sass.at(std::string(kernel.symbol)), variants);
    }
  }
  return listings;
}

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
    add(listing.ptx ? listing.ptx->locations : std::vector<Location>{});
    add(listing.sass ? listing.sass->locations : std::vector<Location>{});
  }
  return lines;
}

// The inverse of shown_file.
fs::path file_behind(const std::string& shown, const std::vector<Variant>& variants) {
  const auto* base = variants.empty() || !variants[0].base ? nullptr : &*variants[0].base;
  return base != nullptr && shown.starts_with(base->revision + ":")
             ? base->copy / shown.substr(base->revision.size() + 1)
             : fs::path(shown);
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
  files.erase("");
  const auto current = repository_above(fs::current_path());
  for (const auto& file : files) {
    const auto path = fs::absolute(file).lexically_normal();
    const auto root = current ? current : repository_above(path.parent_path());
    if (const auto inside = root ? path_within(path, *root) : std::nullopt;
        inside && *inside != file) {
      report.repository_paths[file] = *inside;
    }
  }
}

}  // namespace

std::vector<KernelCode> kernel_code(const Built& built, Examined& examined,
                                    const std::vector<Variant>& variants, Session& session) {
  std::vector<std::vector<KernelCode>> sides(built.compilations.size());
  parallel_for(sides.size(), session.runner.jobs(), [&](std::size_t side) {
    sides[side] = code_of_side(built, side, examined, variants, session);
  });
  std::vector<KernelCode> listings;
  for (auto& side : sides) {
    std::ranges::move(side, std::back_inserter(listings));
  }
  if (std::ranges::any_of(listings, [](const KernelCode& code) { return !code.sass; })) {
    examined.not_checked.emplace_back("the SASS listings, since nvdisasm was not found");
  }
  return listings;
}

void add_excerpts(Report& report, const std::vector<Variant>& variants) {
  for (const auto& [file, lines] : named_lines(report)) {
    if (const auto path = file_behind(file, variants); is_file(path)) {
      cut_excerpts(file, read_text(path), lines, report.excerpts);
    }
  }
}

void add_reading_aids(Report& report, const Request& request) {
  add_repository_paths(report);
  if (request.listings && report.excerpts.empty()) {
    add_excerpts(report, {});
  }
}

}  // namespace twinptx::project
