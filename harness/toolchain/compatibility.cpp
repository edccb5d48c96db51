#include "toolchain/compatibility.h"

#include <algorithm>
#include <array>
#include <set>

#include "toolchain/nvcc_macros.h"
#include "toolchain/resources.h"
#include "toolchain/shipped_kernels.h"

namespace twinptx::toolchain {
namespace {

constexpr const char* header_list_name = "headers";

struct UndefinedFunction {
  std::string_view symbol;
  std::string_view name;
};

// clang or the toolkit declares these, and only nvcc defines them.
constexpr std::array<UndefinedFunction, 7> undefined_functions{{
    {"_ZL3nanPKc", "nan"},
    {"_ZL4nanfPKc", "nanf"},
    {"__nv_bswap16_impl", "__nv_bswap16"},
    {"__nv_bswap32_impl", "__nv_bswap32"},
    {"__nv_bswap64_impl", "__nv_bswap64"},
    {"__nv_isGridConstant_impl", "__isGridConstant"},
    {"__usAtomicCAS", "atomicCAS"},
}};

// An error for each that PTX, an object or a message of ptxas names.
std::string undefined_function_errors(std::string_view text) {
  std::string errors;
  for (const auto& [symbol, name] : undefined_functions) {
    if (contains_identifier(text, symbol)) {
      errors += fmt::format("clang: error: '{}' has no definition\n", name);
    }
  }
  return errors;
}

// Whether clang found fault with the code, as opposed to crashing or lacking a header of ours.
bool was_refused(const Outcome& outcome) {
  return outcome.status != 0 && outcome.signal == 0 && contains(outcome.err, "error: ") &&
         !lacks_shipped_kernel(outcome);
}

// What the compatibility header might cure. Empty if there is nothing.
std::string errors_of_plain_clang(const Outcome& outcome, const fs::path& output) {
  if (outcome.status == 0) {
    return is_file(output) ? undefined_function_errors(read_file(output)) : "";
  }
  if (!was_refused(outcome)) {
    return "";
  }
  const auto undefined = undefined_function_errors(after(outcome.err, "Unresolved extern"));
  return undefined.empty() ? outcome.err : undefined;
}

// The source and those of the listed headers that came with neither the toolkit nor twinptx.
std::vector<fs::path> users_files(const Job& job, const fs::path& folder) {
  const auto toolkit = job.compiler.toolkit.root / "include";
  std::set<fs::path> files{job.source};
  for (const auto& file : listed_headers(folder)) {
    if (!path_within(file, toolkit) && !path_within(file, compat_folder())) {
      files.insert(file);
    }
  }
  return {files.begin(), files.end()};
}

std::vector<std::string_view> error_lines(const Outcome& outcome) {
  auto lines = split_lines(outcome.err);
  std::erase_if(lines, [](std::string_view line) { return !contains(line, "error: "); });
  return lines;
}

// The last step that changed the errors, since it is the nearest to what nvcc reads.
const CompilerRun& step_to_show(const std::vector<CompilerRun>& steps) {
  const auto* shown = &steps.front();
  for (const auto& step : steps) {
    if (error_lines(step.outcome) != error_lines(shown->outcome)) {
      shown = &step;
    }
  }
  return *shown;
}

// Names the macros that may be why clang fails where nvcc does not.
std::string macro_hint(const std::vector<CompilerRun>& steps, const Strings& named) {
  const auto& with_header = steps.at(1);
  const auto& last = steps.back();
  const bool made_a_difference = error_lines(last.outcome) != error_lines(with_header.outcome);
  Strings suspects;
  for (const auto& name : named) {
    const bool was_defined = std::ranges::any_of(
        last.portability.macros, [&](const auto& macro) { return before(macro, "=") == name; });
    if (made_a_difference || !was_defined) {
      suspects.push_back(name);
    }
  }
  if (suspects.empty()) {
    return "";
  }
  return fmt::format(
      "the source tests {}, which only nvcc defines, and so clang may have been given other code; "
      "if so, give it a branch of its own with `#ifdef __clang__`",
      prose_list(suspects));
}

}  // namespace

Strings compat_arguments() {
  Strings arguments{"-include", compat_folder() / "nvcc_compat.cuh", "-Wno-register",
                    "-Wno-c++11-narrowing"};
  for (const auto& target : list_folder("/usr/lib/gcc")) {
    for (const auto& version : list_folder(target)) {
      if (const auto header = version / "include/omp.h"; is_file(header)) {
        append(arguments,
               {"-idirafter", compat_folder(), fmt::format("-DTWINPTX_GCC_OMP_H=\"{}\"", header)});
        return arguments;
      }
    }
  }
  return arguments;
}

std::vector<fs::path> listed_headers(const fs::path& folder) {
  const auto list = folder / header_list_name;
  const auto text = is_file(list) ? read_file(list) : "";
  const auto lines = split_lines(text);
  std::vector<fs::path> files;
  for (const auto line : std::set(lines.begin(), lines.end())) {
    if (is_file(line)) {
      files.push_back(fs::absolute(line));
    }
  }
  return files;
}

bool ignores_managed(std::string_view messages) {
  return contains(messages, "'managed' attribute ignored");
}

CompilerRun run_clang(const Command& plain, const fs::path& output, const Job& job,
                      const RunCommand& run) {
  // Unlike a dependency file, this list is also written when a header is missing. Each pass of each
  // run adds to it.
  const auto folder = output.parent_path();
  const auto run_with_list = [&](Command command) {
    command.environment["CC_PRINT_HEADERS"] = "1";
    command.environment["CC_PRINT_HEADERS_FILE"] = folder / header_list_name;
    return run(command);
  };
  std::vector<CompilerRun> steps{{.command = plain, .outcome = run_with_list(plain)}};
  const auto errors = errors_of_plain_clang(steps.front().outcome, output);
  if (errors.empty()) {
    return steps.front();
  }

  const auto take_step = [&](const MacroStep& macros) {
    auto command = plain;
    append(command.arguments, compat_arguments());
    append(command.arguments, macros.arguments);
    steps.push_back({.command = command,
                     .outcome = run_with_list(command),
                     .portability = {errors, macros.definitions}});
  };
  take_step({});
  for (const bool poses_as_nvcc : {false, true}) {
    if (!was_refused(steps.back().outcome)) {
      break;
    }
    const auto files = users_files(job, folder);
    const auto macros = macro_step(macros_named_in(files, job), poses_as_nvcc, job);
    if (macros.definitions != steps.back().portability.macros) {
      take_step(macros);
      steps.back().files_read = files;
    }
  }
  if (!was_refused(steps.back().outcome)) {
    return steps.back();
  }

  // A plain build that only lacked a definition is no failure to show.
  if (steps.front().outcome.status == 0) {
    steps.front() = steps.at(1);
  }
  auto failure = step_to_show(steps);
  failure.hint = macro_hint(steps, macros_named_in(users_files(job, folder), job));
  if (ignores_managed(failure.outcome.err)) {
    failure.hint =
        "clang has no __managed__ variables: use cudaMallocManaged, or a __device__ variable and "
        "cudaMemcpyFromSymbol";
  }
  return failure;
}

}  // namespace twinptx::toolchain
