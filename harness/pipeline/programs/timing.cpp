#include "pipeline/programs/timing.h"

#include <set>

#include "crosscheck/test_run.h"
#include "model/selector.h"
#include "model/symbol_name.h"

namespace twinptx::pipeline {
namespace {

// --kernel takes a timing by its case's name or by a kernel's.
void select_timings(RunRecord& record, const Strings& globs) {
  for (auto& entry : record.cases) {
    std::erase_if(entry.timings, [&](const TimingRecord& timing) {
      return !kernel_matches(globs, entry.name) &&
             std::ranges::none_of(timing.kernels, [&](const std::string& symbol) {
               return kernel_matches(globs, canonical_name(symbol).name);
             });
    });
  }
  std::erase_if(record.cases, [&](const CaseRecord& entry) {
    return entry.status == TestStatus::passed && entry.timings.empty() &&
           !kernel_matches(globs, entry.name);
  });
}

RunRecord run_round(const Program& binary, const BenchOptions& options,
                    const workspace::Request& request) {
  const TempFolder scratch;
  auto run =
      run_test_binary(binary, scratch.path(),
                      {.arguments = options.arguments,
                       .timeout = std::chrono::seconds(request.timeout_seconds),
                       .environment = {{samples_variable, std::to_string(options.samples)}}});
  if (!run.trouble.empty()) {
    throw Error("{}: {}", binary.name, run.trouble);
  }
  if (run.record.backend != BackendKind::gpu) {
    throw Error("{} ran on the emulator, whose times say nothing about a GPU", binary.name);
  }
  select_timings(run.record, request.kernels);
  for (auto& entry : run.record.cases) {
    entry.location.file = shown_path(entry.location.file);
  }
  return std::move(run.record);
}

}  // namespace

// In the order A B, B A, A B, so that a card that warms up or slows down favours no variant.
std::vector<TimedVariant> run_rounds(const std::vector<Program>& binaries,
                                     const BenchOptions& options,
                                     const workspace::Request& request) {
  if (options.max_slowdown && binaries.size() < 2) {
    throw Error("--max-slowdown holds variants against the first, and there is only one");
  }
  std::vector<TimedVariant> variants(binaries.size());
  const std::size_t total = binaries.size() * options.rounds;
  for (std::size_t run = 0; run < total; ++run) {
    const std::size_t turn = run % binaries.size();
    const bool is_forwards = run / binaries.size() % 2 == 0;
    const std::size_t i = is_forwards ? turn : binaries.size() - 1 - turn;
    request.progress(run, total, "timing " + binaries[i].name);
    variants[i].name = binaries[i].name;
    variants[i].rounds.push_back(run_round(binaries[i], options, request));
  }
  return variants;
}

void use_recorded_names(std::vector<TimedVariant>& variants) {
  std::set<std::string> names{""};
  for (const auto& variant : variants) {
    names.insert(variant.rounds[0].variant);
  }
  if (names.size() > variants.size()) {
    for (auto& variant : variants) {
      variant.name = variant.rounds[0].variant;
    }
  }
}

}  // namespace twinptx::pipeline
