#include "bench/measured_cost.h"

#include "model/findings/timings.h"
#include "support/text.h"

namespace twinptx {

std::string measured_cost(const Finding& finding, const std::vector<Timing>& timings) {
  std::string text;
  double worst = 0;
  for (const auto& timing : timings) {
    const auto own = std::ranges::find(timing.variants, finding.variant, &VariantTiming::variant);
    // Overloaded kernels carry their parameters in a finding, and never in a timing.
    const bool ran = std::ranges::any_of(timing.kernels, [&](const std::string& kernel) {
      return finding.kernel == kernel || finding.kernel.starts_with(kernel + "(");
    });
    if (!ran || own == timing.variants.end()) {
      continue;
    }
    for (const auto& other : timing.variants) {
      const bool is_judged =
          own->verdict == TimingVerdict::baseline || other.verdict == TimingVerdict::baseline;
      if (is_judged && is_in(other.variant, finding.avoided_by) &&
          own->median_us / other.median_us > worst) {
        worst = own->median_us / other.median_us;
        text = findings::measured_text(timing, *own, other);
      }
    }
  }
  return text;
}

}  // namespace twinptx
