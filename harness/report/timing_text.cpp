#include "report/timing_text.h"

namespace twinptx::report {
namespace {

Cell figure_cell(std::string text, Ink ink = Ink::plain) { return {std::move(text), ink, true}; }

std::string duration_text(double us) {
  return us < 10'000 ? fmt::format("{:.1f} us", us) : fmt::format("{:.1f} ms", us / 1000);
}

Cell speed_cell(const VariantTiming& own) {
  if (own.verdict == "slower") {
    return {fmt::format("{:.2f} times slower", own.time_ratio), Ink::red};
  }
  if (own.verdict == "faster") {
    return {fmt::format("{:.2f} times faster", 1 / own.time_ratio), Ink::green};
  }
  if (own.verdict == "too-noisy") {
    return {"too noisy to tell", Ink::yellow};
  }
  return {own.verdict == "baseline" ? "" : own.verdict};
}

std::vector<Cell> timing_row(std::string_view name, const VariantTiming& own) {
  return {{std::string(trim(fit(name, 60)))},
          {own.variant},
          figure_cell(duration_text(own.median_us)),
          figure_cell(fmt::format("{:.1f}%", own.spread_percent)),
          figure_cell(own.gb_per_s ? fmt::format("{:.0f}", *own.gb_per_s) : "-"),
          figure_cell(own.memcpy_percent ? fmt::format("{:.1f}%", *own.memcpy_percent) : "-"),
          speed_cell(own)};
}

}  // namespace

void write_timings(Page& page, const std::vector<Timing>& timings) {
  for (auto timing = timings.begin(); timing != timings.end();) {
    const auto& first = *timing;
    std::vector<std::vector<Cell>> rows{{{}, {}}};
    for (const char* heading : {"median", "spread", "GB/s", "of cudaMemcpy"}) {
      rows[0].push_back(figure_cell(heading, Ink::faint));
    }
    rows[0].emplace_back();
    for (; timing != timings.end() && timing->case_name == first.case_name; ++timing) {
      for (const auto& own : timing->variants) {
        rows.push_back(
            timing_row(&own == timing->variants.data() ? std::string_view(timing->name) : "", own));
      }
    }
    page.gap().put(first.case_name, Ink::bold).line("  " + first.device, Ink::faint);
    page.table(rows, "  ");
  }
}

}  // namespace twinptx::report
