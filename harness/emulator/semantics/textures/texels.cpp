// From the bytes of texels to the results of a fetch, and from values to the bytes of a texel.

#include <algorithm>
#include <cmath>
#include <utility>

#include "emulator/semantics/number_format.h"
#include "emulator/semantics/textures/sampling.h"

namespace twinptx::emulator::semantics {
namespace {

// What the bits of a channel mean to a fetch.
enum class Encoding : std::uint8_t { integer, floating, unit, signed_unit, srgb };

// With two channels only the first is a colour, and with four the first three.
Encoding encoding_of(const Texture& texture, unsigned channel) {
  const auto& format = texture.format;
  if (format.kind == ChannelKind::floating) {
    return Encoding::floating;
  }
  if (format.channel_bytes == 4 || (!texture.sampler.reads_normalized && !format.is_normalized)) {
    return Encoding::integer;
  }
  if (format.kind == ChannelKind::signed_integer) {
    return Encoding::signed_unit;
  }
  const bool is_colour = channel == 0 || channel + 1 < format.channels;
  const bool is_srgb = texture.sampler.is_srgb && format.channel_bytes == 1 && is_colour;
  return is_srgb ? Encoding::srgb : Encoding::unit;
}

// A value of the sRGB table has 8 bits, and eight neighbours share an exponent.
struct SrgbEntry {
  double value = 0;
  int exponent = 0;
};

const SrgbEntry& srgb_entry(Word code) {
  static const auto table = [] {
    const auto linear = [](Word at) {
      const double x = at / 255.0;
      return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
    };
    std::array<SrgbEntry, 256> entries;
    for (Word at = 0; at < entries.size(); ++at) {
      const int exponent = std::max(std::ilogb(linear(at | 7)), -7);
      entries[at] = {std::ldexp(std::round(std::ldexp(linear(at), 7 - exponent)), exponent - 7),
                     exponent};
    }
    return entries;
  }();
  return table[code];
}

S64 largest_code(const TexelFormat& format) {
  const unsigned sign_bits = format.kind == ChannelKind::signed_integer ? 1 : 0;
  return static_cast<S64>(low_bits(8 * format.channel_bytes - sign_bits));
}

// The value is cut to four more bits than the code has, scaled, and then rounded with ties down.
Word unit_code(const TexelFormat& format, float value) {
  const auto largest = largest_code(format);
  const double least = format.kind == ChannelKind::signed_integer ? -1 : 0;
  const double inside = std::isnan(value) ? 0 : std::clamp<double>(value, least, 1);
  const auto fine = static_cast<S64>(std::fabs(inside) * 16 * static_cast<double>(largest + 1));
  const auto code = (fine - fine / (largest + 1) + 7) / 16;
  return static_cast<Word>(inside < 0 ? -code : code);
}

Word srgb_code(float value) {
  const double x = std::isnan(value) ? 0 : std::clamp<double>(value, 0, 1);
  const double encoded = x <= 0.0031308 ? x * 12.92 : 1.055 * std::pow(x, 1 / 2.4) - 0.055;
  return static_cast<Word>(std::lround(encoded * 255));
}

// A NaN keeps the top of its payload.
Word half_code(Word single) {
  const auto value = std::bit_cast<float>(single);
  if (std::isnan(value)) {
    return (single >> 16 & 0x8000) | 0x7c00 | std::max<Word>(single >> 13 & 0x3ff, 1);
  }
  return static_cast<Word>(encode(f16_format, value, Rounding::toward_zero));
}

Word single_of_half(Word half) {
  if ((half & 0x7c00) == 0x7c00) {
    return (half & 0x8000) << 16 | 0x7f80'0000 | (half & 0x3ff) << 13;
  }
  return std::bit_cast<Word>(static_cast<float>(decode(f16_format, half)));
}

// The bits that a texel would hold for the value. An integer is left as it is.
Word code_of(const TexelFormat& format, Encoding encoding, Word value) {
  switch (encoding) {
    case Encoding::integer:
      return value;
    case Encoding::floating:
      return format.channel_bytes == 2 ? half_code(value) : value;
    case Encoding::srgb:
      return srgb_code(std::bit_cast<float>(value));
    default:
      return unit_code(format, std::bit_cast<float>(value));
  }
}

std::span<const Tap> take_quad(std::span<const Tap>& taps) {
  const auto count = std::ranges::count(taps, taps.front().quad, &Tap::quad);
  return std::exchange(taps, taps.subspan(count)).first(count);
}

// One channel of a texture.
class ChannelReader {
 public:
  ChannelReader(const Texture& texture, unsigned channel)
      : texture_(texture),
        format_(texture.format),
        channel_(channel),
        encoding_(encoding_of(texture, channel)) {}

  [[nodiscard]] Word unfiltered(const Tap& tap) const {
    const auto code = code_at(tap);
    switch (encoding_) {
      case Encoding::integer:
        return code;
      case Encoding::floating:
        return format_.channel_bytes == 2 ? single_of_half(code) : code;
      case Encoding::srgb:
        return std::bit_cast<Word>(static_cast<float>(srgb_entry(code).value));
      default:
        return unit_bits(static_cast<S32>(code), largest_code(format_));
    }
  }

  [[nodiscard]] Word filtered(std::span<const Tap> taps, std::size_t second_level) const {
    if (encoding_ == Encoding::integer) {
      return code_at(taps.back());
    }
    if (encoding_ == Encoding::floating || encoding_ == Encoding::srgb) {
      return filtered_floats(taps, second_level);
    }
    return filtered_units(taps);
  }

  // At the corner of a seamless cube it is the mean of three texels, even of integers.
  [[nodiscard]] Word gathered(std::span<const Tap> quad) const {
    if (encoding_ != Encoding::integer) {
      return filtered(quad, quad.size());
    }
    return static_cast<Word>((weighted_sum(quad) + (format_.channel_bytes == 4 ? 0 : 128)) >> 8);
  }

 private:
  struct Term {
    double value = 0;
    int exponent = 0;
  };

  static Word unit_bits(S64 code, S64 largest) {
    return std::bit_cast<Word>(static_cast<float>(std::max(code, -largest)) /
                               static_cast<float>(largest));
  }

  // Extended to 32 bits. The border's colour counts as a texel of the same format would.
  [[nodiscard]] Word code_at(const Tap& tap) const {
    Word code = 0;
    if (tap.is_in_memory()) {
      // Each channel has a word behind its start, as a texel of narrower ones has 8 bytes at most.
      std::memcpy(&code, &tap.bytes[std::size_t{channel_} * format_.channel_bytes], sizeof code);
    } else {
      code = code_of(format_, encoding_, texture_.sampler.border[channel_]);
    }
    const unsigned unused = 32 - 8 * format_.channel_bytes;
    if (format_.kind == ChannelKind::signed_integer) {
      return static_cast<Word>(static_cast<S32>(code << unused) >> unused);
    }
    return code << unused >> unused;
  }

  [[nodiscard]] S64 weighted_sum(std::span<const Tap> taps) const {
    const bool is_signed = format_.kind == ChannelKind::signed_integer;
    S64 sum = 0;
    for (const auto& tap : taps) {
      const auto code = code_at(tap);
      sum += S64{tap.weight} * (is_signed ? S64{static_cast<S32>(code)} : S64{code});
    }
    return sum;
  }

  // The sum is exact, and is then rounded to a code of 16 bits.
  [[nodiscard]] Word filtered_units(std::span<const Tap> taps) const {
    const auto sum = weighted_sum(taps);
    const bool is_signed = encoding_ == Encoding::signed_unit;
    S64 code = (sum + 128) >> 8;
    if (format_.channel_bytes == 1) {
      code = is_signed ? sum + (((sum >> 4) + (sum >> 12) + 4) >> 3) : sum + code;
    }
    return unit_bits(code, is_signed ? 0x7fff : 0xffff);
  }

  [[nodiscard]] Format sum_format() const {
    return format_.channel_bytes == 4 ? f32_format : f16_format;
  }

  // Only an f32 is flushed.
  [[nodiscard]] Term term_of(const Tap& tap) const {
    const auto code = code_at(tap);
    if (encoding_ == Encoding::srgb) {
      return {srgb_entry(code).value, srgb_entry(code).exponent};
    }
    const auto format = sum_format();
    const auto biased = static_cast<int>((code & format.nan()) >> format.fraction_bits);
    const double value = format == f32_format
                             ? std::bit_cast<float>(static_cast<Word>(format.flush(code)))
                             : decode(format, code);
    return {value, std::max(biased, 1) - 1 + format.least_exponent()};
  }

  static double two_to(int exponent) {
    return std::bit_cast<double>(static_cast<U64>(exponent + 1023) << 52);
  }

  // The terms of a quad are aligned to the largest, and cut off.
  [[nodiscard]] Term sum_of_quad(std::span<const Tap> quad) const {
    std::array<Term, 4> terms;
    Term sum{-0.0, sum_format().least_exponent()};
    for (std::size_t at = 0; at < quad.size(); ++at) {
      terms[at] = term_of(quad[at]);
      if (quad[at].weight != 0) {
        sum.exponent = std::max(sum.exponent, terms[at].exponent);
      }
    }
    const int kept_bits = encoding_ == Encoding::srgb ? 7 : sum_format().fraction_bits + 4;
    for (std::size_t at = 0; at < quad.size(); ++at) {
      const auto aligned = std::trunc(terms[at].value * two_to(kept_bits - sum.exponent));
      if (terms[at].value == 0 || !std::isfinite(aligned)) {
        sum.value += aligned;
      } else {
        sum.value += quad[at].weight * aligned + 0.0;  // never -0
      }
    }
    sum.value *= two_to(sum.exponent - kept_bits) / whole_weight;
    return sum;
  }

  // A level has one quad or two. They and the sum so far are aligned in steps of four bits, and
  // rounded down.
  void add_level(std::span<const Tap> taps, Term& sum) const {
    std::array<double, 3> values{sum.value, -0.0, -0.0};
    for (std::size_t at = 1; !taps.empty(); ++at) {
      const auto quad = sum_of_quad(take_quad(taps));
      values.at(at) = quad.value;
      sum.exponent = std::max(sum.exponent, (quad.exponent + 3) & ~3);
    }
    const auto scale = two_to(sum_format().fraction_bits + 15 - sum.exponent);
    sum.value = -0.0;
    for (const auto value : values) {
      sum.value += std::floor(value * scale) / scale;
    }
  }

  [[nodiscard]] Word filtered_floats(std::span<const Tap> taps, std::size_t second_level) const {
    const auto format = sum_format();
    Term total{-0.0, format.least_exponent()};
    add_level(taps.first(second_level), total);
    if (second_level < taps.size()) {
      add_level(taps.subspan(second_level), total);
    }
    const double sum = total.value;
    if (format == f32_format) {
      return static_cast<Word>(encode_flushing(format, sum, Rounding::nearest_away));
    }
    return single_of_half(static_cast<Word>(encode(format, sum, Rounding::nearest_away)));
  }

  const Texture& texture_;
  TexelFormat format_;
  unsigned channel_;
  Encoding encoding_;
};

}  // namespace

Channels result_of(const Texture& texture, const FetchForm& form, const Footprint& footprint) {
  Channels channels{};
  auto taps = std::span(footprint.taps).first(footprint.count);
  if (form.kind == FetchKind::gather) {
    const ChannelReader reader(texture, form.gathered_channel);
    for (std::size_t at = 0; !taps.empty() && form.gathered_channel < texture.format.channels;
         ++at) {
      const auto quad = take_quad(taps);
      channels[at] = reader.gathered(quad);
    }
    return channels;
  }
  for (unsigned channel = 0; channel < texture.format.channels && !taps.empty(); ++channel) {
    const ChannelReader reader(texture, channel);
    channels[channel] = footprint.is_filtered ? reader.filtered(taps, footprint.second_level)
                                              : reader.unfiltered(taps[0]);
  }
  return channels;
}

// Integers saturate.
TexelBytes formatted_texel(const TexelFormat& format, const Channels& channels) {
  TexelBytes bytes{};
  const auto encoding = encoding_of({.format = format}, 0);
  const auto largest = largest_code(format);
  for (std::size_t channel = 0; channel < format.channels; ++channel) {
    auto code = code_of(format, encoding, channels[channel]);
    if (encoding == Encoding::integer && format.kind == ChannelKind::signed_integer) {
      code = static_cast<Word>(std::clamp<S64>(static_cast<S32>(code), -largest - 1, largest));
    } else if (encoding == Encoding::integer) {
      code = static_cast<Word>(std::min<S64>(code, largest));
    }
    std::memcpy(&bytes[channel * format.channel_bytes], &code, format.channel_bytes);
  }
  return bytes;
}

}  // namespace twinptx::emulator::semantics
