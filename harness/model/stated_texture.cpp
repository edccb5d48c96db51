#include "model/stated_texture.h"

#include "support/error.h"

namespace twinptx {
namespace {

struct ChannelName {
  std::string_view name;
  ChannelKind kind;
  std::uint8_t bytes;
};

constexpr ChannelName channel_names[] = {
    {"float", ChannelKind::floating, 4},       {"half", ChannelKind::floating, 2},
    {"int", ChannelKind::signed_integer, 4},   {"uint", ChannelKind::unsigned_integer, 4},
    {"short", ChannelKind::signed_integer, 2}, {"ushort", ChannelKind::unsigned_integer, 2},
    {"char", ChannelKind::signed_integer, 1},  {"uchar", ChannelKind::unsigned_integer, 1}};

constexpr std::array<std::string_view, 4> address_mode_names{"wrap", "clamp", "mirror", "border"};

constexpr std::pair<std::string_view, bool Sampler::*> sampler_flags[] = {
    {"linear", &Sampler::filters},
    {"normalized", &Sampler::has_normalized_coordinates},
    {"as_float", &Sampler::reads_normalized},
    {"srgb", &Sampler::is_srgb}};

std::string name_of(const TexelFormat& format) {
  const auto* const channel = std::ranges::find_if(channel_names, [&](const ChannelName& each) {
    return each.kind == format.kind && each.bytes == format.channel_bytes;
  });
  return fmt::format("{}{}", channel->name,
                     format.channels == 1 ? "" : std::to_string(format.channels));
}

TexelFormat parse_texel_format(std::string_view name) {
  for (const auto& channel : channel_names) {
    for (const std::uint8_t channels : {1, 2, 4}) {
      if (const TexelFormat format{channel.kind, channel.bytes, channels};
          name_of(format) == name) {
        return format;
      }
    }
  }
  throw Error("`{}` is no type of a texel", name)
      .hint("write float, half, int, uint, short, ushort, char or uchar, perhaps with 2 or 4");
}

// Returns whether the word was there.
bool take_word(Strings& words, std::string_view word) { return std::erase(words, word) > 0; }

std::optional<Geometry> geometry_with(std::size_t sizes, bool has_layers, bool has_faces) {
  const auto axes = sizes - (has_layers ? 1 : 0);
  if (has_faces && axes == 1) {
    return has_layers ? Geometry::layered_cube : Geometry::cube;
  }
  if (has_faces || axes == 0 || axes > (has_layers ? 2U : 3U)) {
    return std::nullopt;
  }
  const auto first = has_layers ? Geometry::layered_line : Geometry::line;
  return static_cast<Geometry>(static_cast<std::size_t>(first) + axes - 1);
}

}  // namespace

bool states_texture(std::string_view text) {
  return text.starts_with("texture(") || text.starts_with("surface(");
}

StatedTexture parse_stated_texture(std::string_view text) {
  const auto parts = split(before(after(text, "("), ")"), ',');
  StatedTexture texture{.format = parse_texel_format(parts.front()),
                        .sizes = {parts.begin() + 1, parts.end()},
                        .is_surface = text.starts_with("surface")};
  auto& words = texture.sizes;
  auto& sampler = texture.sampler;
  for (std::size_t mode = 0; mode < address_mode_names.size(); ++mode) {
    if (take_word(words, address_mode_names[mode])) {
      sampler.address_modes.fill(static_cast<AddressMode>(mode));
    }
  }
  for (const auto& [name, flag] : sampler_flags) {
    sampler.*flag = take_word(words, name);
  }
  texture.is_buffer = take_word(words, "buffer");
  texture.is_mipmapped = take_word(words, "mipmapped");
  const bool has_layers = take_word(words, "layered");
  const bool has_faces = take_word(words, "cube");
  const auto geometry = geometry_with(words.size(), has_layers, has_faces);
  if (!text.ends_with(')') || !geometry || (texture.is_buffer && geometry != Geometry::line)) {
    throw Error("`{}` has no size that suits it", text)
        .hint("write texture(float4,640,480,linear), texture(int,n,buffer) or surface(uchar,w,h)");
  }
  texture.geometry = *geometry;
  const auto& format = texture.format;
  const bool is_integer = format.kind != ChannelKind::floating;
  if (sampler.reads_normalized ? !is_integer || format.channel_bytes == 4
                               : is_integer && sampler.filters) {
    throw Error("CUDA would refuse `{}`", text)
        .hint("`as_float` takes integers of 8 or 16 bits, and `linear` takes those or floats");
  }
  return texture;
}

std::string text_of(const StatedTexture& texture) {
  Strings words{name_of(texture.format)};
  append(words, texture.sizes);
  const auto add_if = [&](bool holds, std::string_view word) {
    if (holds) {
      words.emplace_back(word);
    }
  };
  add_if(is_cube(texture.geometry), "cube");
  add_if(is_layered(texture.geometry), "layered");
  add_if(texture.is_buffer, "buffer");
  add_if(texture.is_mipmapped, "mipmapped");
  for (const auto& [name, flag] : sampler_flags) {
    add_if(texture.sampler.*flag, name);
  }
  const auto mode = texture.sampler.address_modes.front();
  add_if(mode != AddressMode::clamp, address_mode_names.at(static_cast<std::size_t>(mode)));
  return fmt::format("{}({})", texture.is_surface ? "surface" : "texture", join(words, ","));
}

}  // namespace twinptx
