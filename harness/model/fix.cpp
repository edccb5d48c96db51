#include "model/fix.h"

#include "support/text.h"

namespace twinptx {
namespace {

// git quotes a name with such characters as C does, and ends one with a blank in a tab.
std::string header_name(std::string_view prefix, const std::string& file) {
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  if (std::ranges::none_of(file, needs_escape)) {
    return fmt::format("{}{}", prefix, file);
  }
  auto name = fmt::format("\"{}", prefix);
  for (const unsigned char c : file) {
    name += needs_escape(c) ? fmt::format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
  }
  return name + "\"";
}

std::string hunk_text(const PatchHunk& hunk) {
  const auto count_without = [&](char mark) {
    return std::ranges::count_if(hunk.lines,
                                 [&](const std::string& line) { return !line.starts_with(mark); });
  };
  auto text = fmt::format("@@ -{},{} +{},{} @@\n", hunk.old_start, count_without('+'),
                          hunk.new_start, count_without('-'));
  for (const auto& line : hunk.lines) {
    text += line.ends_with('\n') ? line : line + "\n\\ No newline at end of file\n";
  }
  return text;
}

}  // namespace

std::string patch_text(const std::vector<FilePatch>& patches) {
  std::string text;
  for (const auto& [file, hunks] : patches) {
    text += fmt::format("diff --git {0} {1}\n--- {0}{2}\n+++ {1}{2}\n", header_name("a/", file),
                        header_name("b/", file), contains(file, " ") ? "\t" : "");
    for (const auto& hunk : hunks) {
      text += hunk_text(hunk);
    }
  }
  return text;
}

const Fix* fix_for(const Finding& finding, const std::vector<Fix>& fixes) {
  const auto is_it = [&](const CuredFinding& cured) {
    const bool is_its_slowdown = finding.rule == Rule::slowdown && !finding.group.empty();
    return (cured.rule == finding.rule || is_its_slowdown) && cured.kernel == finding.kernel &&
           cured.location == finding.location;
  };
  const auto fix = std::ranges::find_if(
      fixes, [&](const Fix& each) { return std::ranges::any_of(each.cures, is_it); });
  return fix == fixes.end() ? nullptr : &*fix;
}

}  // namespace twinptx
