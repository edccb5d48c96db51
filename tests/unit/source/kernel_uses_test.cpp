#include "source/kernel_uses.h"

#include <gmock/gmock.h>

namespace twinptx::source {
namespace {

using testing::ElementsAre;

// Those of each launch of `k`. A size that is no constant is 0.
std::vector<LaunchShape> blocks_in(const std::string& text) {
  SourceFiles files;
  files.try_emplace("k.cu", "__global__ void k(int* p) {}\n" + text);
  auto sites = launch_sites(files, {"k"});
  std::vector<LaunchShape> blocks;
  std::ranges::transform(sites["k"], std::back_inserter(blocks), &LaunchSite::block);
  return blocks;
}

TEST(KernelUses, BlockIsFollowedThroughMacrosAndVariables) {
  EXPECT_THAT(blocks_in(R"(
    #define TILE 16
    constexpr int rows = TILE / 2;
    void f(int* p, int n) {
      const dim3 block(TILE, rows);
      k<<<n, block>>>(p);
      k<<<n, 2 * 64, 0, 0>>>(p);
    })"),
              ElementsAre(LaunchShape{16, 8, 1}, LaunchShape{128, 1, 1}));
}

TEST(KernelUses, VariableThatIsAssignedToIsNoConstant) {
  const auto blocks = blocks_in("void f(int* p) { int t = 32; if (p) t = 64; k<<<1, t>>>(p); }");
  ASSERT_EQ(blocks.size(), 1);
  EXPECT_EQ(blocks[0][0], 0);
}

TEST(KernelUses, TakingTheAddressIsALaunchOfUnknownShape) {
  EXPECT_THAT(blocks_in("void f() { start(&k); }"), ElementsAre(LaunchShape{}));
}

TEST(KernelUses, ParametersAreNamedPastTemplatesArraysAndDefaults) {
  const SourceFile file(R"(__global__ void __launch_bounds__(64)
    k(Pair<int, float> pair, const float* __restrict__ in, int rows[], int, int n = 4) {})");
  EXPECT_THAT(parameter_names(file, 1, "k"), ElementsAre("pair", "in", "rows", "", "n"));
}

}  // namespace
}  // namespace twinptx::source
