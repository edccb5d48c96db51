#include "cli/scenes.h"

namespace twinptx::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;

Run crosscheck_scene(const std::string& scene, Strings options = {}, std::string_view config = "") {
  append(options, {scenes, "--arg", scene});
  return Stage(config).start("crosscheck", options);
}

// The one mismatch of a scene.
Json mismatch_of(const Run& run) {
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_EQ(run.report["cases"][0]["verdict"], "mismatch");
  const auto found = run.findings({{"rule", "result-mismatch"}});
  EXPECT_THAT(found, SizeIs(1));
  return found.at(0);
}

TEST(WholeProgram, PointersPaddingAndUnwrittenBytesAreNoDifference) {
  const auto run = crosscheck_scene("code");
  EXPECT_THAT(run, EndsWithStatus(0));
  EXPECT_EQ(run.report["cases"][0]["verdict"], "equal");
  EXPECT_EQ(run.report["cases"][0]["backend"], "cpu");
}

TEST(WholeProgram, FirstLaunchThatDiffersIsReportedWithItsStore) {
  const auto run = crosscheck_scene("slip");
  const auto finding = mismatch_of(run);
  EXPECT_EQ(finding["kernel"], "slip");
  EXPECT_EQ(finding["line"], scene_line("slip"));
  EXPECT_EQ(finding["cause"], "suspected-miscompile");
  EXPECT_EQ(finding["related"][0]["line"], scene_line("slip launch"));
  EXPECT_THAT(finding["message"],
              AllOf(HasSubstr("launch 2 "),
                    HasSubstr("offset 52 of allocation 1 (argument 2, element 5)")));
  EXPECT_THAT(run.out, AllOf(HasSubstr("nvcc: 50"), HasSubstr("clang: 51")));
}

TEST(WholeProgram, OtherKindsOfDifferenceAreToldApart) {
  EXPECT_THAT(mismatch_of(crosscheck_scene("point")).dump(),
              HasSubstr("a pointer to offset 8 of allocation 1"));
  EXPECT_THAT(mismatch_of(crosscheck_scene("omit")).dump(), HasSubstr("clang: never written"));
  EXPECT_EQ(mismatch_of(crosscheck_scene("variable"))["variables"], Json{"counter"});
  EXPECT_EQ(mismatch_of(crosscheck_scene("input"))["cause"], "inputs-differ");
  EXPECT_EQ(mismatch_of(crosscheck_scene("extra"))["cause"], "launches-differ");
  EXPECT_EQ(mismatch_of(crosscheck_scene("arrive"))["cause"], "schedule");
}

TEST(WholeProgram, ContractionIsAnErrorUnlessWithinTheTolerance) {
  const auto finding = mismatch_of(crosscheck_scene("fuse"));
  EXPECT_EQ(finding["cause"], "contraction");
  EXPECT_EQ(finding["line"], scene_line("fuse"));
  const auto run = crosscheck_scene("fuse", {}, "tolerance = 'ulps=2'");
  EXPECT_THAT(run, EndsWithStatus(0));
  EXPECT_EQ(run.report["cases"][0]["verdict"], "within-tolerance");
  // Integers are never rounded.
  EXPECT_THAT(crosscheck_scene("slip", {"--tolerance=ulps=2,relative=0.5"}), EndsWithStatus(1));
  EXPECT_THAT(crosscheck_scene("fuse", {"--tolerance=2"}).err, HasSubstr("ulps=2"));
}

TEST(WholeProgram, ApproximationOnOneSideNeedsAGpu) {
  const auto run = crosscheck_scene("root");
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_EQ(run.report["cases"][0]["verdict"], "needs-gpu");
  EXPECT_THAT(run.out, HasSubstr("clang uses sqrt.approx"));
  EXPECT_THAT(crosscheck_scene("root", {}, "[[waiver]]\nrule = 'needs-gpu'\nreason = 'nightly'"),
              EndsWithStatus(0));
}

TEST(WholeProgram, AgreeingIsNotEnough) {
  EXPECT_THAT(crosscheck_scene("fail").findings({{"cause", "program-failed"}}), SizeIs(2));
  EXPECT_THAT(crosscheck_scene("crash").findings({{"line", scene_line("crash")}}), SizeIs(2));
  EXPECT_THAT(crosscheck_scene("race").findings({{"rule", "data-race"}}), SizeIs(2));
  EXPECT_THAT(crosscheck_scene("overrun"), EndsWithStatus(1));
  EXPECT_THAT(crosscheck_scene("idle"), EndsWithStatus(2));
  EXPECT_THAT(crosscheck_scene("graph"), EndsWithStatus(2));
}

TEST(WholeProgram, WorkThatWasNotComparedIsNoPass) {
  EXPECT_THAT(crosscheck_scene("noticed"), EndsWithStatus(0));
  for (const auto& [words, message] : std::vector<std::pair<Strings, std::string>>{
           {{"harmless"}, "no kernel changed device memory"},
           {{"refused"}, "never noticed that the runtime refused"},
           {{"end", "--arg", "amid"}, "ended during kernel spin"},
           {{"end", "--arg", "orphan"}, "ended before a process that it started"},
           {{"end", "--arg", "fork"}, "more than one process"},
           {{"end", "--arg", "full"}, "could not record what it did"}}) {
    Strings options{scenes, "--arg"};
    append(options, words);
    const auto run = Stage().start("crosscheck", options);
    EXPECT_THAT(run, EndsWithStatus(2)) << words.back();
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST(WholeProgram, AHangOrAKillIsNoPass) {
  const auto shells = [](const std::string& script) {
    return Stage().start("crosscheck",
                         {"--timeout=1", "/bin/sh", "/bin/sh", "--arg=-c", "--arg", script});
  };
  const auto hung = shells("sleep 100");
  EXPECT_THAT(hung, EndsWithStatus(2));
  EXPECT_THAT(hung.err, HasSubstr("ran out of time"));
  EXPECT_THAT(shells("kill -KILL $$").findings({{"cause", "program-failed"}}), SizeIs(2));
}

TEST(WholeProgram, MiscompilesOfClang19AreCaught) {
  const Stage stage;
  if (!stage.machine_has("clang-19")) {
    GTEST_SKIP() << "needs clang 19 and CUDA 12";
  }
  stage.write("k.cu", R"(
    struct Tagged { char tag; long long value; };
    union Payload { Tagged tagged; int word[4]; };
    __global__ void padding(Payload payload, int* out, int slot) {
      payload.word[slot] += 1;
      out[threadIdx.x] = payload.word[threadIdx.x & 3];
    }
    __global__ void operands(unsigned* out) { out[threadIdx.x] = __reduce_add_sync(~0u, threadIdx.x); }
    int main(int argc, char**) {
      int* out;
      cudaMalloc(&out, 128);
      Payload payload;
      for (int i = 0; i < 4; ++i) payload.word[i] = 0x01020304 * (i + 1);
      if (argc == 1) padding<<<1, 32>>>(payload, out, 2); else operands<<<1, 32>>>((unsigned*)out);
    })");
  Strings options{"--with=nvcc", "--with=clang-19", "k.cu"};
  EXPECT_EQ(mismatch_of(stage.start("crosscheck", options))["cause"], "suspected-miscompile");
  options.emplace_back("--arg=operands");
  EXPECT_EQ(mismatch_of(stage.start("crosscheck", options))["kernel"], "operands");
}

TEST(EmulatedCases, EachGetsItsOwnVerdict) {
  const Stage stage;
  stage.write("cases.cu", R"(#include <twinptx/case.cuh>
    __global__ void root(float* x) { x[threadIdx.x] = sqrtf(threadIdx.x * threadIdx.x); }
    __global__ void mark(int* x, int step) { x[threadIdx.x * step] = threadIdx.x; }
    TWINPTX_CASE(beyond, c) { cudaGraph_t graph; cudaGraphCreate(&graph, 0); }
    TWINPTX_CASE(rooted, c) { auto x = c.empty<float>(32); root<<<1, 32>>>(x.data()); c.output("x", x); }
    TWINPTX_CASE(wild, c) { auto x = c.empty<int>(32); mark<<<1, 32>>>(x.data(), 2); c.output("x", x); }
    TWINPTX_CASE(sound, c) { auto x = c.empty<int>(32); mark<<<1, 32>>>(x.data(), 1); c.output("x", x); }
  )");
  const auto run = stage.start("crosscheck", {"cases.cu"});
  EXPECT_THAT(run, EndsWithStatus(2));
  std::map<std::string, std::string> verdicts;
  for (const auto& result : run.report["cases"]) {
    verdicts[result["name"]] = result["verdict"];
  }
  EXPECT_EQ(Json(verdicts), (Json{{"beyond", "not-compared"},
                                  {"rooted", "needs-gpu"},
                                  {"wild", "failed"},
                                  {"sound", "equal"}}));
  EXPECT_THAT(run.findings({{"rule", "out-of-bounds"}, {"line", 3}}), SizeIs(2));
  EXPECT_THAT(run.err, AllOf(HasSubstr("cudaGraphCreate"), HasSubstr("cases.cu:4")));
}

}  // namespace
}  // namespace twinptx::test
