#include "project/device_link.h"

#include <gmock/gmock.h>

#include "support/error.h"

namespace twinptx::project {
namespace {

// Links one kernel with an nvlink that runs `body`.
void link_with(std::string_view body) {
  const TempFolder toolkit;
  write_file(toolkit / "bin/nvlink", fmt::format("#!/bin/sh\n{}\n", body));
  fs::permissions(toolkit / "bin/nvlink", fs::perms::owner_all);
  const auto unit = std::make_shared<Compilation>(Compilation{.arch = "sm_90"});
  unit->job.compiler.toolkit = {toolkit / "bin", toolkit.path()};
  unit->module.emplace();
  unit->cubin.kernels.push_back({.symbol = "k"});
  toolchain::Runner runner(1, {});
  link_relocatable({unit}, runner);
}

TEST(DeviceLink, MissingCalleeLeavesTheUnitAsItIsButACrashIsAFailure) {
  EXPECT_NO_THROW(link_with("echo \"nvlink error   : Undefined reference to 'f'\" >&2; exit 255"));
  EXPECT_THAT([] { link_with("kill -SEGV $$"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("signal 11")));
}

}  // namespace
}  // namespace twinptx::project
