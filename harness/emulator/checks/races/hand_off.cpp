#include "emulator/checks/races/hand_off.h"

#include <set>

#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

using findings::FenceFault;
using findings::HandOffSide;
using findings::RaceReason;

findings::RacePlace race_place(const Site& site) {
  return {instruction_of(site), site.borrows_line};
}

// One lane's part in an event.
struct FlagAccess {
  const FlagEvent* event = nullptr;
  unsigned lane = 0;

  explicit operator bool() const { return event != nullptr; }
  [[nodiscard]] const Site& site() const { return *event->site; }
  [[nodiscard]] Address address() const { return event->address(lane); }
  [[nodiscard]] bool stores() const { return (event->effect.stores & lane_bit(lane)) != 0; }
  [[nodiscard]] bool is_by(const ThreadTime& thread) const {
    return event->warp == thread.warp && lane == thread.lane;
  }
};

// One of the two racing accesses, with the events of its block.
struct Party {
  ThreadTime thread;
  const Site& site;
  const BlockEvents* events = nullptr;
  bool is_now = false;  // so all events have come before it

  template <class Visit>
  void for_each_flag_access(const Visit& visit) const {
    for (unsigned warp = 0; events != nullptr && warp < events->size(); ++warp) {
      for (const auto& event : (*events)[warp]) {
        for_each_lane(event.is_fence() ? 0 : event.lanes,
                      [&](unsigned lane) { visit(FlagAccess{&event, lane}); });
      }
    }
  }

  // Only a fence or a barrier advances the time. Between two, the order of the code has to do.
  [[nodiscard]] bool precedes(const FlagEvent& event) const {
    if (is_now || event.time != thread.time || event.is_fence()) {
      return !is_now && event.time > thread.time;
    }
    if (event.site->function != site.function) {
      return !event.site->is_tested;
    }
    return event.warp != thread.warp || event.site->number > site.number;
  }

  // The latest of the thread's own that `accepts`.
  template <class Accepts>
  [[nodiscard]] FlagAccess latest_own(const Accepts& accepts) const {
    FlagAccess latest;
    for_each_flag_access([&](FlagAccess each) {
      if (each.is_by(thread) && accepts(each) &&
          (!latest || each.event->sequence > latest.event->sequence)) {
        latest = each;
      }
    });
    return latest;
  }

  // Whether the thread sets a flag that another of its block polls, or the other way round.
  [[nodiscard]] bool has_flag_within_block() const {
    const auto own = latest_own([&](FlagAccess each) {
      return is_now ? each.site().is_polled : each.stores() && precedes(*each.event);
    });
    bool found = false;
    for_each_flag_access([&](FlagAccess each) {
      found |= own && each.address() == own.address() && !each.is_by(thread) &&
               (is_now ? each.stores() : each.site().is_polled);
    });
    return found;
  }

  // The access with which it has taken a lock that it holds.
  [[nodiscard]] FlagAccess held_lock() const {
    return latest_own([&](FlagAccess take) {
      if (!take.event->takes(take.lane) || precedes(*take.event)) {
        return false;
      }
      const auto free = latest_own([&](FlagAccess each) {
        return each.event->frees(each.lane) && each.address() == take.address();
      });
      if (!free || free.event->sequence < take.event->sequence) {
        return free || take.site().chooses_order() == OrderChosenBy::locks;
      }
      return precedes(*free.event);
    });
  }
};

struct FlagPair {
  FlagAccess set;
  FlagAccess read;
};

class HandOffFinder {
 public:
  HandOffFinder(const CheckedAccess& access, unsigned lane, const ThreadTime& earlier,
                const Site& earlier_site)
      : warp_(access.warp),
        log_(access.state.flags),
        earlier_{earlier, earlier_site, log_.events_of(earlier.block)},
        later_{{warp_.block->number, warp_.index, lane, warp_.block->now},
               access.site,
               log_.events_of(warp_.block->number),
               true},
        data_(access.where.buffer->address + access.where.offset(lane)),
        crosses_blocks_(earlier.block != later_.thread.block),
        is_released_(has_observed(warp_, lane, earlier)) {
    later_.for_each_flag_access([&](FlagAccess each) { note_read(each); });
    for (const auto* party : {&earlier_, &later_}) {
      party->for_each_flag_access([&](FlagAccess each) {
        if (each.site().counts && each.site().is_polled) {
          work_queues_.insert(each.address());
        }
      });
    }
    has_flags_within_block_ = earlier_.has_flag_within_block() || later_.has_flag_within_block();
  }

  [[nodiscard]] std::optional<IntendedOrder> find() const {
    if (auto faulty = find_faulty_hand_off()) {
      return faulty;
    }
    for (const auto* party : {&later_, &earlier_}) {
      if (const auto take = party->held_lock(); take && take.address() != data_) {
        return IntendedOrder{RaceReason::outside_lock, {.acquire = {race_place(take.site())}}};
      }
    }
    if (const auto early = find_pair(false);
        early.set && early.set.is_by(earlier_.thread) && !early.set.event->frees(early.set.lane)) {
      return IntendedOrder{RaceReason::early_flag, {.release = {race_place(early.set.site())}}};
    }
    return find_other_flag();
  }

 private:
  // For each address, the thread's own read is the best, and else the latest in its block.
  void note_read(FlagAccess read) {
    if (!read.site().is_tested || read.address() == data_) {
      return;
    }
    const auto worth = [&](FlagAccess each) {
      return std::tuple(each.is_by(later_.thread), reaches_later(each), each.event->sequence);
    };
    if (auto& known = reads_[read.address()]; !known || worth(read) > worth(known)) {
      known = read;
    }
  }

  // Whether it is the same thread's, or a barrier lies between.
  [[nodiscard]] bool reaches_later(FlagAccess read) const {
    const auto& event = *read.event;
    return read.is_by(later_.thread) || event.time < warp_.block->floor ||
           (event.warp == warp_.index && event.time < warp_.floor);
  }
  [[nodiscard]] bool is_reached_by_earlier(FlagAccess set) const {
    const auto& event = *set.event;
    const auto& thread = earlier_.thread;
    return set.is_by(thread) || thread.time < event.block_floor ||
           (event.warp == thread.warp && thread.time < event.warp_floor);
  }

  // Threads that share a work queue or a compare-and-swap loop pass nothing to each other. A ticket
  // that picks the last block is drawn only once.
  [[nodiscard]] bool is_shared_work(const FlagPair& pair) const {
    const auto& set = pair.set.site();
    if (set.counts && pair.read.site().counts) {
      return work_queues_.contains(pair.set.address());
    }
    return set.is_tested && set.location == pair.read.site().location;
  }

  [[nodiscard]] bool is_plausible(const FlagPair& pair) const {
    const auto& [set, read] = pair;
    const bool is_one_place = warp_.block->cluster->has_block(earlier_.thread.block) ||
                              !in_window(set.address(), shared_window);
    if (!is_one_place || set.event->sequence > read.event->sequence || is_shared_work(pair) ||
        (set.event == read.event && set.lane == read.lane)) {
      return false;
    }
    // Within a block, the barrier alone would be the cure. Under a lock, it would be none.
    const bool may_lack_barrier =
        crosses_blocks_ && !has_flags_within_block_ && !set.event->frees(set.lane);
    return may_lack_barrier || (is_reached_by_earlier(set) && reaches_later(read));
  }

  // The flag is set after the earlier access, or else before it.
  [[nodiscard]] FlagPair find_pair(bool is_set_after) const {
    const auto worth = [&](const FlagPair& pair) {
      return std::tuple(is_reached_by_earlier(pair.set) + reaches_later(pair.read),
                        pair.set.is_by(earlier_.thread) + pair.read.is_by(later_.thread),
                        pair.read.site().is_polled, pair.set.event->sequence);
    };
    FlagPair best;
    earlier_.for_each_flag_access([&](FlagAccess set) {
      const auto read = reads_.find(set.address());
      if (read == reads_.end() || !set.stores() || earlier_.precedes(*set.event) != is_set_after) {
        return;
      }
      if (const FlagPair pair{set, read->second};
          is_plausible(pair) && (!best.set || worth(pair) > worth(best))) {
        best = pair;
      }
    });
    return best;
  }

  [[nodiscard]] bool is_too_narrow(const Site& site) const {
    const bool is_in_cluster = warp_.block->cluster->has_block(earlier_.thread.block);
    return crosses_blocks_ && site.scope < (is_in_cluster ? Scope::cluster : Scope::device);
  }

  // Looks at the fences of the racing thread, and of the one that has accessed the flag.
  template <class IsBetween>
  [[nodiscard]] HandOffSide side_of(const Party& party, FlagAccess flag, bool needs_fence,
                                    const IsBetween& is_between) const {
    HandOffSide side{.flag = race_place(flag.site()),
                     .has_narrow_flag = is_too_narrow(flag.site()),
                     .is_fenced_by_clang = flag.site().is_fenced_by_clang};
    const FlagEvent* best = nullptr;
    const auto worth = [](const FlagEvent& fence) {
      return std::pair(fence.site->scope, fence.sequence);
    };
    for (const auto& [warp, lane] : {std::pair(party.thread.warp, party.thread.lane),
                                     std::pair(flag.event->warp, flag.lane)}) {
      for (const auto& event : (*party.events)[warp]) {
        if (event.is_fence() && event.has(lane) && is_between(event) &&
            (best == nullptr || worth(event) > worth(*best))) {
          best = &event;
        }
      }
    }
    if (best == nullptr && needs_fence) {
      side.fault = FenceFault::missing;
    } else if (best != nullptr && is_too_narrow(*best->site)) {
      side.fault = FenceFault::too_narrow;
      side.narrow_fence = race_place(*best->site);
    }
    return side;
  }

  [[nodiscard]] HandOffSide release_side(FlagAccess set) const {
    auto side = side_of(earlier_, set, !set.site().releases, [&](const FlagEvent& fence) {
      return fence.site->releases && !set.site().releases && earlier_.precedes(fence) &&
             fence.sequence < set.event->sequence;
    });
    side.lacks_barrier = !is_reached_by_earlier(set);
    return side;
  }

  [[nodiscard]] HandOffSide acquire_side(FlagAccess read, bool is_lock) const {
    const bool acquires = read.site().acquires || read.site().counts;
    const bool needs_fence = !acquires && (is_lock || !later_.site.is_strong());
    auto side = side_of(later_, read, needs_fence, [&](const FlagEvent& fence) {
      return fence.site->acquires && !acquires && fence.sequence > read.event->sequence;
    });
    side.lacks_barrier = !reaches_later(read);
    return side;
  }

  // The latest of those that the later thread has learnt of.
  [[nodiscard]] FlagAccess latest_wait(bool must_poll) const {
    FlagAccess latest;
    for (const auto& [address, read] : reads_) {
      const bool waits = read.site().is_polled && !read.site().counts &&
                         (!read.event->takes(read.lane) || read.site().may_lock);
      if (reaches_later(read) && (waits || !must_poll) &&
          (!latest || read.event->sequence > latest.event->sequence)) {
        latest = read;
      }
    }
    return latest;
  }

  [[nodiscard]] bool is_flag_itself() const {
    bool found = false;
    for (const auto* party : {&earlier_, &later_}) {
      party->for_each_flag_access([&](FlagAccess each) {
        found |= each.address() == data_ && (each.site().is_polled || each.event->frees(each.lane));
      });
    }
    return found;
  }

  [[nodiscard]] std::optional<IntendedOrder> find_faulty_hand_off() const {
    auto [set, read] = find_pair(true);
    if (!read && is_released_) {
      read = latest_wait(false);
    }
    if (!read) {
      return std::nullopt;
    }
    findings::HandOff hand_off{.is_lock = set ? set.event->frees(set.lane) : read.site().may_lock};
    hand_off.acquire = acquire_side(read, hand_off.is_lock);
    if (!is_released_) {
      hand_off.release = release_side(set);
    }
    const auto is_faulty = [](const HandOffSide& side) {
      return side.fault != FenceFault::none || side.has_narrow_flag || side.lacks_barrier;
    };
    if (!is_faulty(hand_off.release) && !is_faulty(hand_off.acquire)) {
      return std::nullopt;
    }
    const bool waits = read.site().is_polled || read.site().is_atomic;
    const bool lacks_barrier = hand_off.release.lacks_barrier || hand_off.acquire.lacks_barrier;
    return IntendedOrder{RaceReason::faulty_hand_off, hand_off,
                         waits && !lacks_barrier && !is_flag_itself()};
  }

  // A third thread may have been meant to pass the one flag on to the other.
  [[nodiscard]] std::optional<IntendedOrder> find_other_flag() const {
    const auto read = latest_wait(true);
    const bool is_one_warp = !crosses_blocks_ && earlier_.thread.warp == warp_.index;
    if (!read || is_one_warp) {
      return std::nullopt;
    }
    bool has_set_flag = earlier_.events == nullptr && log_.has_dropped_any();
    earlier_.for_each_flag_access([&](FlagAccess set) {
      has_set_flag |= set.stores() && set.address() != data_ && is_reached_by_earlier(set) &&
                      earlier_.precedes(*set.event) && set.event->sequence < read.event->sequence;
    });
    if (!has_set_flag) {
      return std::nullopt;
    }
    IntendedOrder order{RaceReason::other_flag, {.acquire = {race_place(read.site())}}};
    if (const auto* const fence = warp_.block->launch->block_fence; fence && crosses_blocks_) {
      order.hand_off.release = {.fault = FenceFault::too_narrow,
                                .narrow_fence = race_place(*fence)};
    }
    return order;
  }

  const WarpOrder& warp_;
  const FlagLog& log_;
  Party earlier_;
  Party later_;
  Address data_;
  bool crosses_blocks_;
  bool is_released_;                     // to a flag that the later thread has read
  bool has_flags_within_block_ = false;  // which were meant to take the place of a barrier
  std::map<Address, FlagAccess> reads_;
  std::set<Address> work_queues_;
};

}  // namespace

std::optional<IntendedOrder> intended_order(const CheckedAccess& access, unsigned lane,
                                            const ThreadTime& earlier, const Site& earlier_site) {
  return HandOffFinder(access, lane, earlier, earlier_site).find();
}

}  // namespace twinptx::emulator
