// What each warp has lately done with flags, locks and fences. The clocks tell that an order is
// missing, and this tells which instruction was meant to give it.
//
// For each lane it keeps the latest run of each instruction. Of the blocks that have ended, it
// keeps the first and the latest.
#pragma once

#include <deque>
#include <unordered_map>

#include "emulator/checks/races/happens_before.h"

namespace twinptx::emulator {

struct FlagEvent {
  const Site* site = nullptr;
  unsigned warp = 0;
  Mask lanes = 0;
  StrongEffect effect;
  std::uint64_t sequence = 0;  // among those of the launch
  Time time = 0;
  Time block_floor = 0;
  Time warp_floor = 0;
  Address origin = 0;  // these two are not for a fence
  std::array<std::uint32_t, warp_size> offsets{};

  [[nodiscard]] bool is_fence() const { return site->bytes == 0; }
  [[nodiscard]] bool has(unsigned lane) const { return (lanes & lane_bit(lane)) != 0; }
  [[nodiscard]] bool takes(unsigned lane) const {
    return (lanes & effect.takes & lane_bit(lane)) != 0;
  }
  [[nodiscard]] bool frees(unsigned lane) const {
    return (lanes & effect.frees & lane_bit(lane)) != 0;
  }
  [[nodiscard]] Address address(unsigned lane) const { return origin + offsets[lane]; }
};

using WarpEvents = std::vector<FlagEvent>;
using BlockEvents = std::array<WarpEvents, warp_size>;

class FlagLog {
 public:
  void add_fence(const WarpOrder& warp, Mask lanes, const Site& site);
  // For an atomic or volatile access; `outcome` is null unless it is an atomic.
  StrongEffect add_access(const WarpOrder& warp, const WarpAccess& access, const Site& site,
                          const AtomicOutcome* outcome);
  void end_block(std::uint64_t number);

  // Null if it has none, or they have been dropped.
  [[nodiscard]] const BlockEvents* events_of(std::uint64_t block) const;
  [[nodiscard]] bool has_dropped_any() const { return has_dropped_any_; }

 private:
  static FlagEvent& add(WarpEvents& events, const Site& site, Mask lanes);
  void stamp(FlagEvent& event, const WarpOrder& warp);

  std::unordered_map<std::uint64_t, BlockEvents> blocks_;
  std::uint64_t sequence_ = 0;
  std::size_t first_bytes_ = 0;  // of the ended blocks that stay
  std::size_t latest_bytes_ = 0;
  std::deque<std::uint64_t> latest_;
  bool has_dropped_any_ = false;
};

}  // namespace twinptx::emulator
