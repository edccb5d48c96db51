#include "pipeline/device_link.h"

#include <gmock/gmock.h>

#include "support/error.h"

namespace twinptx::pipeline {
namespace {

// Links one kernel with an nvlink that runs `body`.
void link_with(std::string_view body) {
  const TempFolder toolkit;
  write_file(toolkit / "bin/nvlink", fmt::format("#!/bin/sh\n{}\n", body));
  fs::permissions(toolkit / "bin/nvlink", fs::perms::owner_all);
  Evaluation unit{.arch = "sm_90",
                  .ptx = std::make_shared<PtxCode>(),
                  .machine = std::make_shared<MachineCode>(
                      MachineCode{.cubin = {.kernels = {{.symbol = "k"}}}})};
  unit.job.compiler.toolkit = {toolkit / "bin", toolkit.path()};
  toolchain::Runner runner(1, {});
  link_relocatable({&unit}, runner);
}

TEST(DeviceLink, MissingCalleeLeavesTheUnitAsItIsButACrashIsAFailure) {
  EXPECT_NO_THROW(link_with("echo \"nvlink error   : Undefined reference to 'f'\" >&2; exit 255"));
  EXPECT_THAT([] { link_with("kill -SEGV $$"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("signal 11")));
}

}  // namespace
}  // namespace twinptx::pipeline
