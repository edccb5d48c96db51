#include "emulator/semantics/textures/levels.h"

#include <algorithm>
#include <functional>

namespace twinptx::emulator::semantics {
namespace {

using Vector = std::array<double, 3>;

// Which component of a direction, with which sign.
struct SignedAxis {
  std::size_t axis = 0;
  int sign = 1;
};

struct FaceAxes {
  SignedAxis across;
  SignedAxis down;
};

constexpr std::array<FaceAxes, 6> face_axes{{{{2, -1}, {1, -1}},
                                             {{2, 1}, {1, -1}},
                                             {{0, 1}, {2, 1}},
                                             {{0, 1}, {2, -1}},
                                             {{0, 1}, {1, -1}},
                                             {{0, -1}, {1, -1}}}};

// A tie goes to the later axis, and a NaN loses to anything.
int face_of(const Vector& direction) {
  const auto size_of = [&](int axis) {
    return std::isnan(direction[axis]) ? -1 : std::fabs(direction[axis]);
  };
  int major = 0;
  for (const int axis : {1, 2}) {
    major = size_of(axis) >= size_of(major) ? axis : major;
  }
  return 2 * major + (direction[major] < 0 ? 1 : 0);
}

Vector vector_of(const FetchCoordinates& bits) {
  return {operand_of(bits[0]), operand_of(bits[1]), operand_of(bits[2])};
}

// Keeps that many bits behind the leading one.
double cut_to_bits(double value, int bits) {
  const auto dropped = ~U64{0} << (52 - bits);
  return std::bit_cast<double>(std::bit_cast<U64>(value) & dropped);
}

// The unit takes no square root.
double rough_length(Vector vector) {
  for (auto& component : vector) {
    component = std::fabs(component);
  }
  std::ranges::sort(vector);
  return vector[2] + vector[1] * 11 / 32 + vector[0] / 4;
}

// Of 8 bits of the significand. The unit's table is one below the rounded value in a few places.
int rough_logarithm(double value) {
  constexpr std::array lower_entries{0,   61,  86,  108, 109, 110, 111,
                                     115, 116, 117, 141, 162, 170, 255};
  int exponent = 0;
  const auto entry = static_cast<int>(std::frexp(value, &exponent) * 512) - 256;
  const auto rounded = std::lround(std::log2(1 + (entry + 0.5) / 256) * whole_weight);
  return (exponent - 1) * whole_weight + static_cast<int>(rounded) -
         (std::ranges::binary_search(lower_entries, entry) ? 1 : 0);
}

// How far a step along the gradient moves the point on a cube whose edges are 1 long.
Vector gradient_on_cube(const Vector& direction, const Vector& gradient) {
  Vector moved{};
  std::ranges::transform(direction, gradient, moved.begin(), std::plus());
  const auto major = std::fabs(moved[face_of(moved) / 2]);
  std::ranges::transform(moved, direction, moved.begin(),
                         [&](double to, double from) { return (to / major - from) / 2; });
  return moved;
}

// The longest of the two gradients and of the two diagonals between them decides.
int level_of_gradients(const Texture& texture, const FetchPoint& point) {
  std::array<Vector, 4> steps{};
  for (std::size_t side = 0; side < 2; ++side) {
    auto gradient = vector_of(point.gradients[side]);
    if (is_cube(texture.geometry)) {
      gradient = gradient_on_cube(vector_of(point.coordinates), gradient);
    }
    for (unsigned axis = 0; axis < coordinates_of(texture.geometry); ++axis) {
      const auto size = texture.levels[0].size[is_cube(texture.geometry) ? 0 : axis];
      steps[side][axis] = cut_to_bits(gradient[axis], 10) * size;
      steps[2][axis] += steps[side][axis] * 11 / 16;
      steps[3][axis] += steps[side][axis] * (side == 0 ? 11 : -11) / 16;
    }
  }
  double longest = 0x1p-32;
  for (const auto& step : steps) {
    longest = std::fmax(longest, std::fmin(rough_length(step), 0x1p32));
  }
  return rough_logarithm(longest);
}

// Cut towards zero.
int parts_of_level(double level, double most) {
  const auto parts = std::isnan(level) ? 0 : level * whole_weight;
  return static_cast<int>(std::clamp(parts, -most * whole_weight, most * whole_weight - 1));
}

}  // namespace

LevelOfDetail level_of_detail(const Texture& texture, const FetchForm& form,
                              const FetchPoint& point) {
  const auto& sampler = texture.sampler;
  const bool has_gradients = form.level == LevelChoice::gradients;
  const int last = static_cast<int>(texture.levels.size() - 1) * whole_weight;
  if (last == 0) {
    return {};
  }
  constexpr double base_level = -32;  // what ptxas asks for when no level is given
  constexpr double most_levels = 32;
  int parts = parts_of_level(base_level, most_levels);
  if (has_gradients) {
    parts = level_of_gradients(texture, point);
  } else if (form.level == LevelChoice::given) {
    parts = parts_of_level(operand_of(point.level), 2 * most_levels);
  }
  constexpr float most_bias = 15;
  parts +=
      parts_of_level(std::fmax(std::fmin(sampler.level_bias, most_bias), -most_bias), most_levels);
  parts = std::min(parts, parts_of_level(sampler.most_level, most_levels));
  parts = std::max(parts, parts_of_level(sampler.least_level, most_levels));
  parts = std::clamp(parts, 0, last);
  if (!sampler.filters_levels) {
    parts = (parts + whole_weight / 2) / whole_weight * whole_weight;
  }
  return {parts, !has_gradients};
}

CubePlace place_on_cube(const FetchCoordinates& direction) {
  const int face = face_of({std::bit_cast<float>(direction[0]), std::bit_cast<float>(direction[1]),
                            std::bit_cast<float>(direction[2])});
  const auto along = [&](const SignedAxis& side) {
    return (std::clamp(side.sign * operand_of(direction[side.axis]), -1.0, 1.0) + 1) / 2;
  };
  return {face, along(face_axes[face].across), along(face_axes[face].down)};
}

// In half texels from the centre of the cube, the texel is folded over the edge.
CubeTexel across_seam(const CubeTexel& texel, S64 size) {
  const auto is_inside = [&](S64 index) { return index >= 0 && index < size; };
  if (is_inside(texel.x) && is_inside(texel.y)) {
    return texel;
  }
  const auto& axes = face_axes[texel.face];
  const auto y = is_inside(texel.x) ? texel.y : std::clamp<S64>(texel.y, 0, size - 1);
  Vector centre{};
  centre[texel.face / 2] = static_cast<double>(texel.face % 2 == 0 ? size - 1 : 1 - size);
  centre[axes.across.axis] = static_cast<double>(axes.across.sign * (2 * texel.x + 1 - size));
  centre[axes.down.axis] = static_cast<double>(axes.down.sign * (2 * y + 1 - size));
  const int face = face_of(centre);
  const auto index_along = [&](const SignedAxis& side) {
    return (side.sign * static_cast<S64>(centre[side.axis]) + size - 1) / 2;
  };
  return {face, index_along(face_axes[face].across), index_along(face_axes[face].down)};
}

}  // namespace twinptx::emulator::semantics
