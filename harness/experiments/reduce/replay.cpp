#include "experiments/reduce/replay.h"

#include "model/findings/launches.h"
#include "model/symbol_name.h"
#include "pipeline/launches/launcher.h"

namespace twinptx::experiments::reduce {
namespace {

using launches::Replayed;
using launches::ReplayedSide;

bool has_symbol_like(const launches::KernelOrder& kernel, const std::string& symbol) {
  const auto wanted = canonical_name(symbol);
  return std::ranges::any_of(kernel.sides, [&](const launches::KernelSource& side) {
    const auto own = canonical_name(side.symbol);
    return own.name == wanted.name && own.parameters == wanted.parameters;
  });
}

Replayed replay_target(const Fault& fault, const pipeline::EvaluatedTarget& target,
                       const launches::FixedLaunch& launch, ExecutedCode code,
                       const Workspace& workspace) {
  const auto revise = [&](std::vector<launches::KernelOrder>& kernels) {
    std::erase_if(kernels, [&](const auto& each) { return !has_symbol_like(each, fault.symbol); });
    for (auto& kernel : kernels) {
      kernel.replayed = launch;
    }
  };
  const launches::LaunchSettings settings{.goal = launches::Goal::replay,
                                          .code = code,
                                          .tolerance = fault.tolerance,
                                          .stated_steps = fault.most_steps};
  const auto orders = make_orders({}, target, settings, {.revise = revise}, workspace);
  auto outcomes = run_launcher(orders, target, workspace);
  if (outcomes.empty() || outcomes[0].replayed.sides.size() != target.sides.size()) {
    const bool has_reason = !outcomes.empty() && !outcomes[0].not_run.empty();
    throw Error("{} cannot be run: {}", fault.finding.kernel,
                has_reason ? outcomes[0].not_run : "a variant lacks it");
  }
  return std::move(outcomes[0].replayed);
}

bool differs(const ReplayedSide& side) {
  return side.difference.bytes > 0 && side.cause != Cause::schedule;
}

Finding mismatch_finding(const Fault& fault, const ReplayedSide& side) {
  const auto& value = side.difference;
  const auto element = fmt::format("{}[{}]", value.buffer, value.offset / value.bytes);
  const findings::ReplayedMismatch values{
      {fault.good.name, fault.bad.name}, element, {value.expected_text, value.text}};
  return make_finding({.rule = Rule::result_mismatch,
                       .kernel = fault.finding.kernel,
                       .variant = fault.bad.name,
                       .cause = side.cause,
                       .values = values});
}

// Any other finding of the bad side means that the launch has some trouble of its own.
std::optional<Finding> finding_in(const ReplayedSide& bad, const Fault& fault) {
  const auto rule = fault.finding.rule;
  if (rule == Rule::result_mismatch) {
    return bad.is_clean() && differs(bad) ? std::optional(mismatch_finding(fault, bad))
                                          : std::nullopt;
  }
  const auto is_of_rule = [&](const Finding& finding) { return finding.rule == rule; };
  if (bad.findings.empty() || !std::ranges::all_of(bad.findings, is_of_rule)) {
    return std::nullopt;
  }
  return bad.findings.front();
}

// What the witnesses touch must stay in the launch too.
bool has_witnesses(const Fault& fault, const Unit& unit, const launches::FixedLaunch& launch,
                   const Workspace& workspace, Replayed& replayed) {
  return std::ranges::all_of(fault.witnesses, [&](const Witness& witness) {
    const auto again = replay(fault, {witness.reference, witness.variant}, unit, launch, workspace);
    for (std::size_t at = 0; at < again.used_bytes.size(); ++at) {
      replayed.used_bytes[at] = std::max(replayed.used_bytes[at], again.used_bytes[at]);
    }
    return bears_out(witness, again.sides[1]);
  });
}

}  // namespace

Replayed replay(const Fault& fault, const std::vector<Variant>& variants, const Unit& unit,
                const launches::FixedLaunch& launch, const Workspace& workspace) {
  const auto target =
      evaluate_whole_target(unit, variants, fault.arch, pipeline::Stage::ptx, workspace);
  return replay_target(fault, target, launch, ExecutedCode::ptx, workspace);
}

bool bears_out(const Witness& witness, const ReplayedSide& side) {
  const bool is_mismatch = side.verdict == LaunchVerdict::mismatch;
  return side.is_clean() && (witness.results == Witness::Results::any ||
                             is_mismatch == (witness.results == Witness::Results::unlike));
}

std::optional<Sighting> sight_by_replay(const Fault& fault, const Unit& unit,
                                        const launches::FixedLaunch& launch, Likeness likeness,
                                        const Workspace& workspace) {
  assert(fault.method == Method::replay);
  // The SASS is held to its own PTX.
  const bool is_of_ptxas = fault.finding.rule == Rule::assembler_mismatch;
  const auto variants = is_of_ptxas ? std::vector{fault.bad} : std::vector{fault.good, fault.bad};
  auto target = evaluate_whole_target(unit, variants, fault.arch, pipeline::Stage::ptx, workspace);
  if (is_of_ptxas) {
    target.sides.push_back(target.sides.front());
  }
  const auto code = is_of_ptxas ? ExecutedCode::both : ExecutedCode::ptx;
  auto replayed = replay_target(fault, target, launch, code, workspace);
  auto finding = finding_in(replayed.sides[1], fault);
  if (!finding || !replayed.sides[0].is_clean()) {
    return std::nullopt;
  }
  if (likeness == Likeness::exact && (finding->cause != fault.finding.cause ||
                                      !has_witnesses(fault, unit, launch, workspace, replayed))) {
    return std::nullopt;
  }
  finding->kernel = fault.finding.kernel;
  finding->variant = fault.bad.name;
  const bool needs_compat_header = std::ranges::any_of(
      target.sides, [](const auto& side) { return !side.compiled.portability.errors.empty(); });
  return Sighting{std::move(*finding), needs_compat_header, std::move(replayed)};
}

}  // namespace twinptx::experiments::reduce
