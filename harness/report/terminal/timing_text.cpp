#include "report/terminal/timing_text.h"

namespace twinptx::report {
namespace {

Cell figure_cell(std::string text, Ink ink = Ink::plain) { return {std::move(text), ink, true}; }

std::string duration_text(double us) {
  if (us < 10'000) {
    return fmt::format("{:.1f} us", us);
  }
  return fmt::format("{:.1f} ms", us / 1000);
}

Cell speed_cell(const VariantTiming& own) {
  if (own.verdict == TimingVerdict::slower) {
    return {fmt::format("{:.2f} times slower", own.time_ratio), Ink::red};
  }
  if (own.verdict == TimingVerdict::faster) {
    return {fmt::format("{:.2f} times faster", 1 / own.time_ratio), Ink::green};
  }
  if (own.verdict == TimingVerdict::too_noisy) {
    return {"too noisy to tell", Ink::yellow};
  }
  if (own.verdict == TimingVerdict::baseline) {
    return {};
  }
  return {std::string(name_of(own.verdict))};
}

Cell optional_cell(fmt::format_string<const double&> format, const std::optional<double>& value) {
  if (!value) {
    return figure_cell("-");
  }
  return figure_cell(fmt::format(format, *value));
}

std::vector<Cell> timing_row(std::string_view name, const VariantTiming& own) {
  return {{std::string(trim(fit(name, 60)))},
          {own.variant},
          figure_cell(duration_text(own.median_us)),
          figure_cell(fmt::format("{:.1f}%", own.spread_percent)),
          optional_cell("{:.0f}", own.gb_per_s),
          optional_cell("{:.1f}%", own.memcpy_percent),
          optional_cell("{:.2f}", own.estimated_ratio),
          speed_cell(own)};
}

}  // namespace

void write_timings(Page& page, const std::vector<Timing>& timings) {
  for (auto timing = timings.begin(); timing != timings.end();) {
    const auto& first = *timing;
    std::vector<std::vector<Cell>> rows{{{}, {}}};
    for (const char* heading : {"median", "spread", "GB/s", "of cudaMemcpy", "estimate"}) {
      rows[0].push_back(figure_cell(heading, Ink::faint));
    }
    rows[0].emplace_back();
    for (; timing != timings.end() && timing->case_name == first.case_name; ++timing) {
      std::string_view name = timing->name;
      for (const auto& own : timing->variants) {
        rows.push_back(timing_row(name, own));
        name = "";  // only the first row has it
      }
    }
    page.gap().put(first.case_name, Ink::bold).line("  " + first.device, Ink::faint);
    page.table(rows, "  ");
  }
}

}  // namespace twinptx::report
