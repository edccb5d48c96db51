#include "model/findings/launches.h"

#include "model/findings/explanations.h"
#include "support/text.h"

namespace twinptx::findings {
namespace {

struct DifferenceWords {
  std::string_view extent;  // reads on from "the results differ"
  std::string_view hint;
};

DifferenceWords words_for_difference(Cause cause, bool is_against_base) {
  switch (cause) {
    case Cause::contraction:
      return {" only by contraction",
              "write fmaf where you want one rounding, and __fmul_rn where you want two"};
    case Cause::schedule:
      return {" only by the order of atomics", ""};
    case Cause::approximation:
      return {" by no more than their approximate instructions do",
              "call the exact function, such as __fsqrt_rn or __fdiv_rn, where the bits matter"};
    case Cause::rounding:
      return {" in their last bits", "if so small a difference will do, pass --tolerance"};
    default:
      break;
  }
  if (is_against_base) {
    return {"", "if the change is meant, waive result-mismatch for this kernel"};
  }
  return {"", unexamined_mismatch_hint};
}

}  // namespace

Sentences describe(const UnequalValue& unequal, const Finding& finding) {
  const auto& [left, right] = unequal.variants;
  auto [extent, hint] = words_for_difference(finding.cause, unequal.is_against_base);
  if (finding.rule == Rule::result_changed && extent.empty()) {
    hint = "";
  }
  return {.message = fmt::format("the results of {} and {} differ{}, first in {}", left, right,
                                 extent, unequal.element),
          .details = {fmt::format("{}: {}", left, unequal.values[0]),
                      fmt::format("{}: {}", right, unequal.values[1]),
                      fmt::format("{} of {} {}", unequal.count, count_of(unequal.written, "value"),
                                  unequal.count == 1 ? "differs" : "differ")},
          .hint = std::string(hint)};
}

Sentences describe(const ReplayedMismatch& mismatch, const Finding& finding) {
  return {.message = fmt::format("the results differ{}: {} is {} under {}, and {} under {}",
                                 words_for_difference(finding.cause, false).extent,
                                 mismatch.element, mismatch.values[1], mismatch.variants.right,
                                 mismatch.values[0], mismatch.variants.left)};
}

Sentences describe(const UnfinishedLaunch& unfinished) {
  return {.message = fmt::format("the kernel has not ended after {} steps", unfinished.steps),
          .hint = "look at the conditions of its loops"};
}

Sentences describe(const InLaunch& shown, const Finding& finding) {
  auto sentences = shown.values.sentences(finding);
  sentences.details.push_back(
      fmt::format("{} launch: {}", shown.is_stated ? "stated" : "invented", shown.launch));
  if (!shown.clean_base.empty()) {
    sentences.details.push_back(fmt::format("the same launch is clean under {}", shown.clean_base));
  } else if (finding.rests_on_guess && finding.severity != Severity::note) {
    sentences.details.emplace_back(
        "if the kernel is never launched so, state how it is: // twinptx: launch ...");
  }
  return sentences;
}

}  // namespace twinptx::findings
