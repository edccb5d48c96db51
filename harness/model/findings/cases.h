// The result-mismatch findings about test cases, and the needs-gpu finding.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/finding_values.h"
#include "support/text.h"

namespace twinptx::findings {

// The names of two variants that were compared.
struct VariantPair {
  std::string left;
  std::string right;
};

struct FailedCase {
  std::string variant;
  std::string account;  // the test's own, of any number of lines
};

struct AbsentCase {
  std::string name;
  std::string variant;
};

struct SkippedCase {
  std::string name;
  std::string ran_under;
  std::string skipped_under;
  std::string reason;
};

enum class CaseArrays : std::uint8_t { inputs, outputs };

// The first input or output that two variants did not make alike, so that no values were compared.
struct UnlikeArrays {
  CaseArrays arrays = CaseArrays::inputs;
  VariantPair variants;
  std::optional<std::string> left;  // its form; empty if that variant made no more
  std::optional<std::string> right;
};

struct UnequalOutput {
  std::string name;
  VariantPair variants;
  // These three are those of its ArrayComparison, which a case prints too when it fails.
  std::string summary;
  Strings elements;
  bool is_rounding = false;
};

// The first of several findings of one cause at one line.
struct Repeated {
  FindingValues first;
  std::int64_t more = 0;
};

// Two variants agree on the emulator, but only one of them used these approximate instructions.
struct NeedsGpu {
  std::string variant;
  std::string other;
  Strings opcodes;
};

Sentences describe(const FailedCase& failed);
Sentences describe(const AbsentCase& absent);
Sentences describe(const SkippedCase& skipped);
Sentences describe(const UnlikeArrays& unlike);
Sentences describe(const UnequalOutput& output);
Sentences describe(const Repeated& repeated, const Finding& finding);
Sentences describe(const NeedsGpu& needs);

}  // namespace twinptx::findings
