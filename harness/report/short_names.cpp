#include "report/short_names.h"

#include "report/page.h"
#include "support/hash.h"

namespace twinptx::report {
namespace {

constexpr std::size_t longest_name = 80;

// Template arguments that nest deeper than `depth` become "...".
std::string collapse(std::string_view name, int depth) {
  std::string result;
  int level = 0;
  for (const char c : name) {
    level -= c == '>' && level > 0 ? 1 : 0;
    if (level <= depth) {
      result += c;
    }
    if (c == '<' && level++ == depth) {
      result += "...";
    }
  }
  return result;
}

std::string shorten(const std::string& name) {
  auto result = name;
  for (int depth = 2; depth >= 0 && text_width(result) > longest_name; --depth) {
    result = collapse(name, depth);
  }
  return text_width(result) > longest_name ? fit(result, longest_name) : result;
}

}  // namespace

ShortNames short_names(const Report& report) {
  ShortNames names;
  for (const auto& kernel : report.kernels) {
    names[kernel.name];
  }
  for (const auto& finding : report.findings) {
    names[finding.kernel];
  }
  for (const auto& diff : report.diffs) {
    names[diff.kernel];
  }
  std::map<std::string, int> uses;
  for (auto& [name, shown] : names) {
    ++uses[shown = shorten(name)];
  }
  // The tag comes from the name, so it is the same in every run; it grows until it is unique.
  for (auto& [name, shown] : names) {
    const auto stem = shown;
    for (std::size_t digits = 4; uses[stem] > 1 && (shown == stem || uses[shown]++ > 0); ++digits) {
      shown = fmt::format("{} #{}", stem, digest(name).substr(0, digits));
    }
  }
  return names;
}

}  // namespace twinptx::report
