#include "diff/diff.h"

#include <algorithm>
#include <cassert>
#include <span>
#include <utility>

#include "diff/align.h"
#include "diff/causes.h"
#include "diff/memory_order.h"
#include "diff/renaming.h"
#include "diff/source_rows.h"
#include "diff/values.h"
#include "diff/verdict.h"
#include "support/hash.h"

namespace twinptx::diff {
namespace {

constexpr std::size_t context_lines = 3;

std::vector<std::uint64_t> shape_hashes(const Listing& listing) {
  std::vector<std::uint64_t> hashes;
  hashes.reserve(listing.lines.size());
  for (const auto& line : listing.lines) {
    hashes.push_back(hash64(line.shape));
  }
  return hashes;
}

std::vector<bool> partnered_lines(const std::vector<int>& partners, std::size_t right_count) {
  std::vector<bool> is_partnered(right_count);
  for (const int partner : partners) {
    if (partner != no_partner) {
      is_partnered[static_cast<std::size_t>(partner)] = true;
    }
  }
  return is_partnered;
}

// Parts the aligned lines whose operands come from lines that do not correspond.
std::vector<int> without_changed_operands(const Listing& left, const Listing& right,
                                          const std::vector<int>& partners) {
  const auto a = follow_values(left);
  const auto b = follow_values(right);
  const auto is_partnered = partnered_lines(partners, right.lines.size());
  const auto writers_correspond = [&](int left_writer, int right_writer) {
    if (left_writer == no_writer || right_writer == no_writer) {
      return true;
    }
    const auto i = static_cast<std::size_t>(left_writer);
    const auto j = static_cast<std::size_t>(right_writer);
    // If both writers are shown as changed, the line that reads them need not be.
    const bool both_changed = partners[i] == no_partner && !is_partnered[j];
    return partners[i] == right_writer || a.hashes[i] == b.hashes[j] || both_changed;
  };
  auto kept = partners;
  for (std::size_t at = 0; at < partners.size(); ++at) {
    if (partners[at] == no_partner) {
      continue;
    }
    const auto& names = left.lines[at].names;
    const auto& theirs = b.writers[static_cast<std::size_t>(partners[at])];
    for (std::size_t k = 0; k < names.size(); ++k) {
      const bool corresponds = k < theirs.size() && writers_correspond(a.writers[at][k], theirs[k]);
      if (!names[k].written && !corresponds) {
        kept[at] = no_partner;
      }
    }
  }
  return kept;
}

// Finds a change that only shows around a loop or across a branch.
void drop_inconsistent_names(const Listing& left, const Listing& right,
                             std::vector<int>& partners) {
  Renaming renaming(left, right);
  for (std::size_t at = 0; at < partners.size(); ++at) {
    assert(std::cmp_equal(partners[at], at));
    if (!renaming.bind(left.lines[at], right.lines[at])) {
      partners[at] = no_partner;
    }
  }
}

std::vector<int> find_partners(const Listing& left, const Listing& right) {
  auto partners =
      without_changed_operands(left, right, align(shape_hashes(left), shape_hashes(right)));
  if (left.lines.size() == right.lines.size() && std::ranges::count(partners, no_partner) == 0) {
    drop_inconsistent_names(left, right, partners);
  }
  return partners;
}

// One line of an edit script, with the number of lines that precede it on each side.
struct Edit {
  char mark = ' ';  // as in a unified diff
  std::size_t left = 0;
  std::size_t right = 0;
};

std::vector<Edit> edit_script(const std::vector<int>& partners, std::size_t right_count) {
  std::vector<Edit> edits;
  std::size_t j = 0;
  for (std::size_t i = 0; i < partners.size(); ++i) {
    if (partners[i] == no_partner) {
      edits.push_back({'-', i, j});
      continue;
    }
    assert(std::cmp_less_equal(j, partners[i]));
    while (std::cmp_less(j, partners[i])) {
      edits.push_back({'+', i, j++});
    }
    edits.push_back({' ', i, j++});
  }
  while (j < right_count) {
    edits.push_back({'+', partners.size(), j++});
  }
  return edits;
}

bool is_near_a_change(const std::vector<Edit>& edits, std::size_t at) {
  const auto first = at - std::min(at, context_lines);
  const auto end = std::min(edits.size(), at + context_lines + 1);
  return std::ranges::any_of(std::span(edits).subspan(first, end - first),
                             [](const Edit& edit) { return edit.mark != ' '; });
}

DiffLine diff_line(const Edit& edit, const Listing& left, const Listing& right) {
  DiffLine line{edit.mark};
  if (edit.mark != '+') {
    line.left = left.lines[edit.left].text;
  }
  if (edit.mark != '-') {
    line.right = right.lines[edit.right].text;
  }
  return line;
}

std::vector<Hunk> make_hunks(const std::vector<Edit>& edits, const Listing& left,
                             const Listing& right) {
  std::vector<Hunk> hunks;
  bool in_hunk = false;
  for (std::size_t at = 0; at < edits.size(); ++at) {
    const auto& edit = edits[at];
    const bool shown = is_near_a_change(edits, at);
    if (shown && !in_hunk) {
      hunks.push_back({static_cast<int>(edit.left) + 1, static_cast<int>(edit.right) + 1, {}});
    }
    if (shown) {
      hunks.back().lines.push_back(diff_line(edit, left, right));
    }
    in_hunk = shown;
  }
  return hunks;
}

}  // namespace

KernelDiff diff_listings(const Listing& left, const Listing& right, Level level) {
  KernelDiff diff{
      .level = level, .code = left.is_sass ? "SASS" : "PTX", .verdict = judge(left, right)};
  if (level == Level::lines) {
    diff.rows = source_rows(left, right);
  }
  if (diff.verdict == Verdict::identical || diff.verdict == Verdict::renamed) {
    return diff;
  }
  const auto edits = edit_script(find_partners(left, right), right.lines.size());
  diff.added = static_cast<int>(std::ranges::count(edits, '+', &Edit::mark));
  diff.removed = static_cast<int>(std::ranges::count(edits, '-', &Edit::mark));
  if (level != Level::lines) {
    diff.hunks = make_hunks(edits, left, right);
  }
  if (diff.verdict == Verdict::changed) {
    diff.causes = name_causes(left, right);
  } else if (!keeps_memory_order(left, right)) {
    diff.causes = {"an access crosses a store or a barrier"};
  }
  return diff;
}

}  // namespace twinptx::diff
