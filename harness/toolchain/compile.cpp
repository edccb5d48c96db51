#include "toolchain/compile.h"

#include <cassert>
#include <set>

#include "model/working_folder.h"
#include "toolchain/arguments.h"
#include "toolchain/cache/compile_key.h"
#include "toolchain/cache/header_search.h"
#include "toolchain/cache/installation.h"
#include "toolchain/compatibility.h"
#include "toolchain/depfile.h"
#include "toolchain/diagnostics.h"
#include "toolchain/flags/nvcc_environment.h"
#include "toolchain/nvcc_shell.h"
#include "toolchain/resources.h"
#include "toolchain/shipped_kernels.h"
#include "toolchain/target_arguments.h"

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
  // clang's pass for the host overwrites the dependency file of that for the device.
  std::set known(files.begin(), files.end());
  for (const auto& file : listed_headers(scratch.path())) {
    if (known.insert(file).second && !path_within(file, scratch.path())) {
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

// __builtin_FILE() under nvcc, for one, knows no prefix map. PTX spells a string in numbers.
bool has_root_in_string(std::string_view ptx, const Roots& roots) {
  return std::ranges::any_of(roots.folders(), [&](const std::string& root) {
    return contains(ptx, join(std::vector<int>(root.begin(), root.end()), ", "));
  });
}

Product cacheable_product(const std::vector<fs::path>& dependencies, const SearchList& list,
                          const Job& job, const Roots& roots) {
  // Both compilers write a backslash in a header's name as a slash, so it cannot be watched.
  if (!std::ranges::all_of(dependencies, is_file)) {
    return {.reusable = false};
  }
  auto product = retrace_header_search(dependencies, list, job, roots);
  for (const auto& file : files_named_by(job.options.compiler)) {
    const bool is_config = file.extension() == ".cfg";
    append(product.dependencies, is_config ? config_file_with_includes(file) : std::vector{file});
  }
  append(product.dependencies, files_named_by(job.options.ptxas));
  return product;
}

// Adds what only the cache needs, which the command in an error message leaves out.
Outcome run_for_cache(Command command, const Job& job, Goal goal, const Roots& roots,
                      Runner& runner) {
  append(command.arguments, root_hiding_arguments(job, goal, roots));
  if (job.compiler.family == Family::clang) {
    append(command.arguments, {"-Xclang", "-v"});
  } else {
    command.arguments.emplace_back("-Xcompiler=-Xpreprocessor,-v");
    command.environment.merge(environment_without_flags());
  }
  return runner.run(command);
}

std::string hidden_dependencies(std::vector<fs::path> files, const Roots& roots) {
  for (auto& file : files) {
    file = roots.hide(file.native());
  }
  return format_depfile("out", files);
}

// Parts: the output, the messages, the portability errors, the dependencies as a make rule, and the
// portability macros, one a line. The roots are hidden in all but an object.
Product run_compiler(const Job& job, Goal goal, const Roots& roots, Runner& runner) {
  const TempFolder scratch;
  NvccShield shield(scratch.path());
  const auto command = compiler_command(job, goal, scratch, shield);
  SearchList list;
  const auto run = [&](const Command& next) {
    auto outcome = run_for_cache(next, job, goal, roots, runner);
    list = take_search_list(outcome.err);
    return outcome;
  };
  auto build = job.compiler.family == Family::clang
                   ? run_clang(command, scratch / "out", job, run)
                   : CompilerRun{.command = command, .outcome = run(command)};
  auto& outcome = build.outcome;
  if (lacks_shipped_kernel(outcome) && !has_shipped_kernels(job)) {
    return run_compiler(with_shipped_kernels(job), goal, roots, runner);
  }
  outcome.err = shield.reveal(outcome.err);
  if (outcome.status != 0) {
    outcome.err = without_stack_dump(with_working_folder(outcome.err, fs::current_path()));
    throw process_error(build.command, outcome).hint(build.hint);
  }
  if (!is_file(scratch / "out") || fs::is_empty(scratch / "out") || !is_file(scratch / "out.d")) {
    throw Error("{} wrote no output for {}, yet reported success", job.compiler.program,
                job.source);
  }
  for (auto* folders : {&list.folders, &list.missing}) {
    std::ranges::for_each(*folders, [&](fs::path& folder) { folder = shield.reveal(folder); });
  }
  auto dependencies = read_dependencies(job, scratch, shield);
  for (const auto& file : build.files_read) {
    add_unique(dependencies, file);
  }
  auto product = cacheable_product(dependencies, list, job, roots);
  auto output = read_file(scratch / "out");
  if (goal != Goal::object) {
    output = roots.hide(shield.reveal(with_asked_target(std::move(output), job), true));
    product.movable = product.movable && !has_root_in_string(output, roots);
  }
  product.parts = {"", roots.hide(outcome.err), roots.hide(build.portability.errors),
                   hidden_dependencies(dependencies, roots), join(build.portability.macros, "\n")};
  product.parts[0] = std::move(output);
  return product;
}

Compiled compile(const Job& given, Goal goal, Runner& runner) {
  assert(given.compiler.family != Family::none && !given.archs.empty());
  const auto job = movable_job(given, goal);
  const auto roots = roots_of(job, goal);
  const auto make = [&] { return run_compiler(job, goal, roots, runner); };
  auto parts = runner.cache().get(compile_key(job, goal, roots, runner), make, roots);
  const auto here = fs::current_path();
  const auto restored = [&](std::string_view text) {
    return with_working_folder(roots.restore(text), here);
  };
  const auto macros = split_lines(parts.at(4));
  Compiled compiled{.output = std::move(parts.at(0)),
                    .messages = restored(parts.at(1)),
                    .portability = {restored(parts.at(2)), {macros.begin(), macros.end()}}};
  if (goal != Goal::object) {
    compiled.output = roots.restore(compiled.output);
  }
  std::ranges::transform(parse_depfile(parts.at(3)), std::back_inserter(compiled.dependencies),
                         restored);
  return compiled;
}

}  // namespace

Compiled compile_ptx(const Job& job, Runner& runner) { return compile(job, Goal::ptx, runner); }

Compiled compile_debug_ptx(const Job& job, Runner& runner) {
  return compile(job, Goal::debug_ptx, runner);
}

Compiled compile_object(const Job& job, Runner& runner) {
  return compile(job, Goal::object, runner);
}

std::string compile_warnings(const Job& job, Runner& runner) {
  return compile(job, Goal::warnings, runner).messages;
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
