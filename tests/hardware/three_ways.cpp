#include "hardware/three_ways.h"

#include "hardware/emulated.h"
#include "support/byte_reader.h"
#include "support/hash.h"

namespace twinptx::hardware {

std::string KernelOutcome::describe() const {
  if (!failure.empty()) {
    return fmt::format("kernel {}: {}", seed, failure);
  }
  return fmt::format("kernel {}: the SASS {}, and the PTX {}", seed, sass == expected ? "agrees" : "DIFFERS",
                     ptx == expected ? "agrees" : "differs");
}

std::string entry_of(const Batch& batch) { return fmt::format("{:016x}", hash64(batch.ptx)); }

std::vector<KernelOutcome> against_ptx(std::size_t batch, const std::string& arch) {
  const auto [ptx, probes] = random_batch(batch);
  Emulated from_ptx(ptx, true);
  Emulated from_sass(Cubin{cubin_for(ptx, {arch, level_of_batch(batch)})});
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

std::vector<KernelOutcome> against_gpu(std::size_t batch, const Recording& recording) {
  ByteReader digests(recording.at(entry_of(random_batch(batch))), "the digests");
  auto outcomes = against_ptx(batch, "sm_90");
  for (auto& outcome : outcomes) {
    outcome.expected = digests.read<std::uint64_t>();
  }
  return outcomes;
}

}  // namespace twinptx::hardware
