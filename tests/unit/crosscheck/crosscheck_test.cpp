// Runs the cases of fixtures/host_device/host_cases.cpp as two variants, of which "odd" misbehaves.

#include <gmock/gmock.h>

#include "crosscheck/judge_runs.h"
#include "support/error.h"
#include "support/process.h"
#include "unit/named_as_text.h"

namespace twinptx {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class Crosscheck : public testing::Test {
 protected:
  Command command(const std::string& variant, const Strings& cases) {
    const auto binary = folder / variant;
    if (!is_file(binary)) {
      fs::create_symlink(HOST_CASES, binary);
    }
    return {.arguments = {binary, "--gtest_filter=*." + join(cases, ":*.")}};
  }

  TestRun run(const std::string& variant, const Strings& cases, int timeout_seconds = 0) {
    const auto words = command(variant, cases).arguments;
    return run_test_binary({words[0], variant}, folder / ("results of " + variant),
                           {{words[1]}, std::chrono::seconds(timeout_seconds)});
  }

  // Runs the binary as a user would, and returns its results folder.
  fs::path record(const std::string& variant, const Strings& cases,
                  const char* setting = "UNUSED") {
    auto by_hand = command(variant, cases);
    auto results = folder / ("saved " + variant);
    by_hand.environment = {{results_variable, results}, {setting, "1"}};
    run_process(by_hand);
    return results;
  }

  Report check(const Strings& cases) { return judge_runs({run("good", cases), run("odd", cases)}); }

  TempFolder folder;
};

Strings verdicts(const Report& report) {
  Strings lines;
  for (const auto& result : report.cases) {
    lines.push_back(fmt::format("{} {}", result.name, name_of(result.verdict)));
  }
  return lines;
}

auto finding(const std::string& cause, const std::string& message) {
  return AllOf(Field(&Finding::rule, "result-mismatch"), Field(&Finding::severity, Severity::error),
               Field(&Finding::cause, cause), Field(&Finding::message, HasSubstr(message)));
}

auto failure(const std::string& message) { return Field(&Failure::message, HasSubstr(message)); }

std::string line_at(const Location& location) {
  return std::string(split_lines(read_text(location.file)).at(location.line - 1));
}

TEST_F(Crosscheck, AgreeingCasesAreClean) {
  const auto report = check({"agrees", "rounds_within_limit", "Records"});
  EXPECT_THAT(verdicts(report), ElementsAre("Ordinary.Records equal", "agrees equal",
                                            "rounds_within_limit within-tolerance"));
  EXPECT_EQ(report.cases[1].elements, 1000);
  EXPECT_EQ(report.cases[1].backend, "gpu");
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_THAT(report.failures, IsEmpty());
}

TEST_F(Crosscheck, AMismatchIsReportedOnceAtItsOutputCall) {
  const auto report = check({"rounds_bitwise"});
  EXPECT_THAT(verdicts(report), ElementsAre("rounds_bitwise mismatch"));
  ASSERT_THAT(report.findings,
              ElementsAre(finding("rounding", "\"y\" differs between good and odd: 1 of 100")));
  EXPECT_THAT(line_at(report.findings[0].location), HasSubstr("c.output(\"y\""));
  EXPECT_THAT(report.findings[0].details,
              ElementsAre(HasSubstr("first [7]: good 1 (0x3f800000), odd 1.0000001 (0x3f800001)"),
                          HasSubstr("worst [7]"), "and 2 more at this line"));
}

TEST_F(Crosscheck, AThirdVariantCounts) {
  const Strings cases{"rounds_bitwise"};
  EXPECT_THAT(judge_runs({run("a", cases), run("b", cases), run("odd", cases)}).findings,
              ElementsAre(finding("rounding", "between a and odd")));
}

TEST_F(Crosscheck, AgreeingOnAWrongAnswerFails) {
  const auto report = check({"wrong_everywhere"});
  EXPECT_THAT(verdicts(report), ElementsAre("wrong_everywhere failed"));
  EXPECT_THAT(report.findings,
              ElementsAre(finding("case-failed", "under good, \"x\" does not match its CPU"),
                          finding("case-failed", "under odd")));
}

TEST_F(Crosscheck, CasesAfterADeathOrAFaultGetAFreshProcess) {
  const auto report = check({"crashes", "exits", "faults", "agrees"});
  EXPECT_THAT(verdicts(report),
              ElementsAre("agrees equal", "crashes failed", "exits failed", "faults failed"));
  EXPECT_THAT(report.findings, ElementsAre(finding("case-failed", "killed by signal 6"),
                                           finding("case-failed", "exited with status 0"),
                                           finding("case-failed", "code 700")));
  EXPECT_THAT(report.failures, IsEmpty());
}

TEST_F(Crosscheck, AHangRunsOutOfTime) {
  EXPECT_THAT(judge_runs({run("good", {"hangs"}), run("odd", {"hangs"}, 2)}).findings,
              ElementsAre(finding("case-failed", "ran out of time")));
}

TEST_F(Crosscheck, ErrorsAfterTheLastOutputCount) {
  EXPECT_THAT(check({"launch_refused_after_output"}).findings,
              ElementsAre(finding("case-failed", "at the end of this case")));
  EXPECT_THAT(check({"crashes_at_exit"}).failures,
              ElementsAre(failure("outside any case, the test binary exited with status 3")));
}

TEST_F(Crosscheck, AnOrdinaryTestMattersOnlyWhenItFails) {
  const Strings cases{"agrees", "AssertsAlone"};
  EXPECT_THAT(verdicts(judge_runs({run("a", cases), run("b", cases)})),
              ElementsAre("agrees equal"));
  EXPECT_THAT(check(cases).findings, ElementsAre(finding("case-failed", "under odd, Value of")));
}

TEST_F(Crosscheck, AMissingOrSkippedCaseFails) {
  const auto report = judge_runs({run("good", {"agrees", "skips"}), run("odd", {"skips"})});
  EXPECT_THAT(verdicts(report), ElementsAre("agrees not-compared", "skips not-compared"));
  EXPECT_THAT(report.findings, ElementsAre(finding("missing-case", "odd has no case agrees"),
                                           finding("missing-case", "not under odd: needs sm_100")));
}

TEST_F(Crosscheck, DifferingInputsOrOutputFormsFail) {
  const auto report = check({"one_more_output", "other_inputs", "other_outputs"});
  ASSERT_THAT(report.findings, ElementsAre(finding("outputs-differ", "no values were compared"),
                                           finding("inputs-differ", "no values were compared"),
                                           finding("outputs-differ", "no values were compared")));
  EXPECT_THAT(report.findings[2].details,
              ElementsAre("good: \"x\", 2 x int32, bitwise", "odd: \"x\", 3 x int32, bitwise"));
}

TEST_F(Crosscheck, ComparingNothingIsNoPass) {
  for (const auto* name : {"no_such_case", "records_nothing", "writes_nothing", "DISABLED_large"}) {
    EXPECT_THAT(check({name}).failures, ElementsAre(failure("no case was compared"))) << name;
  }
}

TEST_F(Crosscheck, AWarningDoesNotExcuseComparingNothing) {
  auto warned = run("good", {"records_nothing"});
  warned.emulator.findings = {{.rule = Rule::uninitialized_read, .severity = Severity::warning}};
  EXPECT_THAT(judge_runs({warned, warned}).failures, ElementsAre(failure("no case was compared")));
}

TEST_F(Crosscheck, AChildNeitherStandsInForItsParentNorOutlivesIt) {
  EXPECT_THAT(check({"leaves_it_to_a_child"}).findings,
              ElementsAre(finding("case-failed", "exited with status 0")));
  EXPECT_THAT(check({"leaves_an_orphan"}).failures,
              ElementsAre(failure("ended before a process that it started")));
}

TEST_F(Crosscheck, AFullDiskIsNotBlamedOnTheCase) {
  EXPECT_THAT([&] { run("good", {"fills_the_disk"}); },
              ThrowsMessage<Error>(HasSubstr("cannot record the results: cannot write")));
}

TEST_F(Crosscheck, ARunThatDiesBeforeMainLeavesNoEarlierOne) {
  record("good", {"agrees"});
  EXPECT_THAT([&] { load_test_run(record("good", {"agrees"}, "DIE_AT_START")); },
              ThrowsMessage<Error>(HasSubstr("recorded nothing")));
}

TEST_F(Crosscheck, WhatWasNotCheckedIsSaid) {
  const auto report = check({"agrees", "records_nothing", "writes_nothing", "DISABLED_large"});
  EXPECT_THAT(
      report.not_checked,
      ElementsAre("case DISABLED_large did not run: it is disabled",
                  "output \"x\" of case agrees, which is an input recorded before any launch",
                  "case records_nothing passed, but recorded no values to compare",
                  "nothing wrote to output \"x\" of case writes_nothing",
                  "case writes_nothing passed, but recorded no values to compare"));
  EXPECT_THAT(report.findings, IsEmpty());
}

TEST_F(Crosscheck, UntouchedInputThatHasAReferenceWasChecked) {
  EXPECT_THAT(check({"meant_to_stay"}).not_checked, IsEmpty());
}

TEST_F(Crosscheck, TwoCasesOfOneNameAreRefused) {
  auto doubled = run("good", {"agrees"});
  doubled.record.cases.push_back(doubled.record.cases.at(0));
  EXPECT_THAT([&] { judge_runs({doubled, doubled}); },
              ThrowsMessage<Error>(HasSubstr("two cases are named agrees")));
}

TEST_F(Crosscheck, SavedResultsCompareAndAnEarlierRunLeavesNoTrace) {
  const Strings cases{"crashes", "agrees"};
  const auto good = record("good", cases);
  fs::copy(good, folder / "saved odd", fs::copy_options::recursive);
  EXPECT_THAT(verdicts(judge_runs({load_test_run(good), load_test_run(folder / "saved odd")})),
              ElementsAre("agrees equal", "crashes equal"));

  const auto report = judge_runs({load_test_run(good), load_test_run(record("odd", cases))});
  EXPECT_THAT(report.findings, ElementsAre(finding("case-failed", "the test binary stopped")));
  EXPECT_THAT(report.failures, ElementsAre(failure("1 case could not run, starting with agrees")));
}

TEST_F(Crosscheck, ABinaryThatFoundNoGpuCouldNotDoTheJob) {
  const auto report = judge_runs(
      {run("good", {"agrees"}), load_test_run(record("odd", {"agrees"}, "HOST_DEVICE_ABSENT"))});
  EXPECT_THAT(report.failures, ElementsAre(failure("no usable GPU")));
  EXPECT_THAT(report.findings, IsEmpty());
}

TEST_F(Crosscheck, AnotherKindOfProgramIsRefused) {
  EXPECT_THAT([&] { run_test_binary({"/bin/true", "true"}, folder.path(), {}); },
              ThrowsMessage<Error>(HasSubstr("true ran no test case")));
  EXPECT_THAT([&] { run_test_binary({"/bin/false", "false"}, folder.path(), {}); },
              ThrowsMessage<Error>(HasSubstr("exited with status 1")));
}

}  // namespace
}  // namespace twinptx
