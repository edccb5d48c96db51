#include "experiments/reduce/witnesses.h"

#include "experiments/causes/builds.h"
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
    const auto own = replay(fault_, {fault_.good, fault_.bad}, unit_, launch_, workspace_);
    wrong_value_ = own.sides[1].difference;
    most_steps_ = own.steps;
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

  // Nothing if it does not build.
  std::optional<launches::ReplayedSide> hear(const Witness& witness) {
    try {
      auto replayed =
          replay(fault_, {witness.reference, witness.variant}, unit_, launch_, workspace_);
      most_steps_ = std::max(most_steps_, replayed.steps);
      return std::move(replayed.sides[1]);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  bool admit(const Witness& witness) {
    const auto side = hear(witness);
    if (!side || !bears_out(witness, *side)) {
      return false;
    }
    fault_.witnesses.push_back(witness);
    return true;
  }

  // No check of clang's may fail, and the results must not depend on what unset variables hold.
  void add_checked_build(const Variant& variant) {
    const auto clang = under_clang(variant, workspace_);
    if (!clang) {
      add_unique(fault_.not_checked, "undefined behaviour, as no clang is installed");
      return;
    }
    auto words = toolchain::trapping_check_arguments();
    append(words, toolchain::patterned_locals_arguments());
    Witness checked{with_flags(*clang, words, "-checked"),
                    with_flags(*clang, toolchain::zeroed_locals_arguments(), "-zeroed"),
                    Witness::Results::alike};
    const auto side = hear(checked);
    if (side && !is_of_ptxas()) {
      require_blameless(*side);
    }
    if (!side || !side->is_clean()) {
      add_unique(fault_.not_checked,
                 "undefined behaviour, as the launch does not run clean with clang's checks");
      return;
    }
    if (!bears_out(checked, *side)) {
      checked.results = Witness::Results::any;
      add_unique(fault_.not_checked,
                 "unset variables, some of whose bytes reach memory, as a struct's padding would");
    }
    fault_.witnesses.push_back(std::move(checked));
  }

  void require_blameless(const launches::ReplayedSide& checked) const {
    if (!checked.findings.empty()) {
      const auto& finding = checked.findings.front();
      const bool is_check = finding.cause == Cause::trap;
      throw source_is_to_blame(
          fault_, is_check ? "a check for undefined behaviour fails" : finding.message);
    }
    const auto& value = checked.difference;
    if (checked.verdict == LaunchVerdict::mismatch && value.buffer == wrong_value_.buffer &&
        value.offset == wrong_value_.offset) {
      throw source_is_to_blame(fault_, "the value that differs depends on an unset variable");
    }
  }

  void add_unoptimized_build() {
    for (int turn = 0; turn < 2; ++turn) {
      if (admit({unoptimized(fault_.bad), fault_.good, Witness::Results::alike})) {
        return;
      }
      std::swap(fault_.bad, fault_.good);
    }
    fault_.not_checked.emplace_back(
        "which of the two is wrong: neither gives the other's results when it does not optimise");
  }

  // What goes away once the source's liberties have a meaning was never the compiler's fault.
  void add_lenient_build() {
    const bool is_clang = fault_.bad.compiler.family == Family::clang;
    if (!is_clang) {
      fault_.not_checked.emplace_back("strict aliasing, which nvcc cannot turn off");
    }
    const auto lenient = is_clang ? with_all_flags(fault_.bad)
                                  : with_nvcc_flag(fault_.bad, std::string(no_restrict_flag));
    if (!admit({lenient, fault_.good, Witness::Results::unlike})) {
      throw source_is_to_blame(fault_,
                               "the results agree under flags that give undefined code a meaning");
    }
  }

  Fault fault_;
  const Unit& unit_;
  const launches::FixedLaunch& launch_;
  const Workspace& workspace_;
  launches::FixedDifference wrong_value_;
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
  return Hearing(std::move(fault), unit, launch, workspace).run();
}

}  // namespace twinptx::experiments::reduce
