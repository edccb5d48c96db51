// Sweeps each approximate instruction on the emulator, and compares with what a GPU computed.
#include <gtest/gtest.h>

#include "hardware/emulated_sweep.h"
#include "hardware/recording.h"
#include "support/process.h"

namespace twinptx::hardware {
namespace {

TEST(Sweeps, ApproximateInstructionsHaveTheBitsOfTheGpu) {
  fs::path folder = environment_value("TWINPTX_RECORDINGS");
  if (folder.empty()) {
    folder = TWINPTX_HARDWARE_FOLDER "/recorded";
  }
  const Recording recording(folder / "sweeps.zst");
  std::size_t results = 0;
  for (const auto& form : approximate_forms()) {
    for (const auto& sweep : recorded_sweeps(form)) {
      const auto entry = sweep_entry(form, sweep);
      EXPECT_EQ(summary_of(emulate_sweep(form, sweep)), recording.at(entry)) << entry;
      results += std::size_t{sweep.threads} * sweep.per_thread;
    }
  }
  EXPECT_GT(results, 0);
  fmt::print("{} results, from {}\n", results, recording.at("origin"));
}

}  // namespace
}  // namespace twinptx::hardware
