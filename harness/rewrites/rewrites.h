// The table of rewrites. Each one proposes edits that may cure a finding; a trial decides.
// docs/fixes.md describes them. Adding one is a file in kinds/, a row and a test.
#pragma once

#include "rewrites/site.h"

namespace twinptx::rewrites {

struct Proposal {
  std::string title;  // "unroll the loops over `sums`"
  // A part that the cure does not need is dropped.
  std::vector<Edits> parts;
  // For the code as it was: they trap in a launch that breaks the new contract. No line moves.
  Edits preconditions;
};

// The likeliest and the smallest first. They exclude one another.
using Proposals = std::vector<Proposal>;

enum class Risk : std::uint8_t { none, contract, rounding };

struct Rewrite {
  std::string_view id;
  Proposals (*propose)(const Site&) = nullptr;
  std::vector<Rule> rules;      // that it may cure
  Risk risk = Risk::none;       // any other needs --unsafe
  bool is_last_resort = false;  // it is hard to read, or overrules the author
};

// In the order in which they are tried.
const std::vector<Rewrite>& rewrite_table();

// Its proposals, less the parts that cannot be applied and the proposals that repeat another.
Proposals proposals_of(const Rewrite& rewrite, const Site& site);

Edits edits_of(const std::vector<Edits>& parts);

}  // namespace twinptx::rewrites
