// Runs what ptxas makes of the probes and of random kernels. The SASS for sm_90 has to give the GPU's
// bits, and that for other architectures those of its own PTX.

#include <gtest/gtest.h>

#include <set>

#include "hardware/emulated.h"
#include "hardware/expressions.h"
#include "hardware/three_ways.h"

namespace twinptx::hardware {
namespace {

constexpr std::size_t all_in_one_batch = 10'000;

// The bits that a GPU gave are those of the code from one version of ptxas.
bool has_recorded_ptxas(const Recording& recording) {
  return contains(recording.at("origin"), code_tools().assemblers.at(0));
}

// Less the kernels with instructions that the architecture lacks, whose lines ptxas names.
std::string cubin_of_what_assembles(std::string ptx, const Target& target, std::set<std::string>& lacking) {
  try {
    return cubin_for(ptx, target);
  } catch (const Error& error) {
    const auto lines = split_lines(ptx);
    for (auto rest = after(error.what(), ", line "); !rest.empty(); rest = after(rest, ", line ")) {
      auto at = leading_integer<std::size_t>(rest).value() - 1;
      while (!contains(lines.at(at), ".entry ")) {
        --at;
      }
      lacking.emplace(before(after(lines[at], ".entry "), "("));
    }
    const auto before_size = ptx.size();
    for (const auto& kernel : lacking) {
      if (const auto start = ptx.find(fmt::format(".visible .entry {}(", kernel)); start != std::string::npos) {
        ptx.erase(start, ptx.find("\n}\n", start) + 3 - start);
      }
    }
    if (ptx.size() == before_size) {
      throw;
    }
  }
  return cubin_of_what_assembles(std::move(ptx), target, lacking);
}

std::string check_sass(Emulated& emulated, const Probe& probe, const Cells& expected) {
  try {
    const auto inputs = probe.input_values();
    return differences(probe, inputs, emulated.run(probe, inputs).first, expected);
  } catch (const Error& error) {
    return error.what();
  }
}

class SassProbes : public testing::TestWithParam<Target> {};

TEST_P(SassProbes, MatchTheGpuAndThePtx) {
  const auto& target = GetParam();
  std::size_t count = 0;
  for (const auto& file : probe_files()) {
    const auto recording = recording_of(file);
    const auto text = read_text(hardware_folder / "probes" / (file + ".txt"));
    const auto [ptx, probes] = instruction_probes(text, std::stoi(recording.at("depth")), all_in_one_batch).at(0);
    std::set<std::string> lacking;
    Emulated emulated(Cubin{cubin_of_what_assembles(ptx, target, lacking)});
    for (const auto& probe : probes) {
      if (!lacking.contains(probe.kernel)) {
        const auto problem = check_sass(emulated, probe, recording.outputs(probe, ""));
        EXPECT_TRUE(problem.empty()) << probe.text << "\n  " << problem;
        ++count;
      }
    }
  }
  EXPECT_GT(count, 1500);
  fmt::print("{} probes\n", count);
}

INSTANTIATE_TEST_SUITE_P(Targets, SassProbes,
                         testing::Values(Target{"sm_90", 3}, Target{"sm_90", 0}, Target{"sm_90a", 1}, Target{"sm_75"},
                                         Target{"sm_80"}, Target{"sm_86"}, Target{"sm_89"}, Target{"sm_100"}, Target{"sm_120"}),
                         [](const auto& each) { return fmt::format("{}_O{}", each.param.arch, each.param.level); });

void expect_compiled_probes(const Recording& recording, const std::vector<Probe>& probes) {
  if (!has_recorded_ptxas(recording)) {
    GTEST_SKIP() << "the recording is from " << recording.at("origin");
  }
  for (const auto* compiler : {"nvcc", "clang"}) {
    Emulated emulated(Cubin{cubin_for(recording.at(compiler), {})});
    for (const auto& probe : probes) {
      const auto problem = check_sass(emulated, probe, recording.outputs(probe, compiler));
      EXPECT_TRUE(problem.empty()) << compiler << ": " << probe.text << "\n  " << problem;
    }
  }
}

TEST(SassKernels, EveryExpressionMatchesTheGpu) {
  const auto recording = recording_of("expressions");
  expect_compiled_probes(recording, random_expressions(std::stoi(recording.at("seed"))));
}

TEST(SassKernels, EveryLibraryCallMatchesTheGpu) {
  expect_compiled_probes(recording_of("library"), library_calls(read_text(hardware_folder / "probes/library.calls")));
}

}  // namespace
}  // namespace twinptx::hardware
