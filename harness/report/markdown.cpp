#include "report/markdown.h"

#include <array>
#include <functional>

#include "report/diff_text.h"
#include "report/finding_text.h"
#include "report/kernel_text.h"
#include "report/markdown_text.h"
#include "report/overview.h"

namespace twinptx::report {
namespace {

// Counted in bytes, which are never fewer than characters.
constexpr std::size_t comment_bytes = 65'536;

struct MarkdownSection {
  std::string title;
  std::string_view noun;  // of its items
  std::string head;       // of its table
  bool is_folded = false;
  std::size_t most_bytes = comment_bytes;
};

class Comment {
 public:
  explicit Comment(std::string start) : text_(std::move(start)) {}

  // Writes items while they fit, and then says how many did not.
  void add(const MarkdownSection& section, std::size_t count,
           const std::function<std::string(std::size_t)>& item) {
    constexpr std::size_t kept_for_titles = 3000;  // of the sections to come, and their counts
    if (count == 0) {
      return;
    }
    const auto& title = section.title;
    text_ += section.is_folded ? fmt::format("\n<details><summary>{}</summary>\n\n", title)
                               : fmt::format("\n### {}\n\n", title);
    const auto limit = std::min(text_.size() + section.most_bytes, comment_bytes - kept_for_titles);
    std::size_t written = 0;
    for (; written < count; ++written) {
      const auto text = (written == 0 ? section.head : "") + item(written);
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
    text_ += section.is_folded ? "\n</details>\n" : "";
  }

  std::string finish() && { return std::move(text_); }

 private:
  std::string text_;
};

std::string table_head(const Strings& titles) {
  return markdown_row(titles) + markdown_row(Strings(titles.size(), "---"));
}

std::string comment_start(const Report& report) {
  static const std::map<std::string_view, std::string_view> marks{
      {"INCOMPLETE", "⛔"}, {"FAILED", "❌"}, {"PASSED", "✅"}, {"DONE", "🔍"}};
  const auto outcome = outcome_word(report);
  const bool has_limits = outcome == "PASSED" && !limits_of(report).empty();
  Strings variants;
  for (const auto& variant : report.variants) {
    const auto compiler = variant.name == variant.compiler ? "" : " = " + variant.compiler;
    variants.push_back(fmt::format(
        "`{}`",
        trim(variant.name + (variant.compiler.empty() ? "" : compiler + " " + variant.version))));
  }
  return fmt::format("## {} twinptx {}: {}{}\n\n**{}**\n\n{}\n",
                     has_limits ? "⚠️" : marks.at(outcome),
                     markdown_prose(clipped(report.command, 20)), outcome,
                     has_limits ? ", with parts not checked" : "", totals_text(report),
                     variants.empty() ? "" : "Variants: " + markdown_prose(join(variants, ", ")));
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

std::string finding_markdown(const FindingGroup& group, const Report& report,
                             const ShortNames& names) {
  static constexpr std::array<std::string_view, 3> marks{"🔵", "🟡", "🔴"};
  constexpr std::size_t most_lines = 16;
  const auto& finding = group.first();
  auto place = place_in_source(finding);
  place.file = repository_path(report, place.file);
  auto text =
      fmt::format("{} **{}** {}{}{}: {}\n", marks.at(static_cast<std::size_t>(finding.severity)),
                  severity_name(finding.severity), markdown_code(finding.rule),
                  place.file.empty() ? "" : " at ", markdown_code(location_text(place)),
                  markdown_prose(finding.message));
  if (!trim(finding.source_line).empty()) {
    text += markdown_block(fmt::format("{} | {}", place.line, trim(finding.source_line)), "cpp");
  }
  const auto all = group_text(group, names);
  const auto lines = split_lines(all);
  for (std::size_t at = 1; at < std::min(lines.size(), most_lines); ++at) {
    const auto label = before(lines[at], ": ");
    const auto rest = after(lines[at], ": ");
    const bool is_names = is_one_of(label, {"In", "Names", "Names (inferred)"});
    const bool is_prose = is_one_of(label, {"Under", "Also on lines", "Related", "Avoided by",
                                            "Measured", "Fix", "Tried", "Accepted"});
    text += is_names || is_prose
                ? fmt::format("- {}: {}\n", label,
                              is_names ? markdown_code(rest) : markdown_prose(rest))
                : fmt::format("- {}\n", markdown_code(trim(lines[at])));
  }
  return text + "\n";
}

void add_findings(Comment& comment, const Report& report, const ShortNames& names,
                  Severity severity, const MarkdownSection& section) {
  auto groups = finding_groups(report, Lines::together);
  std::erase_if(groups, [&](const auto& group) { return group.first().severity != severity; });
  comment.add(section, groups.size(),
              [&](std::size_t at) { return finding_markdown(groups[at], report, names); });
}

std::string facts_rows(const KernelReport& kernel, const ShortNames& names) {
  const auto figure = [](const std::optional<std::int64_t>& value, std::string_view unit) {
    return value ? fmt::format("{}{}", *value, *value == 0 ? "" : unit) : "unknown";
  };
  std::string rows;
  for (const auto& [variant, facts] : kernel.variants) {
    rows += markdown_row({rows.empty() ? markdown_code(names.at(kernel.name)) : "",
                          markdown_prose(rows.empty() ? kernel.arch : ""), markdown_code(variant),
                          figure(facts.registers, ""), figure(facts.frame_bytes, " B"),
                          figure(facts.spill_store_bytes, " B"), figure(facts.shared_bytes, " B"),
                          figure(facts.occupancy_percent, "%")});
  }
  return rows;
}

// Those with the most local memory come first.
void add_kernels(Comment& comment, const Report& report, const ShortNames& names) {
  std::multimap<std::int64_t, const KernelReport*, std::greater<>> ranked;
  for (const auto& kernel : report.kernels) {
    std::int64_t frame = 0;
    for (const auto& own : kernel.variants) {
      frame = std::max(frame, own.facts.frame_bytes.value_or(0));
    }
    if (report.variants.size() == 1 || variants_differ(kernel)) {
      ranked.emplace(frame, &kernel);
    }
  }
  auto next = ranked.begin();
  comment.add({report.variants.size() == 1 ? "Kernels" : "Kernels that differ", "kernel",
               table_head({"Kernel", "Arch", "Variant", "Registers", "Frame", "Spills", "Shared",
                           "Occupancy"}),
               true},
              ranked.size(), [&](std::size_t) { return facts_rows(*next++->second, names); });
}

void add_cases(Comment& comment, const Report& report) {
  auto cases = report.cases;
  std::ranges::stable_partition(cases, [](const CaseResult& c) { return !has_passed(c); });
  comment.add({"Cases", "case", table_head({"Case", "Ran on", "Verdict"}),
               !cases.empty() && has_passed(cases[0])},
              cases.size(), [&](std::size_t at) {
                const auto& result = cases[at];
                return markdown_row({markdown_code(result.name), markdown_prose(result.backend),
                                     (is_undecided(result) ? "**not checked**: " : "") +
                                         markdown_prose(case_text(result))});
              });
}

std::string timing_rows(const Timing& timing) {
  std::string rows;
  for (const auto& own : timing.variants) {
    rows += markdown_row({markdown_code(rows.empty() ? timing.case_name + ": " + timing.name : ""),
                          markdown_code(own.variant), fmt::format("{:.1f} µs", own.median_us),
                          own.gb_per_s ? fmt::format("{:.0f}", *own.gb_per_s) : "",
                          fmt::format("{:.2f}", own.time_ratio), markdown_prose(own.verdict)});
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
  comment.add({.title = "Code", .noun = "diff", .is_folded = report.command != "diff"},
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

std::string to_markdown(const Report& report) {
  const auto names = short_names(report);
  Comment comment(comment_start(report));
  add_unchecked(comment, report);
  add_findings(comment, report, names, Severity::error, {"Errors", "error"});
  add_findings(comment, report, names, Severity::warning, {"Warnings", "warning"});
  add_cases(comment, report);
  comment.add({"Timings", "timing",
               table_head({"Work", "Variant", "Median", "GB/s", "Time ratio", "Verdict"})},
              report.timings.size(),
              [&](std::size_t at) { return timing_rows(report.timings[at]); });
  add_diffs(comment, report, names);
  add_kernels(comment, report, names);
  comment.add(
      {.title = "Remarks", .noun = "remark", .is_folded = true}, report.remarks.size(),
      [&](std::size_t at) { return "- Remark: " + markdown_prose(report.remarks[at]) + "\n"; });
  add_findings(comment, report, names, Severity::note,
               {.title = "Notes", .noun = "note", .is_folded = true});
  return std::move(comment).finish();
}

}  // namespace twinptx::report
