// Times the emulator against scalar host loops and its SASS against its PTX, and measures what the
// race check adds in time and memory. Usage: emulator_benchmark KERNELS.ptx [KERNEL]
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <ctime>

#include "emulator/device.h"
#include "support/error.h"
#include "support/files.h"
#include "toolchain/code_tools.h"
#include "workloads.h"

namespace twinptx {
namespace {

using namespace emulator;

constexpr int repeats = 5;

// Small whole numbers, so that sums are exact in any order.
void fill_input(float* values, std::size_t count) {
  for (std::size_t at = 0; at < count; ++at) {
    values[at] = static_cast<float>(at * 2654435761U >> 13 & 3);
  }
}

const CodeTools& code_tools() {
  static toolchain::Runner runner(1, std::chrono::minutes(10));
  static const auto tools = toolchain::make_code_tools(toolchain::find_code_tools(nullptr, runner));
  return tools;
}

class Emulated {
 public:
  Emulated(const std::string& ptx, const Workload& workload, bool check_races,
           ExecutedCode code = ExecutedCode::ptx)
      : device_({.check_races = check_races, .checks_sass = code == ExecutedCode::both}) {
    const auto bytes = workload.elements() * sizeof(float);
    for (auto& address : arguments_.arrays) {
      address = device_.allocate(bytes, MemoryKind::device)->address;
      device_.fill(address, 0, bytes, 0);
    }
    fill_input(array(0), workload.elements());
    fill_input(array(1), workload.elements());
    arguments_.size = workload.size;
    const auto side = workload.size / 16;
    const auto blocks = (workload.size * workload.threads_per_element + 255) / 256;
    const auto module = load(ptx, code);
    first_kernel_ = device_.find_kernel(module, workload.after);
    launch_ = {.kernel = device_.find_kernel(module, workload.kernel).value(),
               .grid = workload.is_square ? Dim3{side, side, 1} : Dim3{blocks, 1, 1},
               .block = workload.is_square ? Dim3{16, 16, 1} : Dim3{256, 1, 1},
               .parameters = std::as_bytes(std::span(&arguments_, 1))};
  }

  // With a wait, after which the race check has to build its shadow memory afresh.
  void run() {
    if (first_kernel_) {
      auto first = launch_;
      first.kernel = *first_kernel_;
      device_.launch(first);
    }
    device_.launch(launch_);
    device_.synchronize();
    for (const auto& finding : device_.findings()) {
      throw Error("{}", finding.message);
    }
  }
  float* array(std::size_t index) {
    return reinterpret_cast<float*>(device_.find_allocation(arguments_.arrays[index])->data);
  }

 private:
  ModuleHandle load(const std::string& ptx, ExecutedCode code) {
    if (code == ExecutedCode::ptx) {
      return device_.load_module(ptx);
    }
    device_.settings().tools = code_tools();
    auto cubin = code_tools().assemble({.ptx = ptx, .arch = "sm_90"});
    if (code == ExecutedCode::sass) {
      return device_.load_cubin(std::move(cubin));
    }
    const auto module = device_.load_module(ptx);
    device_.add_sass({module}, std::move(cubin));
    return module;
  }

  Device device_;
  struct {
    std::array<Address, 3> arrays;
    std::uint32_t size;
  } arguments_{};
  Launch launch_;
  std::optional<KernelHandle> first_kernel_;
};

template <class Body>
void lower_to_time_of(double& best_ms, const Body& body) {
  const auto start = std::clock();
  body();
  best_ms = std::min(best_ms, 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

void report_speed(const std::string& ptx, const Workload& workload) {
  Emulated unchecked(ptx, workload, false);
  Emulated checked(ptx, workload, true);
  std::vector<float> expected(workload.elements());
  double host_ms = 1e9;
  double unchecked_ms = 1e9;
  double checked_ms = 1e9;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    lower_to_time_of(host_ms, [&] {
      workload.host(checked.array(0), checked.array(1), expected.data(), workload.size);
    });
    lower_to_time_of(unchecked_ms, [&] { unchecked.run(); });
    lower_to_time_of(checked_ms, [&] { checked.run(); });
  }
  for (auto* emulated : {&unchecked, &checked}) {
    if (std::memcmp(emulated->array(2), expected.data(), expected.size() * sizeof(float)) != 0) {
      throw Error("{} gives another result than the host's loop", workload.kernel);
    }
  }
  fmt::print("{:<16}{:>9.1f}{:>13.1f}{:>9.1f}x{:>12.1f}{:>13.2f}x\n", workload.kernel, host_ms,
             unchecked_ms, unchecked_ms / host_ms, checked_ms, checked_ms / unchecked_ms);
}

// With the memory checks, and without that of races.
void report_sass_speed(const std::string& ptx, const Workload& workload) {
  std::array forms{Emulated(ptx, workload, false),
                   Emulated(ptx, workload, false, ExecutedCode::sass),
                   Emulated(ptx, workload, false, ExecutedCode::both)};
  std::array best_ms{1e9, 1e9, 1e9};
  for (int repeat = 0; repeat < 2 * repeats; ++repeat) {
    for (std::size_t at = 0; at < forms.size(); ++at) {
      lower_to_time_of(best_ms[at], [&] { forms[at].run(); });
    }
  }
  if (std::memcmp(forms[0].array(2), forms[1].array(2), workload.elements() * sizeof(float)) != 0) {
    throw Error("the SASS of {} gives another result than its PTX", workload.kernel);
  }
  const auto [ptx_ms, sass_ms, both_ms] = best_ms;
  fmt::print("{:<16}{:>9.1f}{:>10.1f}{:>9.2f}x{:>14.2f}x\n", workload.kernel, ptx_ms, sass_ms,
             sass_ms / ptx_ms, both_ms / ptx_ms);
}

// In a child process, whose peak counts only this run.
double peak_bytes(const std::string& ptx, const Workload& workload, bool check_races) {
  const auto child = fork();
  if (child == 0) {
    Emulated(ptx, workload, check_races).run();
    _exit(0);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0) {
    throw Error("the run of {} failed", workload.kernel);
  }
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

void report_memory(const std::string& ptx, Workload workload) {
  for (const unsigned size : {workload.size, 10 * workload.size}) {
    workload.size = size;
    const auto array_bytes = static_cast<double>(workload.elements() * sizeof(float));
    const auto unchecked = peak_bytes(ptx, workload, false);
    const auto shadow = peak_bytes(ptx, workload, true) - unchecked;
    fmt::print("{:<16}{:>12.0f}{:>14.1f}{:>16.1f}x\n", workload.kernel, 3 * array_bytes / 1e6,
               (unchecked - 3 * array_bytes) / 1e6, shadow / (workload.arrays * array_bytes));
  }
}

void report(const std::string& ptx, std::string_view only) {
  const auto is_chosen = [&](const Workload& each) { return only.empty() || only == each.kernel; };
  fmt::print("kernel          allocated MB  emulator's MB  shadow / touched\n");
  for (const auto& workload : workloads()) {
    if (is_chosen(workload) && (workload.kernel == "saxpy" || workload.kernel == "stencil" ||
                                workload.threads_per_element > 1 || workload.host == nullptr)) {
      report_memory(ptx, workload);
    }
  }
  fmt::print("\nkernel            host ms  no races ms    / host    races ms    / no races\n");
  for (const auto& workload : workloads()) {
    if (is_chosen(workload) && workload.host != nullptr) {
      report_speed(ptx, workload);
    }
  }
  fmt::print("\nkernel             PTX ms   SASS ms     / PTX     both / PTX\n");
  for (const auto& workload : workloads()) {
    if (is_chosen(workload) && workload.host != nullptr) {
      report_sass_speed(ptx, workload);
    }
  }
}

}  // namespace
}  // namespace twinptx

int main(int argc, char** argv) try {
  if (argc < 2) {
    throw twinptx::Error("usage: emulator_benchmark KERNELS.ptx [KERNEL]");
  }
  twinptx::report(twinptx::read_file(argv[1]), argc > 2 ? argv[2] : "");
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
