// Runs probes on a GPU and writes recordings. The script `record` calls it.
#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>

#include "hardware/expressions.h"
#include "hardware/recording.h"
#include "support/process.h"
#include "support/thread_pool.h"

// Calls the driver, which is opened at run time so that this program builds without one.
#define DRIVER(function, ...) call_driver<decltype(function)>(#function, __VA_ARGS__)

namespace twinptx::hardware {
namespace {

template <class Function, class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* const symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) {
    throw Error("recording needs an NVIDIA GPU: {} cannot be loaded from libcuda.so.1", name);
  }
  if (const CUresult status = reinterpret_cast<Function*>(symbol)(arguments...);
      status != CUDA_SUCCESS) {
    throw Error("{} gave error {}", name, static_cast<int>(status));
  }
}

// Its memory and modules last until the program ends.
class Gpu {
 public:
  Gpu() {
    CUcontext context = nullptr;
    DRIVER(cuInit, 0U);
    DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
    DRIVER(cuCtxSetCurrent, context);
    for (auto* address : {&parameters_.in, &parameters_.out, &parameters_.scratch}) {
      DRIVER(cuMemAlloc_v2, reinterpret_cast<CUdeviceptr*>(address), buffer_bytes);
    }
  }

  static std::string name() {
    std::array<char, 256> text{};
    DRIVER(cuDeviceGetName, text.data(), 255, 0);
    return text.data();
  }

  std::vector<std::uint64_t> run(CUmodule module, const Probe& probe) {
    const auto inputs = probe.input_values();
    std::vector<std::uint64_t> outputs(probe.threads * probe.outputs.size());
    CUfunction kernel = nullptr;
    auto& [in, out, scratch, single, twice] = parameters_;
    void* arguments[] = {&in, &out, &scratch, &single, &twice};
    DRIVER(cuModuleGetFunction, &kernel, module, probe.kernel.c_str());
    DRIVER(cuMemcpyHtoD_v2, in, inputs.data(), 8 * inputs.size());
    DRIVER(cuMemsetD8_v2, out, 0, 8 * outputs.size());
    DRIVER(cuLaunchKernel, kernel, probe.threads / block_threads, 1, 1, block_threads, 1, 1, 0,
           nullptr, arguments, nullptr);
    DRIVER(cuMemcpyDtoH_v2, outputs.data(), out, 8 * outputs.size());
    return outputs;
  }

 private:
  static constexpr std::size_t buffer_bytes = 64 << 20;
  Parameters parameters_;
};

Strings assemble(const std::vector<Batch>& batches) {
  Strings cubins(batches.size());
  ThreadPool(default_jobs()).parallel_for(batches.size(), [&](std::size_t at) {
    const TempFolder folder;
    write_file(folder / "probes.ptx", batches[at].ptx);
    run_checked({.arguments = {"ptxas", "-arch=sm_90", "probes.ptx", "-o", "probes.cubin"},
                 .directory = folder.path()});
    cubins[at] = read_file(folder / "probes.cubin");
  });
  return cubins;
}

// `variants` is empty, or names each batch.
void record(const std::vector<Batch>& batches, const Strings& variants, Recording& recording) {
  const auto cubins = assemble(batches);
  Gpu gpu;
  const auto version = run_checked({.arguments = {"ptxas", "--version"}}).out;
  recording.add("origin",
                fmt::format("{}, ptxas {}", Gpu::name(), before(after(version, ", V"), "\n")));
  for (std::size_t at = 0; at < batches.size(); ++at) {
    CUmodule module = nullptr;
    DRIVER(cuModuleLoadData, &module, cubins[at].data());
    for (const auto& probe : batches[at].probes) {
      try {
        recording.add_outputs(probe, variants.empty() ? "" : variants[at], gpu.run(module, probe));
      } catch (const Error& error) {
        throw Error("{}: {}", probe.text, error.what());
      }
    }
  }
}

unsigned number_in(const std::string& text) {
  if (const auto number = parse_integer<unsigned>(text)) {
    return *number;
  }
  throw Error("'{}' is not a number", text);
}

// `set` is the seed of random expressions, or the path of a list of calls.
std::vector<Probe> compiled_probes(const std::string& set) {
  return is_file(set) ? library_calls(read_text(set)) : random_expressions(number_in(set));
}

void record_compiled(const std::string& set, std::span<const std::string> files,
                     Recording& recording) {
  std::vector<Batch> batches;
  Strings compilers;
  if (!is_file(set)) {
    recording.add("seed", set);
  }
  for (const fs::path path : files) {
    batches.push_back({read_text(path), compiled_probes(set)});
    compilers.push_back(path.stem());
    recording.add(compilers.back(), batches.back().ptx);
  }
  record(batches, compilers, recording);
}

void run_recorder(const Strings& arguments) {
  Recording recording;
  if (arguments.size() == 2 && arguments[0] == "source") {
    fmt::print("{}", cuda_source(compiled_probes(arguments[1])));
  } else if (arguments.size() == 4 && arguments[0] == "instructions") {
    recording.add("depth", arguments[1]);
    record(instruction_probes(read_text(arguments[3]), number_in(arguments[1])), {}, recording);
    recording.save(arguments[2]);
  } else if (arguments.size() >= 4 && arguments[0] == "compiled") {
    record_compiled(arguments[1], std::span(arguments).subspan(3), recording);
    recording.save(arguments[2]);
  } else {
    throw Error(
        "usage: hardware_recorder instructions DEPTH OUTPUT PROBES | source SET | compiled SET "
        "OUTPUT PTX...");
  }
}

}  // namespace
}  // namespace twinptx::hardware

int main(int count, char** arguments) {
  try {
    twinptx::hardware::run_recorder({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "hardware_recorder: {}\n", error.what());
    return 2;
  }
}
