// A texture or a surface of a stated or invented launch, and its words:
//
//   texture(float4,640,480,linear,wrap,normalized)     surface(uchar4,w,h)
#pragma once

#include <string>
#include <string_view>

#include "model/texture.h"
#include "support/text.h"

namespace twinptx {

struct StatedTexture {
  TexelFormat format;
  Geometry geometry = Geometry::plane;
  // Numbers or arguments: one for each axis, but one for both of a cube, and then that of layers.
  Strings sizes;
  bool is_surface = false;
  bool is_buffer = false;
  bool is_mipmapped = false;  // with all the levels that it has room for
  Sampler sampler{{AddressMode::clamp, AddressMode::clamp, AddressMode::clamp}};
};

bool states_texture(std::string_view text);
// Throws Error for what is not understood.
StatedTexture parse_stated_texture(std::string_view text);
std::string text_of(const StatedTexture& texture);

}  // namespace twinptx
