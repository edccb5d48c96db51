#include "launches/search/frontier.h"

#include <bit>

#include "support/hash.h"

namespace twinptx::launches {
namespace {

// The instructions that can be got to from `start` through blocks that nothing has reached. Nothing
// if that way only fails an assertion.
std::optional<std::uint64_t> worth_behind(const KernelCode& code, const Coverage& coverage,
                                          std::size_t side, int start) {
  constexpr std::size_t most_blocks = 64;
  if (start == no_block || coverage.feats(side, start) != 0) {
    return 0;
  }
  if (code.blocks[start].aborts) {
    return std::nullopt;
  }
  std::vector<int> blocks{start};
  std::uint64_t worth = 0;
  for (std::size_t next = 0; next < std::min(blocks.size(), most_blocks); ++next) {
    const auto& block = code.blocks[blocks[next]];
    worth += block.is_own ? block.instructions() : 0;
    for (const auto successor : block.successors) {
      if (coverage.feats(side, successor) == 0) {
        add_unique(blocks, successor);
      }
    }
  }
  return worth;
}

std::uint64_t kind_of(const Condition& condition, Feats wanted) {
  auto kind = hash_combine(condition.sources.hash(), wanted);
  if (!condition.integers.empty()) {
    kind = hash_combine(kind, std::bit_width(static_cast<std::uint64_t>(condition.integers[0])));
  }
  return kind;
}

void add_target(const Target& target, std::vector<Target>& targets) {
  const auto known = std::ranges::find(targets, target.kind, &Target::kind);
  if (known == targets.end()) {
    targets.push_back(target);
    return;
  }
  const auto worth = known->worth + target.worth;
  if (target.worth > known->worth) {
    *known = target;
  }
  known->worth = worth;
}

// One store by several thread blocks, and one by several warps, will do.
void add_spread_targets(const KernelCode& code, const Coverage& coverage, std::size_t side,
                        std::vector<Target>& targets) {
  constexpr std::uint64_t worth_of_spread = 100;
  for (const auto wanted : {feat_many_blocks, feat_many_warps}) {
    std::optional<std::size_t> store;
    bool is_done = false;
    for (std::size_t block = 0; block < code.blocks.size(); ++block) {
      is_done = is_done || (coverage.feats(side, block) & wanted) != 0;
      store = code.blocks[block].stores && coverage.feats(side, block) != 0 ? block : store;
    }
    const auto& axes = wanted == feat_many_blocks ? code.block_axes : code.thread_axes;
    if (store && !is_done && axes != Axes{}) {
      targets.push_back({side, *store, wanted, worth_of_spread, wanted});
    }
  }
}

}  // namespace

std::vector<Target> find_targets(const Subject& subject, const Coverage& coverage,
                                 std::size_t side) {
  const auto& code = subject.sides[side].code();
  const auto& conditions = subject.sides[side].influences().conditions;
  std::vector<Target> targets;
  for (std::size_t at = 0; at < code.blocks.size(); ++at) {
    const auto& block = code.blocks[at];
    const auto feats = coverage.feats(side, at);
    if (feats == 0 || !block.is_conditional || !block.is_own) {
      continue;
    }
    for (const auto& [wanted, next] :
         {std::pair(feat_jumped, block.jump), std::pair(feat_fell, block.fall)}) {
      if ((feats & wanted) != 0) {
        continue;
      }
      if (const auto worth = worth_behind(code, coverage, side, next)) {
        add_target({side, at, wanted, *worth, kind_of(conditions[at], wanted)}, targets);
      }
    }
  }
  add_spread_targets(code, coverage, side, targets);
  return targets;
}

}  // namespace twinptx::launches
