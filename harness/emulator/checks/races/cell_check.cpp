#include "emulator/checks/races/cell_check.h"

#include <algorithm>
#include <cstring>

#include "emulator/checks/races/race_report.h"
#include "emulator/core/simd.h"

namespace twinptx::emulator {
namespace {

using CellRow = std::array<ShadowCell, warp_size>;

// After this many different epochs in a row of cells, looking for lanes that share one is in vain.
constexpr unsigned most_grouped_epochs = 3;

Mask lowest_lane(Mask lanes) { return lanes & -lanes; }

// How the accesses in a row of cells stand to the lanes that now come to them.
struct Relation {
  Mask unordered = 0;
  Mask other_warp = 0;  // of the unordered ones, like the next three
  Mask other_block = 0;
  Mask other_launch = 0;
  Mask never_ordered = 0;  // before any access that this launch has yet to make
  Mask recent = 0;         // ordered or not, another thread of this launch may yet race with them
};

// Works on whole rows: the lanes of one access mostly find one or two earlier epochs.
class AccessCheck {
 public:
  AccessCheck(const CheckedAccess& access, Time time)
      : access_(access),
        where_(access.where),
        site_(access.site),
        warp_(access.warp),
        history_(access.state.history),
        shadow_(access.shadow),
        epoch_{site_.number, warp_.index, time, static_cast<Word>(warp_.block->number),
               static_cast<Word>(history_.current().work.number)},
        parts_(site_.bytes >> shadow_.cell_shift) {
    const auto shift = shadow_.cell_shift;
    const auto start = where_.origin + shadow_.skew;
    const auto rest = static_cast<Word>(start & ((1U << shift) - 1));
    base_ = start >> shift;
    for_each_vector([&](unsigned lane) {
      store_u32x8(&indices_[lane], (load_u32x8(&where_.offsets[lane]) + rest) >> shift);
    });
    has_runs_ = where_.vector_shape == WarpAccess::Shape::contiguous && parts_ == 1;
    is_run_ = has_runs_ && where_.shape == WarpAccess::Shape::contiguous;
  }

  void run(PlaneSet conflicts, bool records) {
    for (; part_ < parts_; ++part_, ++base_) {
      for_each_lane(conflicts & shadow_.used_planes, [&](unsigned plane) { check(plane); });
      if (same_values_ != 0) {
        check_replaced();
      }
      if (records) {
        record();
      }
    }
  }

 private:
  [[nodiscard]] std::uint64_t cell_of(unsigned lane) const { return base_ + indices_[lane]; }

  // Reading a page that is not there would cost a page fault, and writing it a second one.
  void gather(const Plane& plane, CellRow& row) const {
    const auto is_there = [&](unsigned lane) { return plane.is_touched(cell_of(lane)); };
    const ShadowCell* const cells = plane.cells() + base_;
    for_each_vector([&](unsigned lane) {
      const auto cell = [&](unsigned at) {
        return is_there(lane + at) ? cells[indices_[lane + at]] : 0;
      };
      U32x8 gathered{};
      if (where_.vector_shape == WarpAccess::Shape::uniform) {
        gathered += cell(0);
      } else if (!has_runs_) {
        gathered = U32x8{cell(0), cell(1), cell(2), cell(3), cell(4), cell(5), cell(6), cell(7)};
      } else if (is_there(lane) || is_there(lane + vector_lanes - 1)) {
        gathered = load_u32x8(cells + indices_[lane]);
      }
      store_u32x8(&row[lane], gathered);
    });
  }

  [[nodiscard]] bool have_one_clock(Mask lanes) const {
    bool are_alike = lanes != 0;
    if (are_alike && !warp_.threads.empty()) {
      const auto& first = warp_.threads[first_lane(lanes)].clocks.acquired;
      for_each_lane(lanes, [&](unsigned lane) {
        are_alike = are_alike && warp_.threads[lane].clocks.acquired == first;
      });
    }
    return are_alike;
  }

  // Those of `lanes` whose earlier access no vector clock or lane floor covers.
  [[nodiscard]] Mask not_acquired(const Epoch& epoch, const CellRow& row, Mask lanes) const {
    // All lanes of an agent have one time, and all of a warp mostly know the same of it.
    if (access_.state.agents.is_agent(epoch.block) && have_one_clock(lanes)) {
      return has_acquired(warp_, first_lane(lanes), epoch.of_lane(0)) ? 0 : lanes;
    }
    for_each_lane(lanes, [&](unsigned lane) {
      if (has_acquired(warp_, lane, epoch.of_lane(lane_of(row[lane])))) {
        lanes &= ~lane_bit(lane);
      }
    });
    return lanes;
  }

  // Likewise for an access by another launch, which may be an ancestor.
  [[gnu::noinline]] [[nodiscard]] Mask not_inherited(const Epoch& epoch, const CellRow& row,
                                                     Mask lanes) const {
    if (const auto* const past = history_.past_of_ancestor(epoch)) {
      for_each_lane(lanes, [&](unsigned lane) {
        if (covers(*past, epoch.of_lane(lane_of(row[lane])))) {
          lanes &= ~lane_bit(lane);
        }
      });
    }
    return lanes;
  }

  [[nodiscard]] bool is_recent(const Epoch& epoch) const {
    if (epoch.work != epoch_.work) {
      return false;
    }
    return !where_.buffer->is_shared ||
           (epoch.block == epoch_.block && epoch.time >= warp_.block->floor);
  }

  // Whether the access was to this shared variable in a block that has ended.
  [[nodiscard]] bool is_of_other_copy(const Epoch& epoch) const {
    const auto& cluster = *warp_.block->cluster;
    return where_.buffer->is_shared && epoch.block < cluster.first_agent &&
           !cluster.has_block(epoch.block);
  }

  // The happens-before test, cheapest case first. The cells of `lanes` have one epoch.
  void relate_epoch(const CellRow& row, Mask lanes, Relation& relation) const {
    const auto& epoch = history_.epoch_of(row[first_lane(lanes)]);
    const auto& block = *warp_.block;
    const bool same_launch = epoch.work == epoch_.work;
    const bool same_block = same_launch && epoch.block == epoch_.block;
    const bool same_warp = same_block && epoch.warp == epoch_.warp;
    if (is_recent(epoch)) {
      relation.recent |= lanes;
    }
    if (same_block) {
      if (epoch.time < block.floor || (same_warp && epoch.time < warp_.floor)) {
        return;  // a barrier lies between
      }
    } else if (is_of_other_copy(epoch) || (!same_launch && history_.precedes_launch(epoch))) {
      return;  // or streams order the launches
    }
    if (same_warp) {  // a thread never races with itself
      lanes &= lanes_where([&](unsigned lane) {
        return load_u32x8(&row[lane]) % warp_size != vector_indices + lane;
      });
    }
    const bool may_have_acquired = !warp_.threads.empty() ||
                                   (same_warp && !warp_.lane_floors.empty()) ||
                                   block.common.acquired;
    if (same_launch && may_have_acquired) {
      lanes = not_acquired(epoch, row, lanes);
    } else if (!same_launch) {
      lanes = not_inherited(epoch, row, lanes);
    }
    relation.unordered |= lanes;
    if (!same_warp) {
      relation.other_warp |= lanes;
    }
    if (!same_block) {
      relation.other_block |= lanes;
    }
    if (!same_launch) {
      relation.other_launch |= lanes;
    }
    if (same_launch && epoch.block < block.launch->ended_blocks && !block.launch->any_release) {
      relation.never_ordered |= lanes;
    }
  }

  // Fills `row` too, if the plane is in use.
  Relation relate(unsigned plane, Mask lanes, CellRow& row) const {
    Relation relation;
    if ((shadow_.used_planes & one_plane(plane)) == 0) {
      return relation;
    }
    gather(*shadow_.planes[plane], row);
    for (unsigned epochs = 0; lanes != 0; ++epochs) {
      const auto first = row[first_lane(lanes)];
      const auto has_that_epoch = [&](unsigned lane) {
        return (load_u32x8(&row[lane]) ^ first) / warp_size == 0;
      };
      Mask alike = lowest_lane(lanes);
      if (epochs < most_grouped_epochs) {
        alike = lanes & lanes_where(has_that_epoch);
      }
      if (first != 0) {
        relate_epoch(row, alike, relation);
      }
      lanes &= ~alike;
    }
    return relation;
  }

  // A wide access finds the same race in each of its cells, and that counts once. But the
  // second plane may have a thread that is farther off.
  [[gnu::noinline]] void report(unsigned lane, ShadowCell earlier, bool in_this_access) {
    const auto& epoch = history_.epoch_of(earlier);
    const Word site = epoch.site;
    const auto scope = scope_between(access_, epoch);
    if ((reported_ & lane_bit(lane)) != 0 && reported_sites_[lane] == site &&
        reported_scopes_[lane] >= scope) {
      return;
    }
    reported_scopes_[lane] = scope;
    reported_ |= lane_bit(lane);
    reported_sites_[lane] = site;
    if (judge_race(access_, lane, earlier, in_this_access) && !in_this_access) {
      same_values_ |= lane_bit(lane);
    }
  }

  // Two stores of one value are harmless, but what came before the earlier one may not be.
  [[gnu::noinline]] void check_replaced() const {
    CellRow row;
    for_each_lane(relate(replaced_accesses, same_values_, row).unordered,
                  [&](unsigned lane) { judge_replaced_access(access_, lane, row[lane]); });
  }

  [[gnu::noinline]] void check_coherence(const CellRow& writes, Mask lanes) const {
    for_each_lane(lanes, [&](unsigned lane) {
      if (writes[lane] != 0 && history_.is_current(history_.epoch_of(writes[lane]))) {
        report_stale_read(access_, lane, writes[lane]);
      }
    });
  }

  [[gnu::noinline]] void check_proxy(const CellRow& writes, Mask lanes) const {
    ShadowCell previous = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      if (writes[lane] == 0 || writes[lane] == previous) {
        return;
      }
      previous = writes[lane];
      const auto& epoch = history_.epoch_of(previous);
      if (history_.is_current(epoch) && !access_.state.agents.is_agent(epoch.block) &&
          !is_of_other_copy(epoch)) {
        judge_proxy_order(access_, lane, previous);
      }
    });
  }

  void check(unsigned plane) {
    CellRow row;
    const auto relation = relate(plane, where_.lanes, row);
    for_each_lane(relation.unordered, [&](unsigned lane) { report(lane, row[lane], false); });
    if (site_.is_non_coherent || access_.is_overtaken) {
      check_coherence(row, where_.lanes & ~relation.unordered);
    }
    if (site_.proxy != Proxy::generic && (plane == plain_writes || plane == strong_writes)) {
      check_proxy(row, where_.lanes & ~relation.unordered);
    }
    if (plane == plain_writes) {
      unordered_writes_ = relation.unordered;
      recent_writes_ = relation.recent;
    }
  }

  Plane& use(unsigned plane) {
    shadow_.used_planes |= one_plane(plane);
    return shadow_.plane(plane);
  }

  [[nodiscard]] bool overlaps_earlier_vector(unsigned lane) const {
    for (unsigned other = 0; other < lane; other += vector_lanes) {
      if (indices_[lane] - indices_[other] + vector_lanes - 1 < 2 * vector_lanes - 1) {
        return true;
      }
    }
    return false;
  }

  // Stores eight cells at a time. Returns the lanes that must go one by one, as their runs overlap.
  Mask store_runs(Plane& plane, ShadowCell first, Mask lanes) {
    const auto base = base_;
    ShadowCell* const cells = plane.cells() + base;
    Mask pending = lanes;
    for_each_vector([&](unsigned lane) {
      if (!is_run_ && overlaps_earlier_vector(lane)) {
        return;
      }
      auto* run = cells + indices_[lane];
      plane.touch(base + indices_[lane]);
      plane.touch(base + indices_[lane] + vector_lanes - 1);
      U32x8 stored = first + lane + vector_indices;
      if (lanes != all_lanes) {
        stored = (lanes & vector_bits << lane) != 0 ? stored : load_u32x8(run);
      }
      store_u32x8(run, stored);
      pending &= ~(0xffU << lane);
    });
    return pending;
  }

  // Returns the lanes whose cell another lane has taken first.
  Mask store(unsigned index, Mask lanes) {
    auto& plane = use(index);
    const auto first = history_.add(epoch_);
    const Mask pending = has_runs_ ? store_runs(plane, first, lanes) : lanes;
    const auto base = base_;
    ShadowCell* const cells = plane.cells() + base;
    Mask late = 0;
    for_each_lane(pending, [&](unsigned lane) {
      auto& cell = cells[indices_[lane]];
      if (!plane.is_touched(base + indices_[lane])) {
        plane.touch(base + indices_[lane]);
      } else if (is_taken_by(cell ^ first, lane, lanes)) {
        late |= lane_bit(lane);
        return;
      }
      cell = first + lane;
    });
    return late;
  }

  // `other` is below 32 only if the cell has this epoch, which an earlier turn of a loop shares.
  [[nodiscard]] bool is_taken_by(Word other, unsigned lane, Mask lanes) const {
    return other < warp_size && other != lane && (lanes & lane_bit(other)) != 0 &&
           indices_[other] == indices_[lane];
  }

  void clear(PlaneSet planes) {
    for_each_lane(planes & shadow_.used_planes, [&](unsigned index) {
      const auto& plane = *shadow_.planes[index];
      ShadowCell* const cells = plane.cells() + base_;
      if (is_run_ && plane.is_touched(cell_of(0)) && plane.is_touched(cell_of(warp_size - 1))) {
        std::fill_n(cells + indices_[0], warp_size, 0);
        return;
      }
      for_each_lane(where_.lanes, [&](unsigned lane) {
        if (plane.is_touched(cell_of(lane))) {
          cells[indices_[lane]] = 0;
        }
      });
    });
  }

  // Those whose store changes the bytes of their present cell.
  [[gnu::noinline]] [[nodiscard]] Mask changing_lanes(Mask lanes) const {
    if (access_.values == nullptr) {
      return 0;
    }
    const auto first = part_ << shadow_.cell_shift;
    for_each_lane(lanes, [&](unsigned lane) {
      std::array<std::byte, widest_access_bytes> value;
      access_.values->get(lane, value.data());
      if (std::memcmp(&value[first], where_.at(lane) + first, 1U << shadow_.cell_shift) == 0) {
        lanes &= ~lane_bit(lane);
      }
    });
    return lanes;
  }

  void store_replaced(const CellRow& row, Mask lanes) {
    auto& plane = use(replaced_accesses);
    if (is_run_ && lanes == all_lanes) {
      plane.touch(cell_of(0));
      plane.touch(cell_of(warp_size - 1));
      std::ranges::copy(row, plane.cells() + cell_of(0));
      return;
    }
    for_each_lane(lanes, [&](unsigned lane) {
      plane.touch(cell_of(lane));
      plane.cells()[cell_of(lane)] = row[lane];
    });
  }

  // Keeps the accesses of one plane, but no write of the same value. Returns the lanes with none.
  Mask keep_replaced(PlaneIndex index, Mask lanes) {
    if (lanes == 0 || (shadow_.used_planes & one_plane(index)) == 0) {
      return lanes;
    }
    CellRow row;
    gather(*shadow_.planes[index], row);
    Mask kept = lanes & lanes_where([&](unsigned lane) { return load_u32x8(&row[lane]) != 0; });
    if (index == plain_writes) {
      kept = changing_lanes(kept);
    }
    if (kept != 0) {
      store_replaced(row, kept);
    }
    return lanes & ~kept;
  }

  // The lanes that have kept an access of their own since they last synchronised, as in a loop. No
  // other could race with more.
  [[nodiscard]] Mask with_own_replaced(Mask lanes) const {
    if (lanes == 0 || (shadow_.used_planes & one_plane(replaced_accesses)) == 0) {
      return 0;
    }
    CellRow row;
    gather(*shadow_.planes[replaced_accesses], row);
    const auto cell = row[first_lane(lanes)];
    auto kept = history_.epoch_of(cell);
    kept.site = epoch_.site;
    if (kept != epoch_) {
      return 0;
    }
    const auto first = cell - lane_of(cell);
    return lanes_where(
        [&](unsigned lane) { return load_u32x8(&row[lane]) == first + lane + vector_indices; });
  }

  // A read or an atomic came after the last plain write, and so stands for that too.
  //
  // To keep all would double the cells of every update in place. So that is done only for a store
  // to one address, such as that of a flag or a total, and where the launch has written before.
  void keep_replaced_accesses() {
    auto lanes = recent_writes_;
    if (where_.shape == WarpAccess::Shape::uniform) {
      lanes = lowest_lane(where_.lanes);
    }
    lanes &= ~with_own_replaced(lanes);
    for (const auto index : {plain_reads, strong_writes, plain_writes}) {
      lanes = keep_replaced(index, lanes);
    }
  }

  // A plain write replaces all that came before: what follows it in order follows those too.
  //
  // The second plane keeps a write that raced with the latest one: if the two stored one value, a
  // later store of another makes it an error after all.
  void record_write() {
    keep_replaced_accesses();
    for_each_lane(unordered_writes_, [&](unsigned lane) {
      const auto at = cell_of(lane);
      auto& second = use(plain_writes + 1);
      second.touch(at);
      second.cells()[at] = shadow_.planes[plain_writes]->cells()[at];
    });
    clear(both_planes(plain_reads) | both_planes(strong_writes) | both_planes(strong_reads));
    if (const auto late = store(plain_writes, where_.lanes); late != 0) {
      for_each_lane(late, [&](unsigned lane) {
        report(lane, shadow_.planes[plain_writes]->cells()[cell_of(lane)], true);
      });
      store(plain_writes + 1, late & ~unordered_writes_);
    }
  }

  [[gnu::noinline]] void note_displaced(PlaneIndex kind, const CellRow& row, Mask lanes) {
    for_each_lane(lanes, [&](unsigned lane) {
      const auto& work = history_.launch_of(history_.epoch_of(row[lane])).work;
      const auto first = (cell_of(lane) << shadow_.cell_shift) - shadow_.skew;
      shadow_.note_displaced(work, kind, first, first + (1U << shadow_.cell_shift));
    });
  }

  // Of many unordered accesses, two stay: the oldest, and one as far from it as possible.
  void record_among(PlaneIndex index, Mask lanes) {
    CellRow row;
    const auto first = relate(index, lanes, row);
    Mask for_second = first.unordered & ~first.never_ordered;
    if (const auto ordered = lanes & ~first.unordered; ordered != 0) {
      for_second |= store(index, ordered);
    }
    if (for_second == 0) {
      return;
    }
    const auto second = relate(index + 1, for_second, row);
    const auto already_farther =
        (second.other_warp & ~first.other_warp) | (second.other_block & ~first.other_block);
    for_second &= ~already_farther;
    if ((for_second & second.other_launch) != 0) {
      note_displaced(index, row, for_second & second.other_launch);
    }
    if (for_second != 0) {
      store(index + 1, for_second);
    }
  }

  // The lanes of a volatile store, against the first that has the same address.
  [[gnu::noinline]] void check_own_lanes() {
    for_each_lane(where_.lanes & ~lowest_lane(where_.lanes), [&](unsigned lane) {
      const Mask alike = where_.lanes & lanes_where([&](unsigned first) {
                           return load_u32x8(&indices_[first]) == indices_[lane];
                         });
      if (const auto other = first_lane(alike); other != lane) {
        judge_race(access_, lane, history_.add(epoch_) + other, true);
      }
    });
  }

  void record() {
    if (!site_.is_strong() && site_.writes) {
      record_write();
      return;
    }
    if (site_.is_volatile && part_ == 0 && where_.shape != WarpAccess::Shape::contiguous &&
        role_of(site_) == StrongRole::data_store) {
      check_own_lanes();
    }
    auto lanes = where_.lanes;
    if (where_.shape == WarpAccess::Shape::uniform) {
      lanes = lowest_lane(lanes) | std::bit_floor(lanes);  // only two can stay
    }
    if (!site_.is_strong()) {
      record_among(plain_reads, lanes);
      return;
    }
    // Whatever follows a thread's read of a flag or ticket also follows the writes that it saw.
    const bool depends_on_value = site_.writes ? site_.is_used : site_.is_tested;
    if (depends_on_value) {
      clear(both_planes(strong_writes));
    }
    record_among(site_.writes ? strong_writes : strong_reads, lanes);
  }

  const CheckedAccess& access_;
  const WarpAccess& where_;
  const Site& site_;
  const WarpOrder& warp_;
  History& history_;
  Shadow& shadow_;
  Epoch epoch_;
  unsigned parts_;  // the cells of one lane
  unsigned part_ = 0;
  std::uint64_t base_ = 0;  // moves from part to part
  bool is_run_ = false;     // the lanes' cells follow each other
  bool has_runs_ = false;   // those of each eight lanes do
  Mask unordered_writes_ = 0;
  Mask recent_writes_ = 0;
  Mask same_values_ = 0;  // the lanes that have raced with a store of their own value
  Mask reported_ = 0;
  alignas(32) std::array<Word, warp_size> indices_;  // of each lane's cell, from base_
  std::array<Word, warp_size> reported_sites_;
  std::array<findings::RaceScope, warp_size> reported_scopes_;
};

}  // namespace

TWINPTX_VECTOR_CODE void check_cells(const CheckedAccess& access, Time time, PlaneSet conflicts,
                                     bool records) {
  AccessCheck(access, time).run(conflicts, records);
}

}  // namespace twinptx::emulator
