// A launch, or a part of one, as a comment or the config states it:
//
//   grid=64 block=16,16 shared=4096     sizes
//   cluster=2 a.box=64,64               that of a cluster, and a part of a tensor map
//   n=16384 alpha=0.5 p.rows=1..100     values and ranges, by name or as arg3
//   x[n*2] ids[]=0..9 y[4096]=0         the lengths of buffers, in elements, and what they hold
//   out=in bias=null                    a pointer that aliases another, and one that is null
//   image=texture(float,w,h)            see stated_texture.h
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/launch_report.h"
#include "model/stated_texture.h"
#include "support/text.h"

namespace twinptx {

inline constexpr std::uint32_t most_shared_bytes = 227 << 10;  // of a block on sm_90

// Both ends belong to it. A long double holds every 64-bit integer.
struct NumberRange {
  long double least = 0;
  long double most = 0;
};

struct StatedValue {
  std::string name;
  std::optional<NumberRange> range;  // of a number, or of what a buffer holds
  bool is_buffer = false;            // it has brackets
  Strings length;                    // numbers and arguments, to be multiplied; empty if unknown
  std::string alias;                 // another pointer, or "null"
  std::int64_t alias_elements = 0;   // the 4 of "end=begin+4"
  std::optional<StatedTexture> texture;
  std::string text;  // all that follows the =
};

struct StatedLaunch {
  Location location;
  std::optional<LaunchShape> grid;
  std::optional<LaunchShape> block;
  std::optional<LaunchShape>
      cluster;  // it is among `values` too, as an argument may have that name
  std::optional<std::uint32_t> shared_bytes;
  std::vector<StatedValue> values;
};

// `text` is what follows the word `launch`. Throws Error for what is not understood.
StatedLaunch parse_stated_launch(std::string_view text);

}  // namespace twinptx
