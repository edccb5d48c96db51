// Sweeps the approximate instructions on a GPU: to fit the emulator's tables, to record sweeps for
// replay, or to check the emulator on every input.
#include <cstdio>
#include <map>

#include "hardware/driver.h"
#include "hardware/emulated_sweep.h"
#include "hardware/fit.h"
#include "hardware/recording.h"
#include "support/thread_pool.h"

namespace twinptx::hardware {
namespace {

// Its modules last until the program ends.
class SweepingGpu {
 public:
  SweepingGpu() { open_gpu(); }

  Digests run(const Form& form, const Sweep& sweep) {
    Digests digests(sweep.threads);
    CUdeviceptr out = 0;
    DRIVER(cuMemAlloc_v2, &out, 8 * digests.size());
    SweepParameters parameters{out, sweep};
    void* arguments[] = {&parameters};
    DRIVER(cuLaunchKernel, kernel_of(form), sweep.threads / sweep_block_threads, 1, 1,
           sweep_block_threads, 1, 1, 0, nullptr, arguments, nullptr);
    DRIVER(cuMemcpyDtoH_v2, digests.data(), out, 8 * digests.size());
    DRIVER(cuMemFree_v2, out);
    return digests;
  }

 private:
  CUfunction kernel_of(const Form& form) {
    auto& kernel = kernels_[form.opcode];
    if (kernel == nullptr) {
      CUmodule module = nullptr;
      DRIVER(cuModuleLoadData, &module, assemble(sweep_ptx(form)).data());
      DRIVER(cuModuleGetFunction, &kernel, module, sweep_kernel);
    }
    return kernel;
  }

  std::map<std::string, CUfunction> kernels_;
};

void write_tables(const fs::path& path) {
  SweepingGpu gpu;
  const auto run = [&](const Form& form, const Sweep& sweep) { return gpu.run(form, sweep); };
  write_file(path, fit_tables(run, origin()));
}

void record_sweeps(const fs::path& path) {
  SweepingGpu gpu;
  Recording recording;
  recording.add("origin", origin());
  for (const auto& form : approximate_forms()) {
    for (const auto& sweep : recorded_sweeps(form)) {
      recording.add(sweep_entry(form, sweep), summary_of(gpu.run(form, sweep)));
    }
  }
  recording.save(path);
}

// The indices that one digest of the check covers.
constexpr std::uint32_t run_length = 256;

void show_first_difference(SweepingGpu& gpu, const Form& form, std::uint32_t first) {
  const Sweep singly{.first = first, .threads = run_length};
  const auto ours = emulate_sweep(form, singly);
  const auto theirs = gpu.run(form, singly);
  if (const auto [mine, other] = std::ranges::mismatch(ours, theirs); mine != ours.end()) {
    fmt::print("  index {:#x} gives {:#x}, and on the GPU {:#x}\n", first + (mine - ours.begin()),
               *mine, *other);
  }
}

bool agrees_everywhere(SweepingGpu& gpu, const Form& form) {
  const auto runs = static_cast<std::uint32_t>(form.indices() / run_length);
  const auto theirs = gpu.run(form, {.per_thread = run_length, .threads = runs});
  const std::uint32_t runs_per_job = std::min(runs, 1U << 14);
  Digests ours(runs);
  ThreadPool(default_jobs()).parallel_for(runs / runs_per_job, [&](std::size_t job) {
    const auto start = static_cast<std::uint32_t>(job * runs_per_job);
    const Sweep part{
        .first = start * run_length, .per_thread = run_length, .threads = runs_per_job};
    std::ranges::copy(emulate_sweep(form, part), ours.begin() + start);
  });
  constexpr std::size_t most_shown = 4;
  std::size_t differing = 0;
  for (std::uint32_t at = 0; at < runs; ++at) {
    if (ours[at] != theirs[at] && ++differing <= most_shown) {
      show_first_difference(gpu, form, at * run_length);
    }
  }
  fmt::print("{}: {} inputs, {} of {} digests differ\n", form.opcode, form.indices(), differing,
             runs);
  std::fflush(stdout);
  return differing == 0;
}

bool check_all_forms() {
  SweepingGpu gpu;
  fmt::print("{}\n", origin());
  bool all_agree = true;
  for (const auto& form : approximate_forms()) {
    all_agree = agrees_everywhere(gpu, form) && all_agree;
  }
  return all_agree;
}

int run_sweeper(const Strings& arguments) {
  if (arguments.size() == 1 && arguments[0] == "check") {
    return check_all_forms() ? 0 : 1;
  }
  if (arguments.size() == 2 && arguments[0] == "fit") {
    write_tables(arguments[1]);
  } else if (arguments.size() == 2 && arguments[0] == "record") {
    record_sweeps(arguments[1]);
  } else {
    throw Error("usage: hardware_sweeper check | fit HEADER | record OUTPUT");
  }
  return 0;
}

}  // namespace
}  // namespace twinptx::hardware

int main(int count, char** arguments) {
  try {
    return twinptx::hardware::run_sweeper({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "hardware_sweeper: {}\n", error.what());
    return 2;
  }
}
