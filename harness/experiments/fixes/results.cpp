#include "experiments/fixes/results.h"

#include "diff/text_diff.h"
#include "pipeline/launches/launch_kernels.h"
#include "pipeline/programs/base.h"
#include "pipeline/programs/link.h"
#include "pipeline/programs/results.h"
#include "source/lexer.h"
#include "workspace/executables.h"

namespace twinptx::experiments {
namespace {

// The name of the macro that the line is a part of, or nothing.
std::string_view macro_at(const std::vector<std::string_view>& lines, int line) {
  while (line > 0 && trim(lines[line - 1]).ends_with('\\')) {
    --line;
  }
  const auto directive = trim(after(lines[line], "#"));
  if (!trim(lines[line]).starts_with('#') || !directive.starts_with("define")) {
    return "";
  }
  const auto rest = trim(after(directive, "define"));
  return {rest.begin(), std::ranges::find_if_not(rest, is_word)};
}

void add_uses(std::string_view macro, const Texts& texts, std::set<Location>& found) {
  for (const auto& [file, text] : texts) {
    for (const auto& token :
         contains(text, macro) ? source::lex(text) : std::vector<source::Token>{}) {
      if (token.text != macro || !found.insert({file, token.line}).second) {
        continue;
      }
      if (const auto outer = macro_at(diff::lines_with_endings(text), token.line - 1);
          !outer.empty()) {
        add_uses(outer, texts, found);
      }
    }
  }
}

class ResultComparer {
 public:
  ResultComparer(const TreeCopy& copy, const std::set<Location>& lines,
                 const pipeline::RunOptions& options)
      : copy_(copy), lines_(lines), options_(options) {}

  void launch(const Plan& pair, const Strings& kernels) {
    const auto workspace = copy_.workspace_for(pair, kernels);
    Report report;
    pipeline::launch_kernels(pair, {pipeline::launch_settings(options_, backend_, workspace)},
                             workspace, report);
    const auto& variant = pair.variants.back().name;
    std::int64_t launches = 0;
    for (const auto& kernel : kernels) {
      const auto earlier = launches;
      for (const auto& launch : report.launches) {
        launches += launch.kernel == kernel && is_equal(launch, variant) ? 1 : 0;
      }
      if (launches == earlier) {
        object(fmt::format("no launch of {} has results that can be compared under {}", kernel,
                           variant));
      }
    }
    result_.launches = std::max(result_.launches, launches);
  }

  void run_cases(const Plan& pair) {
    const auto workspace = copy_.workspace_for(pair, {});
    const auto source = shown_path(copy_.original_of(pair.inputs.units[0].path));
    const TempFolder folder;
    Report report;
    try {
      const auto builds = pipeline::build_programs(pair, folder.path(), workspace);
      const auto launch = pipeline::launch_options(options_, backend_, pair, workspace);
      pipeline::add_comparison(pair, pipeline::compare_cases(builds, launch, workspace), report);
    } catch (const Error&) {
      add_unique(result_.not_checked,
                 Limit(fmt::format("the cases of {}, which cannot run by itself", source)));
    }
    for (const auto& result : report.cases) {
      const bool is_near = result.verdict == CaseVerdict::within_tolerance;
      if (result.verdict == CaseVerdict::equal || (is_near && allows_rounding())) {
        result_.has_rounding |= is_near;
        cases_.insert(result.name);
      } else if (is_near || result.verdict == CaseVerdict::mismatch ||
                 result.verdict == CaseVerdict::failed) {
        object(fmt::format("case {} gives other results under {}", result.name,
                           pair.variants.back().name));
      }
    }
    result_.cases = std::ssize(cases_);
  }

  [[nodiscard]] const ComparedResults& result() const { return result_; }

 private:
  [[nodiscard]] bool allows_rounding() const { return !options_.tolerance.empty(); }

  void object(std::string reason) {
    if (result_.obstacle.empty()) {
      result_.obstacle = std::move(reason);
    }
  }

  bool is_equal(const LaunchReport& launch, const std::string& variant) {
    using enum LaunchVerdict;
    const LaunchVerdict verdict = launch.verdict;
    const bool is_near = is_in(verdict, std::array{within_tolerance, contraction, approximation});
    if (verdict == not_compared) {
      return false;
    }
    if (verdict != equal && !(is_near && allows_rounding())) {
      object(fmt::format("{} gives other results under {} ({}) with {:.80}", launch.kernel, variant,
                         name_of(verdict), launch_text(launch)));
      return false;
    }
    for (const auto& [first, last] : launch.unreached) {
      const std::string file = copy_.original_of(first.file);
      if (const auto next = lines_.lower_bound({file, first.line});
          next != lines_.end() && *next <= Location{file, last}) {
        object(
            fmt::format("no launch of {} reaches the edited line {}", launch.kernel, next->line));
      }
    }
    result_.has_rounding |= is_near;
    result_.coverage = std::min(result_.coverage, launch.coverage);
    return true;
  }

  const TreeCopy& copy_;
  const std::set<Location>& lines_;
  const pipeline::RunOptions& options_;
  Backend backend_ = choose_backend("cpu");
  std::set<std::string> cases_;
  ComparedResults result_;
};

}  // namespace

std::set<Location> edited_lines(const Texts& before, const Texts& edited) {
  const auto texts = overlaid(before, edited);
  std::set<Location> found;
  for (const auto& [file, text] : edited) {
    const auto lines = diff::lines_with_endings(text);
    for (const auto& change : diff::line_changes(before.at(file), text)) {
      for (int line = change.new_first; line < change.new_end; ++line) {
        found.insert({file, line + (contains(lines[line], "#pragma") ? 2 : 1)});
        if (const auto macro = macro_at(lines, line); !macro.empty()) {
          add_uses(macro, texts, found);
        }
      }
    }
  }
  return found;
}

ComparedResults compare_with_twins(const TreeCopy& copy, const Plan& plan,
                                   const std::vector<policy::Place>& changes,
                                   const std::set<Location>& lines,
                                   const pipeline::RunOptions& options) {
  ResultComparer comparer(copy, lines, options);
  for (const auto& target : plan.targets) {
    const auto& unit = plan.unit_of(target);
    for (std::size_t twin = 0; twin < plan.variants.size() && comparer.result().obstacle.empty();
         twin += 2) {
      Strings kernels;
      for (const auto& [kernel, source, arch, variant] : changes) {
        if (source == unit_name(unit) && arch == target.arch &&
            variant == plan.variants[twin + 1].name) {
          kernels.push_back(kernel);
        }
      }
      const Plan pair{.inputs = {.units = {unit}},
                      .variants = {plan.variants[twin], plan.variants[twin + 1]},
                      .targets = {{0, target.arch}}};
      if (!kernels.empty()) {
        comparer.launch(pair, kernels);
      }
      if (!kernels.empty() && entry_of(unit) == workspace::Entry::cases) {
        comparer.run_cases(pair);
      }
    }
  }
  return comparer.result();
}

}  // namespace twinptx::experiments
