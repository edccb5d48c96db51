#include "project/bench.h"

#include <set>

#include "bench/judge_timings.h"
#include "bench/measured_cost.h"
#include "crosscheck/backend.h"
#include "project/pairing.h"
#include "project/policy.h"
#include "project/shown_path.h"
#include "project/survey.h"
#include "project/test_binaries.h"

namespace twinptx::project {
namespace {

Backend gpu_to_time_on() {
  try {
    return first_gpu();
  } catch (const Error& error) {
    throw Error("timing needs an NVIDIA GPU, and there is none: {}", error.what())
        .hint(
            "build test binaries here with `twinptx cc`, and time them on a machine that has one");
  }
}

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

RunRecord run_round(const TestBinary& binary, const BenchOptions& options, const Request& request) {
  const TempFolder scratch;
  auto run =
      run_test_binary(binary, scratch.path(),
                      {.arguments = options.arguments,
                       .timeout = std::chrono::seconds(request.timeout_seconds),
                       .environment = {{samples_variable, std::to_string(options.samples)}}});
  if (!run.trouble.empty()) {
    throw Error("{}: {}", binary.name, run.trouble);
  }
  if (run.record.backend != "gpu") {
    throw Error("{} ran on the emulator, whose times say nothing about a GPU", binary.name);
  }
  select_timings(run.record, request.kernels);
  for (auto& entry : run.record.cases) {
    entry.location.file = shown_path(entry.location.file);
  }
  return std::move(run.record);
}

// In the order A B, B A, A B, so that a card that warms up or slows down favours no variant.
std::vector<TimedVariant> run_rounds(const std::vector<TestBinary>& binaries,
                                     const BenchOptions& options, const Request& request) {
  if (options.max_slowdown && binaries.size() < 2) {
    throw Error("--max-slowdown holds variants against the first, and there is only one");
  }
  std::vector<TimedVariant> variants(binaries.size());
  const std::size_t total = binaries.size() * options.rounds;
  for (std::size_t run = 0; run < total; ++run) {
    const std::size_t turn = run % binaries.size();
    const std::size_t i = run / binaries.size() % 2 == 0 ? turn : binaries.size() - 1 - turn;
    if (request.progress) {
      request.progress(run, total, "timing " + binaries[i].name);
    }
    variants[i].name = binaries[i].name;
    variants[i].rounds.push_back(run_round(binaries[i], options, request));
  }
  return variants;
}

// Takes the names that the binaries recorded, if those tell them apart.
void use_recorded_names(std::vector<TimedVariant>& variants) {
  std::set<std::string> names{""};
  for (const auto& variant : variants) {
    names.insert(variant.rounds[0].variant);
  }
  for (auto& variant : variants) {
    variant.name = names.size() > variants.size() ? variant.rounds[0].variant : variant.name;
  }
}

Report bench_binaries(const BenchOptions& options, const Request& request) {
  std::vector<TestBinary> binaries;
  for (const auto& input : request.inputs) {
    if (is_folder(input)) {
      throw Error("{} is a results folder, and timing needs the test binary itself", input);
    }
    binaries.push_back({input, input});
  }
  const auto gpu = gpu_to_time_on();
  auto variants = run_rounds(binaries, options, request);
  use_recorded_names(variants);
  Report report{.command = "bench"};
  for (const auto& [name, rounds] : variants) {
    report.variants.push_back({name, rounds[0].compiler, rounds[0].version});
  }
  judge_timings(variants, gpu.device, options.max_slowdown, report);
  return report;
}

// The facts and findings of the kernels that were timed. They explain, and do not gate.
void add_code_findings(const Plan& plan, Session& session, Report& report) {
  auto& kernels = session.request.kernels;
  kernels.clear();
  for (const auto& timing : report.timings) {
    append(kernels, timing.kernels);
  }
  if (kernels.empty()) {
    return;
  }
  auto code =
      survey("bench", plan, session, [](auto&, auto&) { return std::vector<KernelDiff>{}; });
  apply_judgements(session, code);
  for (auto& finding : code.findings) {
    finding.severity = std::min(finding.severity, Severity::warning);
    finding.measured = measured_cost(finding, report.timings);
  }
  report.kernels = std::move(code.kernels);
  append(report.findings, code.findings);
  for (const auto& failure : code.failures) {
    report.not_checked.push_back(fmt::format("the code: {}", before(failure.message, "\n")));
  }
}

}  // namespace

Report bench(const BenchOptions& options, Session& session) {
  if (are_ready_tests(session.request.inputs)) {
    auto report = bench_binaries(options, session.request);
    apply_judgements(session, report);
    return report;
  }
  const auto gpu = gpu_to_time_on();
  const auto plan = plan_tests(gpu.arch, session);
  const TempFolder folder;
  const auto binaries = build_test_binaries(plan, folder.path(), session);
  auto report = start_report("bench", plan);
  judge_timings(run_rounds(binaries, options, session.request), gpu.device, options.max_slowdown,
                report);
  apply_judgements(session, report);
  add_code_findings(plan, session, report);
  return report;
}

}  // namespace twinptx::project
