// Special registers (PTX ISA chapter 10). A cluster is one block.
#include "emulator/core/worker.h"
#include "emulator/ptx/decoder.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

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
  if (const auto blocks = warp.grid->kernel.info.cluster_blocks; blocks > 1) {
    throw Error("it asks for its place in a cluster of {} blocks, and clusters are not emulated",
                blocks)
        .hint("run this kernel on a GPU");
  }
  return value(warp, axis);
}

// Each look takes a microsecond at 1 GHz, so that a kernel which waits for the clock soon ends.
std::uint64_t read_clock(Warp& warp, std::size_t /*axis*/) {
  ++warp.worker->progress;
  ++warp.block->branch_inputs;
  return warp.worker->nanoseconds += 1000;
}

std::uint64_t read_clock_high(Warp& warp, std::size_t axis) { return read_clock(warp, axis) >> 32; }

// The tables are never destroyed: the destructor of a static object may launch a kernel.
WarpValue warp_value(std::string_view name) {
  using Axis = std::size_t;
  using Value = std::uint64_t;
  static const auto& values = *new std::unordered_map<std::string_view, WarpValue>{
      {"%ntid", [](Warp& warp, Axis axis) -> Value { return warp.grid->launch.block[axis]; }},
      {"%ctaid", block_index},
      {"%nctaid", grid_size},
      {"%clusterid", unclustered<block_index>},
      {"%nclusterid", unclustered<grid_size>},
      {"%cluster_ctaid", unclustered<always<0>>},
      {"%cluster_nctaid", unclustered<always<1>>},
      {"%cluster_ctarank", unclustered<always<0>>},
      {"%cluster_nctarank", unclustered<always<1>>},
      {"%warpid", [](Warp& warp, Axis) -> Value { return warp.index; }},
      {"%nwarpid", always<64>},
      {"%smid",
       [](Warp& warp, Axis) -> Value {
         return warp.block->number % std::max(warp.grid->settings.multiprocessors, 1U);
       }},
      {"%nsmid", [](Warp& warp, Axis) -> Value { return warp.grid->settings.multiprocessors; }},
      {"%gridid", [](Warp& warp, Axis) -> Value { return warp.grid->number; }},
      {"%clock", read_clock},
      {"%clock64", read_clock},
      {"%clock_hi", read_clock_high},
      {"%globaltimer", read_clock},
      {"%globaltimer_lo", read_clock},
      {"%globaltimer_hi", read_clock_high},
      {"%dynamic_smem_size",
       [](Warp& warp, Axis) -> Value { return warp.grid->launch.dynamic_shared_bytes; }},
      {"%total_smem_size",
       [](Warp& warp, Axis) -> Value {
         return warp.grid->launch.dynamic_shared_bytes + warp.grid->kernel.info.shared_bytes;
       }},
      {"%envreg0", always<0>},
      {"%envreg1", [](Warp& warp, Axis) -> Value { return warp.grid->workspace >> 32; }},
      {"%envreg2", [](Warp& warp, Axis) -> Value { return warp.grid->workspace & all_lanes; }},
  };
  const auto found = values.find(name);
  return found == values.end() ? nullptr : found->second;
}

LaneValue lane_value(std::string_view name) {
  static const auto& values = *new std::unordered_map<std::string_view, LaneValue>{
      {"%laneid", [](unsigned lane) { return lane; }},
      {"%lanemask_eq", lane_bit},
      {"%lanemask_lt", [](unsigned lane) { return ~(all_lanes << lane); }},
      {"%lanemask_le", [](unsigned lane) { return ~(all_lanes << lane << 1); }},
      {"%lanemask_ge", [](unsigned lane) { return all_lanes << lane; }},
      {"%lanemask_gt", [](unsigned lane) { return all_lanes << lane << 1; }},
  };
  const auto found = values.find(name);
  return found == values.end() ? nullptr : found->second;
}

}  // namespace

bool is_clock(std::string_view name) {
  const auto value = warp_value(before(name, "."));
  return value == read_clock || value == read_clock_high;
}

// Only the lanes in the mask are written: for the others, the slot may hold a live register.
Action read_special(std::string_view name, Slot slot, std::string_view type) {
  if (name == "%is_explicit_cluster" && type == ".pred") {
    return [=](Warp& warp, Word* frame, Mask mask) {
      write_predicate(frame, slot, mask,
                      warp.grid->kernel.info.cluster_blocks != 0 ? all_lanes : 0);
    };
  }
  const bool wide = slot_words(type) > warp_size;
  const auto base = before(name, ".");
  const auto axis = std::string_view("xyz").find(after(name, "."));
  if (axis > 2 || type == ".pred") {
    return {};
  }
  if (const auto value = warp_value(base)) {
    return [=](Warp& warp, Word* frame, Mask mask) {
      fill_row(frame, slot, mask, value(warp, axis), wide);
    };
  }
  if (base == "%tid" && !wide) {
    return [=](Warp& warp, Word* frame, Mask mask) {
      const auto* indices = &warp.worker->thread_indices[axis][std::size_t{warp.index} * warp_size];
      write_row<Word>(frame, slot, mask, [indices](std::size_t lane) { return indices[lane]; });
    };
  }
  if (const auto value = lane_value(base); value != nullptr && !wide) {
    return [=](Warp&, Word* frame, Mask mask) { write_row<Word>(frame, slot, mask, value); };
  }
  return {};
}

}  // namespace twinptx::emulator
