#include "toolchain/target_arguments.h"

#include <gmock/gmock.h>

#include "support/shell_words.h"

namespace twinptx::toolchain {
namespace {

Job job_for(const std::string& arch, std::string_view flags, int clang_version = 22) {
  const Compiler compiler{
      .family = Family::clang, .version = {clang_version}, .toolkit = {.version = {13}}};
  const auto parsed = parse_flags(split_command(flags), Family::nvcc, "/");
  return {.compiler = compiler,
          .options = make_options(parsed, Family::nvcc, compiler),
          .archs = {arch}};
}

// Without the list, which comes last.
std::string clang_target(const Job& job, Goal goal = Goal::ptx) {
  return std::string(before(join(clang_target_arguments(job, goal), " "), " -U__CUDA_ARCH_LIST__"));
}

TEST(Targets, PtxIsMadeForTheVirtualArchitectureOfTheCubin) {
  const auto job = job_for("sm_86", "-gencode arch=compute_80,code=sm_86 -arch=compute_86");
  EXPECT_EQ(clang_target(job), "--cuda-gpu-arch=sm_80");
  EXPECT_EQ(nvcc_target_arguments(job, Goal::ptx).at(0), "-arch=sm_80");
}

TEST(Targets, ClangThatKnowsNoFamilyGetsItsMacroAndItsInstructions) {
  const auto* flags = "-gencode arch=compute_100f,code=sm_103";
  const auto job = job_for("sm_103", flags);
  EXPECT_EQ(clang_target(job),
            "--cuda-gpu-arch=sm_100a -Xarch_sm_100a -D__CUDA_ARCH_FAMILY_SPECIFIC__=1000 "
            "-Xarch_sm_100a -U__CUDA_ARCH_FEAT_SM100_ALL");
  EXPECT_EQ(with_asked_target("\n.target sm_100a\n", job), "\n.target sm_100f\n");
  EXPECT_THAT(clang_target(job, Goal::object), testing::StartsWith("--cuda-gpu-arch=sm_100 "));
  EXPECT_EQ(clang_target(job_for("sm_103", flags, 23)), "--cuda-gpu-arch=sm_100f");
}

TEST(Targets, OnlyClang22IsToldThePtxVersion) {
  for (const auto* arch : {"sm_88", "sm_110", "sm_110a", "sm_110f"}) {
    EXPECT_THAT(clang_target(job_for(arch, "")), testing::EndsWith("=+ptx90"));
    EXPECT_EQ(clang_target(job_for(arch, "", 23)), fmt::format("--cuda-gpu-arch={}", arch));
  }
}

TEST(Targets, ListIsThatOfTheUsersBuildIfTheJobIsPartOfIt) {
  const auto* flags = "-gencode arch=compute_90a,code=sm_90a -gencode arch=compute_80,code=sm_86";
  EXPECT_EQ(clang_target_arguments(job_for("sm_86", flags), Goal::ptx).back(),
            "-D__CUDA_ARCH_LIST__=800,900");
  EXPECT_EQ(clang_target_arguments(job_for("sm_89", flags), Goal::ptx).back(),
            "-D__CUDA_ARCH_LIST__=890");
}

TEST(Targets, GpuTakesTheNewestCodeThatItCanRun) {
  const Strings archs{"sm_75", "sm_80", "sm_90", "sm_90a", "sm_100f"};
  EXPECT_EQ(best_for_gpu(archs, "sm_89"), "sm_80");
  EXPECT_EQ(best_for_gpu(archs, "sm_90"), "sm_90a");
  EXPECT_EQ(best_for_gpu(archs, "sm_103"), "sm_100f");
  EXPECT_EQ(best_for_gpu(archs, "sm_120"), "sm_90");
  EXPECT_EQ(best_for_gpu(archs, "sm_70"), std::nullopt);
}

}  // namespace
}  // namespace twinptx::toolchain
