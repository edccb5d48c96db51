// Runs a batch of random kernels from PTX and from SASS, and holds the SASS to what is expected.
#pragma once

#include "hardware/random_kernels.h"
#include "hardware/recording.h"

namespace twinptx::hardware {

// Digests of the outputs.
struct KernelOutcome {
  std::size_t seed = 0;
  std::uint64_t ptx = 0;
  std::uint64_t sass = 0;
  std::uint64_t expected = 0;
  std::string failure;  // why the SASS did not run

  [[nodiscard]] bool is_wrong() const { return !failure.empty() || sass != expected; }
  [[nodiscard]] std::string describe() const;
};

struct AssembledBatch {
  Batch batch;
  std::string cubin;
};

// Less the kernels on which ptxas crashes.
AssembledBatch assembled_batch(std::size_t number, const std::string& arch);

// The name of its digests in a recording, which changes with its text.
std::string entry_of(const Batch& batch);

std::vector<KernelOutcome> against_gpu(std::size_t batch, const Recording& recording);
std::vector<KernelOutcome> against_ptx(std::size_t batch, const std::string& arch);

}  // namespace twinptx::hardware
