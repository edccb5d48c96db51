#include "hardware/three_ways.h"

#include <numeric>

#include "hardware/emulated.h"
#include "support/byte_reader.h"
#include "support/hash.h"

namespace twinptx::hardware {

std::string KernelOutcome::describe() const {
  if (!failure.empty()) {
    return fmt::format("kernel {}: {}", seed, failure);
  }
  return fmt::format("kernel {}: the SASS {}, and the PTX {}", seed,
                     sass == expected ? "agrees" : "DIFFERS",
                     ptx == expected ? "agrees" : "differs");
}

std::string entry_of(const Batch& batch) { return fmt::format("{:016x}", hash64(batch.ptx)); }

AssembledBatch assembled_batch(std::size_t number, const std::string& arch) {
  const Target target{arch, level_of_batch(number)};
  std::vector<std::size_t> seeds(kernels_per_batch);
  std::iota(seeds.begin(), seeds.end(), number * kernels_per_batch);
  const auto assemble =
      [&](const std::vector<std::size_t>& chosen) -> std::optional<AssembledBatch> {
    const auto batch = random_batch(chosen);
    try {
      return AssembledBatch{batch, cubin_for(batch.ptx, target)};
    } catch (const Error& error) {
      if (!contains(error.what(), "killed by signal")) {
        throw;
      }
      return std::nullopt;
    }
  };
  if (auto whole = assemble(seeds)) {
    return std::move(*whole);
  }
  std::erase_if(seeds, [&](std::size_t seed) {
    const bool crashes = !assemble({seed});
    if (crashes) {
      fmt::print("kernel {}: ptxas crashes\n", seed);
    }
    return crashes;
  });
  return assemble(seeds).value();
}

namespace {

std::vector<KernelOutcome> run_both(const AssembledBatch& assembled) {
  const auto& [ptx, probes] = assembled.batch;
  Emulated from_ptx(ptx, true);
  Emulated from_sass(Cubin{assembled.cubin});
  std::vector<KernelOutcome> outcomes;
  for (const auto& probe : probes) {
    const auto inputs = probe.input_values();
    KernelOutcome outcome{.seed = probe.seed, .ptx = digest_of(from_ptx.run(probe, inputs).first)};
    outcome.expected = outcome.ptx;
    try {
      outcome.sass = digest_of(from_sass.run(probe, inputs).first);
    } catch (const Error& error) {
      outcome.failure = error.what();
    }
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

}  // namespace

std::vector<KernelOutcome> against_ptx(std::size_t batch, const std::string& arch) {
  return run_both(assembled_batch(batch, arch));
}

std::vector<KernelOutcome> against_gpu(std::size_t batch, const Recording& recording) {
  const auto assembled = assembled_batch(batch, "sm_90");
  ByteReader digests(recording.at(entry_of(assembled.batch)), "the digests");
  auto outcomes = run_both(assembled);
  for (auto& outcome : outcomes) {
    outcome.expected = digests.read<std::uint64_t>();
  }
  return outcomes;
}

}  // namespace twinptx::hardware
