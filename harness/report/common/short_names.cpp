#include "report/common/short_names.h"

#include "report/common/plain_text.h"
#include "support/hash.h"

namespace twinptx::report {
namespace {

constexpr std::size_t longest_name = 80;

// Template arguments that nest deeper than `depth` become "...".
std::string collapse(std::string_view name, int depth) {
  std::string result;
  int level = 0;
  for (const char c : name) {
    if (c == '>' && level > 0) {
      --level;
    }
    if (level <= depth) {
      result += c;
    }
    if (c == '<') {
      if (level == depth) {
        result += "...";
      }
      ++level;
    }
  }
  return result;
}

std::string shorten(const std::string& name) {
  auto result = name;
  for (int depth = 2; depth >= 0 && text_width(result) > longest_name; --depth) {
    result = collapse(name, depth);
  }
  if (text_width(result) > longest_name) {
    return fit(result, longest_name);
  }
  return result;
}

// The tag comes from the name, so it is the same in every run; it grows until it is unique.
std::string tagged(const std::string& stem, const std::string& name,
                   std::map<std::string, int>& uses) {
  for (std::size_t digits = 4;; ++digits) {
    auto shown = fmt::format("{} #{}", stem, digest(name).substr(0, digits));
    if (++uses[shown] == 1) {
      return shown;
    }
  }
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
    shown = shorten(name);
    ++uses[shown];
  }
  for (auto& [name, shown] : names) {
    if (uses[shown] > 1) {
      shown = tagged(shown, name, uses);
    }
  }
  return names;
}

}  // namespace twinptx::report
