#include "emulator/checks/counts/footprint.h"

#include <algorithm>

namespace twinptx::emulator::counting {
namespace {

// A launch of fewer blocks stands for a larger one.
constexpr std::uint64_t blocks_of_large_launch = 128;
// Neighbours share a halo. Bytes that more blocks come for are a table, or a row for a whole axis.
constexpr unsigned sharers_of_table = 2;

// 8 KiB, which for the 8,448 warps of an H200 is a little more than its L2 holds.
constexpr std::uint64_t sectors_of_warp = 256;

constexpr std::int64_t longest_merging_cycles = 8;

// A scattered load that hits L1 takes about so long.
constexpr std::int64_t shortest_wait_cycles = 80;

void count_one_more(std::uint8_t& count) { count = std::min(count + 1, 255); }

}  // namespace

Footprint::Line& Footprint::line_of(const LinePart& part, const Toucher& toucher) {
  auto& line = lines_[part.line];
  if (std::exchange(line.last_block, toucher.block) != toucher.block) {
    line.arrival = 0;
    for (auto& sector : line.sectors) {
      sector.of_last_block = 0;
      sector.is_shared_by_last_block = false;
      sector.is_evicted = false;
    }
  } else if (line.last_warp == toucher.warp && toucher.traffic - line.traffic > sectors_of_warp) {
    for (auto& sector : line.sectors) {
      sector.is_evicted = sector.of_last_block != 0;
    }
  }
  line.last_warp = toucher.warp;
  return line;
}

Footprint::Fetch Footprint::mark(Line& line, const LinePart& part, const Toucher& toucher,
                                 std::uint32_t Sector::* use) {
  Fetch fetch;
  for (unsigned at = 0; at < line_sectors; ++at) {
    auto& sector = line.sectors[at];
    const auto bytes = part.bytes[at];
    if (bytes != 0 && sector.of_last_block == 0) {
      ++fetch.sectors;
      const auto latency = sector.blocks == 0 ? dram_latency_cycles : l2_latency_cycles;
      fetch.latency_cycles = std::max(fetch.latency_cycles, latency);
      count_one_more(sector.blocks);
    } else if (bytes != 0 && std::exchange(sector.is_evicted, false)) {
      ++fetch.sectors;
      ++line.returns;
      const auto latency = sector.sharers == 0 ? dram_latency_cycles : l2_latency_cycles;
      fetch.latency_cycles = std::max(fetch.latency_cycles, latency);
    }
    const auto of_others = (sector.read | sector.written) & ~sector.of_last_block;
    if ((bytes & of_others) != 0 && !std::exchange(sector.is_shared_by_last_block, true)) {
      count_one_more(sector.sharers);
    }
    sector.of_last_block |= bytes;
    sector.*use |= bytes;
  }
  fetch.follows_wait =
      toucher.clock - std::exchange(line.last_touch, toucher.clock) >= shortest_wait_cycles;
  line.traffic = toucher.traffic += fetch.sectors;
  return fetch;
}

// The warps of a block run here one after the other, and on a GPU side by side. So one that finds
// a line which another has asked for may still have to wait for it.
Footprint::Fetch Footprint::load(const LinePart& part, const Toucher& toucher) {
  auto& line = line_of(part, toucher);
  if (!std::exchange(line.is_read, true)) {
    line.reader = toucher.instruction;
  }
  auto fetch = mark(line, part, toucher, &Sector::read);
  if (fetch.sectors > 0) {
    line.arrival = toucher.clock + fetch.latency_cycles;
  }
  fetch.latency_cycles =
      std::clamp(line.arrival - toucher.clock, l1_latency_cycles, dram_latency_cycles);
  return fetch;
}

Footprint::Fetch Footprint::store(const LinePart& part, const Toucher& toucher) {
  auto& line = line_of(part, toucher);
  const auto pause_cycles = toucher.clock - line.last_touch;
  const bool was_written = std::exchange(line.is_written, true);
  if (!was_written) {
    line.writer = toucher.instruction;
  }
  auto fetch = mark(line, part, toucher, &Sector::written);
  fetch.follows_at_once = was_written && fetch.sectors == 0 && pause_cycles > 0 &&
                          pause_cycles <= longest_merging_cycles;
  return fetch;
}

Footprint::Fetch Footprint::update(const LinePart& part, const Toucher& toucher, unsigned turns) {
  const auto fetch = load(part, toucher);
  store(part, toucher);
  auto& line = lines_.at(part.line);
  line.writer = toucher.instruction;
  line.atomic_turns += turns;
  return {.latency_cycles = std::max(fetch.latency_cycles, l2_latency_cycles)};
}

void Footprint::revisit(const LinePart& part, bool is_store) {
  lines_.at(part.line).revisits += part.sectors();
  has_scattered_stores_ |= is_store;
}

// DRAM moves whole sectors. Where a few blocks have each taken a part of one, the blocks of a large
// launch would take the rest.
std::int64_t Footprint::streamed_bytes(const Sector& sector, std::uint32_t bytes, bool is_large) {
  if (bytes == 0 || (!is_large && sector.sharers >= sharers_of_table)) {
    return 0;
  }
  if (!is_large && sector.blocks > 1) {
    return std::popcount(bytes);
  }
  return sector_bytes;
}

void Footprint::add_to(std::span<InstructionCounts> instructions, std::uint64_t blocks) const {
  const bool is_large = blocks >= blocks_of_large_launch;
  std::pair<std::uint64_t, std::uint32_t> busiest;  // its turns and its instruction
  for (const auto& [address, line] : lines_) {
    auto& reader = instructions[line.reader].counts;
    auto& writer = instructions[line.writer].counts;
    unsigned sharers = 0;
    for (const auto& sector : line.sectors) {
      reader.distinct_bytes += std::popcount(sector.read);
      writer.distinct_bytes += std::popcount(sector.written);
      reader.streamed_bytes += streamed_bytes(sector, sector.read, is_large);
      writer.streamed_bytes += streamed_bytes(sector, sector.written, is_large);
      // To write a part of a sector, L2 first fetches the rest.
      if (sector.written != ~0U && sector.read == 0 && (is_large || sector.blocks == 1)) {
        writer.streamed_bytes += streamed_bytes(sector, sector.written, is_large);
      }
      sharers = std::max<unsigned>(sharers, sector.sharers);
    }
    if (sharers < sharers_of_table) {
      const std::int64_t returns = line.returns + (has_scattered_stores_ ? line.revisits : 0);
      (line.is_read ? reader : writer).returned_bytes += returns * sector_bytes;
    }
    if (sharers >= std::min<std::uint64_t>(sharers_of_table, blocks - 1)) {
      busiest = std::max(busiest, std::pair(line.atomic_turns, line.writer));
    }
  }
  instructions[busiest.second].counts.contended_atomics += static_cast<std::int64_t>(busiest.first);
}

}  // namespace twinptx::emulator::counting
