// What is added to a mismatch or a fault once the source has been built in other ways.
#pragma once

#include <cstdint>
#include <string>

#include "model/finding.h"
#include "support/text.h"

namespace twinptx::findings {

// The sentences of a finding that another process has made, or that are to be added to.
struct Told {
  Sentences sentences;
};
Told as_told(const Finding& finding);
inline Sentences describe(const Told& told) { return told.sentences; }

// It comes of an undefined-behaviour finding.
struct ExplainedBy {
  Told told;
  Told cause;
  Location location;
};
Sentences describe(const ExplainedBy& explained);

// A case's mismatch that goes away under another schedule or with no fused multiply-add, or that
// an approximate instruction may explain. The finding's cause says which.
struct ExplainedOtherwise {
  Told told;
};
Sentences describe(const ExplainedOtherwise& explained, const Finding& finding);

// A finding with the compilers' warnings about the lines that lead to it.
struct WithWarnings {
  Told told;
  Strings warnings;
};
Sentences describe(const WithWarnings& warned);

enum class Suspicion : std::uint8_t {
  arithmetic,
  checked_operations,
  strict_aliasing,
  wrapping,
  locals,
  restrict_overlap,
  warnings,
};

// "strict aliasing and uninitialised locals"
std::string suspicions_text(const std::vector<Suspicion>& suspicions);

// The variants disagree, and nothing in the source was found to explain it.
struct Unexplained {
  Told told;
  std::vector<Suspicion> ruled_out;
  std::vector<Suspicion> not_checked;
  std::vector<Rule> other_findings;  // that may explain it
  Location compiler_test;            // an #if that gives the compilers different code
  bool has_other_flags = false;      // the variants' own flags differ
  // These three are for `reduce`.
  Strings inputs;
  std::string kernel;
  Strings options;
};
Sentences describe(const Unexplained& unexplained);

// For a mismatch whose source has not been looked at.
inline constexpr const char* unexamined_mismatch_hint =
    "undefined behaviour and a miscompile look the same; `twinptx crosscheck --on cpu --sanitize` "
    "on the sources tells them apart";

}  // namespace twinptx::findings
