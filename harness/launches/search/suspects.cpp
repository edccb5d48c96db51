#include "launches/search/suspects.h"

#include <bit>

namespace twinptx::launches {
namespace {

std::pair<int, int> lines_of(const Finding& finding) {
  const bool has_other = finding.rule == Rule::data_race && !finding.related.empty();
  const int other = has_other ? finding.related[0].location.line : finding.location.line;
  return {std::min(finding.location.line, other), std::max(finding.location.line, other)};
}

// Of the basic blocks with code of that line, together.
BlockTrace trace_of_line(const KernelCode& code, const std::vector<BlockTrace>& traces, int line) {
  BlockTrace all;
  for (std::size_t at = 0; at < code.blocks.size(); ++at) {
    const auto& block = code.blocks[at];
    for (auto index = block.first; index < block.last && traces[at].visits > 0; ++index) {
      if (line_of(code.kernel.bodies[block.body], index) == line) {
        all = {all.visits + traces[at].visits, all.blocks | traces[at].blocks,
               all.warps | traces[at].warps, all.lanes | traces[at].lanes};
        break;
      }
    }
  }
  return all;
}

}  // namespace

bool is_same_trouble(const Finding& a, const Finding& b) {
  return a.rule == b.rule && a.cause == b.cause && lines_of(a) == lines_of(b);
}

bool Suspects::clears(const Suspect& suspect, const std::vector<BlockTrace>& traces) const {
  const auto& side = subject_.sides[suspect.side];
  const auto& finding = suspect.finding;
  const auto [first, second] = lines_of(finding);
  const auto one = trace_of_line(side.code(), traces, first);
  const auto other = trace_of_line(side.code(), traces, second);
  if (one.visits == 0 || other.visits == 0) {
    return false;
  }
  const bool has_blocks = std::popcount(one.blocks | other.blocks) > 1;
  const bool has_warps = std::popcount(one.warps | other.warps) > 1;
  const bool has_lanes = std::popcount(one.lanes | other.lanes) > 1;
  if (finding.rule != Rule::data_race) {
    return true;
  }
  if (finding.cause == Cause::between_lanes) {
    return has_lanes || has_warps || has_blocks;
  }
  // A kernel that never asks which warp it is may be meant for one warp a block.
  if (finding.cause == Cause::between_warps) {
    return has_warps || !side.influences().finds_its_warp;
  }
  return has_blocks || (side.code().block_axes == Axes{} && has_warps);
}

void Suspects::add(const TrialPointer& trial, std::size_t side) {
  const auto& run = trial->run(side);
  if (subject_.sides[side].order().is_base) {
    return;
  }
  if (run.is_sound()) {
    sound_runs_.emplace_back(side, run.blocks);
    for (auto& suspect : suspects_) {
      suspect.is_cleared = suspect.is_cleared || (suspect.side == side && clears(suspect, run.blocks));
    }
  }
  for (const auto& finding : run.findings) {
    if (finding.severity != Severity::error) {
      continue;
    }
    auto known = std::ranges::find_if(suspects_, [&](const Suspect& suspect) {
      return suspect.side == side && is_same_trouble(suspect.finding, finding);
    });
    if (known == suspects_.end()) {
      known = suspects_.insert(known, {side, finding, trial});
      known->is_cleared = std::ranges::any_of(sound_runs_, [&](const auto& sound) {
        return sound.first == side && clears(*known, sound.second);
      });
    }
    known->latest = trial;
    ++known->sightings;
  }
}

std::vector<Suspect> Suspects::open() const {
  auto open = suspects_;
  std::erase_if(open, [](const Suspect& suspect) { return suspect.is_cleared; });
  return open;
}

}  // namespace twinptx::launches
