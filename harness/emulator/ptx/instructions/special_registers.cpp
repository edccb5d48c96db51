// Special registers (PTX ISA chapter 10). A cluster is one block.
#include <cassert>

#include "emulator/core/worker.h"
#include "emulator/ptx/decoder.h"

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

template <WarpValue value>
std::uint64_t unclustered(Warp& warp, std::size_t axis) {
  if (const auto blocks = volume(warp.grid->kernel.info.cluster.value_or(Dim3{1, 1, 1}));
      blocks > 1) {
    throw Error("it asks for its place in a cluster of {} blocks, and clusters are not emulated",
                blocks)
        .hint("run this kernel on a GPU");
  }
  return value(warp, axis);
}

// The clock runs at 1 GHz.
std::uint64_t read_clock(Warp& warp, std::size_t /*axis*/) { return read_device_clock(warp); }

std::uint64_t read_clock_high(Warp& warp, std::size_t axis) { return read_clock(warp, axis) >> 32; }

constexpr std::pair<SpecialRegister, WarpValue> warp_values[] = {
    {SpecialRegister::ntid,
     [](Warp& warp, std::size_t axis) -> std::uint64_t { return warp.grid->launch.block[axis]; }},
    {SpecialRegister::ctaid, block_index},
    {SpecialRegister::nctaid, grid_size},
    {SpecialRegister::clusterid, unclustered<block_index>},
    {SpecialRegister::nclusterid, unclustered<grid_size>},
    {SpecialRegister::cluster_ctaid, unclustered<always<0>>},
    {SpecialRegister::cluster_nctaid, unclustered<always<1>>},
    {SpecialRegister::cluster_ctarank, unclustered<always<0>>},
    {SpecialRegister::cluster_nctarank, unclustered<always<1>>},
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
    const bool has_clusters = warp.grid->kernel.info.cluster.has_value();
    write_predicate(frame, slot, mask, has_clusters ? all_lanes : 0);
  };
}

}  // namespace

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
