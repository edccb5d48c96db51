#include "report/junit.h"

#include <array>
#include <map>

#include "report/finding_text.h"
#include "report/kernel_gaps.h"
#include "report/overview.h"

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
  return tags.empty() ? subject : fmt::format("{} [{}]", subject, tags);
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
  for (const auto& result : report.cases) {
    auto& test = suites["cases"][result.name];
    test.output += fmt::format("on the {}: {}\n", result.backend, case_text(result));
  }
  for (const auto& timing : report.timings) {
    for (const auto& own : timing.variants) {
      auto& test =
          suites["timings"][test_name(timing.case_name + ": " + timing.name, own.variant, "")];
      test.output += fmt::format("{:.1f} us: {}\n", own.median_us, own.verdict);
      if (own.verdict == "too-noisy") {
        test.raise(TestResult::skipped, "", "not checked: too noisy to tell");
      }
    }
  }
  for (const auto& diff : report.diffs) {
    suites[diff.source][test_name(diff.kernel, diff.right, diff.arch)].output +=
        fmt::format("against {}: {}\n", diff.left, verdict_name(diff.verdict));
  }
}

void add_finding_tests(const Report& report, JunitSuites& suites) {
  const auto names = short_names(report);
  for (const auto& f : report.findings) {
    const bool is_of_case = !report.cases.empty() && suites["cases"].contains(f.kernel);
    auto& test =
        is_of_case
            ? suites["cases"][f.kernel]
            : suites[f.source.empty() ? "twinptx" : f.source][test_name(
                  f.kernel.empty() ? std::string(name_of(f.rule)) : f.kernel, f.variant, f.arch)];
    const auto place = location_text(place_in_source(f));
    (f.severity == Severity::error ? test.text : test.output) +=
        fmt::format("{}{}: [{}] {}\n\n", place.empty() ? "" : place + ": ",
                    severity_name(f.severity), f.rule, group_text({{&f}, {f.variant}}, names));
    if (f.severity == Severity::error) {
      test.raise(TestResult::failure, f.rule, f.message);
    }
  }
}

// A case that went wrong has a finding, which may have been waived or expected. Neither is a pass.
void add_unchecked_tests(const Report& report, JunitSuites& suites) {
  for (const auto& result : report.cases) {
    if (!has_passed(result)) {
      suites["cases"][result.name].raise(
          TestResult::skipped, "", (is_undecided(result) ? "not checked: " : "") + result.verdict);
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
    const auto name = "not checked: " + limit;
    suites["not checked"][name].raise(TestResult::skipped, "", name);
  }
}

std::string test_xml(const std::string& suite, const std::string& name, const JunitTest& test) {
  static constexpr std::array<std::string_view, 4> tags{"", "skipped", "failure", "error"};
  auto xml =
      fmt::format(R"(    <testcase classname="{}" name="{}">)", xml_text(suite), xml_text(name));
  if (test.result != TestResult::passed) {
    xml += fmt::format("\n      <{0}{1} message=\"{2}\">{3}</{0}>",
                       tags.at(static_cast<std::size_t>(test.result)),
                       test.type.empty() ? "" : fmt::format(R"( type="{}")", xml_text(test.type)),
                       xml_text(test.message), xml_text(trim(test.text)));
  }
  if (!test.output.empty()) {
    xml += fmt::format("\n      <system-out>{}</system-out>", xml_text(trim(test.output)));
  }
  return xml + (contains(xml, "\n") ? "\n    </testcase>\n" : "</testcase>\n");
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
      xml_text(report.command), counts_xml(totals), body);
}

}  // namespace twinptx::report
