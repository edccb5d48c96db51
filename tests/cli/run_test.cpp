#include "cli/scenes.h"

namespace twinptx::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

std::string scene_place(std::string_view comment) {
  return fmt::format("scenes.cu:{}", scene_line(comment));
}

std::string api_answers(const Stage& stage, const std::string& compiler) {
  const auto program = programs / "api_answers.cu";
  auto answers = stage.start("run", {"--with", compiler, program}).out;
  for (const std::string fault : {"w", "m", "t", "a"}) {
    const auto run = stage.start("run", {"--with", compiler, program, fault});
    EXPECT_THAT(run, EndsWithStatus(1));
    answers += fmt::format("-- {}\n{}", fault, run.out);
  }
  return answers;
}

TEST(Run, RuntimeAnswersAsOnTheGpu) {
  EXPECT_EQ(api_answers(Stage(), "nvcc"), read_text(programs / "api_answers.txt"));
}

TEST(Run, RuntimeOfCuda12AnswersAsOnTheGpu) {
  const Stage stage;
  if (!stage.machine_has("nvcc-12")) {
    GTEST_SKIP() << "needs nvcc 12";
  }
  // The GPU's answers under CUDA 12.6 differ from those under 13.0 in these alone.
  auto expected = read_text(programs / "api_answers.txt");
  for (const auto* launch :
       {"0, 1", "1, 1025", "1, dim3(1, 1, 65)", "1, dim3(64, 32)", "dim3(1, 65536), 1"}) {
    expected = replace_all(expected, fmt::format("<{}>>>() = 1", launch),
                           fmt::format("<{}>>>() = 9", launch));
  }
  expected = replace_all(expected, "0, nullptr) = 400", "0, nullptr) = 98");
  expected = replace_all(expected, "(host)) = 400", "(host)) = 98");
  EXPECT_EQ(api_answers(stage, "nvcc-12"), expected);
}

TEST(Run, OutputArgumentsAndStatusAreTheProgramsOwn) {
  const auto run = Stage().start("run", {scenes, "greet", "--no-races", "a b"});
  EXPECT_THAT(run, EndsWithStatus(5));
  EXPECT_EQ(run.out, "thread 7\n--no-races\na b\n");
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(run.report["cases"][0]["backend"], "cpu");
}

TEST(Run, FaultIsFoundThoughTheProgramIgnoresIt) {
  const Stage stage;
  auto run = stage.start("run", {scenes, "overrun"});
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(
      run.findings(
          {{"rule", "out-of-bounds"}, {"kernel", "overrun"}, {"line", scene_line("overrun")}}),
      SizeIs(1));
  EXPECT_EQ(run.out, "");
  run = stage.start("run", {"--loop-limit=1000", scenes, "spin"});
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(run.findings({{"rule", "deadlock"}, {"kernel", "spin"}}), SizeIs(1));
  run = stage.start("run", {scenes, "assert"});
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(run.err, HasSubstr("Assertion `*out == 1` failed"));
}

TEST(Run, WhatCannotBeCheckedIsNeverAPass) {
  const Stage stage;
  auto run = stage.start("run", {scenes, "graph"});
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.err, AllOf(HasSubstr("cudaStreamBeginCapture"), HasSubstr(scene_place("graph"))));
  run = stage.start("run", {"--with=clang", scenes, "crash"});
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.err, AllOf(HasSubstr("device pointer"), HasSubstr(scene_place("crash"))));
  EXPECT_THAT(stage.start("run", {"/bin/true"}), EndsWithStatus(2));
}

TEST(Run, NoWayOfEndingHidesAnything) {
  const Stage stage;
  stage.write("tests.cu", R"(#include <twinptx/case.cuh>
    TWINPTX_CASE(leaves, c) { exit(0); })");
  for (const auto& [words, status, message] : std::vector<std::tuple<Strings, int, std::string>>{
           {{scenes, "idle"}, 2, "made no CUDA call"},
           {{scenes, "query"}, 0, "not checked: any kernel"},
           {{scenes, "overfill"}, 0, "800 bytes at offset 0 leaves its allocation of 400"},
           {{scenes, "query", "--with", "clang"}, 0, "`--with clang` goes to the program"},
           {{scenes, "refused"}, 2, "never noticed that the runtime refused a launch of store"},
           {{scenes, "noticed"}, 0, "not checked: the runtime refused a launch of store"},
           {{"--replays=0", scenes, "end", "quit"}, 1, "data-race"},
           {{"--replays=0", scenes, "end", "exec"}, 1, "data-race"},
           {{scenes, "end", "amid"}, 2, "ended during kernel spin"},
           {{scenes, "end", "orphan"}, 2, "ended before a process that it started"},
           {{scenes, "end", "fork"}, 2, "store: initialization error"},
           {{scenes, "end", "full"}, 2, "could not record what it did"},
           {{"--timeout=1", "/bin/sleep", "100"}, 2, "ran out of time"},
           {{"/bin/sh", "-c", "kill -KILL $$"}, 2, "killed by signal 9"},
           {{"tests.cu"}, 2, "before its tests had finished"},
           {{"tests.cu", "--gtest_filter=none"}, 2, "does a filter match no test"}}) {
    const auto run = stage.start("run", words);
    EXPECT_THAT(run, EndsWithStatus(status)) << words.back();
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST(Run, RaceComesWithASeedThatReplaysIt) {
  const auto run = Stage().start("run", {scenes, "race"});
  EXPECT_THAT(run, EndsWithStatus(1));
  const auto races = run.findings({{"rule", "data-race"}, {"kernel", "shift"}});
  ASSERT_THAT(races, SizeIs(1));
  EXPECT_THAT((std::vector<int>{races[0]["line"], races[0]["related"][0]["line"]}),
              testing::UnorderedElementsAre(scene_line("racing read"), scene_line("racing write")));
  EXPECT_THAT(run.err, HasSubstr("replay it with --seed 1"));
}

TEST(Run, RaceCanBeSkippedWaivedOrExpected) {
  EXPECT_THAT(Stage().start("run", {"--no-races", scenes, "race"}), EndsWithStatus(0));
  const Stage waived("[[waiver]]\nrule = 'data-race'\nkernel = 'shift'\nreason = 'known'\n");
  EXPECT_THAT(waived.start("run", {scenes, "race"}), EndsWithStatus(0));
  const Stage expected("[[expect]]\nrule = 'data-race'\nkernel = 'store'\n");
  EXPECT_THAT(expected.start("run", {scenes, "streams", "none"}), EndsWithStatus(0));
  EXPECT_THAT(
      expected.start("run", {scenes, "streams", "event"}).findings({{"rule", "expectation"}}),
      SizeIs(1));
}

TEST(Run, StreamsAreOrderedAsInCuda) {
  const Stage stage;
  for (const auto* order : {"event", "host", "default", "destroyed"}) {
    EXPECT_THAT(stage.start("run", {scenes, "streams", order}), EndsWithStatus(0)) << order;
  }
  for (const auto* order : {"none", "nonblocking"}) {
    EXPECT_THAT(stage.start("run", {scenes, "streams", order}).findings({{"rule", "data-race"}}),
                SizeIs(1))
        << order;
  }
  EXPECT_THAT(stage.start("run", {scenes, "threads"}), EndsWithStatus(0));
  // With a default stream for each thread, it no longer waits for the others.
  EXPECT_THAT(
      stage.start("run", {scenes, "streams", "default", "--", "--default-stream=per-thread"}),
      EndsWithStatus(1));
}

TEST(Run, CallsWaitAsOnTheGpu) {
  const auto run = Stage().start("run", {"--replays=0", programs / "host_waits.cu"});
  std::string answers;
  int number = 0;
  for (const auto line : split_lines(run.out)) {
    const auto kernel = fmt::format("quick<{}>", ++number);
    const bool races = !run.findings({{"rule", "data-race"}, {"kernel", kernel}}).empty();
    answers += fmt::format("{}: {}\n", before(line, ": "), races ? "returns" : "waits");
  }
  EXPECT_EQ(answers, read_text(programs / "host_waits.txt"));
}

TEST(Run, LargeCopiesAndPooledMemoryOutlastTheirCalls) {
  const Stage stage;
  EXPECT_THAT(stage.start("run", {scenes, "copy", "16384"}), EndsWithStatus(0));
  EXPECT_THAT(stage.start("run", {scenes, "copy", "262144"}), EndsWithStatus(1));
  EXPECT_THAT(stage.start("run", {scenes, "pool"}), EndsWithStatus(1));
}

TEST(Run, ExplainsAnExecutableThatItCannotRun) {
  const Stage stage;
  stage.write("k.cu", "__global__ void lone() {}\nint main() { lone<<<1, 1>>>(); }\n");
  stage.tool({TWINPTX_NVCC, "-c", "-gencode=arch=compute_90,code=sm_90", "k.cu"});
  const auto link = [&](const std::string& runtime) {
    stage.tool({TWINPTX_NVCC, "--no-device-link", "-cudart", runtime, "k.o", "-o", runtime});
    const auto run = stage.start("run", {runtime});
    EXPECT_THAT(run, EndsWithStatus(2));
    return run.err;
  };
  EXPECT_THAT(link("static"), HasSubstr("-cudart shared"));
  EXPECT_THAT(link("shared"), HasSubstr("no PTX for lone"));
}

TEST(Run, LibraryThatReachesForTheDriverIsNamed) {
  const Stage stage;
  stage.write("closed.c", R"(#include <dlfcn.h>
    int closedCreate(void) { return 1 + ((int (*)(int))dlsym(dlopen("libcuda.so.1", 2), "cuInit"))(0); })");
  stage.write("app.c", "int closedCreate(void);\nint main(void) {\n  closedCreate();\n}\n");
  stage.tool({"gcc", "-shared", "-fPIC", "closed.c", "-o", "libclosed.so"});
  stage.tool({"gcc", "-g", "app.c", "./libclosed.so", "-o", "app"});
  const auto run = stage.start("run", {"app"});
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.err, AllOf(HasSubstr("closedCreate"), HasSubstr("app.c:3")));
}

TEST(Run, ManagedVariablesAndSeparateCompilationWork) {
  const Stage stage;
  stage.write("main.cu", R"(
    __managed__ int total = 40;
    template <class T> __device__ T in_both;
    __device__ int two();
    __global__ void add() { in_both<int> = 2; total += two(); }
    int main() { add<<<1, 1>>>(); cudaDeviceSynchronize(); return total; })");
  stage.write("two.cu", R"(
    template <class T> __device__ T in_both;
    __device__ int two() { return in_both<int>; })");
  stage.tool({TWINPTX_NVCC, "-rdc=true", "-arch=sm_80", "-cudart=shared", "main.cu", "two.cu"});
  const auto run = stage.start("run", {"a.out"});
  EXPECT_THAT(run, EndsWithStatus(42));
  EXPECT_THAT(run.report["findings"], IsEmpty());
}

TEST(Run, CubGivesTheGpusResults) {
  for (const auto* compiler : {"nvcc", "clang"}) {
    const auto run = Stage().start("run", {"--with", compiler, programs / "cub_algorithms.cu"});
    EXPECT_THAT(run, EndsWithStatus(0));
    EXPECT_EQ(run.out, read_text(programs / "cub_algorithms.txt")) << compiler;
  }
}

}  // namespace
}  // namespace twinptx::test
