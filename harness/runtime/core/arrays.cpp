#include "runtime/core/arrays.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace twinptx::runtime {
namespace {

constexpr unsigned sparse_or_deferred = 0x40 | 0x80;
constexpr std::uint64_t cube_faces = 6;

std::optional<Geometry> geometry_of(const ArrayShape& shape) {
  const auto [width, height, depth] = shape.size;
  const bool has_layers = (shape.flags & ArrayShape::layered) != 0;
  if (width == 0 || (has_layers && depth == 0)) {
    return std::nullopt;
  }
  if ((shape.flags & ArrayShape::cubemap) != 0) {
    if (width != height || (has_layers ? depth % cube_faces != 0 : depth != cube_faces)) {
      return std::nullopt;
    }
    return has_layers ? Geometry::layered_cube : Geometry::cube;
  }
  if (has_layers) {
    return height == 0 ? Geometry::layered_line : Geometry::layered_plane;
  }
  if (height == 0) {
    return depth == 0 ? std::optional(Geometry::line) : std::nullopt;
  }
  return depth == 0 ? Geometry::plane : Geometry::volume;
}

bool is_within_limits(const ArrayShape& shape, Geometry geometry, bool is_mipmapped) {
  const auto fits = [&](const SizeLimits& limits) {
    return std::ranges::equal(shape.size, limits, [](std::uint64_t size, int limit) {
      return std::cmp_less_equal(size, limit);
    });
  };
  const auto limits = array_limits(geometry);
  const bool gathers = (shape.flags & ArrayShape::gather) != 0;
  if (gathers && geometry != Geometry::plane) {
    return false;
  }
  if ((shape.flags & ArrayShape::surface) != 0 && !fits(limits.surface)) {
    return false;
  }
  return fits(is_mipmapped || gathers ? limits.mipmap : limits.texture) ||
         (geometry == Geometry::volume && fits(deep_volume_limits));
}

ArrayShape shape_of_level(ArrayShape shape, const emulator::TextureLevel& level) {
  for (std::size_t axis = 0; axis < shape.size.size(); ++axis) {
    shape.size[axis] = std::min<std::uint64_t>(shape.size[axis], level.size[axis]);
  }
  return shape;
}

// Where the side stands, and how many of `bytes` follow each other from there.
std::pair<Address, std::uint64_t> piece_at(const RunningSide& side, std::uint64_t bytes) {
  if (side.array == nullptr) {
    return {side.start, bytes};
  }
  const auto& level = side.array->levels.front();
  const auto row_bytes = side.array->row_bytes();
  const auto x = side.start % row_bytes;
  return {level.row(side.start / row_bytes, 0) + x,
          level.row_pitch == row_bytes ? bytes : std::min(bytes, row_bytes - x)};
}

}  // namespace

std::optional<PitchedAddress> Array::box_at(const std::array<std::uint64_t, 3>& place,
                                            const Extent& extent) const {
  const auto& level = levels.front();
  const auto fits = [](std::uint64_t start, std::uint64_t count, std::uint64_t size) {
    return count <= size && start <= size - count;
  };
  const bool is_inside = fits(place[0], extent.width_bytes, row_bytes()) &&
                         fits(place[1], extent.height, level.size[1]) &&
                         fits(place[2], extent.depth, level.size[2]);
  if (!is_inside && !extent.empty()) {
    return std::nullopt;
  }
  return PitchedAddress{level.row(place[1], place[2]) + place[0], level.row_pitch,
                        level.slice_pitch};
}

ArrayLimits array_limits(Geometry geometry) {
  const auto for_all = [](const SizeLimits& limits) { return ArrayLimits{limits, limits, limits}; };
  switch (geometry) {
    case Geometry::line:
      return {{131072}, {32768}, {32768}};
    case Geometry::plane:
      return {{131072, 65536}, {131072, 65536}, {32768, 32768}};
    case Geometry::volume:
      return for_all({16384, 16384, 16384});
    case Geometry::layered_line:
      return for_all({32768, 0, 2048});
    case Geometry::layered_plane:
      return for_all({32768, 32768, 2048});
    case Geometry::cube:
    case Geometry::layered_cube:
      break;
  }
  return for_all({32768, 32768, 2046});
}

Result<ArrayId> Arrays::allocate(const ArrayShape& shape) { return add(shape, std::nullopt); }

Result<ArrayId> Arrays::allocate_mipmapped(const ArrayShape& shape, unsigned levels) {
  return add(shape, levels);
}

Result<ArrayId> Arrays::add(const ArrayShape& shape, std::optional<unsigned> levels) {
  if ((shape.flags & sparse_or_deferred) != 0) {
    throw Error("the emulator does not support sparse arrays, or those whose mapping is deferred")
        .hint("run this program on a GPU");
  }
  const auto geometry = geometry_of(shape);
  if (!geometry || !is_within_limits(shape, *geometry, levels.has_value())) {
    return {Status::invalid_value};
  }
  Array array{shape, *geometry,
              emulator::lay_out_levels(0, shape.format, *geometry, shape.size, levels.value_or(1))};
  const auto start = memory_.allocate_device(array.levels.back().end());
  if (start.status != Status::success) {
    return {start.status};
  }
  for (auto& level : array.levels) {
    level.start += start.value;
    if (levels) {
      const auto id = array.level_arrays.emplace_back(handles_.next<ArrayId>());
      arrays_[id] = {shape_of_level(shape, level), *geometry, {level}, {}, true};
    }
  }
  const auto id = handles_.next<ArrayId>();
  arrays_[id] = std::move(array);
  return {Status::success, id};
}

const Array* Arrays::find_any(ArrayId id) const {
  const auto found = arrays_.find(id);
  return found == arrays_.end() ? nullptr : &found->second;
}

const Array* Arrays::find(ArrayId id) const {
  const auto* const array = find_any(id);
  return array != nullptr && !array->is_mipmapped() ? array : nullptr;
}

const Array* Arrays::find_mipmapped(ArrayId id) const {
  const auto* const array = find_any(id);
  return array != nullptr && array->is_mipmapped() ? array : nullptr;
}

void Arrays::forget(ArrayId id) {
  for (const auto level : arrays_.at(id).level_arrays) {
    arrays_.erase(level);
  }
  arrays_.erase(id);
}

std::optional<std::vector<Copy>> running_copies(RunningSide to, RunningSide from,
                                                std::uint64_t bytes) {
  for (const auto& [array, start] : {to, from}) {
    const auto room = array == nullptr ? 0 : array->row_bytes() * array->levels.front().size[1];
    if (array != nullptr && (bytes > room || start > room - bytes)) {
      return std::nullopt;
    }
  }
  std::vector<Copy> copies;
  while (bytes > 0) {
    const auto [target, room] = piece_at(to, bytes);
    const auto [source, count] = piece_at(from, room);
    copies.push_back(linear_copy(target, source, count));
    to.start += count;
    from.start += count;
    bytes -= count;
  }
  return copies;
}

}  // namespace twinptx::runtime
