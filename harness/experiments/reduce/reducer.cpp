#include "experiments/reduce/reducer.h"

#include "experiments/fixes/formatting.h"
#include "experiments/reduce/cheap_cuts.h"
#include "experiments/reduce/cvise.h"
#include "experiments/reduce/main_writer.h"
#include "experiments/reduce/small_launch.h"
#include "experiments/reduce/write_up.h"
#include "rewrites/cuts/unused.h"
#include "support/interrupt.h"

namespace twinptx::experiments::reduce {
namespace {

constexpr std::string_view repro_style = R"(BasedOnStyle: Google
ColumnLimit: 100
BreakStringLiterals: false
SortIncludes: Never
MaxEmptyLinesToKeep: 0
ReflowComments: false
FixNamespaceComments: false
)";

// The last steps take about so many tests: the launch, the listings, other compilers and bisection.
Clock::duration time_for_last_steps(const Reduction& reduction, std::chrono::seconds limit) {
  constexpr int tests = 16;
  constexpr std::chrono::seconds margin{10};
  return std::min<Clock::duration>(tests * reduction.time_of_test() + margin, limit / 3);
}

void shrink_text(const fs::path& cvise, Reduction& reduction, Clock::time_point deadline) {
  reduction.renew_screen();
  try {
    const bool has_finished = run_cvise(cvise, reduction, deadline);
    reduction.say(has_finished ? "C-Vise can remove no more"
                               : "C-Vise is out of time; a larger --time-limit may remove more");
  } catch (const Error& error) {
    reduction.say(
        fmt::format("C-Vise has failed, so the smallest form so far is kept: {}", error.what()));
  }
}

void shrink(Reduction& reduction, const std::optional<fs::path>& cvise, Clock::time_point end,
            std::chrono::seconds limit) {
  const bool has_launch = reduction.fault().method == Method::replay;
  make_cheap_cuts(reduction, end - limit / 3);
  reduction.say(fmt::format("{} after the cheap cuts", size_text(reduction.best())));
  const auto reserve = time_for_last_steps(reduction, limit);
  if (has_launch) {
    shrink_launch(reduction, end - limit / 2);
  }
  if (!cvise) {
    reduction.say(
        "C-Vise was not found, so only the cheap cuts are made. To get it: sudo apt-get install "
        "cvise");
    return;
  }
  shrink_text(*cvise, reduction, end - reserve);
  if (has_launch) {
    shrink_launch(reduction, end - reserve * 2 / 3);
  }
}

std::string laid_out(const std::string& text, const Workspace& workspace) {
  const TempFolder folder;
  write_file(folder / ".clang-format", repro_style);
  write_file(folder / repro_name, text);
  const auto program = find_clang_format(folder / ".clang-format", workspace);
  return program ? workspace.runner->check({{*program, folder / repro_name}}).out : text;
}

// Adds what did not shrink: the launch, as a `main` or as the comments that state it.
Specimen completed(Specimen specimen, const Reduction& reduction) {
  const auto& fault = reduction.fault();
  if (fault.method == Method::replay) {
    // After an early Ctrl-C the user's own main is still there.
    specimen.text =
        rewrites::cuts::without_unused(specimen.text, "", rewrites::cuts::Keep::all, false);
    specimen.tail = "#include <cstdio>\n" +
                    main_text(fault.symbol, specimen.launch, reduction.sighting().replayed);
    return specimen;
  }
  const auto kernel = fault.kernel_word();
  for (const auto& statement : fault.statements) {
    const auto comment = fmt::format("// twinptx: launch {}\n", statement);
    specimen.text = rewrites::cuts::with_comment_above(specimen.text, kernel, comment);
  }
  return specimen;
}

void finish(Reduction& reduction, bool needs_layout) {
  reduction.drop_screen();
  reduction.ask_for_names(true);
  const auto plain = completed(reduction.best(), reduction);
  auto formatted = plain;
  if (needs_layout) {
    formatted.text = laid_out(plain.text, reduction.workspace());
  }
  if (!reduction.offer(formatted) && !reduction.offer(plain)) {
    throw Error("the reduced source does not show the finding once its launch is added to it");
  }
  reduction.ask_for_names(false);
}

}  // namespace

BugReport reduce_finding(const workspace::Plan& plan, const ReduceOptions& options,
                         const Workspace& workspace) {
  const auto start = Clock::now();
  const auto end = start + options.time_limit;
  options.say("looking for the finding");
  const auto found =
      find_fault(plan, options.rule, options.run, start + options.time_limit / 2, workspace);
  const auto& fault = found.fault;
  if (fault.method == Method::replay) {
    main_text(fault.symbol, found.launch, found.sighting.replayed);  // it throws now, if at all
  }
  Reduction reduction(fault, flattened(found, workspace), found.sighting, workspace, options.say);
  options.say(fmt::format("{} under {}, in {}: {}", fault.finding.kernel, fault.bad.name,
                          size_text(reduction.best()), found.sighting.finding.message));

  const auto cvise = toolchain::find_tool("cvise", nullptr);
  bool is_finished = false;
  try {
    shrink(reduction, cvise, end, options.time_limit);
    finish(reduction, cvise.has_value());
    is_finished = true;
    return write_up(reduction, end - 2 * reduction.time_of_test() - std::chrono::seconds(2));
  } catch (const Interrupted&) {
    dismiss_interrupt();
  }
  options.say("interrupted: writing the smallest form so far; a second Ctrl-C gives that up");
  if (!is_finished) {
    finish(reduction, cvise.has_value());
  }
  return write_up(reduction, start);
}

}  // namespace twinptx::experiments::reduce
