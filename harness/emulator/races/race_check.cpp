#include "emulator/races/race_check.h"

#include "emulator/races/race_report.h"

namespace twinptx::emulator {
namespace {

using CellRow = std::array<Cell, warp_size>;

constexpr std::size_t most_deferred_reads = 2048;

constexpr unsigned plane_pair(unsigned first) { return 3U << first; }

// How the accesses in a row of cells stand to the lanes that now come to them.
struct Relation {
  Mask unordered = 0;
  Mask other_warp = 0;  // of the unordered ones, like the next two
  Mask other_block = 0;
  Mask never_ordered = 0;  // before any access that this launch has yet to make
};

template <class Test>
[[gnu::always_inline]] inline Mask lanes_where(const Test& test) {
  Mask lanes = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    lanes |= test(lane) ? lane_bits[lane] : 0;
  }
  return lanes;
}

// Works on whole rows: the lanes of one access mostly find one or two earlier events.
class AccessCheck {
 public:
  AccessCheck(Warp& warp, const Span& span, const Site& site, Time time)
      : warp_(warp),
        span_(span),
        site_(site),
        history_(warp.grid->machine.history),
        shadow_(*span.buffer->shadow),
        event_{site.number, warp.index, time, static_cast<Word>(warp.block->number),
               static_cast<Word>(history_.current().work.number)},
        parts_(site.bytes >> shadow_.cell_shift) {
    const auto shift = shadow_.cell_shift;
    const auto start = span.origin + shadow_.skew;
    const auto rest = static_cast<Word>(start & ((1U << shift) - 1));
    base_ = start >> shift;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      indices_[lane] = (span.offsets[lane] + rest) >> shift;
    }
    is_run_ = span.shape == Span::Shape::contiguous && parts_ == 1;
  }

  void run(unsigned conflicts, bool remembers, const StoredValues* values) {
    values_ = values;
    for (unsigned part = 0; part < parts_; ++part, ++base_) {
      for_each_lane(conflicts & shadow_.used_planes, [&](unsigned plane) { check(plane); });
      if (remembers) {
        remember();
      }
    }
  }

 private:
  void gather(unsigned plane, CellRow& __restrict row) const {
    const Cell* __restrict cells = shadow_.planes[plane]->cells() + base_;
    // Reading a page that is not there would cost a page fault, and writing it a second one.
    const auto is_touched = [&](unsigned lane) {
      return shadow_.planes[plane]->is_touched(base_ + indices_[lane]);
    };
    if (span_.shape != Span::Shape::scattered && !is_touched(0) && !is_touched(warp_size - 1)) {
      row.fill(0);
    } else if (is_run_) {
      std::memcpy(row.data(), cells + indices_[0], sizeof row);
    } else if (span_.shape == Span::Shape::uniform) {
      row.fill(cells[indices_[0]]);
    } else {
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        row[lane] = cells[indices_[lane]];
      }
    }
  }

  void relate_event(const CellRow& row, Mask lanes, Relation& relation) const {
    const auto& event = history_.event(row[first_lane(lanes)]);
    const bool same_launch = event.work == event_.work;
    const bool same_block = same_launch && event.block == event_.block;
    const bool same_warp = same_block && event.warp == event_.warp;
    const auto& order = warp_.order;
    if (same_block
            ? event.time < warp_.block->order.floor || (same_warp && event.time < order.floor)
            : span_.buffer->is_shared || (!same_launch && history_.precedes_launch(event))) {
      return;
    }
    if (same_warp) {
      lanes &= lanes_where([&](unsigned lane) { return row[lane] % warp_size != lane; });
    }
    if (same_launch && (!order.threads.empty() || (same_warp && !order.lane_floors.empty()) ||
                        warp_.block->order.common.acquired)) {
      for_each_lane(lanes, [&](unsigned lane) {
        const bool known =
            has_acquired(warp_, lane, event.block, event.warp, row[lane] % warp_size, event.time);
        lanes &= known ? ~lane_bit(lane) : all_lanes;
      });
    }
    const auto& grid = warp_.grid->order;
    relation.unordered |= lanes;
    relation.other_warp |= same_warp ? 0 : lanes;
    relation.other_block |= same_block ? 0 : lanes;
    relation.never_ordered |=
        same_launch && event.block < grid.ended_blocks && !grid.any_release ? lanes : 0;
  }

  Relation relate(unsigned plane, Mask lanes, CellRow& row) const {
    Relation relation;
    if ((shadow_.used_planes & 1U << plane) == 0) {
      return relation;
    }
    gather(plane, row);
    for (unsigned events = 0; lanes != 0; ++events) {
      const auto first = row[first_lane(lanes)];
      const auto alike =
          events < 3
              ? lanes & lanes_where([&](unsigned lane) { return (row[lane] ^ first) < warp_size; })
              : lanes & -lanes;
      if (first != 0) {
        relate_event(row, alike, relation);
      }
      lanes &= ~alike;
    }
    return relation;
  }

  [[gnu::noinline]] void report(unsigned lane, Cell earlier, bool in_this_access) {
    if ((reported_ & lane_bit(lane)) != 0 &&
        reported_sites_[lane] == history_.event(earlier).site) {
      return;
    }
    reported_ |= lane_bit(lane);
    reported_sites_[lane] = history_.event(earlier).site;
    judge_race({warp_, span_, site_, lane, values_}, earlier, in_this_access);
  }

  void check(unsigned plane) {
    CellRow row;
    const auto relation = relate(plane, span_.lanes, row);
    for_each_lane(relation.unordered, [&](unsigned lane) { report(lane, row[lane], false); });
    if (plane == plain_writes) {
      unordered_writes_ = relation.unordered;
    }
  }

  Plane& use(unsigned plane) {
    shadow_.used_planes |= 1U << plane;
    return shadow_.plane(plane);
  }

  // Returns the lanes whose cell another lane has taken first.
  Mask store(unsigned index, Mask lanes) {
    auto& plane = use(index);
    Cell* const cells = plane.cells() + base_;
    const auto first = history_.add(event_);
    if (is_run_ && lanes == all_lanes) {
      plane.touch(base_ + indices_[0]);
      plane.touch(base_ + indices_[warp_size - 1]);
      write_row<Cell>(cells + indices_[0], 0, all_lanes,
                      [&](unsigned lane) { return first + lane; });
      return 0;
    }
    Mask late = 0;
    Mask stored = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      plane.touch(base_ + indices_[lane]);
      auto& cell = cells[indices_[lane]];
      if (const auto other = cell ^ first; other < warp_size && (stored & lane_bit(other)) != 0 &&
                                           indices_[other] == indices_[lane]) {
        late |= lane_bit(lane);
      } else {
        cell = first + lane;
        stored |= lane_bit(lane);
      }
    });
    return late;
  }

  void clear(unsigned planes) {
    for_each_lane(planes & shadow_.used_planes, [&](unsigned index) {
      const auto& plane = *shadow_.planes[index];
      Cell* const cells = plane.cells() + base_;
      if (is_run_ && plane.is_touched(base_ + indices_[0]) &&
          plane.is_touched(base_ + indices_[warp_size - 1])) {
        std::fill_n(cells + indices_[0], warp_size, 0);
        return;
      }
      for_each_lane(span_.lanes, [&](unsigned lane) {
        if (plane.is_touched(base_ + indices_[lane])) {
          cells[indices_[lane]] = 0;
        }
      });
    });
  }

  // The second plane keeps a write that raced with the latest one: if the two stored one value, a
  // later store of another makes it an error after all.
  void remember_write() {
    for_each_lane(unordered_writes_, [&](unsigned lane) {
      const auto at = base_ + indices_[lane];
      auto& second = use(plain_writes + 1);
      second.touch(at);
      second.cells()[at] = shadow_.planes[plain_writes]->cells()[at];
    });
    clear(~plane_pair(plain_writes));
    if (const auto late = store(plain_writes, span_.lanes); late != 0) {
      for_each_lane(late, [&](unsigned lane) {
        report(lane, shadow_.planes[plain_writes]->cells()[base_ + indices_[lane]], true);
      });
      store(plain_writes + 1, late & ~unordered_writes_);
    }
  }

  // Of many unordered accesses, two stay: the oldest, and one as far from it as possible.
  void remember_among(unsigned plane, Mask lanes) {
    CellRow row;
    const auto first = relate(plane, lanes, row);
    const auto replacing = lanes & ~first.unordered;
    lanes =
        (first.unordered & ~first.never_ordered) | (replacing != 0 ? store(plane, replacing) : 0);
    if (lanes != 0) {
      const auto second = relate(plane + 1, lanes, row);
      lanes &=
          ~((second.other_warp & ~first.other_warp) | (second.other_block & ~first.other_block));
    }
    if (lanes != 0) {
      store(plane + 1, lanes);
    }
  }

  void remember() {
    if (site_.scope == Scope::none && site_.writes) {
      remember_write();
      return;
    }
    auto lanes = span_.lanes;
    if (span_.shape == Span::Shape::uniform) {
      lanes = (lanes & -lanes) | std::bit_floor(lanes);
    }
    if (site_.scope == Scope::none) {
      remember_among(plain_reads, lanes);
      return;
    }
    // Whatever follows a thread's look at a flag or ticket also follows the writes that it saw.
    if (site_.writes ? site_.is_used : site_.is_tested) {
      clear(plane_pair(strong_writes));
    }
    remember_among(site_.writes ? strong_writes : strong_reads, lanes);
  }

  Warp& warp_;
  const Span& span_;
  const Site& site_;
  History& history_;
  Shadow& shadow_;
  AccessEvent event_;
  unsigned parts_;
  const StoredValues* values_ = nullptr;
  std::uint64_t base_ = 0;
  bool is_run_ = false;  // the lanes' cells follow each other
  Mask unordered_writes_ = 0;
  Mask reported_ = 0;
  alignas(32) std::array<Word, warp_size> indices_;  // from base_
  std::array<Word, warp_size> reported_sites_;
};

[[gnu::target_clones("avx2", "default"), gnu::flatten]] void check_cells(
    Warp& warp, const Span& span, const Site& site, Time time, unsigned conflicts, bool remembers,
    const StoredValues* values) {
  AccessCheck(warp, span, site, time).run(conflicts, remembers, values);
}

unsigned conflicting_planes(const Site& site, const Shadow& shadow) {
  unsigned planes =
      site.writes ? plane_pair(plain_writes) | plane_pair(plain_reads) : 1U << plain_writes;
  if (site.scope == Scope::none || shadow.has_block_scope || carries_volatile_data(site)) {
    planes |= plane_pair(strong_writes) | (site.writes ? plane_pair(strong_reads) : 0);
  }
  return planes;
}

// A barrier orders all earlier accesses to shared memory.
void enter_interval(const ThreadBlock& block, Shadow& shadow) {
  if (const std::pair interval(block.number, block.order.floor); shadow.interval != interval) {
    shadow.interval = interval;
    shadow.used_planes = 0;
    shadow.deferred_reads.clear();
  }
}

void remember_deferred_reads(ThreadBlock& block, Shadow& shadow) {
  for (const auto& read : shadow.deferred_reads) {
    check_cells(block.warps[read.warp], read.span, *read.site, read.time, 0, true, nullptr);
  }
  shadow.deferred_reads.clear();
}

void check_transfers(Warp& warp, const Span& span, const Site& site, const StoredValues* values) {
  auto& machine = warp.grid->machine;
  auto& shadow = *span.buffer->shadow;
  if (const auto& work = machine.history.current().work; shadow.launch != work.number) {
    shadow.launch = work.number;
    shadow.add_work(work);
    shadow.concurrent_transfers = concurrent_transfers(machine, shadow);
  }
  if (shadow.concurrent_transfers.empty()) {
    return;
  }
  const auto [lowest, highest] = std::ranges::minmax(span.offsets);
  for (const auto& transfer : shadow.concurrent_transfers) {
    if ((transfer.writes || site.writes) && span.origin + lowest < transfer.end &&
        transfer.first < span.origin + highest + site.bytes) {
      for_each_lane(span.lanes, [&](unsigned lane) {
        if (span.offset(lane) < transfer.end && transfer.first < span.offset(lane) + site.bytes) {
          report_race_with_transfer({warp, span, site, lane, values}, transfer);
        }
      });
    }
  }
}

}  // namespace

void check_races(Warp& warp, const Span& span, const Site& site, const StoredValues* values) {
  auto& buffer = *span.buffer;
  auto& block = *warp.block;
  auto& history = warp.grid->machine.history;
  auto& shadow = buffer.shadow ? *buffer.shadow : history.shadow_of(buffer);
  if (site.bytes >> shadow.cell_shift == 0) {
    shadow.narrow_to(static_cast<unsigned>(std::countr_zero(site.bytes)));
  }
  bool defers = false;
  if (buffer.is_shared) {
    enter_interval(block, shadow);
    defers = !site.writes && site.scope == Scope::none;
    if (site.writes || shadow.deferred_reads.size() == most_deferred_reads) {
      remember_deferred_reads(block, shadow);
    }
    if (defers) {
      shadow.deferred_reads.emplace_back(span, &site, warp.index, block.order.now);
    }
  } else {
    shadow.has_block_scope = shadow.has_block_scope || site.scope == Scope::block;
    check_transfers(warp, span, site, values);
  }
  const auto conflicts = conflicting_planes(site, shadow);
  if (!defers || (conflicts & shadow.used_planes) != 0) {
    history.keep_within_limit(*warp.grid);
    check_cells(warp, span, site, block.order.now, conflicts, !defers, values);
  }
  if (site.scope != Scope::none) {
    order_access(warp, span, site);
  }
}

}  // namespace twinptx::emulator
