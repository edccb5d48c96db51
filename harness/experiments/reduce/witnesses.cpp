#include "experiments/reduce/witnesses.h"

#include "experiments/reduce/replay.h"
#include "toolchain/undefined_behaviour.h"

namespace twinptx::experiments::reduce {
namespace {

using toolchain::Family;

Variant unoptimized(const Variant& variant) {
  return with_flags(variant, {variant.compiler.family == Family::clang ? "-O0" : "-G"},
                    "-unoptimised");
}

Error source_is_to_blame(const Fault& fault, std::string_view reason) {
  return Error("the source of {} is to blame, and no compiler: {}", fault.finding.kernel, reason)
      .hint("`twinptx crosscheck --sanitize` shows the line");
}

class Hearing {
 public:
  Hearing(Fault fault, const Unit& unit, const launches::FixedLaunch& launch,
          const Workspace& workspace)
      : fault_(std::move(fault)), unit_(unit), launch_(launch), workspace_(workspace) {}

  Fault run() && {
    const bool are_values = fault_.finding.rule == Rule::result_mismatch &&
                            fault_.finding.cause == Cause::suspected_miscompile;
    const bool has_same_flags =
        toolchain::flag_words(fault_.bad.flags) == toolchain::flag_words(fault_.good.flags);
    add_checked_build(fault_.bad);
    if (!has_same_flags && !is_of_ptxas()) {
      add_checked_build(fault_.good);
    }
    if (are_values) {
      add_unoptimized_build();
      add_lenient_build();
    }
    // Enough for what shrinks, and a candidate that never ends is soon given up.
    fault_.most_steps = 4 * most_steps_ + 100'000;
    return std::move(fault_);
  }

 private:
  [[nodiscard]] bool is_of_ptxas() const { return fault_.finding.rule == Rule::assembler_mismatch; }

  // Against the good variant. Nothing if it does not build.
  std::optional<launches::ReplayedSide> hear(const Variant& variant) {
    try {
      auto replayed = replay(fault_, {fault_.good, variant}, unit_, launch_, workspace_);
      most_steps_ = std::max(most_steps_, replayed.steps);
      return std::move(replayed.sides[1]);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  bool admit(const Witness& witness) {
    const auto side = hear(witness.variant);
    if (!side || !bears_out(witness, *side)) {
      return false;
    }
    fault_.witnesses.push_back(witness);
    return true;
  }

  // Unoptimised, every variable lies in local memory, where the emulator sees a read of an unset
  // one. But a copy of a struct's padding looks the same, and not all inline PTX builds so.
  void add_checked_build(const Variant& variant) {
    const auto clang = under_clang(variant, workspace_);
    if (!clang) {
      add_unique(fault_.not_checked, "undefined behaviour, as no clang is installed");
      return;
    }
    const auto checked = with_flags(*clang, toolchain::trapping_check_arguments(), "-checked");
    if (admit({unoptimized(checked)})) {
      return;
    }
    const Witness optimized{with_flags(checked, toolchain::patterned_locals_arguments(), "")};
    const auto side = hear(optimized.variant);
    if (side && bears_out(optimized, *side)) {
      fault_.witnesses.push_back(optimized);
      add_unique(fault_.not_checked, "reads of unset variables, beyond what clang warns of");
    } else if (side && !side->findings.empty() && !is_of_ptxas()) {
      const auto& finding = side->findings.front();
      const bool is_check = finding.cause == Cause::trap;
      throw source_is_to_blame(fault_, is_check ? "a check for undefined behaviour fails"
                                                : finding.message);
    } else {
      add_unique(fault_.not_checked,
                 "undefined behaviour, as the launch is not clean under clang's checks");
    }
  }

  void add_unoptimized_build() {
    for (int turn = 0; turn < 2; ++turn) {
      if (admit({unoptimized(fault_.bad), Witness::Results::like_good})) {
        return;
      }
      std::swap(fault_.bad, fault_.good);
    }
    fault_.not_checked.emplace_back(
        "which of the two is wrong: neither gives the other's results when it does not optimise");
  }

  // What goes away once the source's liberties have a meaning was never the compiler's fault.
  void add_lenient_build() {
    if (fault_.bad.compiler.family != Family::clang) {
      fault_.not_checked.emplace_back("strict aliasing, which nvcc cannot turn off");
      return;
    }
    auto words = toolchain::no_strict_aliasing_arguments();
    append(words, toolchain::zeroed_locals_arguments());
    const Witness lenient{with_flags(fault_.bad, words, "-lenient"), Witness::Results::unlike_good};
    if (!admit(lenient)) {
      throw source_is_to_blame(fault_, "the results agree without strict aliasing and with all "
                                       "variables set");
    }
  }

  Fault fault_;
  const Unit& unit_;
  const launches::FixedLaunch& launch_;
  const Workspace& workspace_;
  std::uint64_t most_steps_ = 0;
};

}  // namespace

std::optional<Variant> under_clang(Variant variant, const Workspace& workspace) {
  try {
    if (variant.compiler.family != Family::clang) {
      variant.compiler = toolchain::find_compiler("clang", *workspace.runner);
    }
    return variant;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Fault with_witnesses(Fault fault, const Unit& unit, const launches::FixedLaunch& launch,
                     const Workspace& workspace) {
  const auto own = replay(fault, {fault.good, fault.bad}, unit, launch, workspace);
  auto heard = Hearing(std::move(fault), unit, launch, workspace).run();
  heard.most_steps += 4 * own.steps;
  return heard;
}

}  // namespace twinptx::experiments::reduce
