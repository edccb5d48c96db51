// Special registers (PTX ISA chapter 10).
#include <cassert>

#include "emulator/core/worker.h"
#include "emulator/ptx/decoder.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

using ptx::SpecialRegister;

using WarpValue = std::uint64_t (*)(Warp& warp, std::size_t axis);
using LaneValue = Word (*)(unsigned lane);

template <std::uint64_t value>
std::uint64_t always(Warp& /*warp*/, std::size_t /*axis*/) {
  return value;
}

std::uint64_t block_index(Warp& warp, std::size_t axis) { return warp.block->index[axis]; }
std::uint64_t grid_size(Warp& warp, std::size_t axis) { return warp.grid->launch.grid[axis]; }

std::uint64_t cluster_blocks(Warp& warp, std::size_t axis) {
  return cluster_size(*warp.grid)[axis];
}

std::uint64_t cluster_index(Warp& warp, std::size_t axis) {
  return block_index(warp, axis) / cluster_blocks(warp, axis);
}

std::uint64_t cluster_count(Warp& warp, std::size_t axis) {
  return grid_size(warp, axis) / cluster_blocks(warp, axis);
}

std::uint64_t index_in_cluster(Warp& warp, std::size_t axis) {
  return block_index(warp, axis) % cluster_blocks(warp, axis);
}

// The clock runs at 1 GHz.
std::uint64_t read_clock(Warp& warp, std::size_t /*axis*/) { return read_device_clock(warp); }

std::uint64_t read_clock_high(Warp& warp, std::size_t axis) { return read_clock(warp, axis) >> 32; }

constexpr std::pair<SpecialRegister, WarpValue> warp_values[] = {
    {SpecialRegister::ntid,
     [](Warp& warp, std::size_t axis) -> std::uint64_t { return warp.grid->launch.block[axis]; }},
    {SpecialRegister::ctaid, block_index},
    {SpecialRegister::nctaid, grid_size},
    {SpecialRegister::clusterid, cluster_index},
    {SpecialRegister::nclusterid, cluster_count},
    {SpecialRegister::cluster_ctaid, index_in_cluster},
    {SpecialRegister::cluster_nctaid, cluster_blocks},
    {SpecialRegister::cluster_ctarank,
     [](Warp& warp, std::size_t) -> std::uint64_t { return warp.block->rank; }},
    {SpecialRegister::cluster_nctarank,
     [](Warp& warp, std::size_t) { return volume(cluster_size(*warp.grid)); }},
    {SpecialRegister::warpid, [](Warp& warp, std::size_t) -> std::uint64_t { return warp.index; }},
    {SpecialRegister::nwarpid, always<64>},
    {SpecialRegister::smid,
     [](Warp& warp, std::size_t) -> std::uint64_t {
       return warp.block->number % std::max(warp.grid->settings.multiprocessors, 1U);
     }},
    {SpecialRegister::nsmid,
     [](Warp& warp, std::size_t) -> std::uint64_t { return warp.grid->settings.multiprocessors; }},
    {SpecialRegister::gridid,
     [](Warp& warp, std::size_t) -> std::uint64_t { return warp.grid->number; }},
    {SpecialRegister::clock, read_clock},
    {SpecialRegister::clock64, read_clock},
    {SpecialRegister::clock_hi, read_clock_high},
    {SpecialRegister::globaltimer, read_clock},
    {SpecialRegister::globaltimer_lo, read_clock},
    {SpecialRegister::globaltimer_hi, read_clock_high},
    {SpecialRegister::dynamic_smem_size,
     [](Warp& warp, std::size_t) -> std::uint64_t {
       return warp.grid->launch.dynamic_shared_bytes;
     }},
    {SpecialRegister::total_smem_size,
     [](Warp& warp, std::size_t) -> std::uint64_t {
       return warp.grid->launch.dynamic_shared_bytes + warp.grid->kernel.info.shared_bytes;
     }},
    {SpecialRegister::aggr_smem_size,
     [](Warp& warp, std::size_t) -> std::uint64_t {
       return warp.grid->launch.dynamic_shared_bytes + warp.grid->kernel.info.shared_bytes +
              reserved_shared_capacity;
     }},
    {SpecialRegister::reserved_smem_offset_cap, always<reserved_shared_capacity>},
    {SpecialRegister::envreg0, always<0>},
    {SpecialRegister::envreg1,
     [](Warp& warp, std::size_t) -> std::uint64_t { return warp.grid->workspace >> 32; }},
    {SpecialRegister::envreg2,
     [](Warp& warp, std::size_t) -> std::uint64_t { return warp.grid->workspace & all_lanes; }},
};

constexpr std::pair<SpecialRegister, LaneValue> lane_values[] = {
    {SpecialRegister::laneid, [](unsigned lane) { return lane; }},
    {SpecialRegister::lanemask_eq, lane_bit},
    {SpecialRegister::lanemask_lt, [](unsigned lane) { return ~(all_lanes << lane); }},
    {SpecialRegister::lanemask_le, [](unsigned lane) { return ~(all_lanes << lane << 1); }},
    {SpecialRegister::lanemask_ge, [](unsigned lane) { return all_lanes << lane; }},
    {SpecialRegister::lanemask_gt, [](unsigned lane) { return all_lanes << lane << 1; }},
};

// Null if the table has no row for it.
template <class Reader, std::size_t count>
Reader reader_of(SpecialRegister special,
                 const std::pair<SpecialRegister, Reader> (&table)[count]) {
  for (const auto& [row, reader] : table) {
    if (row == special) {
      return reader;
    }
  }
  return nullptr;
}

Action read_special_predicate(SpecialRegister special, Slot slot) {
  if (special != SpecialRegister::is_explicit_cluster) {
    return {};
  }
  return [=](Warp& warp, Word* frame, Mask mask) {
    const bool has_clusters = stated_cluster(*warp.grid).has_value();
    write_predicate(frame, slot, mask, has_clusters ? all_lanes : 0);
  };
}

}  // namespace

std::optional<std::uint32_t> offset_in_reserved_shared(SpecialRegister special) {
  switch (special) {
    case SpecialRegister::reserved_smem_offset_begin:
    case SpecialRegister::reserved_smem_offset_0:
    case SpecialRegister::reserved_smem_offset_1:
      return 0;
    case SpecialRegister::reserved_smem_offset_end:
      return reserved_shared_in_use;
    default:
      return std::nullopt;
  }
}

// As an H200 has them, with no profiler to set the counters going.
std::optional<std::uint32_t> fixed_special(std::string_view name) {
  const auto counter = parse_integer<unsigned>(before(after(name, "%pm"), "_64"));
  if (counter && *counter < 8) {
    return 0;
  }
  const auto environment = parse_integer<unsigned>(after(name, "%envreg")).value_or(0);
  if (environment < 3 || environment > 31) {
    return std::nullopt;
  }
  return environment == 10 ? reserved_shared_in_use : std::uint32_t{environment == 6};
}

// Only the lanes in the mask are written: for the others, the slot may hold a live register.
Action read_special(SpecialRegister special, std::size_t axis, Slot slot, Type type) {
  assert(axis < 3);
  if (type == Type::pred) {
    return read_special_predicate(special, slot);
  }
  const bool wide = slot_words(type) > warp_size;
  if (const auto value = reader_of(special, warp_values)) {
    return [=](Warp& warp, Word* frame, Mask mask) {
      fill_row(frame, slot, mask, value(warp, axis), wide);
    };
  }
  if (special == SpecialRegister::tid && !wide) {
    return [=](Warp& warp, Word* frame, Mask mask) {
      const auto* indices = &warp.worker->thread_indices[axis][std::size_t{warp.index} * warp_size];
      write_row<Word>(frame, slot, mask, [indices](std::size_t lane) { return indices[lane]; });
    };
  }
  if (const auto value = reader_of(special, lane_values); value != nullptr && !wide) {
    return [=](Warp&, Word* frame, Mask mask) { write_row<Word>(frame, slot, mask, value); };
  }
  return {};
}

}  // namespace twinptx::emulator
