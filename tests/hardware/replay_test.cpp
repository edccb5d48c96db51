// Runs the probes on the emulator, and compares their outputs with what a GPU computed.
#include <gtest/gtest.h>

#include <cmath>

#include "emulator/device.h"
#include "emulator/semantics/lanes.h"
#include "hardware/expressions.h"
#include "hardware/recording.h"
#include "support/process.h"

namespace twinptx::hardware {
namespace {

using Cells = std::vector<std::uint64_t>;

const fs::path here = TWINPTX_HARDWARE_FOLDER;

// The variable names a folder of other recordings, such as deeper ones.
Recording recording_of(const std::string& name) {
  const fs::path other = environment_value("TWINPTX_RECORDINGS");
  return Recording((other.empty() ? here / "recorded" : other) / (name + ".zst"));
}

class Emulated {
 public:
  Emulated(const std::string& ptx, bool contract)
      : device_({.check_races = false, .check_uninitialized = false, .contract = contract}),
        module_(device_.load_module(ptx)) {}

  std::pair<Cells, emulator::LaunchResult> run(const Probe& probe, const Cells& inputs) {
    Cells outputs(probe.threads * probe.outputs.size());
    const auto* in = allocate(8 * inputs.size());
    const auto* out = allocate(8 * outputs.size());
    const auto* scratch = allocate(scratch_bytes_per_thread * probe.threads);
    std::memcpy(in->data, inputs.data(), in->bytes);
    std::memset(out->data, 0, out->bytes);
    const Parameters parameters{in->address, out->address, scratch->address};
    const auto result =
        device_.launch({.kernel = device_.find_kernel(module_, probe.kernel).value(),
                        .grid = {static_cast<unsigned>(probe.threads / block_threads), 1, 1},
                        .block = {block_threads, 1, 1},
                        .parameters = std::as_bytes(std::span(&parameters, 1))});
    if (result.fault != emulator::Fault::none) {
      throw Error("the launch failed: {}", device_.findings().back().message);
    }
    std::memcpy(outputs.data(), out->data, out->bytes);
    for (const auto* allocation : {in, out, scratch}) {
      device_.release(allocation->address);
    }
    return {outputs, result};
  }

 private:
  const emulator::Allocation* allocate(std::size_t bytes) {
    return device_.allocate(bytes, emulator::MemoryKind::device);
  }

  emulator::Device device_;
  emulator::ModuleHandle module_;
};

// Empty if the outputs agree.
std::string differences(const Probe& probe, const Cells& inputs, const Cells& ours,
                        const Cells& gpu) {
  constexpr std::size_t most_shown = 8;
  std::string text;
  std::size_t count = 0;
  for (std::size_t at = 0; at < gpu.size(); ++at) {
    const auto thread = at / probe.outputs.size();
    const auto& column = probe.outputs[at % probe.outputs.size()];
    const auto mine = ours[at] & emulator::semantics::low_bits(8 * column.bytes());
    if (mine != gpu[at] && ++count <= most_shown) {
      const auto operands =
          std::span(inputs).subspan(thread * probe.inputs.size(), probe.inputs.size());
      text +=
          fmt::format("\n  thread {}, inputs {:x}: output {} is {:x}, and on the GPU {:x}", thread,
                      fmt::join(operands, " "), at % probe.outputs.size(), mine, gpu[at]);
    }
  }
  return count == 0 ? "" : fmt::format("{} of {} outputs differ{}", count, gpu.size(), text);
}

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
  const auto text = read_text(here / "probes" / (GetParam() + ".txt"));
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

Strings probe_files() {
  Strings names;
  for (const auto& path : list_folder(here / "probes")) {
    if (path.extension() == ".txt") {
      names.push_back(path.stem());
    }
  }
  return names;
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
  const auto probes = library_calls(read_text(here / "probes/library.calls"));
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
