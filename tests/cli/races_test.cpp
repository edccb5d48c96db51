// The race check on compiled code: the twins of tests/races, under both compilers.
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

class RaceTwins : public testing::TestWithParam<const char*> {};

TEST_P(RaceTwins, EachRacyFormIsReportedWithItsCauseAndNoCleanOne) {
  const Workspace workspace;
  const auto run = workspace.report(
      {"run", "--with", GetParam(), "--replays", "0", project_root / "tests/races/twins.cu"});
  ASSERT_THAT(run, EndsWithStatus(1));
  const auto twins = split_lines(run.out);
  EXPECT_GE(twins.size(), 54);
  for (const auto twin : twins) {
    const std::string name(before(twin, " "));
    EXPECT_THAT(run.findings({{"kernel", name + "<false>"}}), testing::IsEmpty());
    EXPECT_THAT(run.findings({{"kernel", name + "<true>"},
                              {"rule", "data-race"},
                              {"severity", "error"},
                              {"cause", after(twin, " ")}}),
                testing::Not(testing::IsEmpty()))
        << twin;
  }
}

INSTANTIATE_TEST_SUITE_P(, RaceTwins, testing::Values("nvcc", "clang"),
                         [](const auto& compiler) { return compiler.param; });

}  // namespace
}  // namespace twinptx::test
