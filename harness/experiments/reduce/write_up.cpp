#include "experiments/reduce/write_up.h"

#include "experiments/compilers.h"
#include "experiments/reduce/bisection.h"
#include "experiments/reduce/main_writer.h"
#include "experiments/reduce/measures.h"
#include "experiments/reduce/recipe.h"
#include "pipeline/kernel_code.h"

namespace twinptx::experiments::reduce {
namespace {

using toolchain::Family;

// Builds as check.sh will, into NAME.ptx and NAME.log. Returns the failure, if there is one.
std::optional<Outcome> build_plainly(const Recipe& recipe, const std::string& name,
                                     const fs::path& folder, toolchain::Runner& runner) {
  auto outcome =
      runner.run(command_of(recipe, recipe.to_ptx, {repro_name, "-o", name + ".ptx"}, folder));
  if (outcome.status == 0) {
    Command assemble{recipe.assembler, folder};
    append(assemble.arguments, {"-v", name + ".ptx", "-o", name + ".cubin"});
    outcome = runner.run(assemble);
    write_file(folder / (name + ".log"), outcome.err);
  }
  return outcome.status == 0 ? std::nullopt : std::optional(outcome);
}

void add_proof(const Reduction& reduction, const fs::path& folder, BugReport& report) {
  auto& runner = *reduction.workspace().runner;
  std::array<std::optional<Outcome>, 2> failures;
  runner.pool().parallel_for(2, [&](std::size_t at) {
    failures.at(at) =
        build_plainly(at == 0 ? report.good : report.bad, at == 0 ? "good" : "bad", folder, runner);
  });
  const auto& [good, bad] = failures;
  if (!good && bad && report.finding.rule == Rule::portability) {
    report.refusal = bad->err;
    return;
  }
  if (good || bad) {
    throw Error("the reduced source builds only with twinptx's own arguments:\n{}",
                trim(good ? good->err : bad->err));
  }
  report.bad_ptx = read_file(folder / "bad.ptx");
  const auto& sides = reduction.sighting().replayed.sides;
  if (sides.empty()) {
    report.measure = choose_measure(report.finding, folder, reduction.workspace());
  } else if (const auto& value = sides.at(1).difference; value.bytes > 0) {
    report.output = {printed_text(value.expected_bits), printed_text(value.bits)};
  }
}

void add_listings(const Reduction& reduction, const Unit& unit, BugReport& report) {
  const auto& fault = reduction.fault();
  const auto& workspace = reduction.workspace();
  std::vector variants{fault.good};
  if (report.refusal.empty()) {
    variants.push_back(fault.bad);
  }
  const auto target =
      evaluate_whole_target(unit, variants, fault.arch, pipeline::Stage::cubin, workspace);
  auto examined = examine(target, {.rules = false}, workspace);
  report.listings = kernel_code(target, examined, variants, workspace);
  for (const auto& limit : examined.not_checked) {
    report.not_checked.push_back(limit.text());
  }
}

// It takes the flags of the bad variant, or of the good one if only that is of its family.
VersionVerdict verdict_on(const toolchain::Compiler& compiler, const Reduction& reduction) {
  auto fault = reduction.fault();
  const bool is_like_good =
      compiler.family != fault.bad.compiler.family && compiler.family == fault.good.compiler.family;
  fault.bad = is_like_good ? fault.good : fault.bad;
  fault.bad.name = compiler.label() + "-installed";
  fault.bad.compiler = compiler;
  VersionVerdict verdict{variant_info(fault.bad)};
  try {
    verdict.has_fault =
        sight(fault, reduction.best(), Likeness::rule, reduction.workspace()).has_value();
  } catch (const Error&) {
    verdict.has_fault = std::nullopt;
  }
  return verdict;
}

void add_versions(const Reduction& reduction, Clock::time_point deadline, BugReport& report) {
  const auto& fault = reduction.fault();
  report.versions.push_back({report.bad.variant, true});
  Strings known{fault.bad.compiler.label()};
  if (report.finding.rule != Rule::assembler_mismatch) {
    report.versions.push_back({report.good.variant, false});
    known.push_back(fault.good.compiler.label());
  }
  for (const auto& compiler : working_compilers(*reduction.workspace().runner)) {
    if (is_in(compiler.label(), known)) {
      continue;
    }
    if (Clock::now() < deadline) {
      report.versions.push_back(verdict_on(compiler, reduction));
    } else {
      report.not_checked.push_back(fmt::format("{}, for want of time", compiler.label()));
    }
  }
}

void add_bisection(const Reduction& reduction, Clock::time_point deadline, BugReport& report) {
  const auto rule = report.finding.rule;
  if (reduction.fault().bad.compiler.family != Family::clang || rule == Rule::portability ||
      rule == Rule::assembler_mismatch) {
    return;
  }
  std::string reason = "for want of time";
  try {
    if (Clock::now() < deadline) {
      reduction.say("bisecting clang's passes");
      report.bisection = bisect_passes(reduction, deadline);
    }
  } catch (const Error& error) {
    reason = fmt::format("since with fewer passes {}", before(error.what(), "\n"));
  }
  if (report.bisection.outcome == Bisection::Outcome::unknown) {
    report.not_checked.push_back("the pass at which it goes wrong, " + reason);
  }
}

std::string version_text(const Variant& variant) {
  const auto lines = split_lines(variant.compiler.identity);
  const auto found = std::ranges::find_if(lines, [](std::string_view line) {
    return contains(line, "clang version") || contains(line, "release");
  });
  return found == lines.end() ? "" : std::string(*found);
}

}  // namespace

BugReport write_up(const Reduction& reduction, Clock::time_point deadline) {
  const auto& fault = reduction.fault();
  const auto& best = reduction.best();
  BugReport report{.finding = reduction.sighting().finding,
                   .arch = fault.arch,
                   .source = best.text + best.tail,
                   .bad = recipe_for(fault.bad, fault, best),
                   .good = recipe_for(fault.good, fault, best),
                   .not_checked = fault.not_checked};
  report.finding.kernel =
      report.finding.kernel.empty() ? fault.finding.kernel : report.finding.kernel;
  report.bad.version_text = version_text(fault.bad);
  report.good.version_text = version_text(fault.good);
  const WrittenSpecimen written(fault, best);
  add_proof(reduction, written.folder(), report);
  add_listings(reduction, written.unit(), report);
  add_versions(reduction, deadline, report);
  add_bisection(reduction, deadline, report);
  return report;
}

}  // namespace twinptx::experiments::reduce
