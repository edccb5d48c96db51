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

TEST_P(RaceTwins, StagedReverseIsReportedWithAndWithoutBoundsChecks) {
  const Workspace workspace;
  workspace.write("reverse.cu", R"(
    template <bool checked> __global__ void reverse(int* data, int size) {
      __shared__ int tile[256];
      const int i = blockIdx.x * 256 + threadIdx.x;
      if (!checked || i < size) tile[threadIdx.x] = data[i];
      __syncthreads();
      if (!checked || i < size) data[size - 1 - i] = tile[threadIdx.x];
    }
    int main() {
      int* data;
      cudaMalloc(&data, 4096);
      cudaMemset(data, 0, 4096);
      reverse<false><<<4, 256>>>(data, 1024);
      reverse<true><<<4, 256>>>(data, 1024);
    })");
  const auto run = workspace.report({"run", "--with", GetParam(), "--replays", "0", "reverse.cu"});
  for (const auto* kernel : {"reverse<false>", "reverse<true>"}) {
    const auto races =
        run.findings({{"kernel", kernel}, {"rule", "data-race"}, {"severity", "error"}});
    ASSERT_EQ(races.size(), 1) << run.err;
    EXPECT_THAT((std::array<int, 2>{races[0]["line"], races[0]["related"][0]["line"]}),
                testing::UnorderedElementsAre(5, 7));
  }
}

INSTANTIATE_TEST_SUITE_P(, RaceTwins, testing::Values("nvcc", "clang"),
                         [](const auto& compiler) { return compiler.param; });

}  // namespace
}  // namespace twinptx::test
