#include "model/findings/explanations.h"

#include "model/findings/undefined_behaviour.h"
#include "support/shell_words.h"

namespace twinptx::findings {
namespace {

std::string_view suspicion_words(Suspicion suspicion) {
  switch (suspicion) {
    case Suspicion::arithmetic:
      return "contraction and other schedules";
    case Suspicion::checked_operations:
      return "what clang checks (shifts, overflow, indices, conversions, division)";
    case Suspicion::strict_aliasing:
      return "strict aliasing";
    case Suspicion::wrapping:
      return "overflow in libraries";
    case Suspicion::locals:
      return "uninitialised locals";
    case Suspicion::restrict_overlap:
      return "__restrict__";
    case Suspicion::warnings:
      break;
  }
  return "what the compilers warn of";
}

std::string reduce_command(const Unexplained& unexplained) {
  Strings words{"twinptx", "reduce"};
  append(words, unexplained.inputs);
  append(words, {"--kernel", unexplained.kernel, "--rule", "result-mismatch", "--into", "DIR"});
  append(words, unexplained.options);
  return quote_command(words);
}

std::string unexplained_hint(const Unexplained& unexplained) {
  if (!unexplained.other_findings.empty()) {
    Strings rules;
    for (const auto rule : unexplained.other_findings) {
      rules.emplace_back(name_of(rule));
    }
    return fmt::format("see to the {} first, which may explain this", prose_list(rules));
  }
  if (!unexplained.not_checked.empty()) {
    return "undefined behaviour and a miscompile look the same, and the source is not cleared; "
           "`twinptx diff` compares the code";
  }
  const auto command = reduce_command(unexplained);
  if (unexplained.compiler_test.line > 0 || unexplained.has_other_flags) {
    return fmt::format(
        "if both builds mean the same, the fault is a compiler's: `{}` writes a bug report",
        command);
  }
  return fmt::format("the fault is likely a compiler's: `{}` writes a bug report", command);
}

}  // namespace

Told as_told(const Finding& finding) { return {{finding.message, finding.details, finding.hint}}; }

Sentences describe(const ExplainedBy& explained) {
  auto sentences = explained.told.sentences;
  const auto& cause = explained.cause.sentences;
  sentences.details.push_back(fmt::format("cause: undefined behaviour at {}; {}",
                                          brief_place(explained.location), cause.message));
  sentences.hint = cause.hint;
  return sentences;
}

Sentences describe(const ExplainedOtherwise& explained, const Finding& finding) {
  auto sentences = explained.told.sentences;
  std::string_view reason = "the variants use different approximate instructions";
  sentences.hint = "call the exact function, such as __fsqrt_rn or __fdiv_rn, or pass a tolerance";
  if (finding.cause == Cause::contraction) {
    reason = "built with -fmad=false, the variants agree";
    sentences.hint = "write fmaf where you want one rounding, and __fmul_rn where you want two";
  } else if (finding.cause == Cause::schedule) {
    reason = "under another schedule, one variant itself gives another result";
    sentences.hint = "look for a race, or for atomics whose order matters";
  }
  sentences.details.push_back(fmt::format("likely cause: {}; {}", name_of(finding.cause), reason));
  return sentences;
}

Sentences describe(const WithWarnings& warned) {
  auto sentences = warned.told.sentences;
  append(sentences.details, warned.warnings);
  return sentences;
}

std::string suspicions_text(const std::vector<Suspicion>& suspicions) {
  Strings words;
  for (const auto suspicion : suspicions) {
    words.emplace_back(suspicion_words(suspicion));
  }
  return prose_list(words);
}

Sentences describe(const Unexplained& unexplained) {
  auto sentences = unexplained.told.sentences;
  auto& details = sentences.details;
  if (!unexplained.ruled_out.empty()) {
    details.push_back("ruled out: " + suspicions_text(unexplained.ruled_out));
  }
  if (!unexplained.not_checked.empty()) {
    details.push_back("not checked: " + suspicions_text(unexplained.not_checked));
  }
  if (unexplained.compiler_test.line > 0) {
    details.push_back(fmt::format("the #if at {} may give the compilers different code",
                                  brief_place(unexplained.compiler_test)));
  }
  if (unexplained.has_other_flags) {
    details.emplace_back("the variants have different flags");
  }
  sentences.hint = unexplained_hint(unexplained);
  return sentences;
}

}  // namespace twinptx::findings
