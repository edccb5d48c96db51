// Runs the probes on the emulator, and compares their outputs with what a GPU computed.
#include <gtest/gtest.h>

#include <cmath>

#include "hardware/emulated.h"
#include "hardware/expressions.h"

namespace twinptx::hardware {
namespace {

std::string check_instruction(Emulated& emulated, const Probe& probe, const Recording& recording) {
  try {
    const auto inputs = probe.input_values();
    const auto [outputs, result] = emulated.run(probe, inputs);
    if (result.approximate != probe.approximate) {
      return result.approximate ? "it is marked as approximate" : "it is not marked as approximate";
    }
    return differences(probe, inputs, outputs, recording.outputs(probe, ""));
  } catch (const Error& error) {
    return error.what();
  }
}

class Instructions : public testing::TestWithParam<std::string> {};

TEST_P(Instructions, MatchTheGpu) {
  const auto recording = recording_of(GetParam());
  const auto text = read_text(hardware_folder / "probes" / (GetParam() + ".txt"));
  std::size_t probes = 0;
  std::size_t outputs = 0;
  for (const auto& batch : instruction_probes(text, std::stoi(recording.at("depth")))) {
    Emulated emulated(batch.ptx, true);
    for (const auto& probe : batch.probes) {
      const auto problem = check_instruction(emulated, probe, recording);
      EXPECT_TRUE(problem.empty()) << probe.text << "\n  " << problem;
      probes += 1;
      outputs += probe.threads * probe.outputs.size();
    }
  }
  EXPECT_GT(probes, 0);
  fmt::print("{} probes, {} outputs, from {}\n", probes, outputs, recording.at("origin"));
}

INSTANTIATE_TEST_SUITE_P(Recorded, Instructions, testing::ValuesIn(probe_files()),
                         [](const auto& each) { return each.param; });

// A description of each expression for which any bit of any sample differs.
Strings differing_expressions(const std::string& compiler, bool contract) {
  const auto recording = recording_of("expressions");
  Emulated emulated(recording.at(compiler), contract);
  Strings found;
  for (const auto& probe : random_expressions(std::stoi(recording.at("seed")))) {
    const auto inputs = probe.input_values();
    const auto problem = differences(probe, inputs, emulated.run(probe, inputs).first,
                                     recording.outputs(probe, compiler));
    if (!problem.empty()) {
      found.push_back(fmt::format("{}: {}\n  {}", probe.kernel, probe.text,
                                  join(std::span(split_lines(problem).data(), 2), "\n")));
    }
  }
  fmt::print("{} of 1000 expressions differ under {}\n", found.size(), compiler);
  return found;
}

TEST(Expressions, NinetyNinePercentMatchTheGpuUnderEachCompiler) {
  for (const auto* compiler : {"nvcc", "clang"}) {
    const auto differing = differing_expressions(compiler, true);
    fmt::print("{}\n", join(differing, "\n"));
    EXPECT_LE(differing.size(), 10);
  }
}

TEST(Expressions, ManyDifferWithoutFusing) {
  EXPECT_GT(differing_expressions("nvcc", false).size(), 100);
}

// Which of two f64 NaNs is passed on depends on the order that ptxas gives to the operands, which
// in a whole function follows from its register allocation. Either will do.
void accept_either_nan(const Probe& probe, const Cells& inputs, const Cells& gpu, Cells& ours) {
  const auto is_nan = [](std::uint64_t bits) { return std::isnan(std::bit_cast<double>(bits)); };
  for (std::size_t thread = 0; thread < probe.threads && probe.outputs[0].type == "f64"; ++thread) {
    const auto operands = std::span(inputs).subspan(thread * probe.inputs.size(), 2);
    if (std::ranges::all_of(operands, is_nan) && is_nan(ours[thread]) && is_nan(gpu[thread])) {
      ours[thread] = gpu[thread];
    }
  }
}

TEST(Library, ResultsMatchTheGpu) {
  const auto recording = recording_of("library");
  const auto probes = library_calls(read_text(hardware_folder / "probes/library.calls"));
  for (const auto* compiler : {"nvcc", "clang"}) {
    Emulated emulated(recording.at(compiler), true);
    std::size_t marked = 0;
    for (const auto& probe : probes) {
      const auto inputs = probe.input_values();
      const auto gpu = recording.outputs(probe, compiler);
      auto [outputs, result] = emulated.run(probe, inputs);
      accept_either_nan(probe, inputs, gpu, outputs);
      if (result.approximate) {
        ++marked;
      }
      const auto problem = differences(probe, inputs, outputs, gpu);
      EXPECT_TRUE(problem.empty()) << compiler << ": " << probe.text << "\n  " << problem;
    }
    fmt::print("{} of {} calls are marked under {}\n", marked, probes.size(), compiler);
  }
}

}  // namespace
}  // namespace twinptx::hardware
