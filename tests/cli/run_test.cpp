#include "cli/stage.h"

namespace twinptx::test {
namespace {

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

TEST(Run, GraphsAnswerAsOnTheGpu) {
  for (const auto* code : {"ptx", "sass"}) {
    const auto run = Stage().start("run", {"--code", code, programs / "graph_answers.cu"});
    EXPECT_THAT(run, EndsWithStatus(0));
    EXPECT_EQ(run.out, read_text(programs / "graph_answers.txt")) << code;
  }
}

TEST(Run, KernelsLaunchKernelsAsOnTheGpu) {
  for (const auto* code : {"both", "sass"}) {
    const auto run =
        Stage().start("run", {"--code", code, programs / "device_launches.cu", "--", "-rdc=true"});
    EXPECT_THAT(run, EndsWithStatus(0));
    EXPECT_EQ(run.out, read_text(programs / "device_launches.txt")) << code;
  }
}

TEST(Run, DriverAnswersAsOnTheGpu) {
  const auto run = Stage().start("run", {programs / "driver_answers.cu", "--", "-lcuda"});
  EXPECT_EQ(run.out, read_text(programs / "driver_answers.txt"));
}

TEST(Run, AHangOrAKillIsNoPass) {
  const Stage stage;
  for (const auto& [words, message] : std::vector<std::pair<Strings, std::string>>{
           {{"--timeout=1", "/bin/sleep", "100"}, "ran out of time"},
           {{"/bin/sh", "-c", "kill -KILL $$"}, "killed by signal 9"}}) {
    const auto run = stage.start("run", words);
    EXPECT_THAT(run, EndsWithStatus(2)) << words.back();
    EXPECT_THAT(run.err, testing::HasSubstr(message));
  }
}

TEST(Run, WorkThatWaitsForTheHostRunsAsOnTheGpu) {
  const auto run = Stage().start("run", {"--timeout=100", programs / "host_and_device_wait.cu"});
  EXPECT_THAT(run, EndsWithStatus(0));
  EXPECT_EQ(run.out, read_text(programs / "host_and_device_wait.txt"));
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

// A race need not show on a GPU, but all that shows there must be one.
TEST(Run, DependentLaunchesOverlapAsOnTheGpu) {
  const auto recorded = read_text(programs / "dependent_launches.txt");
  for (const auto& [compiler, code] :
       {std::pair("nvcc", "ptx"), std::pair("nvcc", "sass"), std::pair("clang", "both")}) {
    const auto run = Stage().start(
        "run", {"--with", compiler, "--code", code, programs / "dependent_launches.cu"});
    std::set<int> racy;
    for (const auto& finding : run.findings({{"rule", "data-race"}})) {
      EXPECT_EQ(finding["cause"], "dependent-launch") << finding;
      racy.insert(std::stoi(std::string(after(finding["kernel"].get<std::string>(), "<"))));
    }
    int number = 0;
    for (const auto line : split_lines(recorded)) {
      EXPECT_THAT(run.out, testing::HasSubstr(before(line, ": ")));
      const bool is_racy = line.starts_with("racy") || line.ends_with("out of order");
      EXPECT_EQ(racy.contains(++number), is_racy) << line << ", " << compiler << " " << code;
    }
  }
}

TEST(Run, CubGivesTheGpusResults) {
  for (const auto* compiler : {"nvcc", "clang"}) {
    for (const auto* code : {"ptx", "sass"}) {
      const auto run = Stage().start(
          "run", {"--with", compiler, "--code", code, programs / "cub_algorithms.cu"});
      EXPECT_THAT(run, EndsWithStatus(0));
      EXPECT_EQ(run.out, read_text(programs / "cub_algorithms.txt")) << compiler << " " << code;
    }
  }
}

}  // namespace
}  // namespace twinptx::test
