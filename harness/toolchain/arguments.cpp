#include "toolchain/arguments.h"

#include "support/shell_words.h"
#include "toolchain/compatibility.h"
#include "toolchain/flags/flag_table.h"
#include "toolchain/resources.h"
#include "toolchain/target_arguments.h"
#include "toolchain/undefined_behaviour.h"

namespace twinptx::toolchain {
namespace {

Strings clang_goal_arguments(const Job& job, Goal goal) {
  if (goal == Goal::ptx) {
    // The one warning that is left says that a loop did not get what its pragma asks for.
    return {"-S",
            "-Wno-everything",
            "-Wpass-failed",
            "-Wno-error=pass-failed",
            "--cuda-device-only",
            "-gline-directives-only"};
  }
  if (goal == Goal::warnings) {
    // Unoptimised code could not be made of an asm statement whose constant comes by inlining.
    auto arguments = warning_arguments();
    append(arguments, {"-Wno-error", "-fno-caret-diagnostics", "-S", "-emit-llvm", "-O0",
                       "--cuda-device-only"});
    return arguments;
  }
  if (goal == Goal::debug_ptx) {
    // With assignment tracking on, the remarks name no variable.
    return {"-S",
            "-w",
            "--cuda-device-only",
            "-g",
            "--cuda-noopt-device-debug",
            "-fno-caret-diagnostics",
            "-Xclang",
            "-fexperimental-assignment-tracking=disabled",
            "-Rpass-analysis=stack-frame-layout"};
  }
  Strings arguments{"-c",
                    "-fPIC",
                    "--cuda-include-ptx=all",
                    "--no-offload-new-driver",
                    "-Xarch_device",
                    "-gline-directives-only",
                    "-Xarch_host",
                    "-gline-tables-only",
                    "-fno-verbose-asm",
                    fmt::format("-B{}", job.compiler.toolkit.bin)};
  for (const auto& flag : job.options.ptxas) {
    append(arguments, {"-Xcuda-ptxas", flag});
  }
  return arguments;
}

// Those of nvcc's options that decide what text is compiled, in clang's spelling.
Strings preprocessor_arguments(const Strings& nvcc_options) {
  Strings arguments;
  for (const auto& option : nvcc_options) {
    const auto name = after(before(option, "="), "--");
    const auto value = after(option, "=");
    if (name == "compiler-options" && host_effect(value) == HostEffect::language) {
      arguments.emplace_back(value);
    } else if (is_one_of(name, {"define-macro", "undefine-macro", "include-path", "system-include",
                                "pre-include", "std"})) {
      for (const auto& word : split_command(find_nvcc_flag(name)->clang)) {
        arguments.push_back(replace_all(word, "{}", value));
      }
    }
  }
  return arguments;
}

}  // namespace

Strings nvcc_goal_arguments(const Job& job, Goal goal) {
  auto arguments = nvcc_target_arguments(job, goal);
  if (goal == Goal::warnings) {
    arguments.emplace_back("--ptx");
    return arguments;
  }
  if (goal != Goal::object) {
    append(arguments, {"--ptx", "-w", goal == Goal::ptx ? "-lineinfo" : "-G"});
    return arguments;
  }
  append(arguments, {"-c", "-lineinfo", "-Xcompiler=-fPIC,-g1"});
  // nvcc itself passes on what follows from its own flags.
  for (const auto& flag : job.options.ptxas_given) {
    arguments.push_back("-Xptxas=" + require_plain_word(flag));
  }
  return arguments;
}

Strings nvcc_arguments(const Job& job, Goal goal, NvccShield& shield) {
  Strings arguments{"-x", "cu", "-Wno-deprecated-gpu-targets"};
  append(arguments, nvcc_goal_arguments(job, goal));
  append(arguments, shield.source(job.source, goal == Goal::object));
  auto options = job.options.compiler;
  if (goal == Goal::debug_ptx) {
    // With it, -G writes no DWARF.
    std::erase_if(options, [](const std::string& option) { return contains(option, "-dopt="); });
  }
  if (goal == Goal::warnings) {
    std::erase_if(options, [](const std::string& option) {
      return option.starts_with("--Werror") || option == "--disable-warnings";
    });
  }
  options.push_back(fmt::format("--system-include={}", testkit_include_folder()));
  for (const auto& option : options) {
    arguments.push_back(shield.option(option));
  }
  return arguments;
}

Strings clang_arguments(const Job& job, Goal goal) {
  const auto& root = job.compiler.toolkit.root;
  // With / as the compilation folder, every path in the line information stays absolute.
  Strings arguments{"-x",
                    "cuda",
                    fmt::format("--cuda-path={}", root),
                    "-Wno-unknown-cuda-version",
                    "-Qunused-arguments",
                    "-fdebug-compilation-dir=/"};
  append(arguments, clang_target_arguments(job, goal));
  append(arguments, job.options.compiler);
  append(arguments, clang_goal_arguments(job, goal));
  append(arguments, {"-isystem", testkit_include_folder()});
  if (is_folder(root / "include/cccl")) {
    append(arguments, {"-isystem", root / "include/cccl"});
  }
  arguments.push_back(job.source);
  return arguments;
}

Strings libclang_arguments(const Job& job, const Compiler& clang, bool with_compat_header) {
  Job parse = job;
  parse.compiler.family = Family::clang;
  parse.compiler.version = clang.version;
  parse.archs = {job.archs.at(0)};
  if (job.compiler.family == Family::nvcc) {
    parse.options.compiler = preprocessor_arguments(job.options.compiler);
  }
  auto arguments = clang_arguments(parse, Goal::ptx);
  append(arguments, {"-resource-dir", clang.own_headers, "-ferror-limit=0"});
  append(arguments, {"-idirafter", kernels_include_folder()});
  if (with_compat_header) {
    append(arguments, compat_arguments());
  }
  return arguments;
}

}  // namespace twinptx::toolchain
