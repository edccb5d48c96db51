#include "cli/workspace.h"

namespace twinptx::test {
namespace {

TEST(ReversePackage, InstallsAloneAndServesACudaProject) {
  const Workspace work;
  work.tool({"cmake", "-S", project_root / "kernels/reverse", "-B", "library"});
  work.tool({"cmake", "--install", "library", "--prefix", "prefix"});
  work.write("user/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.25)
    project(user LANGUAGES CUDA)
    find_package(twinptx-reverse REQUIRED)
    add_executable(user user.cu)
    target_link_libraries(user PRIVATE twinptx::reverse))");
  // Arguments are checked before anything needs a GPU.
  work.write("user/user.cu", R"(
    #include <twinptx/reverse.cuh>
    int main() {
      float data[6];
      return twinptx::reverse(data, data, {2, 3}, 2) == cudaErrorInvalidValue ? 7 : 1;
    })");
  work.tool({"cmake", "-S", "user", "-B", "build",
             fmt::format("-DCMAKE_CUDA_COMPILER={}", TWINPTX_NVCC), "-DCMAKE_CUDA_ARCHITECTURES=75",
             fmt::format("-DCMAKE_PREFIX_PATH={}", work.path() / "prefix")});
  work.tool({"cmake", "--build", "build"});
  EXPECT_EQ(run_process({{work.path() / "build/user"}}).status, 7);
}

}  // namespace
}  // namespace twinptx::test
