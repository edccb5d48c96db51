// Myers's method finds a shortest edit, at a cost of length times edits. Two compilers differ in
// half of their lines, so long inputs are first cut at runs that occur once on each side, and
// failing that, evenly.
#include "diff/align.h"

#include <llvm/Transforms/Utils/LongestCommonSequence.h>

#include <algorithm>
#include <span>
#include <unordered_map>

#include "support/hash.h"

namespace twinptx::diff {
namespace {

using Sequence = std::span<const std::uint64_t>;
using Anchor = std::pair<std::size_t, std::size_t>;

constexpr std::size_t longest_piece = 500;
constexpr std::size_t anchor_length = 6;
constexpr std::size_t repeated = ~std::size_t{0};

// By the hash of a run, where it starts, or `repeated`.
std::unordered_map<std::uint64_t, std::size_t> unique_runs(Sequence sequence) {
  std::unordered_map<std::uint64_t, std::size_t> runs;
  for (std::size_t at = 0; at + anchor_length <= sequence.size(); ++at) {
    std::uint64_t hash = 0;
    for (const auto element : sequence.subspan(at, anchor_length)) {
      hash = hash_combine(hash, element);
    }
    const auto [run, added] = runs.emplace(hash, at);
    if (!added) {
      run->second = repeated;
    }
  }
  return runs;
}

// The shared run that lies nearest the diagonal's middle, or that middle itself.
Anchor find_cut(Sequence left, Sequence right) {
  const Anchor middle{left.size() / 2, right.size() / 2};
  const auto gap = [](std::size_t a, std::size_t b) { return std::max(a, b) - std::min(a, b); };
  const auto distance = [&](Anchor at) {
    return std::pair(gap(at.first, middle.first) + gap(at.second, middle.second), at);
  };
  const auto right_runs = unique_runs(right);
  std::vector<Anchor> anchors;
  for (const auto& [hash, at] : unique_runs(left)) {
    const auto other = right_runs.find(hash);
    if (at == repeated || other == right_runs.end() || other->second == repeated) {
      continue;
    }
    // Cuts near the ends would make the recursion as deep as the input is long.
    const auto from_middle = gap(at + other->second, middle.first + middle.second);
    if (from_middle < (left.size() + right.size()) * 2 / 5) {
      anchors.emplace_back(at, other->second);
    }
  }
  if (anchors.empty()) {
    return middle;
  }
  return std::ranges::min(anchors, {}, distance);
}

void align_exactly(Sequence left, Sequence right, Anchor origin, std::vector<int>& partners) {
  using Elements = std::vector<std::pair<std::size_t, std::uint64_t>>;
  const auto numbered = [](Sequence sequence, std::size_t first) {
    Elements elements;
    for (const auto element : sequence) {
      elements.emplace_back(first++, element);
    }
    return elements;
  };
  llvm::longestCommonSequence<std::size_t, std::uint64_t, Elements>(
      numbered(left, origin.first), numbered(right, origin.second), std::equal_to{},
      [&](std::size_t i, std::size_t j) { partners[i] = static_cast<int>(j); });
}

void align_range(Sequence left, Sequence right, Anchor origin, std::vector<int>& partners) {
  for (; !left.empty() && !right.empty() && left.front() == right.front();
       left = left.subspan(1), right = right.subspan(1)) {
    partners[origin.first++] = static_cast<int>(origin.second++);
  }
  while (!left.empty() && !right.empty() && left.back() == right.back()) {
    left = left.first(left.size() - 1);
    right = right.first(right.size() - 1);
    partners[origin.first + left.size()] = static_cast<int>(origin.second + right.size());
  }
  if (left.empty() || right.empty()) {
    return;
  }
  if (std::max(left.size(), right.size()) <= longest_piece) {
    align_exactly(left, right, origin, partners);
    return;
  }
  const auto [i, j] = find_cut(left, right);
  align_range(left.first(i), right.first(j), origin, partners);
  align_range(left.subspan(i), right.subspan(j), {origin.first + i, origin.second + j}, partners);
}

}  // namespace

std::vector<int> align(const std::vector<std::uint64_t>& left,
                       const std::vector<std::uint64_t>& right) {
  std::vector<int> partners(left.size(), no_partner);
  align_range(left, right, {0, 0}, partners);
  return partners;
}

}  // namespace twinptx::diff
