#include "diff/diff.h"

#include <algorithm>
#include <span>
#include <utility>

#include "diff/align.h"
#include "diff/causes.h"
#include "diff/memory_order.h"
#include "diff/source_rows.h"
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

std::vector<int> without_changed_operands(const Listing& left, const Listing& right,
                                          const std::vector<int>& partners) {
  const auto a = follow_values(left);
  const auto b = follow_values(right);
  std::vector<bool> is_partnered(right.lines.size());
  for (const int partner : partners) {
    if (partner >= 0) {
      is_partnered[static_cast<std::size_t>(partner)] = true;
    }
  }
  const auto agree = [&](int x, int y) {
    const auto i = static_cast<std::size_t>(x);
    const auto j = static_cast<std::size_t>(y);
    return x < 0 || y < 0 || partners[i] == y || a.hashes[i] == b.hashes[j] ||
           (partners[i] < 0 && !is_partnered[j]);
  };
  auto kept = partners;
  for (std::size_t at = 0; at < partners.size(); ++at) {
    const auto& names = left.lines[at].names;
    for (std::size_t k = 0; kept[at] >= 0 && k < names.size(); ++k) {
      const auto& theirs = b.writers[static_cast<std::size_t>(partners[at])];
      kept[at] = names[k].written || (k < theirs.size() && agree(a.writers[at][k], theirs[k]))
                     ? kept[at]
                     : -1;
    }
  }
  return kept;
}

// Finds a change that only shows around a loop or across a branch.
void drop_inconsistent_names(const Listing& left, const Listing& right,
                             std::vector<int>& partners) {
  Renaming renaming(left, right);
  for (std::size_t at = 0; at < partners.size(); ++at) {
    partners[at] = renaming.bind(left.lines[at], right.lines[at]) ? partners[at] : -1;
  }
}

std::vector<int> find_partners(const Listing& left, const Listing& right) {
  auto partners =
      without_changed_operands(left, right, align(shape_hashes(left), shape_hashes(right)));
  if (left.lines.size() == right.lines.size() && std::ranges::count(partners, -1) == 0) {
    drop_inconsistent_names(left, right, partners);
  }
  return partners;
}

struct Step {
  char mark = ' ';
  std::size_t left = 0;
  std::size_t right = 0;
};

std::vector<Step> edit_steps(const std::vector<int>& partners, std::size_t right_count) {
  std::vector<Step> steps;
  std::size_t j = 0;
  for (std::size_t i = 0; i <= partners.size(); ++i) {
    const auto partner = i < partners.size() ? partners[i] : static_cast<int>(right_count);
    while (std::cmp_less(j, partner)) {
      steps.push_back({'+', i, j++});
    }
    if (i < partners.size()) {
      steps.push_back({partner < 0 ? '-' : ' ', i, partner < 0 ? j : j++});
    }
  }
  return steps;
}

std::vector<Hunk> make_hunks(const std::vector<Step>& steps, const Listing& left,
                             const Listing& right) {
  std::vector<Hunk> hunks;
  bool in_hunk = false;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const auto first = at - std::min(at, context_lines);
    const auto nearby =
        std::span(steps).subspan(first, std::min(steps.size(), at + context_lines + 1) - first);
    const bool shown =
        std::ranges::any_of(nearby, [](const Step& step) { return step.mark != ' '; });
    const auto [mark, i, j] = steps[at];
    if (shown && !in_hunk) {
      hunks.push_back({static_cast<int>(i) + 1, static_cast<int>(j) + 1, {}});
    }
    if (shown) {
      hunks.back().lines.push_back(
          {mark, mark == '+' ? "" : left.lines[i].text, mark == '-' ? "" : right.lines[j].text});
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
  const auto steps = edit_steps(find_partners(left, right), right.lines.size());
  diff.added = static_cast<int>(std::ranges::count(steps, '+', &Step::mark));
  diff.removed = static_cast<int>(std::ranges::count(steps, '-', &Step::mark));
  if (level != Level::lines) {
    diff.hunks = make_hunks(steps, left, right);
  }
  if (diff.verdict == Verdict::changed) {
    diff.causes = name_causes(left, right);
  } else if (!keeps_memory_order(left, right)) {
    diff.causes = {"an access crosses a store or a barrier"};
  }
  return diff;
}

}  // namespace twinptx::diff
