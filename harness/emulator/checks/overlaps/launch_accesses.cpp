#include "emulator/checks/overlaps/launch_accesses.h"

#include <algorithm>
#include <cassert>

#include "emulator/core/worker.h"

namespace twinptx::emulator {
namespace {

// Bounds what scattered accesses cost. A race with any further ones of that line is missed.
constexpr std::size_t most_ranges_of_line = 1 << 17;

std::uint64_t line_bit(std::size_t line) {
  return std::uint64_t{1} << std::min<std::size_t>(line, 63);
}

bool are_alike(const Site& a, const Site& b) {
  return a.location == b.location && a.location->line > 0 && a.reads == b.reads &&
         a.writes == b.writes && a.is_strong() == b.is_strong();
}

void add_range(std::vector<AddressRange>& ranges, const AddressRange& range) {
  if (ranges.empty() || range.first < ranges.back().first || range.first > ranges.back().end) {
    ranges.push_back(range);
  } else {
    ranges.back().end = std::max(ranges.back().end, range.end);
  }
}

}  // namespace

std::optional<Address> LineAccesses::first_within(const AddressRange& range) const {
  const auto next = std::ranges::upper_bound(ranges, range.first, {}, &AddressRange::end);
  if (next == ranges.end() || next->first >= range.end) {
    return std::nullopt;
  }
  return std::max(next->first, range.first);
}

void LaunchAccesses::sort() {
  if (std::exchange(is_sorted, true)) {
    return;
  }
  for (auto& line : lines) {
    std::ranges::sort(line.ranges, {}, &AddressRange::first);
    std::vector<AddressRange> merged;
    for (const auto& range : line.ranges) {
      add_range(merged, range);
    }
    line.ranges = std::move(merged);
  }
}

void AccessRecorder::on_launch_begin(const Grid& grid) {
  launch_ = std::make_shared<LaunchAccesses>(LaunchAccesses{streams_.current(), &grid.kernel.info});
  keeps_reads_ = grid.launch.signals_start || triggering_kernels_.contains(grid.launch.kernel);
}

void AccessRecorder::on_launch_end() {
  for (std::size_t line = 0; line < launch_->lines.size(); ++line) {
    launch_->lines[line].outlasts_trigger = (outlasting_ & line_bit(line)) != 0;
  }
  outlasting_ = 0;
  line_numbers_.clear();
  blocks_.clear();
}

std::size_t AccessRecorder::line_of(const Site& site) {
  auto& lines = launch_->lines;
  const auto [entry, is_new] = line_numbers_.try_emplace(&site);
  if (is_new) {
    const auto alike = std::ranges::find_if(
        lines, [&](const LineAccesses& line) { return are_alike(*line.site, site); });
    entry->second = static_cast<std::size_t>(alike - lines.begin());
    if (alike == lines.end()) {
      lines.push_back({&site});
    }
  }
  return entry->second;
}

void AccessRecorder::on_access(Warp& warp, const WarpAccess& access, const Site& site,
                               const StoredValues* /*values*/) {
  const auto& buffer = *access.buffer;
  if ((!site.writes && !keeps_reads_) || buffer.is_shared || buffer.read_only) {
    return;
  }
  if (site.releases) {
    on_fence(warp, access.lanes, site);
  }
  const auto line = line_of(site);
  if (auto& ranges = launch_->lines[line].ranges; ranges.size() < most_ranges_of_line) {
    access.for_each_range(site.bytes, [&](std::uint64_t offset, unsigned bytes) {
      add_range(ranges, {buffer.address + offset, buffer.address + offset + bytes});
    });
  }
  auto& block = blocks_.of(*warp.block);
  if (block.has_triggered) {
    outlasting_ |= line_bit(line);
    return;
  }
  block.warps.resize(warp.block->warps.size());
  block.warps[warp.index].accessed |= line_bit(line);
  if (site.writes) {
    block.warps[warp.index].unfenced |= line_bit(line);
  }
}

void AccessRecorder::on_fence(Warp& warp, Mask /*lanes*/, const Site& site) {
  if (site.scope != Scope::device || !site.releases) {
    return;
  }
  launch_->has_released = true;
  auto& block = blocks_.of(*warp.block);
  block.unfenced = 0;
  if (!block.warps.empty()) {
    block.warps[warp.index].unfenced = 0;
  }
}

AccessRecorder::LineSet AccessRecorder::all_unfenced(const BlockLines& block) {
  auto lines = block.unfenced;
  for (const auto& warp : block.warps) {
    lines |= warp.unfenced;
  }
  return lines;
}

// One among some of the warps counts for all.
void AccessRecorder::on_barrier_complete(ThreadBlock& block, unsigned /*number*/) {
  auto& lines = blocks_.of(block);
  lines.unfenced = all_unfenced(lines);
  lines.warps.clear();
}

void AccessRecorder::on_cluster_barrier_complete(Cluster& cluster) {
  for (auto& block : cluster.blocks) {
    on_barrier_complete(block, 0);
  }
}

// The first thread to get here triggers for its whole block (PTX ISA, griddepcontrol).
void AccessRecorder::on_trigger(Warp& warp, Mask /*lanes*/) {
  if (!std::exchange(keeps_reads_, true)) {
    triggering_kernels_.insert(warp.grid->launch.kernel);
  }
  auto& block = blocks_.of(*warp.block);
  block.has_triggered = true;
  outlasting_ |= all_unfenced(block);
  for (std::size_t other = 0; other < block.warps.size(); ++other) {
    if (other != warp.index) {
      outlasting_ |= block.warps[other].accessed;
    }
  }
}

void AccessRecorder::on_block_end(ThreadBlock& block) {
  auto& lines = blocks_.of(block);
  outlasting_ |= all_unfenced(lines);
  lines.warps.clear();
  lines.unfenced = 0;
  lines.has_triggered = false;
}

}  // namespace twinptx::emulator
