#include "model/findings/timings.h"

#include <fmt/format.h>

#include <cassert>

namespace twinptx::findings {
namespace {

std::string speed_against_text(const VariantTiming& own, const VariantTiming& other) {
  assert(own.verdict == TimingVerdict::baseline || other.verdict == TimingVerdict::baseline);
  const auto& judged = own.verdict == TimingVerdict::baseline ? other : own;
  if (judged.verdict == TimingVerdict::same) {
    return "as fast as " + other.variant;
  }
  if (judged.verdict == TimingVerdict::too_noisy) {
    return "too noisy to tell from " + other.variant;
  }
  if (own.median_us > other.median_us) {
    return fmt::format("{:.2f} times slower than {}", own.median_us / other.median_us,
                       other.variant);
  }
  return fmt::format("{:.2f} times faster than {}", other.median_us / own.median_us, other.variant);
}

}  // namespace

std::string time_ratio_text(const Slowdown& slowdown) {
  return fmt::format("\"{}\" takes {:.2f} times as long as under {}", slowdown.timing,
                     slowdown.time_ratio, slowdown.baseline);
}

Sentences describe(const Slowdown& slowdown) {
  return {
      .message = fmt::format("{}, and the limit is {}", time_ratio_text(slowdown), slowdown.limit),
      .hint = "`twinptx diff` shows how the generated code differs"};
}

std::string measured_text(const Timing& timing, const VariantTiming& own,
                          const VariantTiming& other) {
  return fmt::format("{} in {}: {}", speed_against_text(own, other), timing.case_name, timing.name);
}

}  // namespace twinptx::findings
