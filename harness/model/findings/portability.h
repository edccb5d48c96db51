// Source that only one compiler accepts or honours, and the spelling that both take.
#pragma once

#include <string>
#include <string_view>

#include "model/finding.h"
#include "support/text.h"

namespace twinptx::findings {

struct RejectedSource {
  std::string compiler;  // "clang-22.1"
  std::string other;     // which builds it
  std::string error;     // the compiler's own words
};
Sentences describe(const RejectedSource& rejected, const Finding& finding);

struct CompilerCrash {
  std::string compiler;
  std::string other;
  std::string activity;  // as the compiler tells it; may be empty
};
Sentences describe(const CompilerCrash& crash);

// An attribute or a pragma that changes device code under one compiler alone.
struct OneSidedHint {
  std::string_view word;      // that a source which uses it must hold
  std::string_view warning;   // a part of the one with which it is ignored
  std::string_view spelling;  // as users write it
  std::string_view loss;
  std::string_view cure;
};
std::span<const OneSidedHint> hints_ignored_by_clang();
std::span<const OneSidedHint> hints_ignored_by_nvcc();

struct IgnoredHint {
  std::string compiler;
  OneSidedHint hint;
};
Sentences describe(const IgnoredHint& ignored, const Finding& finding);

// What to write in place of the line, if the error is one that only one of the compilers gives.
// Otherwise empty.
std::string portable_spelling(std::string_view error, std::string_view source_line);

}  // namespace twinptx::findings
