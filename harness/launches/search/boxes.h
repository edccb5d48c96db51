// Which box a tensor map may have been meant to have.
#pragma once

#include "launches/run/tile_watch.h"
#include "launches/tensor_maps.h"

namespace twinptx::launches {

// `map` has its rank, its swizzle and the likeliest type. It gets the type and the box that make
// `bytes`, keep to what is stated, and come nearest to the steps of its copies' coordinates. A box
// that is only stored is no larger than those steps. Nothing if there is no such box.
std::optional<emulator::TensorMap> with_box_of(std::uint64_t bytes, emulator::TensorMap map,
                                               const StatedMap& stated, const TileUse& use);

// The bytes of a copy with each map, if all the copies of that phase together have `bytes`. Tiles
// are taken to fill the room that they have, or to be one of several stages in it.
std::vector<std::uint64_t> share_bytes(std::uint64_t bytes, const std::vector<TileUse>& uses);

}  // namespace twinptx::launches
