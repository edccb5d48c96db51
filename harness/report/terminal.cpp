#include "report/terminal.h"

#include <map>

#include "report/diff_text.h"
#include "report/finding_text.h"
#include "report/kernel_text.h"
#include "report/overview.h"
#include "report/timing_text.h"

namespace twinptx::report {
namespace {

// What is said about one kernel.
struct Section {
  const KernelReport* kernel = nullptr;
  std::vector<const Finding*> findings;  // worst first
  std::vector<const KernelDiff*> diffs;
  bool differs = false;
};

struct Outline {
  std::vector<Section> sections;
  std::vector<const Finding*> other_findings;
};

// Notes about libraries and the gate's known debt would bury the rest. A specimen's finding is
// what its reader came for.
bool is_shown(const Finding& finding, const Report& report, const View& view) {
  const bool is_news = finding.rule == "golden" ||
                       (report.command != "check" && finding.accepted.starts_with("expected"));
  return finding.severity != Severity::note || view.all || is_news;
}

Outline make_outline(const Report& report, const View& view) {
  Outline outline;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::size_t> index;
  for (const auto& kernel : report.kernels) {
    index[{kernel.source, kernel.arch, kernel.name}] = outline.sections.size();
    outline.sections.push_back({.kernel = &kernel, .differs = variants_differ(kernel)});
  }
  for (const auto& finding : report.findings) {
    const auto at = index.find({finding.source, finding.arch, finding.kernel});
    if (is_shown(finding, report, view)) {
      (at == index.end() || report.command == "diff" ? outline.other_findings
                                                     : outline.sections[at->second].findings)
          .push_back(&finding);
    }
  }
  for (const auto& diff : report.diffs) {
    if (const auto at = index.find({diff.source, diff.arch, diff.kernel}); at != index.end()) {
      outline.sections[at->second].diffs.push_back(&diff);
      outline.sections[at->second].differs |= diff.verdict == Verdict::changed;
    }
  }
  std::ranges::stable_sort(outline.sections, [](const Section& a, const Section& b) {
    return a.findings.empty() || b.findings.empty() ? std::pair(!a.findings.empty(), a.differs) >
                                                          std::pair(!b.findings.empty(), b.differs)
                                                    : is_worse(*a.findings[0], *b.findings[0]);
  });
  return outline;
}

void write_variants(Page& page, const Report& report) {
  Strings parts;
  for (const auto& variant : report.variants) {
    const auto compiler = fmt::format("{} {}", variant.compiler, variant.version);
    const auto flags = variant.flags.empty() ? "" : " " + join(variant.flags, " ");
    const auto ptxas = variant.compiler == "clang" && !variant.ptxas_version.empty()
                           ? " with ptxas " + variant.ptxas_version
                           : "";
    if (!variant.compiler.empty()) {
      const auto name = variant.name == variant.compiler ? "" : variant.name + " = ";
      parts.push_back(fmt::format("{}{}{}{}", name, compiler, flags, ptxas));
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
  write_facts(page, kernel);
  for (const auto* diff : section.diffs) {
    page.line(fmt::format("  PTX from {} to {}: {}", diff->left, diff->right, verdict_text(*diff)));
  }
  write_findings(page, section.findings, names, written);
}

// "2 changed, 1 identical"
template <class Items, class Name>
std::string tally(const Items& items, const Name& name_of) {
  std::map<std::string, int> counts;
  for (const auto& item : items) {
    ++counts[std::string(name_of(item))];
  }
  Strings parts;
  for (const auto& [name, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, name));
  }
  return join(parts, ", ");
}

std::string scope_text(const Report& report, const Outline& outline) {
  if (report.command == "run" && report.cases.size() == 1) {
    const auto& run = report.cases[0];
    return fmt::format("{} {} on the {}", run.name, run.verdict, run.backend);
  }
  if (!report.cases.empty()) {
    return fmt::format(
        "{} on the {}: {}", count_of(std::ssize(report.cases), "case"), report.cases[0].backend,
        tally(report.cases, [](const CaseResult& result) { return result.verdict; }));
  }
  if (!report.timings.empty()) {
    const auto verdicts =
        tally(report.timings, [](const Timing& timing) { return timing.variants.back().verdict; });
    const auto timings = count_of(std::ssize(report.timings), "timing");
    const auto& variants = report.timings[0].variants;
    return variants.size() != 2 ? timings
                                : fmt::format("{}, {} against {}: {}", timings, variants[1].variant,
                                              variants[0].variant, verdicts);
  }
  if (!report.diffs.empty() && report.command == "diff") {
    return fmt::format(
        "{}: {}", count_of(std::ssize(report.diffs), "kernel pair"),
        tally(report.diffs, [](const KernelDiff& diff) { return verdict_name(diff.verdict); }));
  }
  const auto kernels = count_of(std::ssize(report.kernels), "kernel");
  const auto differing = std::ranges::count_if(outline.sections, &Section::differs);
  const bool compares = report.command == "compare" && report.variants.size() > 1;
  return compares ? fmt::format("{}, {} with differences", kernels, differing) : kernels;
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

void write_total(Page& page, const Report& report, const Outline& outline) {
  if (const auto outcome = outcome_word(report);
      outcome == "INCOMPLETE" || report.command != "diff") {
    page.put(fmt::format("{}: ", outcome), outcome == "PASSED" ? Ink::green : Ink::red);
  }
  page.put(scope_text(report, outline), Ink::bold);
  if (report.command != "diff") {
    // One finding on the screen may stand for several in the total.
    const bool is_shared =
        std::ranges::any_of(finding_groups(report, Lines::together), [](const FindingGroup& group) {
          return group.first().severity != Severity::note && group.variants.size() > 1;
        });
    page.put("; " + severities_text(report) + (is_shared ? ", counted per variant" : ""));
  }
  page.line(report.failures.empty()
                ? ""
                : fmt::format("; {} not checked", count_of(std::ssize(report.failures), "part")),
            Ink::red);
}

}  // namespace

std::string to_text(const Report& report, const View& view) {
  Page page(view.colour);
  const auto names = short_names(report);
  const auto outline = make_outline(report, view);
  WrittenFindings written;
  write_variants(page, report);
  if (report.command == "diff") {
    for (const auto& diff : report.diffs) {
      write_diff(page, diff, names.at(diff.kernel), view);
    }
  }
  for (const auto& section : outline.sections) {
    // With one variant there is nothing to differ from, and the figures are what was asked for.
    const bool is_listed =
        report.command == "compare" && (section.differs || report.variants.size() == 1);
    if (report.command != "diff" && (view.all || is_listed || !section.findings.empty())) {
      write_section(page, section, names, written);
    }
  }
  write_timings(page, report.timings);
  write_findings(page, outline.other_findings, names, written);
  page.gap();
  for (const auto& remark : report.remarks) {
    page.line(remark);
  }
  write_limits(page, report, view);
  const auto hidden = std::ranges::count_if(
      report.findings, [&](const Finding& finding) { return !is_shown(finding, report, view); });
  if (hidden > 0) {
    page.line(fmt::format("--all also shows {}.", count_of(hidden, "more note")), Ink::faint);
  }
  write_total(page, report, outline);
  return std::move(page).finish();
}

std::string failures_text(const std::vector<Failure>& failures, bool colour) {
  Page page(colour);
  for (const auto& failure : failures) {
    const auto variant = failure.variant.empty() ? "" : fmt::format(" under {}", failure.variant);
    page.gap()
        .put("twinptx: error: ", Ink::red)
        .put(failure.source.empty() ? "" : fmt::format("{}{}: ", failure.source, variant),
             Ink::bold);
    page.line(before(failure.message, "\n")).block(after(failure.message, "\n"), "  ");
    if (!failure.hint.empty()) {
      page.put("  hint: ", Ink::green).line(failure.hint);
    }
  }
  return std::move(page).finish();
}

}  // namespace twinptx::report
