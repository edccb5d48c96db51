// The race check on compiled code: the twins of tests/races, under both compilers.
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

class RaceTwins : public testing::TestWithParam<const char*> {};

TEST_P(RaceTwins, EachRacyFormIsReportedWithItsCauseAndAdviceAndNoCleanOne) {
  const Workspace workspace;
  const auto run = workspace.report(
      {"run", "--with", GetParam(), "--replays", "0", project_root / "tests/races/twins.cu"});
  ASSERT_THAT(run, EndsWithStatus(1));
  const auto twins = split_lines(run.out);
  EXPECT_GE(twins.size(), 96);
  for (const auto twin : twins) {
    const std::string name(before(twin, " "));
    EXPECT_THAT(run.findings({{"kernel", name + "<false>"}}), testing::IsEmpty());
    const auto verdict = after(twin, " ");
    const auto races = run.findings({{"kernel", name + "<true>"},
                                     {"rule", "data-race"},
                                     {"severity", "error"},
                                     {"cause", before(verdict, " ")}});
    const auto has_advice = [&](const Json& race) {
      return contains(race["hint"].get<std::string>(), after(verdict, " "));
    };
    EXPECT_TRUE(std::ranges::any_of(races, has_advice))
        << twin << run.findings({{"kernel", name + "<true>"}});
  }
}

INSTANTIATE_TEST_SUITE_P(, RaceTwins, testing::Values("nvcc", "clang"),
                         [](const auto& compiler) { return compiler.param; });

}  // namespace
}  // namespace twinptx::test
