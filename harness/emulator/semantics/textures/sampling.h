// The texture unit of an H200, for one thread: which texels a fetch takes and with what weights
// (footprint.cpp), and what it makes of them (texels.cpp). The PTX ISA leaves nearly all of this
// open. docs/textures.md gives the rules, and tests/cli/programs/texture_results.cu holds them to
// the GPU.
#pragma once

#include "emulator/core/rows.h"
#include "emulator/textures.h"

namespace twinptx::emulator::semantics {

enum class FetchKind : std::uint8_t {
  sample,
  load,    // of one texel, by integer coordinates
  gather,  // of one channel of the four texels that a filter would take
};

enum class LevelChoice : std::uint8_t { base, given, gradients };

struct FetchForm {
  FetchKind kind = FetchKind::sample;
  Geometry geometry = Geometry::plane;
  LevelChoice level = LevelChoice::base;
  std::uint8_t gathered_channel = 0;
};

// Of each offset, with its sign.
constexpr unsigned offset_bits(FetchKind kind) { return kind == FetchKind::gather ? 6 : 4; }

using FetchCoordinates = std::array<Word, 3>;  // the bits of floats, or for a load integers

struct FetchPoint {
  FetchCoordinates coordinates{};
  Word layer = 0;
  Word level = 0;  // a float, or for a load an integer
  std::array<FetchCoordinates, 2> gradients{};
  std::array<int, 3> offsets{};
};

// Weights, and fractions of a texel or of a level, count in this many parts.
inline constexpr int whole_weight = 256;

using TexelBytes = std::array<std::byte, 16>;

// Like Footprint it has no initialisers, which would cost more than a plain fetch does.
struct Tap {
  TexelBytes bytes;  // for the caller to load
  Address address;   // 0 for the border
  std::uint16_t weight;
  std::uint8_t quad;  // the unit filters up to four texels at once, and sums those quads

  [[nodiscard]] bool is_in_memory() const { return address != 0; }
};

struct Footprint {
  std::array<Tap, 16> taps;
  unsigned count;         // with none, the result is zeros
  unsigned second_level;  // where its taps start, if the fetch is filtered
  bool is_filtered;
  bool is_exact;
};

// Whether an instruction of that geometry can read the texture. It gets zeros from any other.
bool suits(const Texture& texture, const FetchForm& form);

void find_footprint(const Texture& texture, const FetchForm& form, const FetchPoint& point,
                    Footprint& footprint);

// Gives a direction into a cube a largest component of about 1.
void scale_direction(FetchPoint& point);

std::array<Word, 3> queried_size(const Texture& texture, Word level);

using Channels = std::array<Word, 4>;

// Once the taps have their bytes.
Channels result_of(const Texture& texture, const FetchForm& form, const Footprint& footprint);

// What a formatted store to a surface writes.
TexelBytes formatted_texel(const TexelFormat& format, const Channels& channels);

}  // namespace twinptx::emulator::semantics
