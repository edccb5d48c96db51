#include "pipeline/merge/merge.h"

#include <gmock/gmock.h>

#include "unit/named_as_text.h"

namespace twinptx::pipeline {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

SavedReport job_of(const std::string& variant, const std::string& version,
                   std::int64_t blocks = 8) {
  const KernelFacts facts{.registers = 256 / blocks,
                          .frame_bytes = 0,
                          .shared_bytes = 0,
                          .block_threads = 256,
                          .blocks_per_sm = blocks,
                          .occupancy_percent = blocks * 25 / 2};
  return {variant + ".json",
          {.command = Subcommand::check,
           .variants = {{variant, *parse_name<CompilerFamily>(variant), version}},
           .kernels = {{"walk", "k.cu", "sm_90", {{variant, facts}}}}}};
}

SavedReport shard_of(int index, int count, const std::string& job = "job") {
  auto piece = job_of("nvcc", "13.0");
  piece.report.kernels[0].source = fmt::format("{}.cu", index);
  piece.report.shard = {index, count, job};
  piece.report.not_checked = {Limit::other_shards(index, count)};
  return piece;
}

Finding spill_under(const std::string& variant) {
  return {Rule::register_spill, Severity::error, "walk", "k.cu", "sm_90", variant};
}

Report merged_from(std::vector<SavedReport> pieces, Policy policy = {}) {
  return merge_reports(std::move(pieces), {.policy = std::move(policy)});
}

auto fails_with(const std::string& text) {
  return Field(&Report::failures, ElementsAre(Field(&Failure::message, HasSubstr(text))));
}

TEST(Merge, AllShardsMakeAWholeReport) {
  const auto merged = merged_from({shard_of(2, 2), shard_of(1, 2)});
  EXPECT_THAT(merged.kernels, ElementsAre(Field(&KernelReport::source, "1.cu"),
                                          Field(&KernelReport::source, "2.cu")));
  EXPECT_THAT(merged.failures, IsEmpty());
  EXPECT_THAT(merged.not_checked, IsEmpty());
  EXPECT_FALSE(merged.shard);
}

TEST(Merge, MissingShardIsAFailure) {
  EXPECT_THAT(merged_from({shard_of(1, 3), shard_of(3, 3), shard_of(3, 3)}),
              fails_with("shard 2 of 3 is missing"));
  EXPECT_THAT(merged_from({shard_of(1, 2'000'000'000)}), fails_with("11 and 1999999989 more"));
}

TEST(Merge, ShardOfAnotherJobDoesNotStandIn) {
  EXPECT_EQ(merged_from({shard_of(1, 2), shard_of(2, 2, "other")}).failures.size(), 2);
}

TEST(Merge, ShardsThatAllFoundNothingFail) {
  auto piece = shard_of(1, 1);
  piece.report.kernels.clear();
  EXPECT_THAT(merged_from({piece}), fails_with("found a kernel"));
}

TEST(Merge, ReportGivenTwiceCountsOnce) {
  auto piece = job_of("nvcc", "13.0");
  piece.report.findings = {spill_under("nvcc")};
  const auto merged = merged_from({piece, piece});
  EXPECT_EQ(merged.findings.size(), 1);
  EXPECT_EQ(merged.kernels.at(0).variants.size(), 1);
}

TEST(Merge, CompilersOfOneNameAreToldApart) {
  // NOLINTNEXTLINE(readability-identifier-naming): it stands in for GoogleMock's, for a Limit
  const auto HasSubstr = [](const char* part) {
    return testing::Property(&Limit::text, testing::HasSubstr(part));
  };
  auto old = job_of("nvcc", "12.6");
  old.report.findings = {spill_under("nvcc")};
  const auto merged = merged_from({old, job_of("nvcc", "13.0")});
  ASSERT_EQ(merged.findings.size(), 1);
  EXPECT_EQ(merged.findings[0].variant, "nvcc-12.6");
  EXPECT_THAT(merged.findings[0].avoided_by, ElementsAre("nvcc-13.0"));
  EXPECT_THAT(merged.not_checked, ElementsAre(HasSubstr("narrow-access")));
}

TEST(Merge, OneVariantWithTwoSetsOfFiguresFails) {
  EXPECT_THAT(merged_from({job_of("nvcc", "13.0"), job_of("nvcc", "13.0", 4)}),
              fails_with("other figures for walk"));
}

TEST(Merge, OccupancyIsComparedAcrossJobsUnderTheConfig) {
  const std::vector pieces{job_of("nvcc", "13.0"), job_of("clang", "22", 4)};
  const auto merged = merged_from(pieces, {.severities = {{Rule::occupancy, Severity::error}}});
  ASSERT_EQ(merged.findings.size(), 1);
  EXPECT_THAT(merged.findings[0].message, HasSubstr("to 50% from nvcc's 100%"));
  EXPECT_EQ(merged.findings[0].severity, Severity::error);
}

TEST(Merge, KernelIsUnpairedOnlyWhereTheOtherJobBuiltItsSource) {
  auto nvcc = job_of("nvcc", "13.0");
  nvcc.report.kernels.resize(3, nvcc.report.kernels.at(0));
  nvcc.report.kernels[1].name = "lonely";
  nvcc.report.kernels[2].arch = "sm_100";
  EXPECT_THAT(merged_from({nvcc, job_of("clang", "22")}).findings,
              ElementsAre(Field(&Finding::kernel, "lonely")));
}

}  // namespace
}  // namespace twinptx::pipeline
