#include "emulator/semantics/memory/bulk_copy.h"

#include <cassert>

#include "emulator/core/access.h"
#include "emulator/core/bulk_copies.h"
#include "emulator/core/faults.h"
#include "emulator/core/mbarriers.h"
#include "emulator/semantics/atomic.h"
#include "emulator/semantics/memory/atomic_access.h"
#include "support/error.h"
#include "support/text.h"

namespace twinptx::emulator::semantics {
namespace {

using findings::CopyFault;

constexpr unsigned widest_piece = piece_widths - 1;

// Unlike an atomic, a copy keeps subnormals in global memory too.
U64 add_f32_with_subnormals(U64 old, U64 b, U64 c, bool /*shared*/) {
  return atomic::add_f32(old, b, c, true);
}

struct ReductionRow {
  Reduction reduction;
  std::array<std::optional<TensorType>, 3> types;
  AtomicFunction function;
};

// An H200 faults at any other pair.
constexpr ReductionRow reduction_rows[] = {
    {Reduction::add, {TensorType::u32, TensorType::s32, TensorType::u64}, atomic::add<U64>},
    {Reduction::add, {TensorType::f32}, add_f32_with_subnormals},
    {Reduction::add, {TensorType::f32_ftz}, atomic::add_f32},
    {Reduction::add, {TensorType::f64}, atomic::add_f64},
    {Reduction::add, {TensorType::f16}, atomic::on_halves<HalfForm::Kind::add, f16_format, false>},
    {Reduction::add,
     {TensorType::bf16},
     atomic::on_halves<HalfForm::Kind::add, bf16_format, false>},
    {Reduction::min, {TensorType::u32, TensorType::u64}, atomic::min<U64>},
    {Reduction::min, {TensorType::s32}, atomic::min<S32>},
    {Reduction::min, {TensorType::s64}, atomic::min<S64>},
    {Reduction::min, {TensorType::f16}, atomic::on_halves<HalfForm::Kind::min, f16_format, false>},
    {Reduction::min,
     {TensorType::bf16},
     atomic::on_halves<HalfForm::Kind::min, bf16_format, false>},
    {Reduction::max, {TensorType::u32, TensorType::u64}, atomic::max<U64>},
    {Reduction::max, {TensorType::s32}, atomic::max<S32>},
    {Reduction::max, {TensorType::s64}, atomic::max<S64>},
    {Reduction::max, {TensorType::f16}, atomic::on_halves<HalfForm::Kind::max, f16_format, false>},
    {Reduction::max,
     {TensorType::bf16},
     atomic::on_halves<HalfForm::Kind::max, bf16_format, false>},
    {Reduction::inc, {TensorType::u32}, atomic::inc},
    {Reduction::dec, {TensorType::u32}, atomic::dec},
    {Reduction::bit_and, {TensorType::u32, TensorType::s32, TensorType::u64}, atomic::bit_and},
    {Reduction::bit_or, {TensorType::u32, TensorType::s32, TensorType::u64}, atomic::bit_or},
    {Reduction::bit_xor, {TensorType::u32, TensorType::s32, TensorType::u64}, atomic::bit_xor},
};

// Each block gets the bytes, and the signal, at the addresses that the copy names in one of them.
void start_multicast(const BulkCopy& copy, Word ranks) {
  bool is_first = true;
  // The source is read once, and that ends with the wait in the copy's own block, if it is named.
  const auto own = ranks & lane_bit(copy.ticket.warp->block->rank);
  for (const Mask part : {own, ranks & ~own}) {
    for_each_lane(part, [&](unsigned rank) {
      auto each = copy;
      each.shares_source = !std::exchange(is_first, false);
      each.ticket.barrier = in_block(copy.ticket.barrier, rank);
      for (auto& pieces : each.pieces) {
        for (auto& piece : pieces) {
          piece.to = in_block(piece.to, rank);
        }
      }
      start_bulk_copy(std::move(each));
    });
  }
}

bool signals_its_target(const BulkCopy& copy) {
  const auto& warp = *copy.ticket.warp;
  return std::ranges::all_of(copy.pieces, [&](const auto& pieces) {
    const bool is_in_cluster = !pieces.empty() && owner_of(warp, pieces[0].to) != nullptr &&
                               owner_of(warp, copy.ticket.barrier) != nullptr;
    return !is_in_cluster || owner_of(warp, pieces[0].to) == owner_of(warp, copy.ticket.barrier);
  });
}

StorePiece store_of(const CopyForm& form, TensorType type) {
  if (!form.reduction) {
    return {};
  }
  auto store = reducing_store(*form.reduction, type);
  if (!store) {
    throw Error("it has no such reduction");
  }
  return store;
}

}  // namespace

CopySites make_copy_sites(const CopyForm& form, Reach from, Reach to, Proxy proxy,
                          const std::function<Site&(unsigned bytes)>& new_site) {
  CopySites sites;
  for (unsigned width = 0; width < piece_widths; ++width) {
    auto& read = new_site(1U << width);
    auto& write = new_site(1U << width);
    read.is_async = write.is_async = true;
    read.proxy = write.proxy = proxy;
    read.reads = true;
    read.reach = from;
    read.stays_in_block = true;
    write.reads = form.reduction.has_value();
    write.writes = true;
    write.reach = to;
    write.scope = form.reduction ? Scope::device : Scope::none;
    write.stored.fill(StoredAs::untyped);
    sites.reads[width] = &read;
    sites.writes[width] = &write;
  }
  auto& barrier = new_site(mbarrier_bytes);
  barrier.reads = true;
  barrier.reach = Reach::shared;
  barrier.scope = Scope::cluster;
  barrier.is_mbarrier = true;
  sites.barrier = &barrier;
  return sites;
}

StorePiece reducing_store(Reduction reduction, TensorType type) {
  const auto* const row = std::ranges::find_if(reduction_rows, [&](const ReductionRow& each) {
    return each.reduction == reduction && is_in(std::optional(type), each.types);
  });
  if (row == std::end(reduction_rows)) {
    return {};
  }
  return [function = row->function, each = element_bytes(type)](
             std::byte* to, const std::byte* from, unsigned bytes) {
    for (unsigned at = 0; at + each <= bytes; at += each) {
      U64 old = 0;
      U64 value = 0;
      std::memcpy(&old, to + at, each);
      std::memcpy(&value, from + at, each);
      const U64 result = function(old, value, 0, false);
      std::memcpy(to + at, &result, each);
    }
  };
}

void start_copies(Warp& warp, const Word* frame, Mask mask, const CopyForm& form,
                  const std::function<CopyOperandValues(unsigned lane)>& operands_of,
                  const std::function<void(BulkCopy& copy, unsigned lane)>& add_pieces) {
  while (mask != 0) {
    const auto lane = first_lane(mask);
    BulkCopy copy{
        .ticket = {.warp = &warp, .lane = lane}, .lanes = lane_bit(lane), .sites = form.sites};
    if (form.is_uniform) {
      copy.lanes = mask;
    } else if (!form.barrier && !form.reduction) {
      for_each_lane(mask & ~copy.lanes, [&](unsigned other) {
        const bool is_alike = warp.bulk_groups[other] == warp.bulk_groups[lane] &&
                              operands_of(other) == operands_of(lane);
        copy.lanes |= is_alike ? lane_bit(other) : 0;
      });
    }
    mask &= ~copy.lanes;
    if (form.barrier) {
      copy.ticket.barrier = address_of_lane(warp, frame, *form.barrier, lane);
      if (copy.ticket.barrier == 0) {
        stop_at_bad_access(warp, *form.sites.barrier, lane, 0);
      }
    }
    add_pieces(copy, lane);
    if (form.multicast) {
      start_multicast(copy, form.multicast->of(frame, lane));
    } else if (form.barrier && !signals_its_target(copy)) {
      stop_at_invalid_copy(warp, lane, CopyFault::foreign_barrier);
    } else {
      start_bulk_copy(std::move(copy));
    }
  }
}

void stop_at_invalid_copy(Warp& warp, unsigned lane, CopyFault fault, std::int64_t value) {
  const bool is_of_alignment = fault == CopyFault::size || fault == CopyFault::tile_alignment ||
                               fault == CopyFault::coordinate;
  auto cause = Cause::tensor_map;
  if (fault == CopyFault::size || fault == CopyFault::tile_alignment) {
    cause = Cause::shared;
  } else if (fault == CopyFault::foreign_barrier) {
    cause = Cause::cluster_rank;
  }
  stop_launch(
      warp,
      fault == CopyFault::tile_alignment ? Fault::misaligned_address : Fault::illegal_instruction,
      {.rule = is_of_alignment ? Rule::misaligned : Rule::out_of_bounds,
       .cause = cause,
       .values = findings::InvalidCopy{thread_of(warp, lane), fault, value}});
}

Action linear_copy_action(const LinearCopy& operands) {
  return [operands, store = store_of(operands.form, operands.type)](Warp& warp, Word* frame,
                                                                    Mask mask) {
    const auto values_of = [&](unsigned lane) {
      return CopyOperandValues{address_of_lane(warp, frame, operands.to, lane),
                               address_of_lane(warp, frame, operands.from, lane),
                               operands.size.of(frame, lane)};
    };
    start_copies(warp, frame, mask, operands.form, values_of, [&](BulkCopy& copy, unsigned lane) {
      copy.bytes = operands.size.of(frame, lane) * operands.size_unit_bytes;
      if (copy.bytes % widest_piece_bytes != 0) {
        stop_at_invalid_copy(warp, lane, CopyFault::size, copy.bytes);
      }
      copy.store = store;
      const auto to = address_of_lane(warp, frame, operands.to, lane);
      const auto from = address_of_lane(warp, frame, operands.from, lane);
      if (from == 0 && copy.bytes != 0) {
        warp.async_lane = lane;
        stop_at_bad_access(warp, *copy.sites.reads[widest_piece], lane, from);
      }
      for (std::uint64_t at = 0; at < std::min<std::uint64_t>(copy.bytes, most_copied_bytes);
           at += widest_piece_bytes) {
        copy.pieces[widest_piece].push_back({to + at, from + at});
      }
    });
  };
}

Action async_store_action(const AsyncStore& operands) {
  assert(operands.form.barrier && std::has_single_bit(operands.bytes) &&
         operands.bytes <= widest_piece_bytes);
  return [operands, store = store_of(operands.form, operands.type)](Warp& warp, Word* frame,
                                                                    Mask mask) {
    start_copies(warp, frame, mask, operands.form, {}, [&](BulkCopy& copy, unsigned lane) {
      copy.bytes = operands.bytes;
      copy.store = store;
      copy.has_source = false;
      operands.get_value(frame, lane, copy.fill.data());
      copy.pieces[std::countr_zero(operands.bytes)].push_back(
          {.to = address_of_lane(warp, frame, operands.to, lane)});
    });
  };
}

}  // namespace twinptx::emulator::semantics
