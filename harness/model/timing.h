// How long one piece of work took on a GPU under each variant.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/enum_names.h"
#include "model/location.h"

namespace twinptx {

// Against the first variant, which is the baseline.
enum class TimingVerdict : std::uint8_t { none, baseline, same, faster, slower, too_noisy };

inline std::span<const std::string_view> enum_names(TimingVerdict /*unused*/) {
  static constexpr std::string_view names[] = {"",       "baseline", "same",
                                               "faster", "slower",   "too-noisy"};
  return names;
}

struct VariantTiming {
  std::string variant;
  std::int64_t samples = 0;
  double median_us = 0;
  double spread_percent = 0;             // from the first quartile to the third, of the median
  std::optional<double> gb_per_s;        // bytes read plus bytes written
  std::optional<double> memcpy_percent;  // of the rate of cudaMemcpy in the same processes
  double time_ratio = 1;                 // to the first variant's median
  OpenEnum<TimingVerdict> verdict;
  std::optional<double> estimated_ratio;  // what the counts make of `time_ratio`
};

struct Timing {
  std::string case_name;
  std::string name;                  // the one given to c.time, or a kernel's
  std::vector<std::string> kernels;  // canonical and demangled
  Location location;
  std::string device;
  std::optional<std::int64_t> bytes;
  std::vector<VariantTiming> variants;
};

}  // namespace twinptx
