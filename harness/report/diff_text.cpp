#include "report/diff_text.h"

#include <span>

namespace twinptx::report {
namespace {

void write_unified(Page& page, const Hunk& hunk) {
  for (const auto& line : hunk.lines) {
    const auto changed = line.mark == '+' ? Ink::green : Ink::red;
    page.line(line.mark + (line.mark == '+' ? line.right : line.left),
              line.mark == ' ' ? Ink::plain : changed);
  }
}

// A run of removed lines stands beside the run of added lines that follows it.
void write_side_by_side(Page& page, const Hunk& hunk, std::size_t width) {
  const auto half = (width - 3) / 2;
  for (std::span rest(hunk.lines); !rest.empty();) {
    const auto take = [&](char mark) {
      const auto count =
          std::ranges::find_if(rest, [&](const DiffLine& line) { return line.mark != mark; }) -
          rest.begin();
      return std::exchange(rest, rest.subspan(static_cast<std::size_t>(count)))
          .first(static_cast<std::size_t>(count));
    };
    for (const auto& line : take(' ')) {
      page.put(fit(line.left, half)).put("   ").line(fit(line.right, half));
    }
    const auto removed = take('-');
    const auto added = take('+');
    for (std::size_t at = 0; at < std::max(removed.size(), added.size()); ++at) {
      const auto* one_sided = at < removed.size() ? " < " : " > ";
      page.put(fit(at < removed.size() ? removed[at].left : "", half), Ink::red)
          .put(at < std::min(removed.size(), added.size()) ? " | " : one_sided)
          .line(at < added.size() ? trim(fit(added[at].right, half)) : "", Ink::green);
    }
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
    const auto cut = text.size() > width ? text.rfind(", ", width - 1) : std::string_view::npos;
    lines.emplace_back(text.substr(0, cut == std::string_view::npos ? cut : cut + 1));
    text = trim(text.substr(lines.back().size()));
  }
  return lines;
}

void write_row(Page& page, const SourceRow& row, std::size_t column) {
  const auto left = wrap_list(row.left, column);
  const auto right = wrap_list(row.right, column);
  const bool equal = row.left == row.right;
  for (std::size_t at = 0; at < std::max(left.size(), right.size()); ++at) {
    const auto number = [&](int value) {
      return at == 0 && value > 0 ? std::to_string(value) : "";
    };
    page.put(fmt::format("{:>5} {:>4}  ", number(row.location.line), number(row.loop_depth)),
             Ink::faint)
        .put(fit(at == 0 ? trim(row.text) : "", column))
        .put("  ")
        .put(fit(at < left.size() ? left[at] : "", column), equal ? Ink::plain : Ink::red)
        .put("  ")
        .line(at < right.size() ? right[at] : "", equal ? Ink::plain : Ink::green);
  }
}

void write_rows(Page& page, const KernelDiff& diff, const View& view) {
  const auto column = (view.width - 16) / 3;
  const auto is_folded = [&](const SourceRow& row) { return row.left == row.right && !view.all; };
  for (auto row = diff.rows.begin(); row != diff.rows.end();) {
    const auto& file = row->location.file;
    if (row == diff.rows.begin() || file != std::prev(row)->location.file) {
      page.line(
          fmt::format(" line loop  {}  {}  {}", fit(file.empty() ? "(no line)" : file, column),
                      fit(diff.left, column), diff.right),
          Ink::cyan);
    }
    const auto next = std::find_if(row, diff.rows.end(), [&](const SourceRow& r) {
      return !is_folded(r) || r.location.file != file;
    });
    if (next == row) {
      write_row(page, *row++, column);
    } else {
      page.line(fmt::format("{:12}... {}", "", count_of(next - row, "equal line")), Ink::faint);
      row = next;
    }
  }
}

}  // namespace

std::string verdict_text(const KernelDiff& diff) {
  const auto counts =
      diff.added + diff.removed > 0 ? fmt::format(" (+{} -{})", diff.added, diff.removed) : "";
  return fmt::format("{}{}{}{}", verdict_name(diff.verdict), counts,
                     diff.causes.empty() ? "" : ": ", join(diff.causes, ", "));
}

void write_diff(Page& page, const KernelDiff& diff, const std::string& name, const View& view) {
  const bool has_body = diff.verdict > Verdict::renamed || (view.all && !diff.rows.empty());
  const auto code = diff.level == Level::lines && !diff.code.empty() ? ", in " + diff.code : "";
  (has_body ? page.gap() : page)
      .put(name, Ink::bold)
      .put(fmt::format("  {}  {} to {}{}  ", diff.arch, diff.left, diff.right, code), Ink::faint);
  page.line(verdict_text(diff), diff.verdict == Verdict::changed ? Ink::yellow : Ink::green);
  if (has_body && diff.level == Level::lines) {
    write_rows(page, diff, view);
  } else if (has_body) {
    write_hunks(page, diff, name, view);
  }
  if (has_body) {
    page.gap();
  }
}

}  // namespace twinptx::report
