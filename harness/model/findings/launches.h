// The findings that come of launches which twinptx has invented or completed.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "model/finding.h"
#include "model/findings/cases.h"

namespace twinptx::findings {

// The first value that two variants, or two commits, left different.
struct UnequalValue {
  VariantPair variants;
  std::string element;  // "out[17]"
  std::array<std::string, 2> values;
  std::int64_t count = 0;    // of the values that differ
  std::int64_t written = 0;  // of all that either wrote
  bool is_against_base = false;
};
Sentences describe(const UnequalValue& unequal, const Finding& finding);

// Likewise in the launch of a bug report, which names the compilers itself.
struct ReplayedMismatch {
  VariantPair variants;
  std::string element;
  std::array<std::string, 2> values;
};
Sentences describe(const ReplayedMismatch& mismatch, const Finding& finding);

// A kernel that ends at the base, and takes far more steps now without ending.
struct UnfinishedLaunch {
  std::uint64_t steps = 0;
};
Sentences describe(const UnfinishedLaunch& unfinished);

// Another finding, with the launch that shows it.
struct InLaunch {
  FindingValues values;
  std::string launch;  // "grid=3 block=128 n=370"
  bool is_stated = false;
  std::string clean_base;  // the variant under which the same launch has no such finding
};
Sentences describe(const InLaunch& shown, const Finding& finding);

}  // namespace twinptx::findings
