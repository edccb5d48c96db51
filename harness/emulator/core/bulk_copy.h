// A copy that one thread starts, and that then goes on by itself: what it has yet to do.
// bulk_copies.h has the functions.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "emulator/core/rows.h"
#include "emulator/core/site.h"
#include "emulator/device.h"

namespace twinptx::emulator {

struct MicroOp;
struct Warp;

// Operations that complete in the order of their start, and that one wait can cover.
enum class AsyncQueue : std::uint8_t {
  mbarrier,      // the copies of one thread that signal one mbarrier
  group_reads,   // the reads by one thread's groups of bulk copies
  group_writes,  // and their writes
  warpgroup,     // the matrix operations of four warps
};

// An operation's place in its queue.
struct AsyncTicket {
  AsyncQueue queue = AsyncQueue::mbarrier;
  Warp* warp = nullptr;  // that has started it
  unsigned lane = 0;
  Address barrier = 0;
  std::uint32_t sequence = 0;  // from 1; the copies of one group share it
};

// A copy is cut into aligned pieces of 1, 2, 4, 8 or 16 bytes.
inline constexpr unsigned piece_widths = 5;
inline constexpr unsigned widest_piece_bytes = 16;

// Those of one instruction, by the logarithm of the width.
struct CopySites {
  std::array<const Site*, piece_widths> reads{};
  std::array<const Site*, piece_widths> writes{};
  const Site* barrier = nullptr;
};

struct CopyPiece {
  Address to = 0;
  Address from = 0;  // 0 for bytes of BulkCopy::fill
};

// Puts one piece into its place, where that is more than a plain copy.
using StorePiece = std::function<void(std::byte* to, const std::byte* from, unsigned bytes)>;

struct BulkCopy {
  AsyncTicket ticket;  // with no barrier, the copy belongs to a group
  Mask lanes = 0;      // that have asked for it; the ticket has the first
  const MicroOp* op = nullptr;
  CopySites sites;
  std::array<std::vector<CopyPiece>, piece_widths> pieces;
  std::array<std::byte, widest_piece_bytes> fill{};
  StorePiece store;            // not for `fill`, unless the copy has no other source
  bool has_source = true;      // it is no store of values from registers
  std::uint32_t bytes = 0;     // that it counts on its mbarrier
  bool shares_source = false;  // with the copy to another block of the same multicast
};

// The present phase of one mbarrier.
struct MbarrierPhase {
  bool is_awaited = false;
  unsigned starved_rounds = 0;  // see note_round_of_waits
  std::int64_t expected_bytes = 0;
  std::int64_t copied_bytes = 0;  // by the copies that have started
  // The thread that last announced bytes, or else one that has started a copy.
  Warp* warp = nullptr;
  unsigned lane = 0;
  const Site* site = nullptr;
  const Site* copy = nullptr;  // the latest
};

}  // namespace twinptx::emulator
