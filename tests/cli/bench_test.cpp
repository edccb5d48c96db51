#include "cli/mock_gpu.h"

namespace twinptx::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;

// Under clang, `walk` has a frame and takes 165 us instead of 100.
constexpr std::string_view walk_source = R"(#include <twinptx/case.cuh>
#ifdef __clang__
constexpr int blocks = 165;
__global__ void walk(int* v) { int bins[64] = {}; bins[v[0]] = 1; v[0] = bins[v[1]]; }
#else
constexpr int blocks = 100;
__global__ void walk(int* v) { v[0] = v[0] == v[1]; }
#endif
void launch(cudaStream_t stream = nullptr) { cudaLaunchKernel("_Z4walkPi", blocks, 1, nullptr, 0, stream); }
)";

using BenchCommand = MockGpu;

TEST_F(BenchCommand, ShowsWhatAFindingCostsInAPlainCase) {
  work.write("k.cu", std::string(walk_source) + "TWINPTX_CASE(twice, c) { launch(); launch(); }");
  const auto run = work.report({"bench", "k.cu"});
  ASSERT_THAT(run, EndsWithStatus(0));
  ASSERT_THAT(run.report["timings"], SizeIs(1));
  const auto& timing = run.report["timings"][0];
  EXPECT_EQ(timing["name"], "walk");
  EXPECT_EQ(timing["variants"]["clang"]["samples"], 21);
  EXPECT_NEAR(timing["variants"]["clang"]["median_us"].get<double>(), 330, 0.01);
  EXPECT_EQ(timing["variants"]["clang"]["gb_per_s"], nullptr);
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("256 bytes"), HasSubstr("measured 1.65 times slower than nvcc")));
}

TEST_F(BenchCommand, TimesTheBenchmarksOfReadyBinariesAndGatesOnRequest) {
  work.write("k.cu", std::string(walk_source) + R"(
    TWINPTX_CASE(plain, c) { launch(); }
    TWINPTX_BENCHMARK(large, c) {
      const auto count = c.input({0});
      c.time("step", 100000, [&] { launch(); ++*count.data(); });
      c.expect("count", count, {1});
      const auto many = c.random<int>(3 * 1048573 + 2).to_host();
      c.require(many.back() == many[1] && many[1] != many[0], "large inputs repeat");
    }
    TWINPTX_BENCHMARK(DISABLED_unordered, c) {
      c.time("two streams", 0, [] { launch(); launch(cudaStream_t(cudaStreamNonBlocking)); });
    })");
  build("k.cu", "nvcc");
  build("k.cu", "clang");
  const auto both = [&](Strings options) {
    options.insert(options.begin(), {"bench", "nvcc_test", "clang_test"});
    return work.report(options);
  };
  const auto run = both({"--rounds", "2", "--samples", "4"});
  ASSERT_THAT(run, EndsWithStatus(0));
  ASSERT_THAT(run.report["timings"], SizeIs(1));
  const auto& nvcc = run.report["timings"][0]["variants"]["nvcc"];
  EXPECT_EQ(nvcc["samples"], 8);
  EXPECT_NEAR(nvcc["gb_per_s"].get<double>(), 1, 0.001);
  EXPECT_NEAR(nvcc["memcpy_percent"].get<double>(), 50, 0.01);
  EXPECT_THAT(run.out, AllOf(HasSubstr("mock device"), HasSubstr("1.65 times slower")));

  EXPECT_THAT(both({"--max-slowdown", "1.7"}), EndsWithStatus(0));
  const auto gated = both({"--max-slowdown", "1.6", "--kernel", "walk"});
  EXPECT_THAT(gated, EndsWithStatus(1));
  EXPECT_THAT(gated.findings({{"rule", "slowdown"}, {"variant", "clang"}}), SizeIs(1));
  EXPECT_THAT(work.run({"bench", "nvcc_test", "--max-slowdown=2"}).err, HasSubstr("only one"));
  EXPECT_THAT(both({"--kernel", "none"}).err, HasSubstr("nothing was timed"));
  EXPECT_THAT(both({"--arg", "--gtest_also_run_disabled_tests"}).err, HasSubstr("non-blocking"));
}

TEST_F(BenchCommand, NeedsAGpu) {
  work.write("k.cu", walk_source);
  work.environment["HOST_DEVICE_ABSENT"] = "1";
  const auto run = work.run({"bench", "k.cu"});
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.err, HasSubstr("timing needs an NVIDIA GPU"));
  EXPECT_EQ(run.out, "");
}

}  // namespace
}  // namespace twinptx::test
