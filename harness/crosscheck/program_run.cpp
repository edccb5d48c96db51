#include "crosscheck/program_run.h"

#include <csignal>

#include "binary/container.h"
#include "binary/elf.h"
#include "crosscheck/host_source.h"
#include "crosscheck/orphans.h"
#include "model/findings/assembler.h"
#include "toolchain/resources.h"

namespace twinptx {
namespace {

fs::path library_folder() {
  auto folder = toolchain::guest_libraries_folder();
  if (!is_file(folder / "emulator/libcudart.so.13")) {
    throw Error("the emulator's libraries are missing from {}", folder)
        .hint("build the target `twinptx`, and keep its lib folder beside its bin folder");
  }
  if (folder.native().find_first_of(":;") != std::string::npos) {
    throw Error("no program can load a library from {}, as the name holds ':' or ';'", folder);
  }
  return folder;
}

// The runtime that the executable itself asks for. A script has none, and its children find the
// stand-in through LD_LIBRARY_PATH alone.
std::string needed_runtime(const Program& program) {
  const MappedFile file(program.path);
  if (!binary::is_elf(file.bytes())) {
    return "";
  }
  bool has_device_code = false;
  for (const auto& section : binary::parse_elf(file.bytes()).sections) {
    has_device_code = has_device_code || section.name == ".nv_fatbin";
    if (const auto at = section.bytes.find("libcudart.so.");
        section.name == ".dynstr" && at != std::string_view::npos) {
      return section.bytes.substr(at).data();
    }
  }
  if (has_device_code) {
    throw Error("{} has the CUDA runtime linked in statically, so twinptx cannot step in",
                program.name)
        .hint(
            "link it with `-cudart shared` (in CMake, CUDA_RUNTIME_LIBRARY Shared), or give "
            "twinptx the .cu file");
  }
  return "";
}

bool kernels_call_malloc(const Program& program) {
  const MappedFile file(program.path);
  for (const auto& unit : binary::find_device_code(file.bytes())) {
    for (const auto& code : unit.code) {
      // As an undefined symbol, the name is in a cubin as well as in PTX.
      if (contains(binary::unpack(code), "malloc")) {
        return true;
      }
    }
  }
  return false;
}

void prepend(Command& command, const char* variable, Strings entries) {
  if (const auto old = environment_value(variable); !old.empty()) {
    entries.push_back(old);
  }
  command.environment[variable] = join(entries, ":");
}

// LD_PRELOAD wins over an RPATH, but splits at spaces, so it gets bare names.
void inject_libraries(Command& command, const Program& program, const LaunchOptions& options) {
  const auto runtime = needed_runtime(program);
  Strings folders{library_folder()};
  Strings preloads;
  if (options.orders.traced) {
    preloads.emplace_back("libtwinptx_tracer.so");
  }
  if (options.emulated) {
    folders.push_back(folders[0] + "/emulator");
    if (!runtime.empty() && !is_file(fs::path(folders[1]) / runtime)) {
      throw Error("{} needs {}, and the emulator stands in for CUDA 12 and 13", program.name,
                  runtime);
    }
    preloads.push_back(runtime);
  }
  prepend(command, "LD_LIBRARY_PATH", folders);
  prepend(command, "LD_PRELOAD", preloads);
  // AddressSanitizer would insist on being loaded first.
  prepend(command, "ASAN_OPTIONS", {"verify_asan_link_order=0"});
}

std::string place_text(const Stop& stop, const LaunchOptions& options) {
  const auto place = host_location(stop.stack, options.orders.system_folders);
  if (place.line <= 0) {
    return "";
  }
  return fmt::format("{}:{}", place.file, place.line);
}

std::string refusal_text(const RefusedLaunch& launch) {
  return fmt::format("the runtime refused a launch of {}: {}", launch.kernel, launch.reason);
}

std::string refusal_text(const RefusedCall& call, const LaunchOptions& options) {
  std::string where;
  if (const auto place = host_location(call.stack, options.orders.system_folders); place.line > 0) {
    where = fmt::format(" at {}:{}", shown_path(place.file), place.line);
  }
  return fmt::format("the runtime refused a call{}: {}", where, call.reason);
}

Failure failure_in(const Program& program, std::string message, std::string hint) {
  Failure failure{.source = program.name, .message = std::move(message), .hint = std::move(hint)};
  if (program.variant != program.name) {
    failure.variant = program.variant;
  }
  return failure;
}

// " at k.cu:12: what it was doing", or as much of that as is known.
std::string crash_text(const Stop& stop, const LaunchOptions& options) {
  std::string text;
  if (const auto place = place_text(stop, options); !place.empty()) {
    text += " at " + place;
  }
  if (!stop.message.empty()) {
    text += ": " + stop.message;
  }
  return text;
}

// From the standard error stream, or else from the standard output.
std::string last_printed_lines(const Outcome& outcome) {
  constexpr std::size_t shown_lines = 8;
  auto lines = split_lines(trim(outcome.err));
  if (lines.empty()) {
    lines = split_lines(trim(outcome.out));
  }
  if (lines.size() > shown_lines) {
    lines.erase(lines.begin(), lines.end() - shown_lines);
  }
  return join(lines, "\n");
}

void report_unchecked_sass(const Program& program, const Journal& journal, Report& report) {
  std::map<std::string, Strings> kernels_by_reason;
  for (const auto& [kernel, reason] : journal.unchecked_sass) {
    kernels_by_reason[reason].push_back(kernel);
  }
  for (auto& [reason, kernels] : kernels_by_reason) {
    if (kernels.size() > 3) {
      kernels = {kernels.front(), fmt::format("{} more kernels", kernels.size() - 1)};
    }
    const auto& variant = program.variant.empty() ? program.name : program.variant;
    add_unique(report.not_checked,
               findings::unchecked_sass_text(prose_list(kernels), variant, reason));
  }
  for (const int capability : journal.sass_capabilities) {
    if (!is_measured(capability)) {
      add_unique(report.not_checked, findings::unmeasured_gpu_text(capability));
    }
  }
}

}  // namespace

ProgramRun run_program(const Program& program, const fs::path& folder,
                       const LaunchOptions& options) {
  // Absolute, so that a bare name is not sought on PATH.
  Command command{.arguments = {fs::absolute(program.path)},
                  .environment = options.environment,
                  .timeout = options.timeout,
                  .inherit_streams = options.inherit_streams};
  append(command.arguments, options.arguments);
  const bool has_journal = options.emulated || options.orders.traced;
  if (has_journal) {
    inject_libraries(command, program, options);
    auto orders = options.orders;
    orders.contract = program.contracts;
    if (program.tools) {
      orders.tools = *program.tools;
    }
    orders.kernels_allocate = !options.emulated && kernels_call_malloc(program);
    write_orders(folder, orders);
    command.environment[journal_variable] = fs::absolute(folder);
  }
  // Counted runs go on beside others and beside compilers, which are our children too.
  std::optional<Orphans> orphans;
  if (!options.orders.counts) {
    orphans.emplace();
  }
  ProgramRun run{.outcome = run_process(command), .folder = folder};
  if (orphans) {
    // A helper at the end of a pipe needs a moment to see it close.
    run.orphans = orphans->stop(std::chrono::milliseconds(run.outcome.signal == 0 ? 500 : 0));
  }
  if (has_journal) {
    run.journal = read_journal(folder);
  }
  for (const auto& call : run.journal.refusals.calls) {
    run.journal.not_checked.push_back(refusal_text(call, options));
  }
  // It may be a death test, so this is no failure.
  const auto& stop = run.journal.stop;
  if (stop && stop->signal == SIGABRT && run.outcome.status == 0 && run.journal.launches > 0) {
    run.journal.not_checked.emplace_back("the rest of a child process, which called abort()");
  }
  return run;
}

std::string last_words(const ProgramRun& run, const LaunchOptions& options) {
  auto ending = describe_ending(run.outcome);
  if (const auto& stop = run.journal.stop; stop && stop->signal != 0 && run.outcome.signal != 0) {
    ending += crash_text(*stop, options);
  }
  return std::string(trim(ending + "\n" + last_printed_lines(run.outcome)));
}

std::optional<Failure> unsupported_part(const Program& program, const ProgramRun& run,
                                        const LaunchOptions& options) {
  const auto& stop = run.journal.stop;
  if (!stop || stop->signal != 0) {
    return std::nullopt;
  }
  const auto place = place_text(*stop, options);
  std::string where = "in the call at " + place;
  if (place.empty()) {
    where = "(build with -g to see the line of the call)";
  }
  return failure_in(program, stop->message + "\n" + where, stop->hint);
}

std::optional<Failure> unfinished_part(const Program& program, const ProgramRun& run) {
  const auto& journal = run.journal;
  if (run.outcome.signal != 0 || (journal.stop && journal.stop->signal == 0)) {
    return std::nullopt;  // there is more to say than this
  }
  if (run.orphans > 0) {
    return failure_in(program,
                      "the program ended before a process that it started, which was stopped",
                      "make it wait for its children");
  }
  if (!journal.cut_short.empty()) {
    return failure_in(program, "a process of the program " + journal.cut_short, "");
  }
  if (!journal.refusals.unread_launches.empty()) {
    return failure_in(
        program,
        "the program never noticed that " + refusal_text(journal.refusals.unread_launches.front()),
        "check the launch's grid, block and shared memory; cudaGetLastError after "
        "<<<>>> tells of a refusal");
  }
  return std::nullopt;
}

void append_report(Report& report, const Report& more) {
  append(report.findings, more.findings);
  append(report.cases, more.cases);
  append(report.launches, more.launches);
  append(report.tried_kernels, more.tried_kernels);
  append(report.launched_kernels, more.launched_kernels);
  append(report.failures, more.failures);
  append(report.watched_kernels, more.watched_kernels);
  report.has_huge_allocation = report.has_huge_allocation || more.has_huge_allocation;
  append(report.remarks, more.remarks);
  for (const auto& limit : more.not_checked) {
    add_unique(report.not_checked, limit);
  }
}

void report_journal(const Program& program, const Journal& journal, Report& report) {
  for (auto finding : journal.findings) {
    finding.source = program.name.empty() ? finding.location.file : program.name;
    finding.variant = program.variant;
    report.findings.push_back(std::move(finding));
  }
  for (const auto& overrun : journal.refusals.overruns) {
    // Only a warning, since the program may have made the call to see it fail.
    Finding finding{.rule = Rule::out_of_bounds,
                    .severity = Severity::warning,
                    .source = program.name,
                    .variant = program.variant,
                    .location = {program.name},
                    .cause = Cause::host_call,
                    .values = overrun};
    write_sentences(finding);
    report.findings.push_back(std::move(finding));
  }
  append(report.watched_kernels, journal.watched_kernels);
  report.has_huge_allocation = report.has_huge_allocation || journal.has_huge_allocation;
  for (const auto& [digest, names] : journal.kernels_by_code) {
    append(report.launched_kernels, names);
  }
  for (const auto& part : journal.not_checked) {
    add_unique(report.not_checked, part);
  }
  report_unchecked_sass(program, journal, report);
  if (program.ignores_managed) {
    add_unique(report.not_checked,
               Limit(fmt::format("__managed__ variables under {}, which ignores the attribute, so "
                                 "that the host sees no kernel's writes: use cudaMallocManaged",
                                 program.variant)));
  }
  if (!program.dropped_flags.empty()) {
    add_unique(report.not_checked,
               Limit(fmt::format("what {} would do under {}, which has no such flag",
                                 prose_list(program.dropped_flags), program.variant)));
  }
  for (const auto& launch : journal.refusals.launches) {
    add_unique(report.not_checked, refusal_text(launch));
  }
}

}  // namespace twinptx
