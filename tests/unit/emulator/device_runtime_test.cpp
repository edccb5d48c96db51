// tests/cli/programs/device_launches.cu holds the calls themselves to a GPU.
#include "emulator/semantics/device_runtime.h"

#include <gtest/gtest.h>

namespace twinptx::emulator::semantics {
namespace {

TEST(DeviceRuntime, ALaunchMayUseThePlainNames) {
  for (const std::string call :
       {"GetParameterBuffer", "GetParameterBufferV2", "LaunchDevice", "LaunchDeviceV2"}) {
    ASSERT_TRUE(find_runtime_call("cuda" + call)) << call;
    EXPECT_EQ(find_runtime_call("cuda" + call), find_runtime_call("__cudaCDP2" + call));
  }
  EXPECT_FALSE(find_runtime_call("cudaDeviceSynchronize"));
}

}  // namespace
}  // namespace twinptx::emulator::semantics
