#include "cli/command_line.h"

#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "support/command_log.h"
#include "support/error.h"
#include "support/suggest.h"
#include "toolchain/flags/flag_parser.h"

namespace twinptx::cli {
namespace {

struct CommandRow {
  const char* name;
  const char* summary;
  const char* examples;
  Action (*declare)(CLI::App&, Invocation&);
};

constexpr std::array command_table{
    CommandRow{"compare",
               "Build each source with each variant; show facts side by side, and findings",
               "  twinptx compare kernel.cu -- -Iinclude -DTILE=16\n"
               "  twinptx compare build/ --kernel 'gemm*' --suggest\n"
               "  twinptx compare src/ --base origin/main\n"
               "  twinptx compare libmine.so --facts-only",
               declare_compare},
    CommandRow{"diff", "Show how the code differs: one source under two variants, or two inputs",
               "  twinptx diff kernel.cu\n"
               "  twinptx diff kernel.cu --with nvcc --base HEAD\n"
               "  twinptx diff old.cubin new.cubin --level sass --side-by-side",
               declare_diff},
    CommandRow{"check", "The gate for CI: the rules, and the goldens",
               "  twinptx check src/ --update    write goldens, then commit them\n"
               "  twinptx check src/             fail if anything is worse",
               declare_check},
    CommandRow{"crosscheck",
               "Run kernels, cases or a whole program under each variant; compare the results",
               "  twinptx crosscheck saxpy.cu\n"
               "  twinptx crosscheck src --base origin/main\n"
               "  twinptx crosscheck blur.cu --write-case blur_cases.cu\n"
               "  twinptx crosscheck app.cu --arg 1024 --on cpu --tolerance ulps=2\n"
               "  twinptx crosscheck build/blas_nvcc build/blas_clang",
               declare_crosscheck},
    CommandRow{"profile", "Count what each kernel's SASS does, line by line, and estimate its time",
               "  twinptx profile kernel.cu\n"
               "  twinptx profile src --kernel 'gemm*' --base origin/main\n"
               "  twinptx profile app.cu --arg 1024 --with nvcc",
               declare_profile},
    CommandRow{"fix", "Edit the source to cure its findings, and offer the edits that pass a trial",
               "  twinptx fix kernel.cu | git apply\n"
               "  twinptx fix build src/gemm.cu --apply\n"
               "  twinptx fix src --unsafe --kernel 'gelu*'",
               declare_fix},
    CommandRow{"reduce", "Shrink a finding that only one compiler has into a bug report",
               "  twinptx reduce copy.cu --kernel copy --rule local-memory --into bug\n"
               "  twinptx reduce app.cu --kernel scan --rule result-mismatch --into bug --arg 64",
               declare_reduce},
    CommandRow{"bench", "Time the kernels or their cases on a GPU under each variant",
               "  twinptx bench kernels/strided_copy\n"
               "  twinptx bench build/blas_nvcc build/blas_clang --max-slowdown 1.1",
               declare_bench},
    CommandRow{"init", "Write a commented config and the first goldens for this project",
               "  twinptx init\n  twinptx init src/ --arch sm_80 --arch sm_90 -- -Iinclude",
               declare_init},
    CommandRow{"run", "Run a CUDA program on the emulator, with memory and race checks",
               "  twinptx run [OPTION...] PROGRAM [ARG...]\n"
               "  twinptx run app.cu 1024 -- -Iinclude    options, the program, its arguments\n"
               "  twinptx run --with clang --seed 2 app.cu\n"
               "  twinptx run --no-races build/app        linked with -cudart shared",
               declare_run},
    CommandRow{"report", "Merge the saved reports of shards and jobs, and render them",
               "  twinptx report shard-*.json --out markdown=summary.md\n"
               "  twinptx report nvcc.json clang.json --out html=report.html",
               declare_report},
    CommandRow{"explain", "Say what a rule means, what it costs and how to fix it",
               "  twinptx explain local-memory", declare_explain},
    CommandRow{"doctor", "Show the toolchains on this machine, try them, and say what is missing",
               "  twinptx doctor --with clang-19\n  twinptx doctor --has gpu", declare_doctor},
    CommandRow{"cc", "Compile one source, or link one test binary, under one variant",
               "  twinptx cc --with clang k.cu -o k.o -- -Iinclude\n  twinptx cc --with clang k.o "
               "-o k_test",
               declare_cc},
};

Strings option_names(const CLI::App& app) {
  Strings names;
  for (const auto* option : app.get_options()) {
    for (const auto& name : option->get_lnames()) {
      names.push_back("--" + name);
    }
  }
  return names;
}

Strings commands_with(std::string_view option) {
  Strings names;
  for (const auto& command : command_table) {
    Invocation invocation;
    CLI::App app;
    command.declare(app, invocation);
    if (is_in(option, option_names(app))) {
      names.emplace_back(command.name);
    }
  }
  return names;
}

Error usage_error(const CLI::ParseError& error, const CLI::App& app) {
  const auto extras = app.remaining();
  if (extras.empty() || !extras.front().starts_with('-')) {
    return Error("{}", error.what()).hint(fmt::format("see `{} --help`", app.get_name()));
  }
  const auto option = before(extras.front(), "=");
  auto hint = suggest_choice(option, option_names(app));
  if (const auto others = commands_with(option); !others.empty()) {
    hint = "it is an option of " + prose_list(others);
  } else if (!closest_choice(option, option_names(app))) {
    hint = fmt::format("compiler flags go behind --; see `{} --help`", app.get_name());
  }
  return Error("{} has no option {}", app.get_name(), extras.front()).hint(hint);
}

// As when a script's line ends in "-- $FLAGS", and an option is added to it. clang would be built
// without the word, and pass.
void refuse_options_among_flags(const Strings& flags, const CLI::App& app) {
  auto own = option_names(app);
  std::erase(own, "--verbose");  // the compilers have it too
  for (const auto& flag : toolchain::parse_flags(flags, toolchain::Family::nvcc, ".")) {
    const auto& word = flag.words.front();
    const bool is_source = !word.starts_with('-') && word.ends_with(".cu");
    if (flag.row == nullptr && (is_source || is_in(before(word, "="), own))) {
      throw Error("{} stands behind --, where only the compilers' flags go", word)
          .hint("put it before the --");
    }
  }
}

int run_command(const CommandRow& command, Strings arguments) {
  Invocation invocation;
  CLI::App app(command.summary, fmt::format("twinptx {}", command.name));
  app.footer(fmt::format("Examples:\n{}", command.examples));
  const auto action = command.declare(app, invocation);
  app.add_flag_callback("-v,--verbose", start_command_log,
                        "Print each command that is run, and keep the files that it names");
  // A command that passes arguments on to a program finds its own "--".
  if (const auto dashes = std::ranges::find(arguments, "--");
      dashes != arguments.end() && !app.get_prefix_command()) {
    invocation.request.flags.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
    refuse_options_among_flags(invocation.request.flags, app);
  }
  for (auto& argument : arguments) {
    if (!app.get_prefix_command() && is_path_with_dash(argument)) {
      argument.insert(0, "./");
    }
  }
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    print(stdout, app.help());
    return status_clean;
  } catch (const CLI::ParseError& error) {
    throw usage_error(error, app);
  }
  return action();
}

std::string overview() {
  std::string text =
      "twinptx builds CUDA sources with nvcc and clang, and compares the code and the results.\n\n"
      "Usage: twinptx COMMAND [INPUT...] [OPTION...] [-- NVCC_FLAGS]\n\n";
  for (const auto& command : command_table) {
    text += fmt::format("  {:12}{}\n", command.name, command.summary);
  }
  return text +
         "\n`twinptx COMMAND --help` has the options and examples.\n"
         "Status: 0 clean, 1 a finding of severity error, 2 could not do the job.\n";
}

}  // namespace

int run_command_line(const Strings& arguments) {
  if (arguments.empty()) {
    print(stderr, overview());
    return status_failed;
  }
  if (arguments[0] == "help" && arguments.size() == 2) {
    return run_command_line({arguments[1], "--help"});
  }
  if (is_one_of(arguments[0], {"-h", "--help", "help", "--version"})) {
    print(stdout, arguments[0] == "--version" ? "twinptx " TWINPTX_VERSION "\n" : overview());
    return status_clean;
  }
  if (is_one_of(arguments[0], {"-v", "--verbose"}) && arguments.size() > 1) {
    start_command_log();
    return run_command_line({arguments.begin() + 1, arguments.end()});
  }
  if (arguments[0] == "runnable") {
    return run_runnable({arguments.begin() + 1, arguments.end()});
  }
  Strings names;
  for (const auto& command : command_table) {
    if (arguments[0] == command.name) {
      return run_command(command, {arguments.begin() + 1, arguments.end()});
    }
    names.emplace_back(command.name);
  }
  throw Error("there is no command `{}`", arguments[0]).hint(suggest_choice(arguments[0], names));
}

}  // namespace twinptx::cli
