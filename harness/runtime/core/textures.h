// Texture and surface objects: what the program has asked for, and what kernels see of it.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "emulator/textures.h"
#include "runtime/core/arrays.h"

namespace twinptx::runtime {

inline constexpr int texture_alignment = 512;
inline constexpr int texture_pitch_alignment = 32;
inline constexpr SizeLimits pitched_texture_limits{131072, 65000, 2097120};  // the last is a pitch
// In texels.
std::uint64_t widest_linear_texture(const TexelFormat& format);

struct Resource {
  enum class Kind : std::uint8_t { array, mipmapped_array, linear, pitched };  // as in both APIs
  Kind kind = Kind::array;
  ArrayId array{};
  // The rest is for the last two kinds.
  Address start = 0;
  TexelFormat format;
  std::uint64_t width = 0;  // in bytes if it is linear, and else in texels
  std::uint64_t height = 0;
  std::uint64_t pitch_bytes = 0;
};

// A part of an array, perhaps in another format of the same size.
struct ResourceView {
  unsigned format = 0;  // as both APIs number them
  std::array<std::uint64_t, 3> size{};
  unsigned first_level = 0;
  unsigned last_level = 0;
  unsigned first_layer = 0;
  unsigned last_layer = 0;
};

// None for a number that names no format. Throws Error for one that is compressed.
std::optional<TexelFormat> format_of_view(const ResourceView& view);

struct TextureDescription {
  Resource resource;
  Sampler sampler;
  std::optional<ResourceView> view;
};

class Textures {
 public:
  Textures(const Arrays& arrays, const Backlog& backlog) : arrays_(arrays), backlog_(backlog) {}

  Result<std::uint64_t> create_texture(const TextureDescription& description);
  Result<std::uint64_t> create_surface(const Resource& resource);
  // Any number will do. Work that has yet to run keeps the object.
  void destroy(std::uint64_t handle, bool is_surface);
  // Null unless it is a live object of that kind.
  [[nodiscard]] const TextureDescription* find(std::uint64_t handle, bool is_surface) const;
  // That of the texels as they lie in memory. None if there is no such array.
  [[nodiscard]] std::optional<TexelFormat> format_of(const Resource& resource) const;

  [[nodiscard]] const emulator::Textures& for_kernels() const { return table_; }
  // The handles that were made since the last call.
  std::vector<std::uint32_t> take_new_handles() { return std::exchange(new_handles_, {}); }

 private:
  [[nodiscard]] const Array* array_of(const Resource& resource) const;
  Result<std::uint64_t> add(const TextureDescription& description, emulator::Texture texture);

  const Arrays& arrays_;
  const Backlog& backlog_;
  emulator::Textures table_;
  std::map<std::uint64_t, TextureDescription> live_;
  std::vector<std::uint32_t> new_handles_;
};

}  // namespace twinptx::runtime
