#include "bench/measured_cost.h"

#include "support/text.h"

namespace twinptx {
namespace {

// Only the first variant is held against the others, so one of the two must be it.
std::string slowdown_text(const Timing& timing, const VariantTiming& own,
                          const VariantTiming& other) {
  const auto& verdict = own.verdict == "baseline" ? other.verdict : own.verdict;
  const auto [least, most] = std::minmax(own.median_us, other.median_us);
  auto text = fmt::format("{:.2f} times {} than {}", most / least,
                          own.median_us > other.median_us ? "slower" : "faster", other.variant);
  if (verdict == "same" || verdict == "too-noisy") {
    text = (verdict == "same" ? "as fast as " : "too noisy to tell from ") + other.variant;
  }
  return fmt::format("{} in {}: {}", text, timing.case_name, timing.name);
}

}  // namespace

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
      const bool is_judged = own->verdict == "baseline" || other.verdict == "baseline";
      if (is_judged && is_in(other.variant, finding.avoided_by) &&
          own->median_us / other.median_us > worst) {
        worst = own->median_us / other.median_us;
        text = slowdown_text(timing, *own, other);
      }
    }
  }
  return text;
}

}  // namespace twinptx
