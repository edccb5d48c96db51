// Findings that rest on the counts of a run, and what the compilers say about speed.
#pragma once

#include "model/cost.h"
#include "model/finding.h"

namespace twinptx::findings {

// The finding's cause says what the reference is, and its cost is the ratio.
struct EstimatedSlowdown {
  std::string reference;               // a variant, or empty for the golden
  Resource resource = Resource::none;  // whose time has grown most
  std::string count;                   // the name of the count that has grown most with it
  std::int64_t before = 0;
  std::int64_t after = 0;
  // Of the finding that explains it, if one does.
  Rule explaining_rule = Rule::none;
  std::string explanation;
  std::string advice;
};
Sentences describe(const EstimatedSlowdown& slowdown, const Finding& finding);

// The finding's rule says what the lines do.
struct DearLines {
  double factor = 0;         // how many times the least they take of what the rule is about
  std::string rival;         // the variant that takes the least, if it takes one to tell
  double latency_ratio = 1;  // of a warp's life to that under the rival
  bool has_loads = false;
  bool has_stores = false;
};
Sentences describe(const DearLines& lines, const Finding& finding);

struct CompilerRemark {
  std::string tool;  // "ptxas"
  std::string text;
};
Sentences describe(const CompilerRemark& remark, const Finding& finding);

// Where only digests were compared.
struct ChangedResults {
  std::string reference;  // a variant, or empty for the golden
};
Sentences describe(const ChangedResults& results);

}  // namespace twinptx::findings
