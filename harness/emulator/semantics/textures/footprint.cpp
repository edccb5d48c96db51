// From a fetch's coordinates to its texels and their weights.

#include <algorithm>
#include <cassert>
#include <cmath>
#include <optional>
#include <utility>

#include "emulator/semantics/special_functions.h"
#include "emulator/semantics/textures/levels.h"

namespace twinptx::emulator::semantics {
namespace {

constexpr int cube_faces = 6;
constexpr S64 beyond_border = -1;

// Two neighbouring texels along one axis.
struct TexelPair {
  std::array<S64, 2> indices{};
  int fraction = 0;  // the weight of the second
};

// By corner, with x varying fastest. A texel with none is not read. One whose weight has only been
// rounded to 0 still passes on a NaN or an infinity.
using QuadWeights = std::array<std::optional<int>, 4>;

S64 floor_modulo(S64 value, S64 divisor) { return (value % divisor + divisor) % divisor; }

S64 addressed(S64 index, S64 size, AddressMode mode) {
  if (index >= 0 && index < size) {
    return index;
  }
  switch (mode) {
    case AddressMode::wrap:
      return floor_modulo(index, size);
    case AddressMode::clamp:
      return std::clamp<S64>(index, 0, size - 1);
    case AddressMode::mirror:
      index = floor_modulo(index, 2 * size);
      return index < size ? index : 2 * size - 1 - index;
    case AddressMode::border:
      break;
  }
  return beyond_border;
}

// What a normalised coordinate is cut down to. Larger textures keep more bits of it.
double coordinate_steps(const Texture& texture, const Dim3& size) {
  const auto largest = *std::max_element(size.begin(), size.begin() + axes_of(texture.geometry));
  if (largest <= 8192) {
    return 0x1p21;
  }
  return largest <= (texture.levels.size() > 1 ? 16384U : 65536U) ? 0x1p22 : 0x1p23;
}

// One level's part of a fetch.
class LevelSampler {
 public:
  LevelSampler(const Texture& texture, const FetchForm& form, const FetchPoint& point,
               std::size_t level)
      : texture_(texture),
        level_(texture.levels[level]),
        point_(point),
        axes_(std::max(axes_of(form.geometry), form.geometry == Geometry::line ? 2U : 1U)),
        takes_quad_(texture.sampler.filters || form.kind == FetchKind::gather) {
    if (is_cube(form.geometry)) {
      const auto place = place_on_cube(point.coordinates);
      const auto cubes = level_.size[2] / cube_faces;
      first_face_ = S64{std::min(point.layer, cubes - 1)} * cube_faces;
      slice_ = first_face_ + place.face;
      pairs_ = {pair_at(place.across, 0), pair_at(place.down, 1)};
      return;
    }
    slice_ = std::min(point.layer, level_.size[2] - 1);
    for (unsigned axis = 0; axis < axes_; ++axis) {
      pairs_[axis] = pair_at(operand_of(point.coordinates[axis]), axis);
    }
  }

  // The weight is split by z, then by x and last by y, and each part is rounded.
  void add_taps(int weight, Footprint& footprint) const {
    const int front = part_of(weight, whole_weight - pairs_[2].fraction);
    add_slice(0, front, footprint);
    add_slice(1, weight - front, footprint);
  }

  // Counterclockwise from the lower left, with y running downwards.
  void add_gathered(Footprint& footprint) const {
    for (const unsigned corner : {2, 3, 1, 0}) {
      QuadWeights weights;
      weights[corner] = whole_weight;
      add_quad(0, weights, footprint);
    }
  }

 private:
  static int part_of(int weight, int fraction) {
    return (weight * fraction + whole_weight / 2) / whole_weight;
  }

  [[nodiscard]] bool is_seamless() const {
    return is_cube(texture_.geometry) && texture_.sampler.is_seamless;
  }

  [[nodiscard]] TexelPair pair_at(double coordinate, unsigned axis) const {
    const S64 size = level_.size[axis];
    auto mode = texture_.sampler.address_modes[axis];
    coordinate = std::clamp(coordinate, -0x1p26, 0x1p26);
    if (has_normalized_coordinates(texture_)) {
      const auto steps = coordinate_steps(texture_, level_.size);
      coordinate = std::floor(coordinate * steps) / steps * static_cast<double>(size);
    } else if (mode != AddressMode::border) {
      mode = AddressMode::clamp;
    }
    if (!takes_quad_) {
      const auto index = static_cast<S64>(std::floor(coordinate)) + point_.offsets[axis];
      return {{addressed(index, size, is_seamless() ? AddressMode::clamp : mode)}};
    }
    const auto parts = static_cast<S64>(std::floor(coordinate * whole_weight + 0.5)) +
                       S64{point_.offsets[axis]} * whole_weight - whole_weight / 2;
    const auto fraction = static_cast<int>(parts & (whole_weight - 1));
    const auto first = (parts - fraction) / whole_weight;
    if (is_seamless()) {
      return {{first, first + 1}, fraction};
    }
    const bool is_clamped = mode == AddressMode::clamp && (first < 0 || first >= size - 1);
    return {{addressed(first, size, mode), addressed(first + 1, size, mode)},
            is_clamped ? 0 : fraction};
  }

  [[nodiscard]] Address address_of(unsigned x_side, unsigned y_side, unsigned z_side) const {
    S64 x = pairs_[0].indices[x_side];
    S64 y = pairs_[1].indices[y_side];
    S64 z = axes_ == 3 ? pairs_[2].indices[z_side] : slice_;
    if (is_seamless()) {
      const auto texel = across_seam({static_cast<int>(z - first_face_), x, y}, level_.size[0]);
      x = texel.x;
      y = texel.y;
      z = first_face_ + texel.face;
    }
    if (x == beyond_border || y == beyond_border || z == beyond_border) {
      return 0;
    }
    return level_.row(y, z) + x * texture_.format.bytes();
  }

  [[nodiscard]] bool is_beyond_cube(unsigned corner) const {
    const auto is_outside = [&](S64 index) {
      return index < 0 || std::cmp_greater_equal(index, level_.size[0]);
    };
    return is_seamless() && is_outside(pairs_[0].indices[corner % 2]) &&
           is_outside(pairs_[1].indices[corner / 2]);
  }

  // No texel lies beyond a corner of a cube, so the other three share its weight.
  void share_out_corner(QuadWeights& weights) const {
    for (unsigned corner = 0; corner < weights.size(); ++corner) {
      if (const auto weight =
              is_beyond_cube(corner) ? std::exchange(weights[corner], {}) : std::nullopt) {
        const int third = (*weight + 1) / 3;
        weights[corner ^ 1] = weights[corner ^ 1].value_or(0) + third;
        weights[corner ^ 2] = weights[corner ^ 2].value_or(0) + third;
        weights[corner ^ 3] = weights[corner ^ 3].value_or(0) + *weight - 2 * third;
      }
    }
  }

  void add_quad(unsigned z_side, QuadWeights weights, Footprint& footprint) const {
    if (is_seamless()) {
      share_out_corner(weights);
    }
    const auto quad = static_cast<std::uint8_t>(footprint.count);
    for (unsigned corner = 0; corner < weights.size(); ++corner) {
      if (const auto weight = weights[corner]) {
        auto& tap = footprint.taps[footprint.count++];
        tap.address = address_of(corner % 2, corner / 2, z_side);
        tap.weight = static_cast<std::uint16_t>(*weight);
        tap.quad = quad;
      }
    }
  }

  void add_slice(unsigned z_side, int weight, Footprint& footprint) const {
    if (weight == 0) {
      return;
    }
    const int right = part_of(weight, pairs_[0].fraction);
    const int left = weight - right;
    const int upper_left = part_of(left, whole_weight - pairs_[1].fraction);
    const int lower_right = part_of(right, pairs_[1].fraction);
    QuadWeights weights{upper_left, right - lower_right, left - upper_left, lower_right};
    const bool takes_all = std::ranges::any_of(std::array{0U, 1U, 2U, 3U},
                                               [&](unsigned at) { return is_beyond_cube(at); });
    if (pairs_[0].fraction == 0 && !takes_all) {
      weights[1] = weights[3] = std::nullopt;
    }
    if (pairs_[1].fraction == 0 && !takes_all) {
      weights[2] = weights[3] = std::nullopt;
    }
    add_quad(z_side, weights, footprint);
  }

  const Texture& texture_;
  const TextureLevel& level_;
  const FetchPoint& point_;
  unsigned axes_;  // a line is a plane of one row, at y = 0
  bool takes_quad_;
  std::array<TexelPair, 3> pairs_;
  S64 slice_ = 0;
  S64 first_face_ = 0;
};

// Out of range it gives zeros, whatever the address mode. With a level it is clamped instead.
void find_loaded_texel(const Texture& texture, const FetchForm& form, FetchPoint point,
                       Footprint& footprint) {
  if (texture.is_buffer) {
    point = {.coordinates = point.coordinates};
  }
  if (point.level >= texture.levels.size()) {
    return;
  }
  const auto& level = texture.levels[point.level];
  std::array<S64, 3> place{0, 0, point.layer};
  for (unsigned axis = 0; axis < axes_of(form.geometry); ++axis) {
    place[axis] = S64{static_cast<S32>(point.coordinates[axis])} + point.offsets[axis];
  }
  for (unsigned axis = 0; axis < place.size(); ++axis) {
    if (form.level == LevelChoice::given && level.size[axis] > 0) {
      place[axis] = addressed(place[axis], level.size[axis], AddressMode::clamp);
    }
    if (place[axis] < 0 || std::cmp_greater_equal(place[axis], level.size[axis])) {
      return;
    }
  }
  footprint.count = 1;
  footprint.taps[0].address = level.row(place[1], place[2]) + place[0] * texture.format.bytes();
}

// Layers make no difference to it.
Geometry plain_geometry(Geometry geometry) {
  switch (geometry) {
    case Geometry::layered_line:
      return Geometry::line;
    case Geometry::layered_plane:
      return Geometry::plane;
    case Geometry::layered_cube:
      return Geometry::cube;
    default:
      return geometry;
  }
}

}  // namespace

// The driver makes a plane of an array of one dimension, and ptxas samples it as one.
bool suits(const Texture& texture, const FetchForm& form) {
  const bool loads = form.kind == FetchKind::load;
  if (texture.is_buffer) {
    return loads && form.geometry == Geometry::line;
  }
  const auto held = texture.geometry == Geometry::line ? Geometry::plane : texture.geometry;
  const auto asked = form.geometry == Geometry::line && !loads ? Geometry::plane : form.geometry;
  return plain_geometry(held) == plain_geometry(asked);
}

void find_footprint(const Texture& texture, const FetchForm& form, const FetchPoint& point,
                    Footprint& footprint) {
  assert(suits(texture, form));
  footprint.count = 0;
  footprint.is_filtered = false;
  footprint.is_exact = true;
  if (form.kind == FetchKind::load) {
    find_loaded_texel(texture, form, point, footprint);
    return;
  }
  if (form.kind == FetchKind::gather) {
    LevelSampler(texture, form, point, 0).add_gathered(footprint);
    return;
  }
  const auto detail = level_of_detail(texture, form, point);
  const auto level = static_cast<std::size_t>(detail.parts / whole_weight);
  const int fraction = detail.parts % whole_weight;
  footprint.is_filtered = texture.sampler.filters || texture.sampler.filters_levels;
  footprint.is_exact = detail.is_exact;
  LevelSampler(texture, form, point, level).add_taps(whole_weight - fraction, footprint);
  footprint.second_level = footprint.count;
  if (fraction != 0) {
    LevelSampler(texture, form, point, level + 1).add_taps(fraction, footprint);
  }
}

void scale_direction(FetchPoint& point) {
  float largest = std::nanf("");
  for (const auto component : point.coordinates) {
    largest = std::fmax(largest, std::fabs(std::bit_cast<float>(component)));
  }
  const auto scale = std::bit_cast<float>(special::reciprocal(std::bit_cast<Word>(largest)));
  for (auto* const vector :
       {&point.coordinates, &point.gradients.front(), &point.gradients.back()}) {
    for (auto& component : *vector) {
      component = std::bit_cast<Word>(std::bit_cast<float>(component) * scale);
    }
  }
}

// The count of layers follows the last axis.
std::array<Word, 3> queried_size(const Texture& texture, Word level) {
  if (level >= texture.levels.size()) {
    return {};
  }
  const auto [width, height, depth] = texture.levels[level].size;
  switch (texture.geometry) {
    case Geometry::line:
      return {width, texture.is_buffer || texture.is_surface ? 0U : 1U, 0};
    case Geometry::layered_line:
      return {width, depth, 0};
    case Geometry::plane:
    case Geometry::cube:
      return {width, height, 0};
    case Geometry::layered_cube:
      return {width, height, depth / cube_faces};
    default:
      return {width, height, depth};
  }
}

}  // namespace twinptx::emulator::semantics
