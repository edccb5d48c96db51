#include "report/terminal/diff_text.h"

#include <span>

namespace twinptx::report {
namespace {

void write_unified(Page& page, const Hunk& hunk) {
  for (const auto& line : hunk.lines) {
    if (line.mark == '+') {
      page.line(line.mark + line.right, Ink::green);
    } else if (line.mark == '-') {
      page.line(line.mark + line.left, Ink::red);
    } else {
      page.line(line.mark + line.left);
    }
  }
}

using DiffLines = std::span<const DiffLine>;

// Takes the leading lines that have this mark off `rest`.
DiffLines take_run(DiffLines& rest, char mark) {
  const auto end = std::ranges::find_if(rest, [&](const auto& line) { return line.mark != mark; });
  const DiffLines run(rest.begin(), end);
  rest = rest.subspan(run.size());
  return run;
}

void write_replacement(Page& page, DiffLines removed, DiffLines added, std::size_t half) {
  for (std::size_t at = 0; at < std::max(removed.size(), added.size()); ++at) {
    std::string_view left;
    std::string right;
    std::string_view gutter = " | ";
    if (at < removed.size()) {
      left = removed[at].left;
    } else {
      gutter = " > ";
    }
    if (at < added.size()) {
      right = fit(added[at].right, half);
    } else {
      gutter = " < ";
    }
    page.put(fit(left, half), Ink::red).put(gutter).line(trim(right), Ink::green);
  }
}

// A run of removed lines stands beside the run of added lines that follows it.
void write_side_by_side(Page& page, const Hunk& hunk, std::size_t width) {
  const auto half = (width - 3) / 2;
  DiffLines rest(hunk.lines);
  while (!rest.empty()) {
    for (const auto& line : take_run(rest, ' ')) {
      page.put(fit(line.left, half)).put("   ").line(fit(line.right, half));
    }
    const auto removed = take_run(rest, '-');
    const auto added = take_run(rest, '+');
    write_replacement(page, removed, added, half);
  }
}

void write_hunks(Page& page, const KernelDiff& diff, const std::string& name, const View& view) {
  const auto is_renamed = [](const Hunk& hunk) {
    return std::ranges::any_of(hunk.lines, [](const DiffLine& line) {
      return line.mark == ' ' && line.left != line.right;
    });
  };
  if (!view.side_by_side && std::ranges::any_of(diff.hunks, is_renamed)) {
    page.line(
        fmt::format("Unmarked lines have the register names of {}; --side-by-side shows both.",
                    diff.left),
        Ink::faint);
  }
  page.line("--- " + diff.left, Ink::red).line("+++ " + diff.right, Ink::green);
  for (const auto& hunk : diff.hunks) {
    const auto count_without = [&](char mark) {
      return std::ssize(hunk.lines) - std::ranges::count(hunk.lines, mark, &DiffLine::mark);
    };
    page.line(fmt::format("@@ -{},{} +{},{} @@ {}", hunk.left_start, count_without('+'),
                          hunk.right_start, count_without('-'), name),
              Ink::cyan);
    if (view.side_by_side) {
      write_side_by_side(page, hunk, view.width);
    } else {
      write_unified(page, hunk);
    }
  }
}

// Breaks "a, b, c" after commas.
Strings wrap_list(std::string_view text, std::size_t width) {
  Strings lines;
  while (!text.empty()) {
    auto line = text;
    const auto comma = text.rfind(", ", width - 1);
    if (text.size() > width && comma != std::string_view::npos) {
      line = text.substr(0, comma + 1);
    }
    lines.emplace_back(line);
    text = trim(text.substr(lines.back().size()));
  }
  return lines;
}

std::string positive_text(int number) {
  if (number <= 0) {
    return "";
  }
  return std::to_string(number);
}

void write_row(Page& page, const SourceRow& row, std::size_t column) {
  auto left = wrap_list(row.left, column);
  auto right = wrap_list(row.right, column);
  const auto height = std::max(left.size(), right.size());
  left.resize(height);
  right.resize(height);
  const bool equal = row.left == row.right;
  const auto left_ink = equal ? Ink::plain : Ink::red;
  const auto right_ink = equal ? Ink::plain : Ink::green;
  auto numbers =
      fmt::format("{:>5} {:>4}", positive_text(row.location.line), positive_text(row.loop_depth));
  auto source = trim(row.text);
  if (row.left_time && row.right_time) {
    numbers += fmt::format(" {:5.2f} {:5.2f}", *row.left_time, *row.right_time);
  }
  const auto numbers_width = numbers.size();
  for (std::size_t at = 0; at < height; ++at) {
    page.put(fmt::format("{:{}}  ", numbers, numbers_width), Ink::faint)
        .put(fit(source, column))
        .put("  ");
    page.put(fit(left[at], column), left_ink).put("  ").line(right[at], right_ink);
    // Only the first line of a row has these.
    numbers.clear();
    source = "";
  }
}

void write_rows(Page& page, const KernelDiff& diff, const View& view) {
  const bool has_times = !diff.rows.empty() && diff.rows[0].left_time;
  const std::string_view titles = has_times ? " line loop   est. time" : " line loop";
  const auto column = (view.width - 6 - titles.size()) / 3;
  const auto is_folded = [&](const SourceRow& row) {
    constexpr double least_shown_change = 0.05;
    return row.left == row.right && !view.all &&
           std::abs(row.left_time.value_or(0) - row.right_time.value_or(0)) < least_shown_change;
  };
  for (auto row = diff.rows.begin(); row != diff.rows.end();) {
    const auto& file = row->location.file;
    if (row == diff.rows.begin() || file != std::prev(row)->location.file) {
      page.line(
          fmt::format("{}  {}  {}  {}", titles, fit(file.empty() ? "(no line)" : file, column),
                      fit(diff.left, column), diff.right),
          Ink::cyan);
    }
    const auto next = std::find_if(row, diff.rows.end(), [&](const SourceRow& r) {
      return !is_folded(r) || r.location.file != file;
    });
    if (next == row) {
      write_row(page, *row++, column);
    } else {
      page.line(fmt::format("{:{}}  ... {}", "", titles.size(), count_of(next - row, "equal line")),
                Ink::faint);
      row = next;
    }
  }
}

void write_diff_heading(Page& page, const KernelDiff& diff, const std::string& name) {
  auto sides = fmt::format("{} to {}", diff.left, diff.right);
  if (diff.level == Level::lines) {
    sides += prefixed(", in ", diff.code);
  }
  page.put(name, Ink::bold).put(fmt::format("  {}  {}  ", diff.arch, sides), Ink::faint);
  page.line(verdict_text(diff), diff.verdict == Verdict::changed ? Ink::yellow : Ink::green);
}

}  // namespace

std::string verdict_text(const KernelDiff& diff) {
  std::string text(name_of(diff.verdict));
  if (diff.added + diff.removed > 0) {
    text += fmt::format(" (+{} -{})", diff.added, diff.removed);
  }
  if (!diff.causes.empty()) {
    text += ": " + join(diff.causes, ", ");
  }
  return text;
}

void write_diff(Page& page, const KernelDiff& diff, const std::string& name, const View& view) {
  const bool has_body = diff.verdict > Verdict::renamed || (view.all && !diff.rows.empty());
  if (!has_body) {
    write_diff_heading(page, diff, name);
    return;
  }
  write_diff_heading(page.gap(), diff, name);
  if (diff.level == Level::lines) {
    write_rows(page, diff, view);
  } else {
    write_hunks(page, diff, name, view);
  }
  page.gap();
}

}  // namespace twinptx::report
