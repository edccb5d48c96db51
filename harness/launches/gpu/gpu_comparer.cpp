#include "launches/gpu/gpu_comparer.h"

namespace twinptx::launches {

const WrittenMemory& GpuComparer::result_of(const Trial& trial, std::size_t side) {
  const std::pair key(&trial, side);
  if (!results_.contains(key)) {
    results_[key] = StagedLaunch(gpu_, subject_, trial, side).run();
  }
  return results_.at(key);
}

Cause GpuComparer::cause_of(const Trial& trial, SidePair pair, const Comparison& emulated,
                            const Differences& differences) const {
  const auto& left = subject_.sides[pair.left];
  const bool are_close = differences.are_close();
  if (emulated.cause != Cause::none && (are_close || !emulated.differences.are_close())) {
    return emulated.cause;
  }
  // A GPU orders its atomics anew in every run.
  if (left.code().has_atomics && (are_close || are_permuted(differences))) {
    return Cause::schedule;
  }
  const bool approximates =
      !trial.run(pair.left).approximations.empty() || !trial.run(pair.right).approximations.empty();
  if (approximates && !left.order().is_base &&
      are_mostly_close(differences, far_values(differences))) {
    return Cause::approximation;
  }
  // The emulator has found the PTX alike, so it is ptxas that fuses otherwise.
  return are_close ? Cause::contraction : Cause::values_differ;
}

std::optional<Comparison> GpuComparer::compare(const Trial& trial, SidePair pair,
                                               const Comparison& emulated) {
  if (emulated.verdict == LaunchVerdict::not_compared) {
    return std::nullopt;
  }
  try {
    if (!is_safe_for_gpu(trial)) {
      throw Error("it has a race or a fault on the emulator");
    }
    Comparison comparison{.differences = find_differences(trial.launch, result_of(trial, pair.left),
                                                          result_of(trial, pair.right))};
    if (comparison.differences.values.empty()) {
      return comparison;
    }
    apply_tolerance(tolerance_, comparison.differences);
    if (comparison.differences.values.empty()) {
      comparison.verdict = LaunchVerdict::within_tolerance;
      return comparison;
    }
    comparison.cause = cause_of(trial, pair, emulated, comparison.differences);
    comparison.verdict = verdict_for(comparison.cause);
    return comparison;
  } catch (const Error& error) {
    add_unique(not_checked_,
               fmt::format("a launch of {} on the GPU: {}", subject_.name, error.what()));
    return std::nullopt;
  }
}

}  // namespace twinptx::launches
