// One shipped kernel, broken in four ways. tests/mutation/run does the same to all of them.
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

using testing::HasSubstr;

Run with_fault(std::string_view sound, std::string_view broken, Strings command) {
  const Workspace work;
  const std::string source = "kernels/hazards/staged_reverse.cu";
  const auto golden = "ptx-golden/clang-22.1/sm_90/" + source + ".facts";
  const auto text = read_file(project_root / source);
  EXPECT_THAT(text, HasSubstr(std::string(sound)));
  work.write(source, replace_all(text, sound, broken));
  work.write(golden, read_file(project_root / golden));
  append(command,
         {source, "--with", "clang", "--", "-include", project_root / "tests/mutation/faults.cuh"});
  auto run = work.run(command);
  EXPECT_THAT(run, EndsWithStatus(1));
  return run;
}

TEST(Mutation, SpillFailsTheGolden) {
  EXPECT_THAT(with_fault("__syncthreads();", "__syncthreads(); spill();", {"check"}).out,
              HasSubstr("spill_store_bytes 0 to"));
}

TEST(Mutation, NarrowerLoadFailsTheGolden) {
  EXPECT_THAT(with_fault("data[start + lane]", "narrowly(data[start + lane])", {"check"}).out,
              HasSubstr("widest_load_bits 32 to 8"));
}

const Strings on_emulator{"crosscheck", "--on", "cpu", "--with", "twin=clang"};

TEST(Mutation, WrongIndexFailsTheCase) {
  EXPECT_THAT(with_fault("tile[count - 1 - lane]", "tile[lane]", on_emulator).out,
              HasSubstr("[result-mismatch]"));
}

TEST(Mutation, DroppedBarrierIsARace) {
  EXPECT_THAT(with_fault("__syncthreads();", "", on_emulator).out, HasSubstr("[data-race]"));
}

}  // namespace
}  // namespace twinptx::test
