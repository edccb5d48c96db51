// Runs probes on a GPU and writes recordings. The script `record` calls it.
#include <cstdio>

#include "hardware/expressions.h"
#include "hardware/gpu.h"
#include "hardware/recording.h"
#include "support/thread_pool.h"

namespace twinptx::hardware {
namespace {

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
