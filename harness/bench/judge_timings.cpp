#include "bench/judge_timings.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <map>
#include <set>

#include "model/findings/timings.h"
#include "model/symbol_name.h"
#include "support/text.h"

namespace twinptx {
namespace {

// Times within this factor are the same.
constexpr double same_factor = 1.03;
// A pair of events reads a microsecond more or less from one launch to the next.
constexpr double resolution_us = 1;

struct Quartiles {
  double low;
  double median;
  double high;
};

Quartiles quartiles_of(std::vector<double> samples) {
  assert(!samples.empty());
  std::ranges::sort(samples);
  const auto at = [&](double fraction) {
    const double place = fraction * static_cast<double>(samples.size() - 1);
    const double value =
        std::lerp(samples[static_cast<std::size_t>(place)],
                  samples[static_cast<std::size_t>(std::ceil(place))], place - std::floor(place));
    return std::max(value, 1e-3);  // no work at all may read 0
  };
  return {at(0.25), at(0.5), at(0.75)};
}

// Whether `a` takes over `factor` times as long as `b`, with the middle halves of the samples
// apart.
bool is_surely_over(const Quartiles& a, const Quartiles& b, double factor) {
  return a.low > factor * b.high + resolution_us;
}

bool is_slower(const Quartiles& a, const Quartiles& b) {
  return a.median > same_factor * b.median && is_surely_over(a, b, 1);
}

bool is_steady(const Quartiles& time) { return time.high - time.low <= 0.05 * time.median; }

TimingVerdict verdict_of(const Quartiles& own, const Quartiles& baseline) {
  if (is_slower(own, baseline)) {
    return TimingVerdict::slower;
  }
  if (is_slower(baseline, own)) {
    return TimingVerdict::faster;
  }
  const auto [least, most] = std::minmax(own.median, baseline.median);
  if (most <= same_factor * least && is_steady(own) && is_steady(baseline)) {
    return TimingVerdict::same;
  }
  return TimingVerdict::too_noisy;
}

// One timing's samples from all rounds.
struct SamplePool {
  Timing timing;
  std::vector<TimingRecord> by_variant;
};

class SamplePools {
 public:
  explicit SamplePools(std::size_t variants) : variants_(variants) {}

  void add(std::size_t variant, const CaseRecord& record) {
    std::map<std::string, int> uses;
    for (const auto& timed : record.timings) {
      auto name = timed.name;
      if (name.empty()) {
        name = canonical_name(timed.kernels.at(0)).name;
      }
      if (const int use = ++uses[name]; use > 1) {
        name += fmt::format(" ({})", use);
      }
      auto& pool = find(record, name);
      for (const auto& symbol : timed.kernels) {
        add_unique(pool.timing.kernels, canonical_name(symbol).name);
      }
      auto& own = pool.by_variant[variant];
      own.bytes = timed.bytes;
      append(own.samples_us, timed.samples_us);
      if (timed.memcpy_bytes > 0) {
        own.memcpy_bytes = timed.memcpy_bytes;
        append(own.memcpy_samples_us, timed.memcpy_samples_us);
      }
    }
  }

  std::vector<SamplePool> in_order;

 private:
  SamplePool& find(const CaseRecord& record, const std::string& name) {
    const auto [at, is_new] = indices_.try_emplace({record.name, name}, in_order.size());
    if (is_new) {
      in_order.push_back({{.case_name = record.name, .name = name, .location = record.location},
                          std::vector<TimingRecord>(variants_)});
    }
    return in_order[at->second];
  }

  std::size_t variants_;
  std::map<std::pair<std::string, std::string>, std::size_t> indices_;
};

VariantTiming variant_timing(const TimingRecord& own, const Quartiles& baseline) {
  const auto time = quartiles_of(own.samples_us);
  VariantTiming result{.samples = std::ssize(own.samples_us),
                       .median_us = time.median,
                       .spread_percent = 100 * (time.high - time.low) / time.median,
                       .time_ratio = time.median / baseline.median,
                       .verdict = verdict_of(time, baseline)};
  const auto rate = [](std::uint64_t bytes, double us) {
    return static_cast<double>(bytes) / us / 1000;
  };
  if (own.bytes > 0) {
    result.gb_per_s = rate(own.bytes, time.median);
  }
  if (own.bytes > 0 && !own.memcpy_samples_us.empty()) {
    result.memcpy_percent =
        100 * *result.gb_per_s / rate(own.memcpy_bytes, quartiles_of(own.memcpy_samples_us).median);
  }
  return result;
}

void gate_slowdown(const SamplePool& pool, std::size_t variant, double limit, Report& report) {
  const auto& timing = pool.timing;
  const auto& own = timing.variants[variant];
  const auto time = quartiles_of(pool.by_variant[variant].samples_us);
  const auto baseline = quartiles_of(pool.by_variant[0].samples_us);
  const findings::Slowdown slowdown{timing.name, timing.variants[0].variant, own.time_ratio, limit};
  if (is_surely_over(time, baseline, limit)) {
    report.findings.push_back(make_finding({.rule = Rule::slowdown,
                                            .kernel = timing.case_name,
                                            .variant = own.variant,
                                            .location = timing.location,
                                            .values = slowdown}));
  } else if (time.high > limit * baseline.low) {
    report.failures.push_back(
        {timing.case_name, own.variant,
         fmt::format("{}, but the samples are too noisy to hold that against {}",
                     time_ratio_text(slowdown), limit),
         "use an idle GPU, a larger input or more --rounds"});
  }
}

std::string why_not_timed(const CaseRecord& record) {
  const auto* what = record.status == TestStatus::failed ? "failed" : "could not run";
  const auto& why = record.failures.empty() ? record.reason : record.failures[0].message;
  return fmt::format("not timed, because it {}\n{}", what, why);
}

// Returns the names of the cases that failed or could not run.
std::set<std::string> report_broken_cases(const std::vector<TimedVariant>& variants,
                                          Report& report) {
  std::set<std::string> broken;
  for (const auto& variant : variants) {
    for (const auto& round : variant.rounds) {
      for (const auto& record : round.cases) {
        const bool is_broken =
            record.status == TestStatus::failed || record.status == TestStatus::pending;
        if (is_broken && broken.insert(record.name).second) {
          report.failures.push_back({record.name, variant.name, why_not_timed(record)});
        }
      }
    }
  }
  return broken;
}

// Says why, if the variants did not all do this work.
bool is_comparable(const SamplePool& pool, const std::vector<TimedVariant>& variants,
                   Report& report) {
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const auto& own = pool.by_variant[i];
    std::string_view problem;
    if (own.samples_us.empty()) {
      problem = "was timed only under other variants";
    } else if (own.bytes != pool.by_variant[0].bytes) {
      problem = "states another number of bytes";
    } else {
      continue;
    }
    report.failures.push_back({pool.timing.case_name, variants[i].name,
                               fmt::format("\"{}\" {}", pool.timing.name, problem)});
    return false;
  }
  return true;
}

SamplePools pool_samples(const std::vector<TimedVariant>& variants, Report& report) {
  const auto broken = report_broken_cases(variants, report);
  SamplePools pools(variants.size());
  for (std::size_t i = 0; i < variants.size(); ++i) {
    for (const auto& round : variants[i].rounds) {
      for (const auto& record : round.cases) {
        if (record.status == TestStatus::skipped && !record.reason.empty()) {
          add_unique(report.not_checked,
                     fmt::format("{} was skipped: {}", record.name, record.reason));
        } else if (record.status == TestStatus::passed && record.uses_recorder &&
                   record.timings.empty()) {
          add_unique(report.not_checked,
                     fmt::format("{} launched no kernel, so it was not timed", record.name));
        } else if (!broken.contains(record.name)) {
          pools.add(i, record);
        }
      }
    }
  }
  return pools;
}

}  // namespace

void judge_timings(const std::vector<TimedVariant>& variants, const std::string& device,
                   std::optional<double> max_slowdown, Report& report) {
  auto pools = pool_samples(variants, report);
  for (auto& pool : pools.in_order) {
    if (!is_comparable(pool, variants, report)) {
      continue;
    }
    auto& timing = pool.timing;
    timing.device = device;
    if (const auto bytes = pool.by_variant[0].bytes; bytes > 0) {
      timing.bytes = static_cast<std::int64_t>(bytes);
    }
    const auto baseline = quartiles_of(pool.by_variant[0].samples_us);
    for (std::size_t i = 0; i < variants.size(); ++i) {
      timing.variants.push_back(variant_timing(pool.by_variant[i], baseline));
      timing.variants[i].variant = variants[i].name;
      if (i > 0 && max_slowdown) {
        gate_slowdown(pool, i, *max_slowdown, report);
      }
    }
    timing.variants[0].verdict = TimingVerdict::baseline;
    report.timings.push_back(std::move(timing));
  }
  if (report.timings.empty() && report.failures.empty()) {
    report.failures.push_back({.message = "nothing was timed",
                               .hint = "a case must launch a kernel or call c.time(...)"});
  }
}

}  // namespace twinptx
