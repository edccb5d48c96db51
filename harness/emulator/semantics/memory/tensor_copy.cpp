#include "emulator/semantics/memory/tensor_copy.h"

#include <cassert>

#include "emulator/core/async_proxy.h"
#include "emulator/core/bulk_copies.h"
#include "emulator/semantics/float_bits.h"
#include "support/error.h"

namespace twinptx::emulator::semantics {
namespace {

using Coordinates = TensorMap::ByDimension<std::int64_t>;

constexpr unsigned chunk_bytes = widest_piece_bytes;
constexpr unsigned tile_alignment_bytes = 128;
constexpr unsigned map_alignment_bytes = 64;

TensorMap read_map(Warp& warp, unsigned lane, const Site& site, Address address) {
  TensorMapBits bits{};
  std::array<Address, sizeof bits / chunk_bytes> chunks{};
  for (std::size_t at = 0; at < chunks.size(); ++at) {
    chunks[at] = address + at * chunk_bytes;
  }
  if (address % map_alignment_bytes != 0 || in_window(address, local_window) ||
      in_window(address, shared_window)) {
    stop_at_invalid_copy(warp, lane, findings::CopyFault::no_tensor_map);
  }
  const AsyncTicket ticket{AsyncQueue::group_reads, &warp, lane, 0, warp.bulk_groups[lane] + 1};
  if (!in_window(address, parameter_window) && !in_window(address, constant_window)) {
    announce_async_start(ticket, lane_bit(lane));
  }
  begin_async_accesses(ticket, site, chunks);
  for_each_chunk(
      warp, site, chunks.size(), [&](std::size_t at) { return chunks[at]; },
      [&](const WarpAccess& access, std::size_t /*first*/) {
        observe_async(warp, access, site);
        for_each_lane(access.lanes, [&](unsigned chunk) {
          std::memcpy(&bits[chunk_bytes / sizeof(Word) * chunk], access.at(chunk), chunk_bytes);
        });
      });
  const auto map = decode_tensor_map(bits);
  if (!map || map->address == 0) {
    stop_at_invalid_copy(warp, lane, findings::CopyFault::no_tensor_map);
  }
  return *map;
}

// To the nearest, with ties to even.
void store_as_tf32(std::byte* to, const std::byte* from, unsigned bytes) {
  constexpr Word dropped_bits = 0x1fff;
  for (unsigned at = 0; at < bytes; at += sizeof(Word)) {
    Word bits = 0;
    std::memcpy(&bits, from + at, sizeof bits);
    const bool is_nan = std::isnan(std::bit_cast<float>(bits));
    bits = (is_nan ? 0x7fff'ffff : bits + dropped_bits / 2 + (bits >> 13 & 1)) & ~dropped_bits;
    std::memcpy(to + at, &bits, sizeof bits);
  }
}

// Visits the coordinates at which each row of the box starts. With an interleave, an H200 takes one
// step in the last dimension but one, whatever the box says.
template <class Visit>
void for_each_tiled_row(const TensorMap& map, const Coordinates& start, const Visit& visit) {
  auto box = map.box;
  if (map.interleave_bytes != 0) {
    box[map.rank - 2] = 1;
  }
  for (auto row = start;;) {
    visit(row);
    unsigned dimension = 1;
    for (; dimension < map.rank; ++dimension) {
      row[dimension] += map.element_strides[dimension];
      if (row[dimension] < start[dimension] + box[dimension]) {
        break;
      }
      row[dimension] = start[dimension];
    }
    if (dimension == map.rank) {
      return;
    }
  }
}

// The pixels go through the box between the two corners, and on into the next image.
template <class Visit>
void for_each_pixel(const TensorMap& map, Coordinates pixel, const Coordinates& offsets,
                    const Visit& visit) {
  for (std::uint32_t count = 0; count < map.pixels; ++count) {
    Coordinates row;
    std::ranges::transform(pixel, offsets, row.begin(), std::plus());
    visit(row);
    for (unsigned dimension = 1; dimension < map.rank; ++dimension) {
      pixel[dimension] += map.element_strides[dimension];
      const auto size = static_cast<std::int64_t>(map.sizes[dimension]);
      if (dimension + 1 == map.rank || pixel[dimension] < size + map.upper_corner[dimension - 1]) {
        break;
      }
      pixel[dimension] = map.lower_corner[dimension - 1];
    }
  }
}

// Turns rows into pieces. Each row of a swizzled tile takes the whole span of the swizzle.
class TileBuilder {
 public:
  TileBuilder(BulkCopy& copy, const TensorMap& map, Address tile)
      : copy_(copy),
        map_(map),
        tile_(tile),
        unit_bytes_(map.interleave_bytes != 0 ? map.interleave_bytes : element_bytes(map.type)),
        // Without an interleave, the first element stride has no effect.
        step_(map.interleave_bytes != 0 ? map.element_strides[0] : 1),
        row_bytes_((map.box[0] + step_ - 1) / step_ * unit_bytes_) {}

  void add_row(const Coordinates& row) {
    if (copy_.bytes > most_copied_bytes) {
      return;
    }
    const auto start = start_of(row);
    const auto end = static_cast<std::int64_t>(map_.sizes[0] * unit_bytes_);
    for (unsigned at = 0; at < row_bytes_; at += chunk_bytes) {
      const std::int64_t offset =
          (row[0] + std::int64_t{at / unit_bytes_} * step_) * unit_bytes_ + at % unit_bytes_;
      const bool is_inside = start && offset >= 0;
      const auto inside = is_inside ? std::clamp<std::int64_t>(end - offset, 0, chunk_bytes) : 0;
      add_chunk(swizzled(tile_ + at), start.value_or(0) + offset, static_cast<unsigned>(inside));
    }
    copy_.bytes += row_bytes_;
    tile_ += map_.interleave_bytes != 0 ? row_bytes_ : std::max(row_bytes_, map_.swizzle_bytes);
  }

 private:
  // Nothing for a row that is out of range.
  [[nodiscard]] std::optional<Address> start_of(const Coordinates& row) const {
    auto start = map_.address;
    for (unsigned dimension = 1; dimension < map_.rank; ++dimension) {
      if (row[dimension] < 0 || std::cmp_greater_equal(row[dimension], map_.sizes[dimension])) {
        return std::nullopt;
      }
      start += row[dimension] * map_.stride_bytes[dimension];
    }
    return start;
  }

  // The pattern follows the bits of the address, and not the start of the tile.
  [[nodiscard]] Address swizzled(Address address) const {
    const auto chunks = std::max(map_.swizzle_bytes / chunk_bytes, 1U);
    return address ^ (address / tile_alignment_bytes % chunks * chunk_bytes);
  }

  // A store writes all 16 bytes even where the row ends within them. Past the end of an allocation,
  // that does no harm.
  void add_chunk(Address in_tile, Address in_tensor, unsigned inside) {
    if (copy_.ticket.barrier != 0) {
      add_pieces(copy_, in_tile, in_tensor, inside);
      add_pieces(copy_, in_tile + inside, 0, chunk_bytes - inside);
      return;
    }
    if (inside > 0 && inside < chunk_bytes) {
      const auto* const buffer = copy_.ticket.warp->grid->memory.find(in_tensor);
      inside =
          buffer != nullptr && buffer->holds(in_tensor + chunk_bytes - 1) ? chunk_bytes : inside;
    }
    add_pieces(copy_, in_tensor, in_tile, inside);
  }

  BulkCopy& copy_;
  const TensorMap& map_;
  Address tile_;  // where the next row starts
  unsigned unit_bytes_;
  unsigned step_;
  unsigned row_bytes_;
};

void check_form(Warp& warp, unsigned lane, const TensorCopy& operands, const TensorMap& map,
                const Coordinates& start) {
  using findings::CopyFault;
  if (map.rank != operands.coordinates.size()) {
    stop_at_invalid_copy(warp, lane, CopyFault::rank, map.rank);
  }
  if (map.is_im2col != operands.is_im2col) {
    stop_at_invalid_copy(warp, lane, CopyFault::mode);
  }
  if (map.is_im2col && map.interleave_bytes != 0) {
    throw Error("im2col with an interleave is not emulated").hint("run this kernel on a GPU");
  }
  const auto first_byte = start[0] * element_bytes(map.type);
  if (map.interleave_bytes == 0 && first_byte % chunk_bytes != 0) {
    stop_at_invalid_copy(warp, lane, CopyFault::coordinate, first_byte);
  }
  if (!operands.form.barrier && std::ranges::min(start) < 0) {
    stop_at_invalid_copy(warp, lane, CopyFault::negative_store);
  }
}

void choose_values(BulkCopy& copy, const CopyForm& form, const TensorMap& map) {
  if (form.reduction) {
    copy.store = reducing_store(*form.reduction, map.type);
    if (!copy.store) {
      stop_at_invalid_copy(*copy.ticket.warp, copy.ticket.lane, findings::CopyFault::reduction);
    }
  } else if (form.barrier && map.rounds_to_tf32 && element_bytes(map.type) == sizeof(Word)) {
    copy.store = store_as_tf32;
  }
  // 0x7ff7 in each half is a NaN of every type.
  for (std::size_t at = 0; map.fills_with_nan && at < copy.fill.size(); ++at) {
    copy.fill[at] = at % 2 == 0 ? std::byte{0xf7} : std::byte{0x7f};
  }
}

void add_box(BulkCopy& copy, const TensorCopy& operands, const Word* frame, unsigned lane) {
  auto& warp = *copy.ticket.warp;
  const auto map =
      read_map(warp, lane, *operands.map_site, address_of_lane(warp, frame, operands.map, lane));
  Coordinates start{};
  std::ranges::transform(operands.coordinates, start.begin(),
                         [&](Slot slot) { return read_lane<std::int32_t>(frame, slot, lane); });
  check_form(warp, lane, operands, map, start);
  const auto tile = address_of_lane(warp, frame, operands.tile, lane);
  if (tile % tile_alignment_bytes != 0) {
    stop_at_invalid_copy(warp, lane, findings::CopyFault::tile_alignment,
                         static_cast<std::int64_t>(tile % tile_alignment_bytes));
  }
  const Mask ranks = operands.form.multicast ? operands.form.multicast->of(frame, lane) : 0;
  for (auto* listener : warp.worker->listeners.of_accesses()) {
    listener->on_tensor_copy({copy.ticket, map.address, tile, start, ranks});
  }
  choose_values(copy, operands.form, map);
  TileBuilder builder(copy, map, tile);
  const auto add_row = [&](const Coordinates& row) { builder.add_row(row); };
  if (!map.is_im2col) {
    for_each_tiled_row(map, start, add_row);
    return;
  }
  Coordinates offsets{};
  std::ranges::transform(operands.offsets, offsets.begin() + 1,
                         [&](const BitField& offset) { return offset.of(frame, lane); });
  for_each_pixel(map, start, offsets, add_row);
}

}  // namespace

const Site& make_map_site(Site& site) {
  site.reads = true;
  site.is_async = true;
  site.proxy = Proxy::tensor_map;
  return site;
}

Action tensor_copy_action(TensorCopy operands) {
  assert(operands.coordinates.size() <= most_tensor_dimensions && operands.offsets.size() <= 3);
  return [tensor = std::move(operands)](Warp& warp, Word* frame, Mask mask) {
    const auto values_of = [&](unsigned lane) {
      CopyOperandValues values{address_of_lane(warp, frame, tensor.tile, lane),
                               address_of_lane(warp, frame, tensor.map, lane)};
      std::ranges::transform(tensor.coordinates, values.begin() + 2,
                             [&](Slot slot) { return frame[slot + lane]; });
      return values;
    };
    start_copies(warp, frame, mask, tensor.form, values_of,
                 [&](BulkCopy& copy, unsigned lane) { add_box(copy, tensor, frame, lane); });
  };
}

}  // namespace twinptx::emulator::semantics
