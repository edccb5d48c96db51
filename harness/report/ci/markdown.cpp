#include "report/ci/markdown.h"

#include <array>
#include <functional>

#include "report/ci/markdown_text.h"
#include "report/common/changes.h"
#include "report/common/costs.h"
#include "report/common/fact_columns.h"
#include "report/common/finding_groups.h"
#include "report/common/gaps.h"
#include "report/common/launch_groups.h"
#include "report/common/outcome.h"
#include "report/common/places.h"
#include "report/terminal/diff_text.h"

namespace twinptx::report {
namespace {

struct MarkdownSection {
  std::string title;
  std::string_view noun;  // of its items
  std::string head;       // of its table
  bool is_folded = false;
  std::size_t most_bytes = comment_bytes;
};

class Comment {
 public:
  Comment(std::string start, std::size_t most_bytes)
      : text_(std::move(start)), most_bytes_(most_bytes) {}

  // Writes items while they fit, and then says how many did not.
  void add(const MarkdownSection& section, std::size_t count,
           const std::function<std::string(std::size_t)>& item) {
    constexpr std::size_t kept_for_titles = 3000;  // of the sections to come, and their counts
    if (count == 0) {
      return;
    }
    if (section.is_folded) {
      text_ += fmt::format("\n<details><summary>{}</summary>\n\n", section.title);
    } else {
      text_ += fmt::format("\n### {}\n\n", section.title);
    }
    const auto for_items = most_bytes_ - std::min(most_bytes_, kept_for_titles);
    const auto limit = std::min(text_.size() + section.most_bytes, for_items);
    std::size_t written = 0;
    for (; written < count; ++written) {
      auto text = item(written);
      if (written == 0) {
        text.insert(0, section.head);
      }
      if (text_.size() + text.size() > limit) {
        break;
      }
      text_ += text;
    }
    if (written < count) {
      text_ += fmt::format("\n**{} left out for lack of room: see the full report.**\n",
                           count_of(static_cast<std::int64_t>(count - written),
                                    fmt::format("more {}", section.noun)));
    }
    if (section.is_folded) {
      text_ += "\n</details>\n";
    }
  }

  std::string finish() && { return std::move(text_); }

 private:
  std::string text_;
  std::size_t most_bytes_;
};

std::string table_head(const Strings& titles) {
  return markdown_row(titles) + markdown_row(Strings(titles.size(), "---"));
}

// "`fast = clang 22.1.8`"
std::string variant_markdown(const VariantInfo& variant) {
  auto text = variant.name;
  if (variant.compiler != CompilerFamily::none) {
    if (const auto compiler = name_of(variant.compiler); variant.name != compiler) {
      text += fmt::format(" = {}", compiler);
    }
    text += " " + variant.version;
  }
  return markdown_code(trim(text));
}

std::string comment_heading(const Report& report) {
  static constexpr std::array<std::string_view, 4> marks{"⛔", "❌", "✅", "🔍"};  // by Conclusion
  const auto conclusion = conclusion_of(report);
  auto mark = marks.at(static_cast<std::size_t>(conclusion));
  std::string words(name_of(conclusion));
  if (conclusion == Conclusion::passed && !limits_of(report).empty()) {
    mark = "⚠️";
    words += ", with parts not checked";
  }
  const auto command = markdown_prose(clipped(name_of(report.command), 20));
  return fmt::format("## {} twinptx {}: {}", mark, command, words);
}

std::string comment_start(const Report& report) {
  constexpr std::size_t most_named = 24;
  Strings variants;
  for (const auto& variant : report.variants) {
    variants.push_back(variant_markdown(variant));
  }
  if (const auto count = variants.size(); count > most_named) {
    variants.resize(most_named);
    variants.back() = fmt::format("and {} more", count - most_named + 1);
  }
  return fmt::format("{}\n\n**{}**\n\n{}\n", comment_heading(report), totals_text(report),
                     prefixed("Variants: ", join(variants, ", ")));
}

void add_unchecked(Comment& comment, const Report& report) {
  constexpr std::size_t share_bytes = 8000;  // so that errors still have room
  comment.add(
      {.title = "Not checked, because it failed", .noun = "failure", .most_bytes = share_bytes},
      report.failures.size(),
      [&](std::size_t at) { return markdown_block(failure_text(report.failures[at]), "text"); });
  const auto limits = limits_of(report);
  comment.add(
      {.title = "Not checked", .noun = "part", .most_bytes = share_bytes / 2}, limits.size(),
      [&](std::size_t at) { return "- Not checked: " + markdown_prose(limits[at]) + "\n"; });
}

std::string line_markdown(const GroupLine& line) {
  if (line.kind == GroupLine::Kind::names) {
    return fmt::format("{}: {}", line.label, markdown_code(line.text));
  }
  if (line.kind == GroupLine::Kind::prose) {
    return fmt::format("{}: {}", line.label, markdown_prose(line.text));
  }
  if (has_code_span(line.text)) {
    return markdown_line(line.text);
  }
  return markdown_code(trim(printable(line.text)));
}

std::string finding_markdown(const FindingGroup& group, const Report& report,
                             const ShortNames& names) {
  static constexpr std::array<std::string_view, 3> marks{"🔵", "🟡", "🔴"};
  constexpr std::size_t most_lines = 16;
  const auto& finding = group.first();
  auto place = place_in_source(finding);
  place.file = repository_path(report, place.file);
  const auto* at_word = place.file.empty() ? "" : " at ";
  auto text =
      fmt::format("{} **{}** {}{}{}: {}\n", marks.at(static_cast<std::size_t>(finding.severity)),
                  name_of(finding.severity), markdown_code(name_of(finding.rule)), at_word,
                  markdown_code(location_text(place)), markdown_prose(message_with_cost(finding)));
  if (!trim(finding.source_line).empty()) {
    text += markdown_block(fmt::format("{} | {}", place.line, trim(finding.source_line)), "cpp");
  }
  // The first line is the message again.
  const auto lines = group_lines(group, names);
  for (std::size_t at = 1; at < std::min(lines.size(), most_lines); ++at) {
    text += fmt::format("- {}\n", line_markdown(lines[at]));
  }
  return text + "\n";
}

bool is_old_debt(const Finding& finding) {
  return finding.accepted_by == AcceptedBy::golden ||
         finding.accepted_by == AcceptedBy::debt_of_base;
}

// Nothing that a commit has brought about.
bool is_old(const Finding& finding) {
  return finding.severity == Severity::note && finding.rule != Rule::golden &&
         finding.rule != Rule::result_changed;
}

std::string place_markdown(Location place, const Report& report) {
  place.file = repository_path(report, place.file);
  return markdown_code(location_text(place));
}

void add_changes(Comment& comment, const Report& report, const ShortNames& names) {
  constexpr std::size_t share_bytes = 16000;
  const MarkdownSection section{
      .title = "What this change did",
      .noun = "change",
      .head = table_head({"Kernel", "Under", "Change", "Before", "After", "Line"}),
      .most_bytes = share_bytes};
  const auto changes = changes_of(report);
  comment.add(section, changes.size(), [&](std::size_t at) {
    const auto& change = changes[at];
    return markdown_row({markdown_code(names.at(change.kernel->name)),
                         markdown_prose(fmt::format("{} {}", change.variant, change.kernel->arch)),
                         fmt::format("**{}**", change_text(change)), markdown_prose(change.before),
                         markdown_prose(change.after), place_markdown(change.location, report)});
  });
  const auto* none =
      report.costs.empty()
          ? "No kernel is larger in code. None was run, so speed and results are not known.\n"
          : "No kernel that ran is slower, faster or larger in code, or gives other results.\n";
  comment.add({.title = section.title}, changes.empty() ? 1 : 0, [&](std::size_t) { return none; });
}

void add_old_debt(Comment& comment, const Report& report, const ShortNames& names) {
  auto groups = finding_groups(report, Lines::together);
  std::erase_if(groups, [](const FindingGroup& group) { return !is_old_debt(group.first()); });
  comment.add({.title = fmt::format("Old debt: {} that this change did not bring",
                                    count_of(std::ssize(groups), "finding")),
               .noun = "finding",
               .is_folded = true},
              groups.size(), [&](std::size_t at) {
                const auto& finding = groups[at].first();
                return fmt::format("- {} at {} in {}{}\n", markdown_code(name_of(finding.rule)),
                                   place_markdown(place_in_source(finding), report),
                                   markdown_code(kernels_text(groups[at], names)),
                                   finding.cost ? ": " + estimate_text(*finding.cost) : "");
              });
}

void add_findings(Comment& comment, const Report& report, const ShortNames& names,
                  Severity severity, const MarkdownSection& section) {
  auto groups = finding_groups(report, Lines::together);
  std::erase_if(groups, [&](const auto& group) {
    const auto& finding = group.first();
    return finding.severity != severity ||
           (has_base(report) && !report.kernels.empty() && is_old(finding));
  });
  comment.add(section, groups.size(),
              [&](std::size_t at) { return finding_markdown(groups[at], report, names); });
}

std::string fix_markdown(const Fix& fix, const Report& report) {
  constexpr std::size_t most_patch_lines = 200;
  auto text = fmt::format("\n{} at {}: **{}**\n\n", markdown_code(name_of(fix.rule)),
                          place_markdown(fix.location, report),
                          fix.patches.empty() ? "no patch" : markdown_prose(fix.title));
  const auto add = [&](std::string_view label, const std::string& item) {
    text += item.empty() ? "" : fmt::format("- {}: {}\n", label, markdown_prose(item));
  };
  add("Trial", fix.evidence);
  for (const auto& attempt : fix.in_vain) {
    add("In vain", attempt);
  }
  for (const auto& flag : fix.flags) {
    add("Flag", flag);
  }
  auto patches = fix.patches;
  for (auto& patch : patches) {
    patch.file = repository_path(report, patch.file);
  }
  return patches.empty()
             ? text
             : text + "\n" + markdown_block(patch_text(patches), "diff", most_patch_lines);
}

std::string facts_rows(const KernelReport& kernel, const KernelCosts* costs,
                       const ShortNames& names) {
  std::string rows;
  for (const auto& [variant, facts] : kernel.variants) {
    Strings cells{"", "", markdown_code(variant)};
    if (rows.empty()) {
      cells[0] = markdown_code(names.at(kernel.name));
      cells[1] = markdown_prose(kernel.arch);
    }
    for (const auto fact : facts_in_views()) {
      cells.push_back(fact_text(facts, fact, "unknown"));
    }
    cells.push_back(relative_time_text(costs != nullptr ? costs->of(variant) : nullptr));
    rows += markdown_row(cells);
  }
  return rows;
}

std::string facts_head() {
  Strings titles{"Kernel", "Arch", "Variant"};
  for (const auto fact : facts_in_views()) {
    titles.push_back(fact_title(fact));
  }
  titles.emplace_back("Estimated time");
  return table_head(titles);
}

// The dearest come first, and then those with the most local memory.
void add_kernels(Comment& comment, const Report& report, const ShortNames& names) {
  const CostIndex index(report);
  std::multimap<std::pair<double, std::int64_t>, const KernelReport*, std::greater<>> ranked;
  for (const auto& kernel : report.kernels) {
    const auto* const costs = index.find(kernel);
    const double spread = costs != nullptr ? costs->spread() : 1;
    std::int64_t frame = 0;
    for (const auto& own : kernel.variants) {
      frame = std::max(frame, own.facts.frame_bytes.value_or(0));
    }
    if (report.variants.size() == 1 || variants_differ(kernel) || spread >= least_felt_ratio) {
      ranked.emplace(std::pair(spread, frame), &kernel);
    }
  }
  auto next = ranked.begin();
  const auto* title = report.variants.size() == 1 ? "Kernels" : "Kernels that differ";
  comment.add({.title = title, .noun = "kernel", .head = facts_head(), .is_folded = true},
              ranked.size(), [&](std::size_t) {
                const auto& kernel = *next++->second;
                return facts_rows(kernel, index.find(kernel), names);
              });
}

std::string case_row(const CaseResult& result) {
  auto verdict = markdown_prose(case_text(result));
  if (is_undecided(result)) {
    verdict.insert(0, "**not checked**: ");
  }
  return markdown_row({markdown_code(result.name), markdown_prose(result.backend), verdict});
}

void add_cases(Comment& comment, const Report& report) {
  auto cases = report.cases;
  std::ranges::stable_partition(cases, [](const CaseResult& c) { return !has_passed(c); });
  comment.add({.title = "Cases",
               .noun = "case",
               .head = table_head({"Case", "Ran on", "Verdict"}),
               .is_folded = std::ranges::all_of(cases, has_passed)},
              cases.size(), [&](std::size_t at) { return case_row(cases[at]); });
}

void add_launches(Comment& comment, const Report& report, const ShortNames& names) {
  auto kernels = launches_by_kernel(report);
  std::ranges::stable_partition(kernels, std::not_fn(&KernelLaunches::has_passed));
  comment.add({.title = "Launches",
               .noun = "kernel",
               .head = table_head({"Kernel", "Result", "First launch", "Never reached"}),
               .is_folded = std::ranges::all_of(kernels, &KernelLaunches::has_passed)},
              kernels.size(), [&](std::size_t at) {
                const auto& kernel = kernels[at];
                return markdown_row({markdown_code(names.at(kernel.first().kernel)),
                                     markdown_prose(kernel.summary()),
                                     markdown_code(launch_text(kernel.first())),
                                     markdown_code(kernel.unreached_text())});
              });
}

std::string timing_rows(const Timing& timing) {
  std::string rows;
  auto work = markdown_code(timing.case_name + ": " + timing.name);
  for (const auto& own : timing.variants) {
    std::string rate;
    if (own.gb_per_s) {
      rate = fmt::format("{:.0f}", *own.gb_per_s);
    }
    rows += markdown_row({work, markdown_code(own.variant), fmt::format("{:.1f} µs", own.median_us),
                          rate, fmt::format("{:.2f}", own.time_ratio),
                          own.estimated_ratio ? fmt::format("{:.2f}", *own.estimated_ratio) : "",
                          markdown_prose(name_of(own.verdict))});
    work.clear();  // only the first row has it
  }
  return rows;
}

void add_diffs(Comment& comment, const Report& report, const ShortNames& names) {
  std::vector<const KernelDiff*> diffs;
  diffs.reserve(report.diffs.size());
  for (const auto& diff : report.diffs) {
    diffs.push_back(&diff);
  }
  std::ranges::stable_sort(diffs, std::greater{}, &KernelDiff::verdict);
  comment.add({.title = "Code", .noun = "diff", .is_folded = report.command != Subcommand::diff},
              diffs.size(), [&](std::size_t at) {
                const auto& diff = *diffs[at];
                Page page(false);
                write_diff(page, diff, names.at(diff.kernel), {.width = 120});
                if (!diff.hunks.empty() || !diff.rows.empty()) {
                  return markdown_block(trim(std::move(page).finish()), "diff");
                }
                return fmt::format("- {} from {} to {}: {}\n", markdown_code(names.at(diff.kernel)),
                                   markdown_code(diff.left), markdown_code(diff.right),
                                   markdown_prose(verdict_text(diff)));
              });
}

}  // namespace

std::string to_markdown(const Report& report) { return to_markdown_within(report, comment_bytes); }

std::string to_markdown_within(const Report& report, std::size_t most_bytes) {
  const auto names = short_names(report);
  Comment comment(comment_start(report), most_bytes);
  const bool is_of_change = has_base(report) && !report.kernels.empty();
  if (is_of_change) {
    add_changes(comment, report, names);
  }
  add_unchecked(comment, report);
  add_findings(comment, report, names, Severity::error, {"Errors", "error"});
  add_findings(comment, report, names, Severity::warning, {"Warnings", "warning"});
  comment.add({"Patches", "fix"}, report.fixes.size(),
              [&](std::size_t at) { return fix_markdown(report.fixes[at], report); });
  add_cases(comment, report);
  if (is_of_change) {
    add_old_debt(comment, report, names);
  }
  if (!is_of_change || report.command != Subcommand::check) {
    add_launches(comment, report, names);
  }
  comment.add(
      {"Timings", "timing",
       table_head({"Work", "Variant", "Median", "GB/s", "Time ratio", "Estimate", "Verdict"})},
      report.timings.size(), [&](std::size_t at) { return timing_rows(report.timings[at]); });
  add_diffs(comment, report, names);
  if (!is_of_change || report.command != Subcommand::check) {
    add_kernels(comment, report, names);
  }
  comment.add(
      {.title = "Remarks", .noun = "remark", .is_folded = true}, report.remarks.size(),
      [&](std::size_t at) { return "- Remark: " + markdown_prose(report.remarks[at]) + "\n"; });
  add_findings(comment, report, names, Severity::note,
               {.title = "Notes", .noun = "note", .is_folded = true});
  return std::move(comment).finish();
}

}  // namespace twinptx::report
