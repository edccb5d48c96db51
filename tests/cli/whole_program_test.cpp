#include "cli/stage.h"

namespace twinptx::test {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

// The one mismatch of a run.
Json mismatch_of(const Run& run) {
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_EQ(run.report["cases"][0]["verdict"], "mismatch");
  const auto found = run.findings({{"rule", "result-mismatch"}});
  EXPECT_THAT(found, SizeIs(1));
  return found.at(0);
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
  Strings options{"--with=nvcc", "--with=clang-19", "--invent=none", "k.cu"};
  EXPECT_EQ(mismatch_of(stage.start("crosscheck", options))["cause"], "suspected-miscompile");
  options.emplace_back("--arg=operands");
  EXPECT_EQ(mismatch_of(stage.start("crosscheck", options))["kernel"], "operands");
}

}  // namespace
}  // namespace twinptx::test
