#include "diff/text_diff.h"

#include <algorithm>

#include "diff/align.h"

namespace twinptx::diff {
namespace {

std::vector<std::uint64_t> hashes_of_lines(std::string_view text) {
  std::vector<std::uint64_t> hashes;
  std::ranges::transform(lines_with_endings(text), std::back_inserter(hashes),
                         std::hash<std::string_view>());
  return hashes;
}

}  // namespace

std::vector<std::string_view> lines_with_endings(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::vector<LineChange> line_changes(std::string_view before, std::string_view after) {
  const auto new_lines = hashes_of_lines(after);
  auto partners = align(hashes_of_lines(before), new_lines);
  partners.push_back(static_cast<int>(new_lines.size()));
  std::vector<LineChange> changes;
  int old_first = 0;
  int new_first = 0;
  for (int line = 0; line < std::ssize(partners); ++line) {
    if (partners[line] == no_partner) {
      continue;
    }
    if (line > old_first || partners[line] > new_first) {
      changes.push_back({old_first, line, new_first, partners[line]});
    }
    old_first = line + 1;
    new_first = partners[line] + 1;
  }
  return changes;
}

std::vector<PatchHunk> patch_hunks(std::string_view before, std::string_view after) {
  constexpr int context = 3;
  const auto old_lines = lines_with_endings(before);
  const auto new_lines = lines_with_endings(after);
  std::vector<PatchHunk> hunks;
  const auto add = [&](char mark, const std::vector<std::string_view>& lines, int first, int end) {
    for (int line = first; line < std::min<int>(end, static_cast<int>(lines.size())); ++line) {
      hunks.back().lines.push_back(mark + std::string(lines[line]));
    }
  };
  int shown = 0;  // of the old lines
  for (const auto& change : line_changes(before, after)) {
    if (hunks.empty() || change.old_first - shown > 2 * context) {
      if (!hunks.empty()) {
        add(' ', old_lines, shown, shown + context);
      }
      shown = std::max(change.old_first - context, 0);
      hunks.push_back({shown + 1, change.new_first - (change.old_first - shown) + 1});
    }
    add(' ', old_lines, shown, change.old_first);
    add('-', old_lines, change.old_first, change.old_end);
    add('+', new_lines, change.new_first, change.new_end);
    shown = change.old_end;
  }
  if (!hunks.empty()) {
    add(' ', old_lines, shown, shown + context);
  }
  return hunks;
}

int old_line_of(int new_line, const std::vector<LineChange>& changes) {
  const int line = new_line - 1;
  int shift = 0;
  for (const auto& change : changes) {
    if (line < change.new_first) {
      break;
    }
    if (line < change.new_end) {
      const int last = std::max(change.old_end - 1, change.old_first);
      return std::min(change.old_first + line - change.new_first, last) + 1;
    }
    shift = change.old_end - change.new_end;
  }
  return new_line + shift;
}

}  // namespace twinptx::diff
