// A workspace in which twinptx and the test binaries find the mock of fixtures/host_device. No
// kernel runs there: a case writes to its buffers from the host, and a launch takes 1 us for every
// block.
#pragma once

#include "cli/workspace.h"

namespace twinptx::test {

class MockGpu : public testing::Test {
 protected:
  MockGpu() { work.environment["LD_PRELOAD"] = HOST_DEVICE; }

  // Builds VARIANT_test, as a build system would.
  void build(const std::string& source, const std::string& variant) const {
    work.tool({TWINPTX_PROGRAM, "cc", "--with", variant, "--arch", "sm_86", source, "-o", "k.o"});
    work.tool({TWINPTX_PROGRAM, "cc", "--with", variant, "k.o", "-o", variant + "_test"});
  }

  Workspace work;
};

}  // namespace twinptx::test
