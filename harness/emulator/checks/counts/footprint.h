// The global memory that one launch has touched, line by line. It says how far away a load finds
// its data, and what a larger launch would move and contend for.
//
// A block finds in L1 what it has touched before, and in L2 what another block has. But on a full
// card each warp has only a small part of both, so a line is gone once its warp has moved on.
#pragma once

#include <span>
#include <unordered_map>

#include "emulator/checks/counts/request.h"

namespace twinptx::emulator::counting {

// Measured by benchmarks/cost/rates.cu on an H200. They define counts, and so hold for every card.
inline constexpr std::int64_t shared_latency_cycles = 30;
inline constexpr std::int64_t l1_latency_cycles = 36;
inline constexpr std::int64_t l2_latency_cycles = 280;
inline constexpr std::int64_t dram_latency_cycles = 700;

class Footprint {
 public:
  struct Toucher {
    std::uint64_t block = 0;
    unsigned warp = 0;
    std::uint32_t instruction = 0;
    std::int64_t clock = 0;  // of its warp
    std::uint64_t& traffic;  // likewise: the sectors that it has brought into the caches
  };
  struct Fetch {
    unsigned sectors = 0;  // that the block did not have
    std::int64_t latency_cycles = 0;
    bool follows_wait = false;     // its warp has waited for memory since the line was touched
    bool follows_at_once = false;  // it has just stored to the same sectors
  };

  Fetch load(const LinePart& part, const Toucher& toucher);
  Fetch store(const LinePart& part, const Toucher& toucher);
  // An atomic, which keeps others from the line for so many turns.
  Fetch update(const LinePart& part, const Toucher& toucher, unsigned turns);
  // The sectors were touched just now, and may have left the caches of a full card before that.
  // They do so only in a launch whose stores are scattered too: L2 keeps what is merely read.
  void revisit(const LinePart& part, bool is_store);

  // Adds distinct and streamed bytes to the instruction that first read or wrote each line, and
  // contended atomics to the last that updated the busiest.
  void add_to(std::span<InstructionCounts> instructions, std::uint64_t blocks) const;

 private:
  // Each mask has a bit for each byte.
  struct Sector {
    std::uint32_t read = 0;
    std::uint32_t written = 0;
    std::uint32_t of_last_block = 0;
    std::uint8_t blocks = 0;   // both stop at 255
    std::uint8_t sharers = 0;  // blocks that came for bytes which an earlier one had touched
    bool is_shared_by_last_block = false;
    bool is_evicted = false;
  };
  struct Line {
    std::array<Sector, line_sectors> sectors;
    std::uint64_t last_block = 0;
    std::int64_t arrival = 0;  // in that block's L1, by the clocks of its warps
    std::int64_t last_touch = 0;
    std::uint64_t atomic_turns = 0;
    std::uint64_t traffic = 0;  // of the last warp, when that touched it
    std::uint32_t returns = 0;  // of a sector, after it had left the caches
    std::uint32_t revisits = 0;
    std::uint32_t last_warp = 0;
    std::uint32_t reader = 0;
    std::uint32_t writer = 0;
    bool is_read = false;
    bool is_written = false;
  };

  Line& line_of(const LinePart& part, const Toucher& toucher);
  static Fetch mark(Line& line, const LinePart& part, const Toucher& toucher,
                    std::uint32_t Sector::* use);
  static std::int64_t streamed_bytes(const Sector& sector, std::uint32_t bytes, bool is_large);

  std::unordered_map<Address, Line> lines_;
  bool has_scattered_stores_ = false;
};

}  // namespace twinptx::emulator::counting
