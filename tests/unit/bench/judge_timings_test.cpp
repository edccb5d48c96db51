#include "bench/judge_timings.h"

#include <gmock/gmock.h>

#include "bench/measured_cost.h"
#include "unit/named_as_text.h"

namespace twinptx {
namespace {

using Samples = std::vector<double>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TimedVariant timed(std::string name, std::vector<TimingRecord> timings) {
  const CaseRecord record{
      .name = "copy", .status = TestStatus::passed, .timings = std::move(timings)};
  return {std::move(name), {{.cases = {record}}}};
}

Report judged(const std::vector<TimedVariant>& variants, std::optional<double> limit = {}) {
  Report report;
  judge_timings(variants, "card", limit, report);
  return report;
}

Report judged(const Samples& a, const Samples& b, std::optional<double> limit = {}) {
  return judged(
      {timed("a", {{"x", {"_Z4walkPf"}, 0, a}}), timed("b", {{"x", {"_Z4walkPf"}, 0, b}})}, limit);
}

std::string verdict(const Samples& a, const Samples& b) {
  return std::string(name_of(judged(a, b).timings.at(0).variants.at(1).verdict));
}

TEST(Verdict, NeedsThreePercentAndSamplesApart) {
  EXPECT_EQ(verdict({1000, 1001, 1002}, {1020, 1021, 1022}), "same");
  EXPECT_EQ(verdict({1000, 1001, 1002}, {1040, 1041, 1042}), "slower");
  EXPECT_EQ(verdict({1040, 1041, 1042}, {1000, 1001, 1002}), "faster");
  EXPECT_EQ(verdict({800, 1000, 1200}, {900, 1100, 1300}), "too-noisy");
}

TEST(Verdict, EqualMediansOfWideSamplesAreNotTheSame) {
  EXPECT_EQ(verdict({800, 1000, 1200}, {800, 1000, 1200}), "too-noisy");
}

TEST(Verdict, OneOutlierChangesNothing) {
  EXPECT_EQ(verdict({100, 100, 100, 100, 900}, {100, 100, 100, 100, 100}), "same");
}

TEST(Verdict, AGapBelowTheClocksResolutionIsNoVerdict) {
  EXPECT_EQ(verdict({3, 3, 3}, {3.5, 3.5, 3.5}), "too-noisy");
}

TEST(Timings, PoolRoundsAndRelateBytesToMemcpy) {
  auto variant = timed("a", {{"x", {}, 4'000'000, {1, 2, 3}, 2'000'000, {1, 1, 1}}});
  variant.rounds.push_back(variant.rounds[0]);
  variant.rounds[1].cases[0].timings[0].samples_us = {5, 6, 7};
  const auto own = judged({variant}).timings.at(0).variants.at(0);
  EXPECT_EQ(own.samples, 6);
  EXPECT_DOUBLE_EQ(own.median_us, 4);
  EXPECT_DOUBLE_EQ(own.spread_percent, 100 * (5.75 - 2.25) / 4);
  EXPECT_EQ(own.gb_per_s, 1000);
  EXPECT_EQ(own.memcpy_percent, 50);
}

TEST(Timings, HaveNoRateWithoutBytes) {
  const auto timing = judged({1, 1, 1}, {1, 1, 1}).timings.at(0);
  EXPECT_FALSE(timing.bytes || timing.variants[0].gb_per_s || timing.variants[0].memcpy_percent);
}

TEST(Timings, OfLaunchesPairByCanonicalKernelName) {
  const auto report = judged({timed("a", {{"", {"_Z4walkPf"}, 0, {1, 1, 1}}}),
                              timed("b", {{"", {"_ZL4walkPf"}, 0, {1, 1, 1}}})});
  EXPECT_THAT(report.failures, IsEmpty());
  EXPECT_EQ(report.timings.at(0).name, "walk");
}

TEST(Timings, WithOneNameStayApart) {
  const auto report = judged({timed("a", {{"x", {}, 0, {1, 1, 1}}, {"x", {}, 0, {9, 9, 9}}})});
  EXPECT_EQ(report.timings.at(1).name, "x (2)");
  EXPECT_EQ(report.timings.at(1).variants[0].median_us, 9);
}

TEST(Timings, OfUnlikeWorkAreFailures) {
  const auto a = timed("a", {{"x", {}, 8, {1, 1, 1}}});
  EXPECT_THAT(judged({a, timed("b", {})}).failures.at(0).message, HasSubstr("only under other"));
  EXPECT_THAT(judged({a, timed("b", {{"x", {}, 4, {1, 1, 1}}})}).failures.at(0).message,
              HasSubstr("another number of bytes"));
  EXPECT_EQ(judged({timed("a", {})}).failures.at(0).message, "nothing was timed");
}

TEST(Timings, OfAFailedCaseAreNotShown) {
  auto b = timed("b", {{"x", {}, 0, {1, 1, 1}}});
  const auto a = b;
  b.rounds[0].cases[0].status = TestStatus::failed;
  b.rounds[0].cases[0].failures = {{{}, "illegal address"}};
  const auto report = judged({a, b});
  EXPECT_THAT(report.timings, IsEmpty());
  EXPECT_THAT(report.failures.at(0).message, HasSubstr("illegal address"));
}

TEST(Timings, ACaseWithNoneIsListed) {
  auto a = timed("a", {{"x", {}, 0, {1, 1, 1}}});
  a.rounds[0].cases.push_back(
      {.name = "idle", .status = TestStatus::passed, .uses_recorder = true});
  EXPECT_THAT(judged({a}).not_checked, ElementsAre("idle launched no kernel, so it was not timed"));
}

TEST(SlowdownGate, ActsOnlyWhenAsked) {
  const Samples fast{100, 101, 102};
  const Samples slow{165, 166, 167};
  EXPECT_THAT(judged(fast, slow).findings, IsEmpty());
  EXPECT_THAT(judged(fast, slow, 1.7).findings, IsEmpty());
  EXPECT_THAT(judged(fast, slow, 1.7).failures, IsEmpty());
  EXPECT_THAT(judged(fast, slow, 1.1).findings.at(0).message, HasSubstr("1.64 times"));
}

TEST(SlowdownGate, NoiseIsNeitherAPassNorAFinding) {
  const auto report = judged({100, 101, 102}, {90, 105, 140}, 1.1);
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_THAT(report.failures.at(0).message, HasSubstr("too noisy"));
}

TEST(MeasuredCost, ComesFromAVariantWithoutTheFinding) {
  const auto timings = judged({100, 100, 100}, {165, 165, 165}).timings;
  EXPECT_THAT(timings.at(0).kernels, ElementsAre("walk"));
  const auto cost = [&](const Finding& finding) { return measured_cost(finding, timings); };
  EXPECT_EQ(cost({.kernel = "walk", .variant = "b", .avoided_by = {"a"}}),
            "1.65 times slower than a in copy: x");
  EXPECT_EQ(cost({.kernel = "walk", .variant = "a", .avoided_by = {"b"}}),
            "1.65 times faster than b in copy: x");
  EXPECT_EQ(cost({.kernel = "walk", .variant = "b"}), "");
  EXPECT_EQ(cost({.kernel = "walker", .variant = "b", .avoided_by = {"a"}}), "");
}

}  // namespace
}  // namespace twinptx
