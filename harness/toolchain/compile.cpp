#include "toolchain/compile.h"

#include <cassert>

#include "support/hash.h"
#include "toolchain/arguments.h"
#include "toolchain/depfile.h"
#include "toolchain/header_search.h"
#include "toolchain/nvcc_shell.h"
#include "toolchain/resources.h"

namespace twinptx::toolchain {
namespace {

std::vector<fs::path> read_dependencies(const Job& job, const TempFolder& scratch,
                                        const NvccShield& shield) {
  std::vector<fs::path> files{job.source};
  for (const auto& name : parse_depfile(read_file(scratch / "out.d"))) {
    if (const auto file = fs::absolute(shield.reveal(name)); !path_within(file, scratch.path())) {
      files.push_back(file);
    }
  }
  return files;
}

// For its own -MD, nvcc also preprocesses the host side, which PTX does not depend on and which
// adds a fifth to a small compile. What goes through -Xcompiler meets a shell, so the path must be
// plain.
Strings dependency_arguments(const Job& job, Goal goal, const std::string& file) {
  const bool is_plain =
      std::ranges::all_of(file, [](char c) { return is_word(c) || contains("/.-", {&c, 1}); });
  if (job.compiler.family == Family::nvcc && goal != Goal::object && is_plain) {
    return {"-Xcompiler=-MD,-MF," + file};
  }
  return {"-MD", "-MF", file};
}

// clang's errors, if the compatibility header could help.
std::string portability_errors_in(const Outcome& outcome, const fs::path& output) {
  if (outcome.status != 0) {
    const bool was_refused = outcome.signal == 0 && contains(outcome.err, "error: ");
    return was_refused ? outcome.err : "";
  }
  if (!is_file(output)) {
    return "";
  }
  // The toolkit declares these and only nvcc defines them, which ptxas would be the first to see.
  const auto ptx = read_file(output);
  for (const auto* name : {"__nv_bswap16", "__nv_bswap32", "__nv_bswap64"}) {
    if (contains(ptx, fmt::format("{}_impl", name))) {
      return fmt::format("clang: error: '{}' has no definition\n", name);
    }
  }
  return "";
}

Command compiler_command(const Job& job, Goal goal, const TempFolder& scratch, NvccShield& shield) {
  Command command{.arguments = {job.compiler.program}, .environment = {{"TMPDIR", scratch.path()}}};
  // fatbinary splits the names of its inputs at commas.
  if (goal == Goal::object && contains(scratch.path().native(), ",")) {
    command.directory = scratch.path();
    command.environment["TMPDIR"] = ".";
  }
  if (job.compiler.family == Family::clang) {
    append(command.arguments, clang_arguments(job, goal));
  } else {
    append(command.arguments, nvcc_arguments(job, goal, shield));
  }
  append(command.arguments, dependency_arguments(job, goal, scratch / "out.d"));
  append(command.arguments, {"-o", scratch / "out"});
  return command;
}

Product cacheable_product(Strings parts, const std::vector<fs::path>& dependencies,
                          const Job& job) {
  // Both compilers write a backslash in a header's name as a slash, so it cannot be watched.
  if (!std::ranges::all_of(dependencies, is_file)) {
    return {.parts = std::move(parts), .reusable = false};
  }
  auto [places, is_open_ended] = retrace_header_search(dependencies, job);
  append(places, files_named_by(job.options.compiler));
  append(places, files_named_by(job.options.ptxas));
  return {std::move(parts), std::move(places), !is_open_ended};
}

// Parts: the output, the messages, the portability errors, and the dependencies as a make rule.
Product run_compiler(const Job& job, Goal goal, Runner& runner) {
  const TempFolder scratch;
  NvccShield shield(scratch.path());
  auto command = compiler_command(job, goal, scratch, shield);
  auto outcome = runner.run(command);
  std::string portability_errors;
  if (job.compiler.family == Family::clang) {
    portability_errors = portability_errors_in(outcome, scratch / "out");
  }
  if (!portability_errors.empty()) {
    auto retry = command;
    append(retry.arguments, compat_arguments());
    outcome = runner.run(retry);
    // The simpler command is shown if the header made no difference.
    if (before(portability_errors, "\n") != before(outcome.err, "\n")) {
      command = retry;
    }
  }
  outcome.err = shield.reveal(outcome.err);
  if (outcome.status != 0) {
    throw process_error(command, outcome);
  }
  if (!is_file(scratch / "out") || fs::is_empty(scratch / "out") || !is_file(scratch / "out.d")) {
    throw Error("{} wrote no output for {}, yet reported success", job.compiler.program,
                job.source);
  }
  auto output = read_file(scratch / "out");
  if (goal != Goal::object) {
    output = shield.reveal(std::move(output), true);
  }
  const auto dependencies = read_dependencies(job, scratch, shield);
  Strings parts{"", outcome.err, portability_errors, format_depfile("out", dependencies)};
  parts[0] = std::move(output);
  return cacheable_product(std::move(parts), dependencies, job);
}

// nvcc has it preprocess, and clang reads its standard library.
fs::path host_compiler(const Job& job) {
  auto name = environment_value("NVCC_CCBIN");
  if (name.empty()) {
    name = "gcc";
  }
  for (const auto& option : job.options.compiler) {
    if (option.starts_with("--compiler-bindir=")) {
      name = after(option, "=");
    }
  }
  if (is_folder(name)) {
    return fs::path(name) / "gcc";
  }
  return find_program(name, path_folders()).value_or("");
}

Strings cache_key(const Job& job, Goal goal) {
  const auto& toolkit = job.compiler.toolkit;
  Strings key{fmt::format("compile {}", static_cast<int>(goal)),
              job.source,
              digest(read_file(job.source)),
              file_stamp(job.compiler.program),
              file_stamp(toolkit.bin / "nvcc"),
              file_stamp(toolkit.root / "nvvm/bin/cicc"),
              job.compiler.identity,
              file_stamp(host_compiler(job)),
              testkit_include_folder()};
  if (job.compiler.family == Family::clang) {
    append(key, clang_arguments(job, goal));
  } else {
    append(key, nvcc_goal_arguments(job, goal));
  }
  // An object passes through ptxas too.
  key.push_back(goal == Goal::object ? file_stamp(toolkit.bin / "ptxas") : "");
  for (const auto* name :
       {"CPATH", "CPLUS_INCLUDE_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",
        "INCLUDES", "SYSTEM_INCLUDES", "CUDAFE_FLAGS", "PTXAS_FLAGS", "CCC_OVERRIDE_OPTIONS"}) {
    key.push_back(environment_value(name));
  }
  // CPATH may be relative.
  std::ranges::copy(early_folders(job), std::back_inserter(key));
  append(key, job.options.compiler);
  return key;
}

Compiled compile(const Job& job, Goal goal, Runner& runner) {
  assert(job.compiler.family != Family::none && !job.archs.empty());
  auto parts =
      runner.cache().get(cache_key(job, goal), [&] { return run_compiler(job, goal, runner); });
  const auto files = parse_depfile(parts.at(3));
  return {
      std::move(parts[0]), std::move(parts[1]), std::move(parts[2]), {files.begin(), files.end()}};
}

}  // namespace

Compiled compile_ptx(const Job& job, Runner& runner) { return compile(job, Goal::ptx, runner); }

Compiled compile_debug_ptx(const Job& job, Runner& runner) {
  return compile(job, Goal::debug_ptx, runner);
}

Compiled compile_object(const Job& job, Runner& runner) {
  return compile(job, Goal::object, runner);
}

bool lacks_header(const Error& error) {
  const auto complaint = before(after(error.what(), "fatal error: "), "\n");
  return complaint.ends_with("No such file or directory") || complaint.ends_with("file not found");
}

Strings system_folders(const Job& job) {
  const auto& compiler = job.compiler;
  // Links such as /usr/local/cuda are not resolved in line information.
  std::vector<fs::path> folders{"/usr/include",
                                "/usr/lib",
                                "/usr/local/cuda",
                                compat_folder(),
                                testkit_include_folder(),
                                compiler.toolkit.root / "include",
                                compiler.toolkit.root / "targets",
                                real_path(compiler.toolkit.root / "include")};
  if (compiler.family == Family::clang) {
    folders.push_back(compiler.own_headers.parent_path().parent_path());
  }
  append(folders, job.options.system_folders);
  std::erase_if(
      folders, [&](const fs::path& folder) { return path_within(job.source, folder).has_value(); });
  return {folders.begin(), folders.end()};
}

}  // namespace twinptx::toolchain
