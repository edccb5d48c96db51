// A result says that the unit's value lay between it and the next f32. Over the 2^17 offsets of a
// segment, least squares then finds the linear and square coefficients to well within their last
// bit. With those known, each result bounds the constant, and one bias must suit every segment.
#include "hardware/fit.h"

#include <cmath>
#include <limits>
#include <span>

#include "emulator/semantics/approximate.h"
#include "emulator/semantics/interpolation.h"
#include "support/error.h"

namespace twinptx::hardware {
namespace {

using namespace emulator::semantics;
using namespace special;

// Where to measure a table.
struct Measurement {
  const char* name;
  const char* opcode;
  U32 first;  // the bits of the inputs
  U32 end;
  U32 (*position)(U32 input);
  // The coefficients are multiples of these.
  S32 linear_step;
  S32 square_step;
  // The table's value is result * scale + shift.
  double scale = 1;
  double shift = 0;
};

U32 sine_position(U32 radians) {
  return phase_of(bits_of(approximate::turns_of(std::bit_cast<float>(radians))));
}

constexpr U32 bits_at(float value) { return std::bit_cast<U32>(value); }

// rsqrt of 1 does not come from its table. lg2 is cut short below 2, and sin is past its first
// quadrant at pi / 2.
constexpr Measurement measurements[] = {
    {"reciprocal", "rcp.approx.ftz.f32", bits_at(1), bits_at(2), reciprocal_position, 1, 2},
    {"root", "sqrt.approx.ftz.f32", bits_at(1), bits_at(4), root_position, 1, 2},
    {"reciprocal_root", "rsqrt.approx.ftz.f32", bits_at(1) + 1, bits_at(4), root_position, 1, 4},
    {"power_of_two", "ex2.approx.ftz.f32", bits_at(1), bits_at(2), fraction_position, 4, 4, 0.5},
    {"logarithm", "lg2.approx.ftz.f32", bits_at(2), bits_at(4), fraction_position, 4, 8, 1, -1},
    {"tanh", "tanh.approx.f32", tanh_table_start, tanh_table_end, tanh_position, 2, 4},
    {"sine", "sin.approx.ftz.f32", bits_at(0x1p-10F), bits_at(1.5707963F), sine_position, 8, 8},
};

constexpr U32 unmeasured = ~U32{0};
constexpr U32 segment_size = 1 << offset_bits;

// By position.
std::vector<U32> measure(const Measurement& measurement, const RunSweep& run) {
  constexpr U32 batch = 1 << 22;
  std::vector<U32> results;
  for (U32 first = measurement.first; first < measurement.end; first += batch) {
    const auto digests = run({measurement.opcode}, {.first = first, .threads = batch});
    for (U32 at = 0; at < std::min(batch, measurement.end - first); ++at) {
      const U32 position = measurement.position(first + at);
      if (position >= results.size()) {
        results.resize(std::size_t{position / segment_size + 1} * segment_size, unmeasured);
      }
      results[position] = static_cast<U32>(digests[at]);
    }
  }
  return results;
}

// From `low`, and below `high`.
struct Interval {
  S64 low = std::numeric_limits<S64>::min();
  S64 high = std::numeric_limits<S64>::max();
};

struct Sample {
  U32 offset = 0;
  Interval value;
};

std::vector<Sample> samples_of(const Measurement& measurement, std::span<const U32> results) {
  const auto value_of = [&](U32 result) {
    const double value = std::bit_cast<float>(result) * measurement.scale + measurement.shift;
    return static_cast<S64>(std::ceil(std::ldexp(value, value_fraction_bits)));
  };
  std::vector<Sample> samples;
  for (U32 offset = 0; offset < results.size(); ++offset) {
    if (const U32 result = results[offset]; result != unmeasured) {
      samples.push_back({offset, {value_of(result), value_of(result + 1)}});
    }
  }
  return samples;
}

S32 nearest_multiple(double value, S32 step) {
  return static_cast<S32>(std::lround(value / step)) * step;
}

// Leaves the constant 0.
Quadratic least_squares(const Measurement& measurement, std::span<const Sample> samples) {
  enum Variable : U8 { x, square, y };
  double sums[3] = {};
  double products[3][3] = {};
  for (const auto& [offset, value] : samples) {
    const S64 rise = (value.low + value.high) / 2 - samples[0].value.low;
    const double point[] = {static_cast<double>(offset),
                            static_cast<double>(truncated_square(offset)),
                            static_cast<double>(rise)};
    for (const auto a : {x, square, y}) {
      sums[a] += point[a];
      products[x][a] += point[x] * point[a];
      products[square][a] += point[square] * point[a];
    }
  }
  const auto covariance = [&](Variable a, Variable b) {
    return products[a][b] - sums[a] * sums[b] / static_cast<double>(samples.size());
  };
  const auto slope = [&](Variable own, Variable other) {
    const double overlap = covariance(own, other) / covariance(other, other);
    return (covariance(own, y) - overlap * covariance(other, y)) /
           (covariance(own, own) - overlap * covariance(own, other));
  };
  return {.linear = nearest_multiple(slope(x, square), measurement.linear_step),
          .square = nearest_multiple(slope(square, x), measurement.square_step)};
}

struct Segment {
  Quadratic quadratic;
  Interval start;  // the constant with the bias

  S32 least_constant(S32 bias) const {
    return static_cast<S32>(-((bias - start.low) >> bias_bits));
  }
  bool allows(S32 bias) const {
    return (S64{least_constant(bias)} << bias_bits) + bias < start.high;
  }
};

Segment fit_segment(const Measurement& measurement, std::span<const U32> results) {
  const auto samples = samples_of(measurement, results);
  Segment segment{least_squares(measurement, samples)};
  for (const auto& [offset, value] : samples) {
    const S64 terms = variable_terms(segment.quadratic, offset);
    segment.start.low = std::max(segment.start.low, value.low - terms);
    segment.start.high = std::min(segment.start.high, value.high - terms);
  }
  return segment;
}

S32 common_bias(const Measurement& measurement, std::span<const Segment> segments) {
  for (S32 bias = 0; bias < 1 << bias_bits; ++bias) {
    if (std::ranges::all_of(segments, [&](const Segment& each) { return each.allows(bias); })) {
      return bias;
    }
  }
  throw Error("no table gives the results of {}: this GPU interpolates in another way",
              measurement.opcode);
}

std::string fit_table(const Measurement& measurement, const RunSweep& run) {
  const auto results = measure(measurement, run);
  std::vector<Segment> segments;
  for (std::size_t at = 0; at < results.size(); at += segment_size) {
    segments.push_back(fit_segment(measurement, std::span(results).subspan(at, segment_size)));
  }
  const S32 bias = common_bias(measurement, segments);
  auto text = fmt::format("inline constexpr Quadratics<{}> {}_table{{{}, {{", segments.size(),
                          measurement.name, bias);
  for (std::size_t at = 0; at < segments.size(); ++at) {
    const auto& quadratic = segments[at].quadratic;
    text += fmt::format("{} {{{:9}, {:7}, {:7}}},", at % 3 == 0 ? "\n   " : "",
                        segments[at].least_constant(bias), quadratic.linear, quadratic.square);
  }
  return text + "\n}};\n";
}

}  // namespace

std::string fit_tables(const RunSweep& run, std::string_view origin) {
  std::string tables;
  for (const auto& measurement : measurements) {
    tables += "\n" + fit_table(measurement, run);
  }
  return fmt::format(
      R"(// The tables of the special function unit, written by `hardware_sweeper fit` (tests/hardware).
// Measured on: {}.
#pragma once

#include "emulator/semantics/interpolation.h"

// clang-format off
namespace twinptx::emulator::semantics::special {{
{}
}}  // namespace twinptx::emulator::semantics::special
// clang-format on
)",
      origin, tables);
}

}  // namespace twinptx::hardware
