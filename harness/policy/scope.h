// What a run looked at, and whose decisions apply to it. An entry that meets nothing is stale only
// if the run could have met it.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "model/policy.h"
#include "model/report.h"
#include "source/extent.h"
#include "support/files.h"

namespace twinptx::policy {

// The user's own files, as a report shows them.
struct UserFiles {
  std::set<std::string> with_code;       // those that gave device code
  std::set<std::string> headers;         // all that were read
  std::set<std::string> system_headers;  // but for these, which -isystem found
  std::set<std::string> behind_cubins;   // the sources that ready-made code without PTX names
  // Kernels under one variant, where that has them in another place than the report gives.
  std::vector<KernelReport> other_definitions;
  // As the compiler opened them, where they hold "..": behind a link, the name leads elsewhere.
  std::map<std::string, fs::path> paths;
  // The first build that read each, which settles what its comments cover.
  std::map<std::string, std::shared_ptr<const source::BuildContext>> builds;
  // What a config may also call a member of a library: "libk.so#2" for "libk.so(scan)".
  std::map<std::string, std::string> aliases;
};

struct Scope {
  Policy policy;
  fs::path config_file;  // empty if there is none
  UserFiles files;
  std::vector<std::string> inputs;
  bool has_project = false;          // the config lists sources
  bool covers_project = false;       // the inputs hold all of those, given or not
  bool has_all_kernels = true;       // no glob chose among them
  bool has_globs_of_config = false;  // those that chose, if any, are the config's own
  bool ran_rules = true;
  std::string base;  // the revision of --base
};

}  // namespace twinptx::policy
