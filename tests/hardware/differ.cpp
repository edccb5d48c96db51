// Runs random kernels three ways: their PTX and their SASS on the emulator, and on a GPU.
//
//   hardware_differ record COUNT FILE    runs them on this machine's GPU, and keeps the digests
//   hardware_differ check FIRST END      holds the emulator to the recorded digests of these seeds
//   hardware_differ hold ARCH FIRST END  holds the SASS for an architecture to the PTX
//   hardware_differ show SEED            prints the PTX
//   hardware_differ shrink ARCH SEED     prints the least part whose SASS departs from its PTX

#include "hardware/emulated.h"
#include "hardware/gpu.h"
#include "hardware/three_ways.h"
#include "support/thread_pool.h"

namespace twinptx::hardware {
namespace {

std::size_t seed_in(const std::string& text) {
  if (const auto number = parse_integer<std::size_t>(text)) {
    return *number;
  }
  throw Error("'{}' is not a number", text);
}

void record_kernels(std::size_t count, const fs::path& path) {
  std::vector<AssembledBatch> batches(count / kernels_per_batch);
  ThreadPool(default_jobs()).parallel_for(batches.size(), [&](std::size_t at) {
    batches[at] = assembled_batch(at, "sm_90");
  });
  Gpu gpu;
  Recording recording;
  recording.add("origin", origin());
  for (const auto& [batch, cubin] : batches) {
    CUmodule module = nullptr;
    DRIVER(cuModuleLoadData, &module, cubin.data());
    Cells digests;
    for (const auto& probe : batch.probes) {
      digests.push_back(digest_of(gpu.run(module, probe)));
    }
    recording.add(entry_of(batch),
                  {reinterpret_cast<const char*>(digests.data()), 8 * digests.size()});
  }
  recording.save(path);
}

// `run` gives the outcomes of a batch. Returns the exit status.
template <class Run>
int report_batches(std::size_t first, std::size_t end, const Run& run) {
  std::vector<std::vector<KernelOutcome>> batches((end - first) / kernels_per_batch);
  ThreadPool(default_jobs()).parallel_for(batches.size(), [&](std::size_t at) {
    batches[at] = run(first / kernels_per_batch + at);
  });
  std::size_t kernels = 0;
  std::size_t wrong = 0;
  std::size_t departing = 0;
  for (const auto& batch : batches) {
    for (const auto& outcome : batch) {
      kernels += 1;
      wrong += outcome.is_wrong() ? 1 : 0;
      departing += outcome.ptx != outcome.expected ? 1 : 0;
      if (outcome.is_wrong() || outcome.ptx != outcome.expected) {
        fmt::print("{}\n", outcome.describe());
      }
    }
  }
  fmt::print("{} kernels: the SASS differs in {}, and the PTX in {}\n", kernels, wrong, departing);
  return wrong == 0 ? 0 : 1;
}

// Empty if the two agree.
std::string departure(const Batch& kernel, const Target& target) {
  const auto& probe = kernel.probes.front();
  const auto inputs = probe.input_values();
  const auto ptx = Emulated(kernel.ptx, true).run(probe, inputs).first;
  const auto cubin = cubin_for(kernel.ptx, target);
  try {
    return differences(probe, inputs, Emulated(Cubin{cubin}).run(probe, inputs).first, ptx);
  } catch (const Error& error) {
    return error.what();
  }
}

void shrink(const std::string& arch, std::size_t seed) {
  const Target target{arch, level_of_batch(seed / kernels_per_batch)};
  const auto whole = random_kernel(seed);
  if (departure(whole.batch, target).empty()) {
    throw Error("the SASS of kernel {} agrees with its PTX", seed);
  }
  std::set<std::size_t> left_out;
  for (auto step = whole.statements / 2; step > 0; step /= 2) {
    for (std::size_t first = 0; first < whole.statements; first += step) {
      auto fewer = left_out;
      for (auto at = first; at < first + step; ++at) {
        fewer.insert(at);
      }
      const auto smaller = random_kernel(seed, fewer).batch;
      if (smaller.ptx == random_kernel(seed, left_out).batch.ptx ||
          !departure(smaller, target).empty()) {
        left_out = std::move(fewer);
      }
    }
  }
  const auto least = random_kernel(seed, left_out).batch;
  fmt::print(
      "// SPECIMEN: what is left of random kernel {}. At -O{}, ptxas gets it wrong for {}.\n// "
      "docs/hazards.md says how it is used.\n{}",
      seed, target.level, arch, least.ptx);
}

int run_differ(const Strings& arguments) {
  const auto is = [&](std::string_view command, std::size_t count) {
    return arguments.size() == count + 1 && arguments[0] == command;
  };
  if (is("record", 2)) {
    record_kernels(seed_in(arguments[1]), arguments[2]);
  } else if (is("check", 2)) {
    const auto recording = recording_of("kernels");
    return report_batches(seed_in(arguments[1]), seed_in(arguments[2]),
                          [&](std::size_t batch) { return against_gpu(batch, recording); });
  } else if (is("hold", 3)) {
    return report_batches(seed_in(arguments[2]), seed_in(arguments[3]),
                          [&](std::size_t batch) { return against_ptx(batch, arguments[1]); });
  } else if (is("show", 1)) {
    fmt::print("{}", random_kernel(seed_in(arguments[1])).batch.ptx);
  } else if (is("shrink", 2)) {
    shrink(arguments[1], seed_in(arguments[2]));
  } else {
    throw Error("usage: see the top of tests/hardware/differ.cpp");
  }
  return 0;
}

}  // namespace
}  // namespace twinptx::hardware

int main(int count, char** arguments) {
  try {
    return twinptx::hardware::run_differ({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "hardware_differ: {}\n", error.what());
    return 2;
  }
}
