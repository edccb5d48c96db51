#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::SizeIs;

TEST(Diff, OneOperatorIsAFewLinesUnderEitherCompiler) {
  const Workspace work;
  const std::string source = R"(
__global__ void blend(const float* a, const int* b, float* out, int n) {
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += expf(a[i]) / (b[i] % 7 + 1);
  out[threadIdx.x] = sum * (b[0] OP n);
}
__global__ void swapped(int* v) { v[0] = v[LEFT] - v[3 - LEFT]; }
__global__ void same(int* v) { v[threadIdx.x] = 1; }
)";
  work.write("a.cu", "#define OP +\n#define LEFT 1" + source);
  work.write("b.cu", "#define OP ^\n#define LEFT 2" + source);
  const auto run = work.report({"diff", "a.cu", "b.cu"});
  ASSERT_THAT(run, EndsWithStatus(0));
  ASSERT_THAT(run.report["diffs"], SizeIs(6));
  for (const auto& diff : run.report["diffs"]) {
    EXPECT_EQ(diff["level"], "ptx");
    EXPECT_EQ(diff["verdict"], diff["kernel"] == "same" ? "identical" : "changed") << diff;
    EXPECT_LE(diff["added"].get<int>() + diff["removed"].get<int>(), 10) << diff;
  }
  EXPECT_THAT(run.out, ContainsRegex("@@ blend\n"));
}

TEST(Diff, AcrossCompilersShowsTheSourceWithEachSidesOperations) {
  const Workspace work;
  work.write("k.cu",
             "__global__ void k(const float4* in, float4* out) {\n  out[threadIdx.x] = "
             "in[threadIdx.x];\n}\n");
  const auto run = work.report({"diff", "k.cu"});
  ASSERT_THAT(run, EndsWithStatus(0));
  EXPECT_EQ(run.report["diffs"][0]["level"], "lines");
  EXPECT_THAT(run.out, HasSubstr("nvcc to clang, in SASS"));
  EXPECT_THAT(run.report["diffs"][0]["causes"].dump(), HasSubstr("narrower loads"));
  EXPECT_THAT(run.out, ContainsRegex("2 +out.threadIdx.x. = .*LDG.*128.*2 LDG.*64"));
}

TEST(Diff, ReadyMadeCodeAtEachLevel) {
  const Workspace work;
  work.write("a.ptx", ptx_source("k"));
  work.write("b.ptx", ptx_source("k", "xor.b32"));
  EXPECT_THAT(work.run({"diff", "a.ptx", "b.ptx"}).out,
              AllOf(ContainsRegex("\n- *add.s32"), ContainsRegex("\n\\+ *xor.b32")));
  EXPECT_THAT(work.run({"diff", "a.ptx", "b.ptx", "--side-by-side"}).out,
              ContainsRegex("add.s32.* \\| .*xor.b32"));
  EXPECT_THAT(work.run({"diff", "a.ptx", "b.ptx", "--level", "sass"}).out,
              ContainsRegex("\n\\+ *LOP3"));
  EXPECT_THAT(work.run({"diff", "a.ptx", "b.ptx", "--level", "lines"}).err,
              HasSubstr("no line information"));
}

TEST(Diff, NothingToCompareIsNoPass) {
  const Workspace work;
  work.write("a.ptx", ptx_source("one"));
  work.write("b.ptx", ptx_source("other"));
  const auto run = work.report({"diff", "a.ptx", "b.ptx"});
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.findings({{"rule", "unpaired-kernel"}}), SizeIs(2));
  EXPECT_THAT(work.run({"diff", "a.ptx"}), EndsWithStatus(2));
  EXPECT_THAT(work.run({"diff", "a.ptx", "missing.ptx"}), EndsWithStatus(2));
}

}  // namespace
}  // namespace twinptx::test
