// What was tried on one cause, and the patch that passed its trial, if one did.
#pragma once

#include "model/finding.h"

namespace twinptx {

// As in a unified diff. Each line starts with ' ', '-' or '+', and has its own line ending.
struct PatchHunk {
  int old_start = 0;  // from 1, like the next
  int new_start = 0;
  std::vector<std::string> lines;
};

struct FilePatch {
  std::string file;
  std::vector<PatchHunk> hunks;
};

struct CuredFinding {
  OpenEnum<Rule> rule;
  std::string kernel;
  Location location;
};

struct Fix {
  OpenEnum<Rule> rule;
  Location location;
  std::vector<std::string> kernels;
  // These six are empty if no edit worked.
  std::string title;
  std::vector<std::string> rewrites;
  bool is_unsafe = false;
  std::string evidence;
  std::vector<CuredFinding> cures;
  std::vector<FilePatch> patches;
  std::vector<std::string> in_vain;  // each says what was tried, and why it failed
  std::vector<std::string> flags;    // that cure it in place of an edit, as Finding::remedies
};

// As `git apply` takes it.
std::string patch_text(const std::vector<FilePatch>& patches);

// The first with a patch that cures the finding, or null.
const Fix* fix_for(const Finding& finding, const std::vector<Fix>& fixes);

}  // namespace twinptx
