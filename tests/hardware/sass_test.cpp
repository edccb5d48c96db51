// Runs what ptxas makes of the probes and of random kernels. The SASS for sm_90 has to give the
// GPU's bits, and that for other architectures those of its own PTX.

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "binary/cubin.h"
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
std::string cubin_of_what_assembles(std::string ptx, const Target& target,
                                    std::set<std::string>& lacking) {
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
      if (const auto start = ptx.find(fmt::format(".visible .entry {}(", kernel));
          start != std::string::npos) {
        ptx.erase(start, ptx.find("\n}\n", start) + 3 - start);
      }
    }
    if (ptx.size() == before_size) {
      throw;
    }
  }
  return cubin_of_what_assembles(std::move(ptx), target, lacking);
}

// At another level or for another architecture, ptxas orders and folds operands differently.
void accept_any_nan(const Probe& probe, const Cells& ours, Cells& expected) {
  const auto is_nan = [](const Column& column, std::uint64_t bits) {
    if (column.type == "f64") {
      return std::isnan(std::bit_cast<double>(bits));
    }
    return column.type == "f32" &&
           std::isnan(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  };
  for (std::size_t at = 0; at < ours.size(); ++at) {
    const auto& column = probe.outputs[at % probe.outputs.size()];
    if (is_nan(column, ours[at]) && is_nan(column, expected[at])) {
      expected[at] = ours[at];
    }
  }
}

std::string check_sass(Emulated& emulated, const Probe& probe, Cells expected,
                       bool nans_count = true) {
  try {
    const auto inputs = probe.input_values();
    const auto outputs = emulated.run(probe, inputs).first;
    if (!nans_count) {
      accept_any_nan(probe, outputs, expected);
    }
    return differences(probe, inputs, outputs, expected);
  } catch (const Error& error) {
    return error.what();
  }
}

// Turing lays out some fragments of wmma in another way, which the ISA allows and these probes
// show. And its nvdisasm does not print one conversion. The registers that the driver fills are
// known only before sm_100.
bool can_hold(const Probe& probe, const Target& target) {
  const auto& text = probe.text;
  if (contains(text, "%envreg") || contains(text, "%reserved")) {
    return !target.arch.starts_with("sm_1");
  }
  const bool shows_layout =
      contains(text, "wmma") &&
      (contains(text, ".f16") || contains(text, "m8n32k16") || contains(text, "<f16"));
  return target.arch != "sm_75" || !(shows_layout || contains(text, ".satfinite.f16.f32"));
}

// These three files take ptxas long, so they have only the targets whose code differs most.
bool is_meant_for(std::string_view file, const Target& target) {
  const bool is_hopper = target.arch == "sm_90a" && target.level == 3;
  if (file == "warpgroup") {
    return is_hopper;
  }
  return !is_one_of(file, {"rare", "sparse"}) || is_hopper ||
         is_one_of(target.arch, {"sm_80", "sm_120"});
}

class SassProbes : public testing::TestWithParam<Target> {};

TEST_P(SassProbes, MatchTheGpuAndThePtx) {
  const auto& target = GetParam();
  std::size_t count = 0;
  for (const auto& file : probe_files()) {
    if (!is_meant_for(file, target)) {
      continue;
    }
    const auto recording = recording_of(file);
    const auto text = read_text(hardware_folder / "probes" / (file + ".txt"));
    const auto [ptx, probes] =
        instruction_probes(text, std::stoi(recording.at("depth")), all_in_one_batch).at(0);
    std::set<std::string> lacking;
    Emulated emulated(Cubin{cubin_of_what_assembles(ptx, target, lacking)});
    Emulated from_ptx(ptx, target.level > 0);
    const bool is_recorded =
        target.arch.starts_with("sm_90") && target.level == 3 && has_recorded_ptxas(recording);
    for (const auto& probe : probes) {
      if (lacking.contains(probe.kernel) || !can_hold(probe, target)) {
        continue;
      }
      const auto expected = is_recorded ? recording.outputs(probe, "")
                                        : from_ptx.run(probe, probe.input_values()).first;
      const auto problem = check_sass(emulated, probe, expected, is_recorded);
      EXPECT_TRUE(problem.empty()) << probe.text << "\n  " << problem;
      ++count;
    }
  }
  EXPECT_GT(count, 1500);
  fmt::print("{} probes\n", count);
}

INSTANTIATE_TEST_SUITE_P(Targets, SassProbes,
                         testing::Values(Target{"sm_90", 3}, Target{"sm_90a", 3},
                                         Target{"sm_90", 0}, Target{"sm_90a", 1}, Target{"sm_75"},
                                         Target{"sm_80"}, Target{"sm_86"}, Target{"sm_89"},
                                         Target{"sm_100"}, Target{"sm_120"}),
                         [](const auto& each) {
                           return fmt::format("{}_O{}", each.param.arch, each.param.level);
                         });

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
  expect_compiled_probes(recording_of("library"),
                         library_calls(read_text(hardware_folder / "probes/library.calls")));
}

TEST(SassKernels, ProbesHaveTheFormsThatTheyName) {
  if (!has_recorded_ptxas(recording_of("machine"))) {
    GTEST_SKIP() << "another ptxas may choose other instructions";
  }
  const auto [ptx, probes] =
      instruction_probes(read_text(hardware_folder / "probes/machine.txt"), 1, all_in_one_batch)
          .at(0);
  const auto cubin = cubin_for(ptx, {});
  std::vector<std::size_t> symbols;
  for (const auto& kernel : binary::parse_cubin(cubin).kernels) {
    symbols.push_back(kernel.symbol_index);
  }
  const auto text = code_tools().disassemble(cubin, symbols);
  for (const auto& probe : probes) {
    const auto code = before(after(text, fmt::format(".text.{},", probe.kernel)), ".section");
    EXPECT_TRUE(contains(code, "EXIT") && contains(code, probe.sass))
        << probe.text << "\n  has no " << probe.sass;
  }
}

TEST(SassKernels, BlackwellsTensorMemoryIsRefusedByName) {
  const auto [ptx, probes] =
      instruction_probes("tcgen05.ld.sync.aligned.32x32b.x1.b32 {>b32}, [<b32]", 1).at(0);
  Emulated emulated(Cubin{cubin_for(ptx, {"sm_100a"})});
  const auto problem = check_sass(emulated, probes.at(0), {});
  EXPECT_TRUE(contains(problem, "cannot run the SASS instruction `LDTM")) << problem;
}

void expect_right(const std::vector<KernelOutcome>& outcomes) {
  ASSERT_EQ(outcomes.size(), kernels_per_batch);
  for (const auto& outcome : outcomes) {
    EXPECT_FALSE(outcome.is_wrong()) << outcome.describe();
  }
}

// hardware_differ checks the rest of the recording.
TEST(SassKernels, RandomOnesMatchTheGpu) {
  const auto recording = recording_of("kernels");
  if (!has_recorded_ptxas(recording)) {
    GTEST_SKIP() << "the recording is from " << recording.at("origin");
  }
  for (std::size_t batch = 0; batch < 300 / kernels_per_batch; ++batch) {
    expect_right(against_gpu(batch, recording));
  }
}

TEST(SassKernels, ShrunkOnesDepartFromTheirPtx) {
  if (!has_recorded_ptxas(recording_of("kernels"))) {
    GTEST_SKIP() << "another ptxas may have been cured";
  }
  const auto files = list_folder(hardware_folder / "../../kernels/hazards/ptxas");
  ASSERT_FALSE(files.empty());
  for (const auto& file : files) {
    const auto ptx = read_text(file);
    const auto seed = leading_integer<std::size_t>(after(ptx, "random kernel ")).value();
    const auto probe = random_kernel(seed).batch.probes.front();
    const auto expected = Emulated(ptx, true).run(probe, probe.input_values()).first;
    for (const int level : {0, level_of_batch(seed / kernels_per_batch)}) {
      const auto outputs =
          Emulated(Cubin{cubin_for(ptx, {"sm_90", level})}).run(probe, probe.input_values()).first;
      EXPECT_EQ(outputs == expected, level == 0) << file << " at -O" << level;
    }
  }
}

TEST(SassKernels, RandomOnesMatchTheirPtxOnOtherArchitectures) {
  std::size_t batch = 0;
  for (const auto* arch : {"sm_75", "sm_80", "sm_86", "sm_89", "sm_100", "sm_120"}) {
    SCOPED_TRACE(arch);
    expect_right(against_ptx(3 + batch++, arch));
  }
}

}  // namespace
}  // namespace twinptx::hardware
