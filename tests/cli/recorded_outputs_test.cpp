// The shipped cases on the emulator, against what a GPU gave. To record anew, on a GPU:
//
//   TWINPTX_RECORD=1 ctest --test-dir build -R RecordedOutputs

#include "cli/stage.h"
#include "results/record.h"
#include "support/hash.h"

namespace twinptx::test {
namespace {

const fs::path recorded_digests = programs / "shipped_cases.txt";

// A line for each case: its name, a digest of all its inputs, and one of all its outputs.
std::string case_digests(const fs::path& results) {
  std::string lines;
  for (const auto& record : read_run(results).cases) {
    std::uint64_t inputs = 0;
    std::uint64_t outputs = 0;
    for (const auto& input : record.inputs) {
      inputs = hash64(input.digest, inputs);
    }
    for (std::size_t index = 0; index < record.outputs.size(); ++index) {
      outputs = hash64(OutputFile(record, index).bytes(), outputs);
    }
    if (!record.outputs.empty()) {
      lines += fmt::format("{} {:016x} {:016x}\n", record.name, inputs, outputs);
    }
  }
  return lines;
}

std::string run_shipped_cases(const std::string& variant, const std::string& backend,
                              const std::string& code = "ptx") {
  Stage stage;
  stage.environment[results_variable] = stage.path() / "results";
  const auto binary = fs::path(TWINPTX_PROGRAM).parent_path() / "../kernels/kernels_";
  EXPECT_THAT(
      stage.run({"run", "--no-races", "--on", backend, "--code", code, binary.string() + variant}),
      EndsWithStatus(0));
  return case_digests(stage.path() / "results");
}

TEST(RecordedOutputs, ShippedCasesGiveWhatTheGpuGave) {
  if (!environment_value("TWINPTX_RECORD").empty()) {
    write_file(recorded_digests, run_shipped_cases("nvcc", "gpu"));
  }
  const auto recorded = read_text(recorded_digests);
  for (const auto* variant : {"nvcc", "clang"}) {
    const auto emulated = run_shipped_cases(variant, "cpu");
    EXPECT_EQ(run_shipped_cases(variant, "cpu", "sass"), emulated) << variant;
    std::size_t compared = 0;
    for (const auto line : split_lines(emulated)) {
      // A case that is new, or whose inputs have changed, has no record to be held to.
      if (contains(recorded, line.substr(0, line.rfind(' ') + 1))) {
        EXPECT_THAT(recorded, testing::HasSubstr(std::string(line))) << variant;
        ++compared;
      }
    }
    EXPECT_GT(2 * compared, split_lines(emulated).size()) << "most cases have no record";
  }
}

}  // namespace
}  // namespace twinptx::test
