#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

TEST(Init, WritesAConfigAndGoldensThatPassAndOverwritesNothing) {
  const Workspace work;
  work.write("src/k.cu", "#include <body.cuh>\n");
  work.write("my include/body.cuh", indexed_source);
  EXPECT_THAT(work.run({"init", "--arch", "sm_1"}), EndsWithStatus(2));
  EXPECT_FALSE(fs::exists(work.path() / "twinptx.toml"));
  ASSERT_THAT(work.run({"init", "--with", "nvcc", "--flags", "nvcc=-DA", "--", "-Imy include"}),
              EndsWithStatus(0));
  EXPECT_THAT(work.read("ptx-golden/nvcc-13.0/sm_90/src/k.cu.facts"),
              HasSubstr("count | frame_bytes 256"));
  EXPECT_THAT(work.run({"check"}, "src"), EndsWithStatus(0));
  const auto config = work.read("twinptx.toml");
  EXPECT_THAT(work.run({"init"}), EndsWithStatus(2));
  EXPECT_EQ(work.read("twinptx.toml"), config);
}

TEST(SourceComments, WaiveAssertAndGoStale) {
  const Workspace work;
  work.write("k.cu",
             "// twinptx: waive local-memory: the bins are private\n"
             "// twinptx: assert no-local-memory, registers <= 255" +
                 std::string(indexed_source) + R"(
// twinptx: waive fp64: it once had a double
// twinptx: waive call under clang-19: another compiler's
// twinptx: assert no-local-memory, widest_load_bits >= 128
__global__ void sum(const float4* in, float* out) { float4 v = *in; *out = v.x + v.y + v.z + v.w; }
)");
  const auto run = work.report({"compare", "k.cu", "--with", "nvcc"});
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(
      run.findings({{"rule", "local-memory"}, {"accepted", "waived: the bins are private"}}),
      SizeIs(1));
  EXPECT_THAT(run.findings({{"severity", "error"}}), SizeIs(1));
  EXPECT_THAT(run.out,
              HasSubstr("k.cu:2: error: `no-local-memory` does not hold: stack_bytes is 256"));
  EXPECT_THAT(run.findings({{"rule", "stale-waiver"}}), SizeIs(1));
  EXPECT_THAT(run.out, HasSubstr("this waiver meets no `fp64` finding"));
}

TEST(SourceComments, AssertionInABlockCountsAndOneAtADeclarationIsPointedOut) {
  const Workspace work;
  work.write("k.cuh", "// twinptx: assert registers <= 99\n__global__ void k(int* v);\n");
  work.write("k.cu", R"(#include "k.cuh"
    /** Doubles a value.
     * twinptx: assert registers <= 2
     */
    __global__ void k(int* v) { v[threadIdx.x] *= 2; })");
  const auto run = work.report({"compare", "k.cu", "--with", "nvcc"});
  EXPECT_THAT(run.findings({{"rule", "assertion"}, {"severity", "error"}, {"line", 3}}), SizeIs(1));
  EXPECT_THAT(run.findings({{"rule", "assertion"}, {"file", "k.cuh"}}), SizeIs(1));
}

TEST(Config, EntryThatDoesNothingSaysSo) {
  const Workspace work;
  work.write("k.cu", clean_source);
  work.write("twinptx.toml", R"(sources = 'k.cu'
    variant_flags = {clnag = '-O0'}
    budget = [{arch = '90', registers = 2},
              {variant = 'nvcc-13.0', registers = 2},
              {kernel = ['scale', 'sacle'], registers = 99}])");
  const auto run = work.run({"compare", "--with", "nvcc"});
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("flags for `clnag`"),
                                      HasSubstr("twinptx.toml:4 is for no variant"),
                                      HasSubstr("twinptx.toml:5 for sacle")));
}

}  // namespace
}  // namespace twinptx::test
