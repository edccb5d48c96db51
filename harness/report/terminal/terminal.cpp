#include "report/terminal/terminal.h"

#include <map>

#include "report/common/fact_columns.h"
#include "report/common/finding_groups.h"
#include "report/common/gaps.h"
#include "report/common/launch_groups.h"
#include "report/common/outcome.h"
#include "report/terminal/diff_text.h"
#include "report/terminal/finding_text.h"
#include "report/terminal/fix_text.h"
#include "report/terminal/kernel_text.h"
#include "report/terminal/launch_text.h"
#include "report/terminal/profile_text.h"
#include "report/terminal/timing_text.h"

namespace twinptx::report {
namespace {

// What is said about one kernel.
struct Section {
  const KernelReport* kernel = nullptr;
  const KernelCosts* costs = nullptr;
  std::vector<FindingGroup> findings;  // worst first
  std::vector<const KernelDiff*> diffs;
  bool differs = false;
};

struct Outline {
  std::vector<Section> sections;
  std::vector<FindingGroup> other_findings;
  std::int64_t hidden_notes = 0;
};

// Notes about libraries and the gate's known debt would bury the rest. A specimen's finding is
// what its reader came for.
bool is_shown(const Finding& finding, const Report& report, const View& view) {
  const bool is_news =
      finding.rule == Rule::golden ||
      (report.command != Subcommand::check && finding.accepted_by == AcceptedBy::expectation);
  return finding.severity != Severity::note || view.all || is_news;
}

// Those with findings come first, and then those whose variants differ.
bool comes_before(const Section& a, const Section& b) {
  if (!a.findings.empty() && !b.findings.empty()) {
    return is_worse(a.findings[0].first(), b.findings[0].first());
  }
  return std::pair(!a.findings.empty(), a.differs) > std::pair(!b.findings.empty(), b.differs);
}

Outline make_outline(const Report& report, const CostIndex& costs, const View& view) {
  Outline outline;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::size_t> index;
  for (const auto& kernel : report.kernels) {
    index[{kernel.source, kernel.arch, kernel.name}] = outline.sections.size();
    const auto* const cost = costs.find(kernel);
    const bool differs =
        variants_differ(kernel) || (cost != nullptr && cost->spread() >= least_felt_ratio);
    outline.sections.push_back({.kernel = &kernel, .costs = cost, .differs = differs});
  }
  const bool has_sections =
      report.command != Subcommand::diff && report.command != Subcommand::profile;
  for (auto& group : finding_groups(report, Lines::together)) {
    const auto& finding = group.first();
    if (!is_shown(finding, report, view)) {
      outline.hidden_notes += std::ssize(group.members);
      continue;
    }
    const auto at = index.find({finding.source, finding.arch, finding.kernel});
    if (at == index.end() || !has_sections) {
      outline.other_findings.push_back(std::move(group));
    } else {
      outline.sections[at->second].findings.push_back(std::move(group));
    }
  }
  for (const auto& diff : report.diffs) {
    if (const auto at = index.find({diff.source, diff.arch, diff.kernel}); at != index.end()) {
      outline.sections[at->second].diffs.push_back(&diff);
      outline.sections[at->second].differs |= diff.verdict == Verdict::changed;
    }
  }
  std::ranges::stable_sort(outline.sections, comes_before);
  return outline;
}

// "fast = clang 22.1.8 -ffast-math with ptxas 13.0.88"
std::string variant_text(const VariantInfo& variant) {
  const auto compiler = name_of(variant.compiler);
  std::string text;
  if (variant.name != compiler) {
    text = variant.name + " = ";
  }
  text += fmt::format("{} {}", compiler, variant.version);
  for (const auto& flag : variant.flags) {
    text += " " + flag;
  }
  if (variant.compiler == CompilerFamily::clang) {
    text += prefixed(" with ptxas ", variant.ptxas_version);
  }
  return text;
}

void write_variants(Page& page, const Report& report) {
  Strings parts;
  for (const auto& variant : report.variants) {
    if (variant.compiler != CompilerFamily::none) {
      parts.push_back(variant_text(variant));
    }
  }
  if (!parts.empty()) {
    page.line(join(parts, "  vs  "), Ink::faint).gap();
  }
}

void write_section(Page& page, const Section& section, const ShortNames& names,
                   WrittenFindings& written) {
  const auto& kernel = *section.kernel;
  page.gap()
      .put(names.at(kernel.name), Ink::bold)
      .line(fmt::format("  {}  {}", kernel.source, kernel.arch), Ink::faint);
  write_facts(page, kernel, section.costs);
  for (const auto* diff : section.diffs) {
    page.line(fmt::format("  PTX from {} to {}: {}", diff->left, diff->right, verdict_text(*diff)));
  }
  write_findings(page, section.findings, names, written);
}

// "2 changed, 1 identical"
template <class Items, class Name>
std::string tally(const Items& items, const Name& name_of_item) {
  std::map<std::string, int> counts;
  for (const auto& item : items) {
    ++counts[std::string(name_of_item(item))];
  }
  Strings parts;
  for (const auto& [name, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, name));
  }
  return join(parts, ", ");
}

std::string timings_scope_text(const std::vector<Timing>& timings) {
  auto text = count_of(std::ssize(timings), "timing");
  if (const auto& variants = timings[0].variants; variants.size() == 2) {
    const auto verdicts = tally(
        timings, [](const Timing& timing) { return name_of(timing.variants.back().verdict); });
    text += fmt::format(", {} against {}: {}", variants[1].variant, variants[0].variant, verdicts);
  }
  return text;
}

std::string runs_scope_text(const Report& report) {
  Strings parts;
  if (!report.cases.empty()) {
    parts.push_back(fmt::format(
        "{} on the {}: {}", count_of(std::ssize(report.cases), "case"), report.cases[0].backend,
        tally(report.cases, [](const CaseResult& result) { return name_of(result.verdict); })));
  }
  if (const auto kernels = launches_by_kernel(report); !kernels.empty()) {
    const bool used_gpu = std::ranges::count(report.launches, "gpu", &LaunchReport::backend) > 0;
    parts.push_back(
        fmt::format("{} launched on the {}: {}", count_of(std::ssize(kernels), "kernel"),
                    used_gpu ? "gpu" : "cpu", tally(kernels, [](const KernelLaunches& kernel) {
                      return kernel.verdict() == LaunchVerdict::failed ? "with a race or a fault"
                                                                       : name_of(kernel.verdict());
                    })));
  }
  return join(parts, "; ");
}

std::string scope_text(const Report& report, const Outline& outline) {
  if (report.command == Subcommand::run && report.cases.size() == 1) {
    const auto& run = report.cases[0];
    return fmt::format("{} {} on the {}", run.name, name_of(run.verdict), run.backend);
  }
  if (!report.timings.empty() && report.cases.empty()) {
    return timings_scope_text(report.timings);
  }
  if (!report.cases.empty() || (!report.launches.empty() && report.costs.empty())) {
    return runs_scope_text(report);
  }
  if (!report.diffs.empty() && report.command == Subcommand::diff) {
    return fmt::format(
        "{}: {}", count_of(std::ssize(report.diffs), "kernel pair"),
        tally(report.diffs, [](const KernelDiff& diff) { return name_of(diff.verdict); }));
  }
  if (report.command == Subcommand::profile) {
    return count_of(std::ssize(CostIndex(report).all()), "kernel");
  }
  auto text = count_of(std::ssize(report.kernels), "kernel");
  if (report.command == Subcommand::compare && report.variants.size() > 1) {
    const auto differing = std::ranges::count_if(outline.sections, &Section::differs);
    text += fmt::format(", {} with differences", differing);
  }
  return text;
}

// An archive that is not linked yet has one for every kernel.
void write_limits(Page& page, const Report& report, const View& view) {
  constexpr std::size_t most_others = 5;
  auto limits = limits_of(report);
  if (const auto most = report.not_checked.size() + most_others;
      !view.all && limits.size() > most) {
    limits[most - 1] = fmt::format("{} more parts, which --all lists", limits.size() - most + 1);
    limits.resize(most);
  }
  for (const auto& limit : limits) {
    page.put("not checked: ", Ink::yellow).line(limit);
  }
}

// One finding on the screen may then stand for several in the total.
bool has_shared_finding(const Report& report) {
  return std::ranges::any_of(finding_groups(report, Lines::together), [](const auto& group) {
    return group.first().severity != Severity::note &&
           (group.variants.size() > 1 ||
            (!group.first().group.empty() && group.members.size() > 1));
  });
}

void write_total(Page& page, const Report& report, const Outline& outline) {
  const auto conclusion = conclusion_of(report);
  const bool judges = report.command != Subcommand::diff && report.command != Subcommand::profile;
  if (judges || conclusion == Conclusion::incomplete) {
    const auto ink = conclusion == Conclusion::passed ? Ink::green : Ink::red;
    page.put(fmt::format("{}: ", name_of(conclusion)), ink);
  }
  page.put(scope_text(report, outline), Ink::bold);
  if (judges) {
    page.put("; " + severities_text(report));
    if (has_shared_finding(report)) {
      page.put(", counted per variant");
    }
  }
  if (!report.failures.empty()) {
    const auto parts = count_of(std::ssize(report.failures), "part");
    page.put(fmt::format("; {} not checked", parts), Ink::red);
  }
  page.line();
}

void write_remarks_and_limits(Page& page, const Report& report, const View& view) {
  page.gap();
  for (const auto& remark : report.remarks) {
    page.line(remark);
  }
  write_limits(page, report, view);
}

std::string text_of_fix_command(const Report& report, const View& view) {
  Page page(view.colour);
  write_fixes_and_errors(page, report);
  write_remarks_and_limits(page, report, view);
  page.line(fix_totals_text(report), Ink::bold);
  return std::move(page).finish();
}

}  // namespace

std::string to_text(const Report& report, const View& view) {
  if (report.command == Subcommand::fix) {
    return text_of_fix_command(report, view);
  }
  Page page(view.colour);
  const auto names = short_names(report);
  const CostIndex costs(report);
  const auto outline = make_outline(report, costs, view);
  WrittenFindings written;
  write_variants(page, report);
  if (report.command == Subcommand::diff) {
    for (const auto& diff : report.diffs) {
      write_diff(page, diff, names.at(diff.kernel), view);
    }
  }
  for (const auto& section : outline.sections) {
    // With one variant there is nothing to differ from, and the figures are what was asked for.
    const bool is_listed =
        report.command == Subcommand::compare && (section.differs || report.variants.size() == 1);
    if (report.command != Subcommand::diff && report.command != Subcommand::profile &&
        (view.all || is_listed || !section.findings.empty())) {
      write_section(page, section, names, written);
    }
  }
  if (report.command == Subcommand::profile) {
    write_profiles(page, report, names, view);
  }
  write_launches(page, report, names, view.all);
  write_timings(page, report.timings);
  write_findings(page, outline.other_findings, names, written);
  write_suggested_fixes(page, report);
  write_remarks_and_limits(page, report, view);
  if (const auto hidden = outline.hidden_notes; hidden > 0) {
    page.line(fmt::format("--all also shows {}.", count_of(hidden, "more note")), Ink::faint);
  }
  write_total(page, report, outline);
  return std::move(page).finish();
}

std::string failures_text(const std::vector<Failure>& failures, bool colour) {
  Page page(colour);
  for (const auto& failure : failures) {
    page.gap().put("twinptx: error: ", Ink::red).put(failure_prefix(failure), Ink::bold);
    page.line(before(failure.message, "\n")).block(after(failure.message, "\n"), "  ");
    if (!failure.hint.empty()) {
      page.put("  hint: ", Ink::green).line(failure.hint);
    }
  }
  return std::move(page).finish();
}

}  // namespace twinptx::report
