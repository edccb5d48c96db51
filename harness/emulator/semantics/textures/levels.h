// Where a fetch falls among the levels of a mipmap, and among the faces of a cube.
#pragma once

#include <cmath>

#include "emulator/semantics/lanes.h"
#include "emulator/semantics/textures/sampling.h"

namespace twinptx::emulator::semantics {

// The texture unit takes a NaN or a subnormal for 0.
inline double operand_of(Word bits) {
  const auto value = std::bit_cast<float>(bits);
  return std::isnormal(value) || std::isinf(value) ? value : 0;
}

inline bool has_normalized_coordinates(const Texture& texture) {
  return texture.sampler.has_normalized_coordinates || is_cube(texture.geometry);
}

struct LevelOfDetail {
  int parts = 0;  // whole_weight of them make a level
  bool is_exact = true;
};

// It lies within the texture's levels.
LevelOfDetail level_of_detail(const Texture& texture, const FetchForm& form,
                              const FetchPoint& point);

// Faces are in the order +x, -x, +y, -y, +z, -z.
struct CubePlace {
  int face = 0;
  double across = 0;  // from 0 to 1, like the next
  double down = 0;
};

CubePlace place_on_cube(const FetchCoordinates& direction);

struct CubeTexel {
  int face = 0;
  S64 x = 0;
  S64 y = 0;
};

// For one that lies just off its face, the texel of the next face that is there.
CubeTexel across_seam(const CubeTexel& texel, S64 size);

}  // namespace twinptx::emulator::semantics
