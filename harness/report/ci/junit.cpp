#include "report/ci/junit.h"

#include <array>
#include <map>

#include "report/common/costs.h"
#include "report/common/finding_groups.h"
#include "report/common/gaps.h"
#include "report/common/launch_groups.h"
#include "report/common/outcome.h"
#include "report/common/places.h"
#include "report/common/plain_text.h"

namespace twinptx::report {
namespace {

// In rising order: a test takes the worst that is said of it.
enum class TestResult : std::uint8_t { passed, skipped, failure, error };

struct JunitTest {
  TestResult result = TestResult::passed;
  std::string type;
  std::string message;
  std::string text;  // of the result
  std::string output;

  void raise(TestResult to, std::string_view why_type, std::string_view why) {
    if (to > result) {
      result = to;
      type = why_type;
      message = why;
    }
  }
};

// By suite, and then by name.
using JunitSuites = std::map<std::string, std::map<std::string, JunitTest>>;

// XML 1.0 cannot hold control characters, U+FFFE or U+FFFF, even as references.
std::string xml_text(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 6> replacements{
      {{"&", "&amp;"},
       {"<", "&lt;"},
       {">", "&gt;"},
       {"\"", "&quot;"},
       {"\uFFFE", "?"},
       {"\uFFFF", "?"}}};
  auto escaped = printable(text);
  for (const auto& [from, to] : replacements) {
    escaped = replace_all(escaped, from, to);
  }
  return escaped;
}

std::string test_name(const std::string& subject, const std::string& variant,
                      const std::string& arch) {
  const auto tags = std::string(trim(variant + " " + arch));
  if (tags.empty()) {
    return subject;
  }
  return fmt::format("{} [{}]", subject, tags);
}

void add_subject_tests(const Report& report, JunitSuites& suites) {
  const KernelGaps gaps(report);
  for (const auto& kernel : report.kernels) {
    for (const auto& [variant, facts] : kernel.variants) {
      auto& test = suites[kernel.source][test_name(kernel.name, variant, kernel.arch)];
      if (const auto gap = gaps.reason(kernel, variant); !gap.empty()) {
        test.raise(TestResult::skipped, "", "not checked in full: " + gap);
      }
    }
  }
  for (const auto& cost : report.costs) {
    suites[cost.source][test_name(cost.kernel, cost.variant, cost.arch)].output +=
        cost_summary(cost) + "\n";
  }
  for (const auto& result : report.cases) {
    auto& test = suites["cases"][result.name];
    test.output += fmt::format("on the {}: {}\n", result.backend, case_text(result));
  }
  for (const auto& timing : report.timings) {
    for (const auto& own : timing.variants) {
      auto& test =
          suites["timings"][test_name(timing.case_name + ": " + timing.name, own.variant, "")];
      test.output += fmt::format("{:.1f} us: {}\n", own.median_us, name_of(own.verdict));
      if (own.verdict == TimingVerdict::too_noisy) {
        test.raise(TestResult::skipped, "", "not checked: too noisy to tell");
      }
    }
  }
  for (const auto& diff : report.diffs) {
    suites[diff.source][test_name(diff.kernel, diff.right, diff.arch)].output +=
        fmt::format("against {}: {}\n", diff.left, name_of(diff.verdict));
  }
}

// One whose trouble is only a warning has not passed either.
void add_launch_tests(const Report& report, JunitSuites& suites) {
  for (const auto& kernel : launches_by_kernel(report)) {
    if (kernel.verdict() == LaunchVerdict::counted) {
      continue;
    }
    auto& test = suites[kernel.first().source][kernel.first().kernel];
    test.output += kernel.summary() + "\n";
    for (const auto& launch : kernel.launches) {
      test.output += launch_text(launch) + "\n";
    }
    if (!kernel.has_passed()) {
      test.raise(TestResult::skipped, "", std::string(name_of(kernel.verdict())));
    }
  }
}

// That of the finding's case or kernel, or else one that is named after its rule.
JunitTest& test_of(const Finding& finding, const Report& report, JunitSuites& suites) {
  if (!report.cases.empty() && suites["cases"].contains(finding.kernel)) {
    return suites["cases"][finding.kernel];
  }
  if (finding.rule == Rule::program_failed && suites["cases"].contains(finding.source)) {
    return suites["cases"][finding.source];
  }
  auto subject = finding.kernel;
  if (subject.empty()) {
    subject = name_of(finding.rule);
  }
  const auto suite = finding.source.empty() ? "twinptx" : finding.source;
  return suites[suite][test_name(subject, finding.variant, finding.arch)];
}

void add_finding_tests(const Report& report, JunitSuites& suites) {
  const auto names = short_names(report);
  for (const auto& finding : report.findings) {
    auto& test = test_of(finding, report, suites);
    const auto place = location_text(place_in_source(finding));
    const auto text =
        fmt::format("{}{}: [{}] {}\n\n", suffixed(place, ": "), name_of(finding.severity),
                    name_of(finding.rule), group_text({{&finding}, {finding.variant}}, names));
    if (finding.severity == Severity::error && finding.is_symptom) {
      test.text += text;
    } else if (finding.severity == Severity::error) {
      test.text += text;
      test.raise(TestResult::failure, name_of(finding.rule), message_with_cost(finding));
    } else {
      test.output += text;
    }
  }
}

// A case that went wrong has a finding, which may have been waived or expected. Neither is a pass.
void add_unchecked_tests(const Report& report, JunitSuites& suites) {
  for (const auto& result : report.cases) {
    if (!has_passed(result)) {
      std::string why(name_of(result.verdict));
      if (is_undecided(result)) {
        why.insert(0, "not checked: ");
      }
      suites["cases"][result.name].raise(TestResult::skipped, "", why);
    }
  }
  for (const auto& failure : report.failures) {
    const auto text = failure_text(failure);
    const auto name = "not checked: " + clipped(before(text, "\n"), 200);
    auto& test = suites["not checked"][name];
    test.raise(TestResult::error, "not-checked", name);
    test.text += text + "\n";
  }
  for (const auto& limit : report.not_checked) {
    const auto name = "not checked: " + limit.text();
    suites["not checked"][name].raise(TestResult::skipped, "", name);
  }
}

std::string test_xml(const std::string& suite, const std::string& name, const JunitTest& test) {
  static constexpr std::array<std::string_view, 4> tags{"", "skipped", "failure", "error"};
  auto xml =
      fmt::format(R"(    <testcase classname="{}" name="{}">)", xml_text(suite), xml_text(name));
  if (test.result != TestResult::passed) {
    std::string type;
    if (!test.type.empty()) {
      type = fmt::format(R"( type="{}")", xml_text(test.type));
    }
    xml += fmt::format("\n      <{0}{1} message=\"{2}\">{3}</{0}>",
                       tags.at(static_cast<std::size_t>(test.result)), type, xml_text(test.message),
                       xml_text(trim(test.text)));
  }
  if (!test.output.empty()) {
    xml += fmt::format("\n      <system-out>{}</system-out>", xml_text(trim(test.output)));
  }
  if (contains(xml, "\n")) {
    xml += "\n    ";
  }
  return xml + "</testcase>\n";
}

using ResultCounts = std::array<std::size_t, 4>;

std::string counts_xml(const ResultCounts& counts) {
  const auto& [passed, skipped, failures, errors] = counts;
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")",
                     passed + skipped + failures + errors, failures, errors, skipped);
}

}  // namespace

std::string to_junit(const Report& report) {
  JunitSuites suites;
  add_subject_tests(report, suites);
  add_launch_tests(report, suites);
  add_finding_tests(report, suites);
  add_unchecked_tests(report, suites);
  std::string body;
  ResultCounts totals{};
  for (const auto& [suite, tests] : suites) {
    std::string cases;
    ResultCounts counts{};
    for (const auto& [name, test] : tests) {
      cases += test_xml(suite, name, test);
      ++counts.at(static_cast<std::size_t>(test.result));
      ++totals.at(static_cast<std::size_t>(test.result));
    }
    body += fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n", xml_text(suite),
                        counts_xml(counts), cases);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"twinptx {}\" "
      "{}>\n{}</testsuites>\n",
      xml_text(name_of(report.command)), counts_xml(totals), body);
}

}  // namespace twinptx::report
