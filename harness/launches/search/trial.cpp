#include "launches/search/trial.h"

#include <bit>

#include "support/files.h"

namespace twinptx::launches {

std::vector<RegionUse> uses_of_all_sides(const Trial& trial) {
  std::vector<RegionUse> uses(trial.launch.regions.size());
  for (std::size_t at = 0; at < uses.size(); ++at) {
    auto& all = uses[at];
    for (std::size_t side = 0; side < trial.runs.size(); ++side) {
      const auto& use = trial.run(side).memory.uses[at];
      all.first = std::min(all.first, use.first);
      all.end = std::max(all.end, use.end);
      all.is_read |= use.is_read;
      all.is_written |= use.is_written;
      append(all.granules, use.granules);
    }
    std::ranges::sort(all.granules);
    all.granules.erase(std::ranges::unique(all.granules).begin(), all.granules.end());
  }
  return uses;
}

bool fails_by_guess(const Run& run, const KernelLaunch& launch) {
  return std::ranges::any_of(run.findings, [&](const Finding& finding) {
    return finding.severity == Severity::error && may_come_of_guess(finding, launch);
  });
}

bool reads_floats(const Trial& trial) {
  for (std::size_t at = 0; at < trial.launch.regions.size(); ++at) {
    const auto& region = trial.launch.regions[at];
    if (trial.run(0).memory.uses[at].is_read && may_hold_floats(region.layout) &&
        !region.contents.is_zero()) {
      return true;
    }
  }
  return false;
}

Feats feats_of(const CodeBlock& block, const BlockTrace& trace) {
  if (trace.visits == 0) {
    return 0;
  }
  Feats feats = feat_reached;
  if (block.is_conditional) {
    feats |= (trace.jumped ? feat_jumped : 0) | (trace.fell ? feat_fell : 0);
  }
  if (block.stores && std::popcount(trace.blocks) > 1) {
    feats |= feat_many_blocks;
  }
  if ((block.stores || block.shares) && std::popcount(trace.warps) > 1) {
    feats |= feat_many_warps;
  }
  return feats;
}

Coverage::Coverage(const Subject& subject) : subject_(&subject) {
  for (const auto& side : subject.sides) {
    feats_.emplace_back(side.code().blocks.size());
  }
}

std::uint64_t Coverage::gain(std::size_t side, const Run& run) const {
  constexpr std::uint64_t worth_of_spread = 4;
  const auto& blocks = subject_->sides[side].code().blocks;
  std::uint64_t gain = 0;
  for (std::size_t at = 0; at < blocks.size(); ++at) {
    const unsigned more = feats_of(blocks[at], run.blocks[at]) & ~feats_[side][at];
    if (more != 0 && blocks[at].is_own) {
      gain += (more & feat_reached) != 0 ? blocks[at].instructions() : 0;
      gain += std::popcount(more & (feat_jumped | feat_fell));
      gain += worth_of_spread * std::popcount(more & (feat_many_blocks | feat_many_warps));
    }
  }
  return gain;
}

void Coverage::add(std::size_t side, const Run& run) {
  const auto& blocks = subject_->sides[side].code().blocks;
  for (std::size_t at = 0; at < blocks.size(); ++at) {
    feats_[side][at] |= feats_of(blocks[at], run.blocks[at]);
  }
}

double Coverage::share(std::size_t side) const {
  const auto& blocks = subject_->sides[side].code().blocks;
  double all = 0;
  double reached = 0;
  for (std::size_t at = 0; at < blocks.size(); ++at) {
    const auto count = blocks[at].is_own ? static_cast<double>(blocks[at].instructions()) : 0;
    all += count;
    reached += feats_[side][at] != 0 ? count : 0;
  }
  return all == 0 ? 1 : reached / all;
}

double Coverage::share() const {
  double least = 1;
  for (std::size_t side = 0; side < feats_.size() && !subject_->sides[side].order().is_base;
       ++side) {
    least = std::min(least, share(side));
  }
  return least;
}

std::vector<LineRange> Coverage::unreached_lines() const {
  std::map<std::string_view, std::map<int, bool>> files;  // whether each line is reached
  for (std::size_t side = 0; side < feats_.size() && !subject_->sides[side].order().is_base;
       ++side) {
    const auto& code = subject_->sides[side].code();
    for (std::size_t at = 0; at < code.blocks.size(); ++at) {
      const auto& block = code.blocks[at];
      for (auto instruction = block.first; instruction < block.last; ++instruction) {
        if (const auto* position = code.kernel.bodies[block.body].user_position(instruction)) {
          files[position->file][position->line] |= feats_[side][at] != 0;
        }
      }
    }
  }
  std::map<Location, bool> lines;
  for (const auto& [file, reached] : files) {
    const std::string name = fs::path(file).lexically_normal();
    for (const auto& [line, is_reached] : reached) {
      lines[{name, line}] |= is_reached;
    }
  }
  std::vector<LineRange> ranges;
  bool is_open = false;
  for (const auto& [location, is_reached] : lines) {
    // A gap may hold another function.
    constexpr int widest_gap = 3;
    is_open = is_open && ranges.back().first.file == location.file &&
              location.line - ranges.back().last <= widest_gap;
    if (!is_reached && is_open) {
      ranges.back().last = location.line;
    } else if (!is_reached) {
      ranges.push_back({location, location.line});
    }
    is_open = !is_reached;
  }
  return ranges;
}

}  // namespace twinptx::launches
