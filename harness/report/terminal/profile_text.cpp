#include "report/terminal/profile_text.h"

#include "report/common/costs.h"
#include "report/common/places.h"

namespace twinptx::report {
namespace {

using Row = std::vector<Cell>;

constexpr std::size_t most_lines = 8;

Cell number_cell(std::string text, Ink ink = Ink::plain) { return {std::move(text), ink, true}; }

template <class TextOf>
Row total_row(std::string title, const KernelCosts& kernel, const TextOf& text_of) {
  Row row{{std::move(title), Ink::faint}};
  for (const auto& cost : kernel.variants) {
    row.push_back(number_cell(cost.counts ? text_of(cost) : "?"));
  }
  return row;
}

// The rest are for `--all`.
bool is_usual_count(const CountInfo& count) {
  return !count.name.ends_with("_cycles") && !count.name.ends_with("_lines") &&
         count.member != &Counts::blocks;
}

void write_totals(Page& page, const KernelCosts& kernel, const View& view) {
  std::vector<Row> rows{{{}}};
  for (const auto& cost : kernel.variants) {
    rows[0].push_back(number_cell(cost.variant, Ink::bold));
  }
  rows.push_back(total_row("estimated time", kernel,
                           [](const KernelCost& cost) { return relative_time_text(&cost); }));
  rows.push_back(total_row(
      "bound by", kernel, [](const KernelCost& cost) { return std::string(name_of(cost.bound)); }));
  rows.push_back(total_row("resident warps", kernel, [](const KernelCost& cost) {
    return std::to_string(cost.resident_warps.value_or(0));
  }));
  for (const auto& count : count_table) {
    const auto value_of = [&](const KernelCost& cost) {
      return cost.counts.value_or(Counts{}).*count.member;
    };
    if (count.is_work && (view.all || is_usual_count(count)) &&
        std::ranges::any_of(kernel.variants, value_of)) {
      rows.push_back(
          total_row(replace_all(count.name, "_", " "), kernel,
                    [&](const KernelCost& cost) { return std::to_string(value_of(cost)); }));
    }
  }
  page.table(rows, "  ");
}

// One source line, by variant. A line of the base is one of its own.
struct LineAcross {
  const LineCost* any = nullptr;
  std::vector<const LineCost*> variants;
  double most_time = 0;
};

std::vector<LineAcross> lines_across(const KernelCosts& kernel) {
  std::map<Location, LineAcross> by_location;
  for (std::size_t at = 0; at < kernel.variants.size(); ++at) {
    for (const auto& line : kernel.variants[at].lines) {
      auto& across = by_location[line.location];
      across.any = &line;
      across.variants.resize(kernel.variants.size());
      across.variants[at] = &line;
      across.most_time = std::max(across.most_time, line.relative_time);
    }
  }
  std::vector<LineAcross> lines;
  lines.reserve(by_location.size());
  for (auto& [location, across] : by_location) {
    lines.push_back(std::move(across));
  }
  std::ranges::stable_sort(lines, std::greater(), &LineAcross::most_time);
  return lines;
}

// "0.31 / 0.52", with a figure for each variant.
template <class TextOf>
Cell cell_across(const LineAcross& line, const TextOf& text_of) {
  Strings parts;
  for (const auto* own : line.variants) {
    parts.push_back(own == nullptr ? "-" : text_of(*own));
  }
  return number_cell(join(parts, " / "));
}

std::string line_place(const Location& location, const std::string& source) {
  if (location.line == 0) {
    return "(no line)";
  }
  return location.file == source ? std::to_string(location.line) : location_text(location);
}

void write_lines(Page& page, const KernelCosts& kernel, const View& view) {
  auto lines = lines_across(kernel);
  const auto hidden = view.all ? 0 : lines.size() - std::min(lines.size(), most_lines);
  lines.resize(lines.size() - hidden);
  std::vector<const CountInfo*> columns;
  std::vector<Row> rows{{number_cell("line", Ink::faint), number_cell("time", Ink::faint)}};
  for (const auto& count : std::span(count_table).first(profiler_counts)) {
    if (std::ranges::any_of(kernel.variants, [&](const KernelCost& cost) {
          return cost.counts && (*cost.counts).*count.member > 0;
        })) {
      columns.push_back(&count);
      rows[0].push_back(number_cell(replace_all(count.name, "_", " "), Ink::faint));
    }
  }
  rows[0].emplace_back();
  for (const auto& line : lines) {
    auto& row = rows.emplace_back();
    row.push_back(number_cell(line_place(line.any->location, kernel.first().source)));
    row.push_back(cell_across(
        line, [](const LineCost& own) { return fmt::format("{:.2f}", own.relative_time); }));
    for (const auto* count : columns) {
      row.push_back(cell_across(
          line, [&](const LineCost& own) { return std::to_string(own.counts.*count->member); }));
    }
    row.push_back({std::string(trim(fit(trim(line.any->text), 60)))});
  }
  if (!lines.empty()) {
    page.line().table(rows, "  ");
  }
  if (hidden > 0) {
    page.line(fmt::format("  --all also shows {}.",
                          count_of(static_cast<std::int64_t>(hidden), "more line")),
              Ink::faint);
  }
}

void write_workload(Page& page, const KernelCost& cost, const Report& report) {
  if (cost.workload == Workload::cases || cost.workload == Workload::program) {
    page.line(fmt::format("  on the launches of its {}", name_of(cost.workload)), Ink::faint);
  }
  for (const auto& launch : report.launches) {
    if (std::tie(launch.kernel, launch.source, launch.arch) ==
        std::tie(cost.kernel, cost.source, cost.arch)) {
      page.line(fmt::format("  {} launch: {}", name_of(launch.origin), launch_text(launch)),
                Ink::faint);
    }
  }
}

}  // namespace

void write_profiles(Page& page, const Report& report, const ShortNames& names, const View& view) {
  auto kernels = CostIndex(report).all();
  std::erase_if(kernels, [](const KernelCosts& kernel) {
    return std::ranges::none_of(kernel.variants,
                                [](const KernelCost& cost) { return cost.counts.has_value(); });
  });
  std::ranges::stable_sort(kernels, std::greater(), &KernelCosts::spread);
  for (const auto& kernel : kernels) {
    const auto& first = kernel.first();
    page.gap()
        .put(names.at(first.kernel), Ink::bold)
        .line(fmt::format("{}  {}", prefixed("  ", first.source), first.arch), Ink::faint);
    write_workload(page, first, report);
    write_totals(page, kernel, view);
    write_lines(page, kernel, view);
  }
}

}  // namespace twinptx::report
