// Compares one access with the cells of a shadow, and enters it there.
#include "emulator/checks/races/race_check.h"
#include "emulator/checks/races/race_report.h"

namespace twinptx::emulator {
namespace {

using CellRow = std::array<ShadowCell, warp_size>;

// How the accesses in a row of cells stand to the lanes that now come to them.
struct Relation {
  Mask unordered = 0;
  Mask other_warp = 0;  // of the unordered ones, like the next two
  Mask other_block = 0;
  Mask never_ordered = 0;  // before any access that this launch has yet to make
};

// Works on whole rows: the lanes of one access mostly find one or two earlier events.
class AccessCheck {
 public:
  AccessCheck(Warp& warp, const WarpAccess& access, const Site& site, Time time)
      : warp_(warp),
        access_(access),
        site_(site),
        history_(warp.grid->machine.history),
        shadow_(*access.buffer->shadow),
        event_{site.number, warp.index, time, static_cast<Word>(warp.block->number),
               static_cast<Word>(history_.current().work.number)},
        parts_(site.bytes >> shadow_.cell_shift) {
    const auto shift = shadow_.cell_shift;
    const auto start = access.origin + shadow_.skew;
    const auto rest = static_cast<Word>(start & ((1U << shift) - 1));
    base_ = start >> shift;
    for_each_vector([&](unsigned lane) {
      store_u32x8(&indices_[lane], (load_u32x8(&access.offsets[lane]) + rest) >> shift);
    });
    has_runs_ = access.vector_shape == WarpAccess::Shape::contiguous && parts_ == 1;
    is_run_ = has_runs_ && access.shape == WarpAccess::Shape::contiguous;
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
  // Reading a page that is not there would cost a page fault, and writing it a second one.
  void gather(const Plane& plane, CellRow& row) const {
    const auto is_there = [&](unsigned lane) { return plane.is_touched(base_ + indices_[lane]); };
    const ShadowCell* const cells = plane.cells() + base_;
    for_each_vector([&](unsigned lane) {
      const auto cell = [&](unsigned at) {
        return is_there(lane + at) ? cells[indices_[lane + at]] : 0;
      };
      if (access_.vector_shape == WarpAccess::Shape::uniform) {
        store_u32x8(&row[lane], U32x8{} + cell(0));
      } else if (has_runs_) {
        store_u32x8(&row[lane], is_there(lane) || is_there(lane + vector_lanes - 1)
                                    ? load_u32x8(cells + indices_[lane])
                                    : U32x8{});
      } else {
        store_u32x8(&row[lane],
                    U32x8{cell(0), cell(1), cell(2), cell(3), cell(4), cell(5), cell(6), cell(7)});
      }
    });
  }

  void relate_event(const CellRow& row, Mask lanes, Relation& relation) const {
    const auto& event = history_.event(row[first_lane(lanes)]);
    const bool same_launch = event.work == event_.work;
    const bool same_block = same_launch && event.block == event_.block;
    const bool same_warp = same_block && event.warp == event_.warp;
    const auto& order = warp_.order;
    if (same_block
            ? event.time < warp_.block->order.floor || (same_warp && event.time < order.floor)
            : access_.buffer->is_shared || (!same_launch && history_.precedes_launch(event))) {
      return;
    }
    if (same_warp) {
      lanes &= lanes_where([&](unsigned lane) {
        return load_u32x8(&row[lane]) % warp_size != vector_indices + lane;
      });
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
    gather(*shadow_.planes[plane], row);
    for (unsigned events = 0; lanes != 0; ++events) {
      const auto first = row[first_lane(lanes)];
      const auto alike = events < 3 ? lanes & lanes_where([&](unsigned lane) {
                                        return (load_u32x8(&row[lane]) ^ first) / warp_size == 0;
                                      })
                                    : lanes & -lanes;
      if (first != 0) {
        relate_event(row, alike, relation);
      }
      lanes &= ~alike;
    }
    return relation;
  }

  [[gnu::noinline]] void report(unsigned lane, ShadowCell earlier, bool in_this_access) {
    if ((reported_ & lane_bit(lane)) != 0 &&
        reported_sites_[lane] == history_.event(earlier).site) {
      return;
    }
    reported_ |= lane_bit(lane);
    reported_sites_[lane] = history_.event(earlier).site;
    judge_race({warp_, access_, site_, lane, values_}, earlier, in_this_access);
  }

  void check(unsigned plane) {
    CellRow row;
    const auto relation = relate(plane, access_.lanes, row);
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
    const auto base = base_;
    ShadowCell* const cells = plane.cells() + base;
    const auto first = history_.add(event_);
    Mask late = 0;
    Mask pending = lanes;
    if (has_runs_) {
      for_each_vector([&](unsigned lane) {
        auto* run = cells + indices_[lane];
        // Vectors may overlap each other, and then the lanes go one by one.
        if (!is_run_ && overlaps_earlier_vector(lane)) {
          return;
        }
        plane.touch(base + indices_[lane]);
        plane.touch(base + indices_[lane] + vector_lanes - 1);
        const auto kept = lanes == all_lanes ? U32x8{} : load_u32x8(run);
        store_u32x8(run, (lanes & vector_bits << lane) != 0 ? first + lane + vector_indices : kept);
        pending &= ~(0xffU << lane);
      });
    }
    for_each_lane(pending, [&](unsigned lane) {
      auto& cell = cells[indices_[lane]];
      if (!plane.is_touched(base + indices_[lane])) {
        plane.touch(base + indices_[lane]);
      } else if (const auto other = cell ^ first; other < warp_size && other != lane &&
                                                  (lanes & lane_bit(other)) != 0 &&
                                                  indices_[other] == indices_[lane]) {
        late |= lane_bit(lane);
        return;
      }
      cell = first + lane;
    });
    return late;
  }

  [[nodiscard]] bool overlaps_earlier_vector(unsigned lane) const {
    bool overlaps = false;
    for (unsigned other = 0; other < lane; other += vector_lanes) {
      overlaps =
          overlaps || indices_[lane] - indices_[other] + vector_lanes - 1 < 2 * vector_lanes - 1;
    }
    return overlaps;
  }

  void clear(unsigned planes) {
    for_each_lane(planes & shadow_.used_planes, [&](unsigned index) {
      const auto& plane = *shadow_.planes[index];
      ShadowCell* const cells = plane.cells() + base_;
      if (is_run_ && plane.is_touched(base_ + indices_[0]) &&
          plane.is_touched(base_ + indices_[warp_size - 1])) {
        std::fill_n(cells + indices_[0], warp_size, 0);
        return;
      }
      for_each_lane(access_.lanes, [&](unsigned lane) {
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
    if (const auto late = store(plain_writes, access_.lanes); late != 0) {
      for_each_lane(late, [&](unsigned lane) {
        report(lane, shadow_.planes[plain_writes]->cells()[base_ + indices_[lane]], true);
      });
      store(plain_writes + 1, late & ~unordered_writes_);
    }
  }

  // Of many unordered accesses, two stay: the oldest, and one as far from it as possible.
  void remember_among(unsigned index, Mask lanes) {
    CellRow row;
    const auto first = relate(index, lanes, row);
    const auto ordered = lanes & ~first.unordered;
    lanes = (first.unordered & ~first.never_ordered) | (ordered != 0 ? store(index, ordered) : 0);
    if (lanes != 0) {
      const auto second = relate(index + 1, lanes, row);
      lanes &=
          ~((second.other_warp & ~first.other_warp) | (second.other_block & ~first.other_block));
    }
    if (lanes != 0) {
      store(index + 1, lanes);
    }
  }

  void remember() {
    if (site_.scope == Scope::none && site_.writes) {
      remember_write();
      return;
    }
    auto lanes = access_.lanes;
    if (access_.shape == WarpAccess::Shape::uniform) {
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
  const WarpAccess& access_;
  const Site& site_;
  History& history_;
  Shadow& shadow_;
  AccessEvent event_;
  unsigned parts_;
  const StoredValues* values_ = nullptr;
  std::uint64_t base_ = 0;
  bool is_run_ = false;    // the lanes' cells follow each other
  bool has_runs_ = false;  // those of each vector do
  Mask unordered_writes_ = 0;
  Mask reported_ = 0;
  alignas(32) std::array<Word, warp_size> indices_;  // from base_
  std::array<Word, warp_size> reported_sites_;
};

}  // namespace

TWINPTX_VECTOR_CODE void check_cells(Warp& warp, const WarpAccess& access, const Site& site,
                                     Time time, unsigned conflicts, bool remembers,
                                     const StoredValues* values) {
  AccessCheck(warp, access, site, time).run(conflicts, remembers, values);
}

}  // namespace twinptx::emulator
