// Runs probes on a GPU and writes recordings. The script `record` calls it.
#include <cstdio>

#include "hardware/driver.h"
#include "hardware/expressions.h"
#include "hardware/recording.h"
#include "support/thread_pool.h"

namespace twinptx::hardware {
namespace {

// Its memory and modules last until the program ends.
class Gpu {
 public:
  Gpu() {
    open_gpu();
    for (auto* address : {&parameters_.in, &parameters_.out, &parameters_.scratch}) {
      DRIVER(cuMemAlloc_v2, reinterpret_cast<CUdeviceptr*>(address), buffer_bytes);
    }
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

Strings assemble_all(const std::vector<Batch>& batches) {
  Strings cubins(batches.size());
  ThreadPool(default_jobs()).parallel_for(batches.size(), [&](std::size_t at) {
    cubins[at] = assemble(batches[at].ptx);
  });
  return cubins;
}

// `variants` is empty, or names each batch.
void record(const std::vector<Batch>& batches, const Strings& variants, Recording& recording) {
  const auto cubins = assemble_all(batches);
  Gpu gpu;
  recording.add("origin", origin());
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
