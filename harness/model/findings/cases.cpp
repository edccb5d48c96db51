#include "model/findings/cases.h"

#include "model/findings/explanations.h"

namespace twinptx::findings {
namespace {

constexpr const char* output_rounding_hint =
    "this is as small as rounding: compilers differ in which multiplications they fuse, and in how "
    "exact sqrtf and division are. If that will do, pass a tolerance such as twinptx::ulps(2) to "
    "output(); if not, fix the rounding with __fsqrt_rn, __fmul_rn or fmaf";
constexpr const char* case_inputs_hint =
    "make inputs with c.random, each in a statement of its own: compilers order a call's arguments "
    "differently. Clear the padding of structs passed to c.input";
constexpr const char* same_sources_hint =
    "build every variant from the same sources, and look for an #if that tells compilers apart";

}  // namespace

Sentences describe(const FailedCase& failed) {
  const auto details = split_lines(after(failed.account, "\n"));
  return {.message = fmt::format("under {}, {}", failed.variant, before(failed.account, "\n")),
          .details = {details.begin(), details.end()}};
}

Sentences describe(const AbsentCase& absent) {
  return {.message = fmt::format("{} has no case {}", absent.variant, absent.name),
          .hint = same_sources_hint};
}

Sentences describe(const SkippedCase& skipped) {
  return {.message = fmt::format("case {} ran under {} and not under {}: {}", skipped.name,
                                 skipped.ran_under, skipped.skipped_under, skipped.reason),
          .hint = same_sources_hint};
}

Sentences describe(const UnlikeArrays& unlike) {
  const auto& [left, right] = unlike.variants;
  const auto* noun = "outputs";
  const auto* hint = same_sources_hint;
  if (unlike.arrays == CaseArrays::inputs) {
    noun = "inputs";
    hint = case_inputs_hint;
  }
  return {
      .message = fmt::format("the case's {} differ between {} and {}, so no values were compared",
                             noun, left, right),
      .details = {fmt::format("{}: {}", left, unlike.left.value_or("none")),
                  fmt::format("{}: {}", right, unlike.right.value_or("none"))},
      .hint = hint};
}

Sentences describe(const UnequalOutput& output) {
  return {.message = fmt::format("output \"{}\" differs between {} and {}: {}", output.name,
                                 output.variants.left, output.variants.right, output.summary),
          .details = output.elements,
          .hint = output.is_rounding ? output_rounding_hint : unexamined_mismatch_hint};
}

Sentences describe(const Repeated& repeated, const Finding& finding) {
  auto sentences = repeated.first.sentences(finding);
  sentences.details.push_back(fmt::format("and {} more at this line", repeated.more));
  return sentences;
}

Sentences describe(const NeedsGpu& needs) {
  return {.message = fmt::format("this comparison needs a GPU: {} uses {} and {} does not",
                                 needs.variant, prose_list(needs.opcodes), needs.other),
          .details = {"the results agree on the emulator, whose approximations are those of sm_90"},
          .hint =
              "run it with `--on gpu`, call an exact function such as __fsqrt_rn, build with "
              "-prec-sqrt=true, or waive it"};
}

}  // namespace twinptx::findings
