// What a run of `check` built, and what that says about the goldens of sources that it did not.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/facts.h"
#include "model/finding.h"
#include "policy/goldens/format.h"
#include "policy/goldens/store.h"

namespace twinptx::policy {

// What running one kernel has shown.
struct CostAgainstGolden {
  golden::KeptWork work;          // for its next golden
  std::optional<double> ratio;    // of the estimates, on the launches of the golden
  std::string obstacle;           // why there is none, though the golden has launches
  std::vector<Fact> unreached;    // whose code did not run in them
  std::vector<Finding> findings;  // slowdown and result-changed
};

// One source for one architecture under one variant, as it is today.
struct Snapshot {
  std::string source;  // as the report shows it
  std::string variant;
  golden::Key key;
  golden::Golden golden;
  std::map<std::string, CostAgainstGolden> costs;  // by kernel
};

struct Coverage {
  fs::path folder;  // of the goldens
  fs::path root;    // which their sources are relative to
  std::map<std::string, golden::VariantFolder> variant_folders;  // by variant
  Strings archs;
  std::vector<fs::path> scopes;  // the files and folders that were given
  std::set<fs::path> sources;    // that this or another shard built, as goldens name them
  std::set<fs::path> database_files;
  Strings kernel_globs;
  Strings of_other_jobs;  // architectures and compilers that, by the config, it need not build
  bool has_database = false;
  bool has_base = false;  // which stands in for goldens that there are none of
  bool is_whole_project = false;
  bool covers_config = false;        // the inputs hold all of the config's sources
  bool inputs_choose_archs = false;  // neither the command line nor the config names any
  // Where the goldens of a library's members lie under other names, until an update moves them.
  std::map<golden::Key, golden::Key> moved;
};

// Where the golden that belongs at `key` is to be read.
golden::Key stored_key(const golden::Key& key, const Coverage& coverage);

struct Snapshots {
  std::vector<Snapshot> all;
  Coverage coverage;
};

// The goldens of sources that were not built.
struct Leftovers {
  std::vector<golden::Key> gone;         // the run looked for the source, and it is not there
  std::vector<golden::Key> unvisited;    // the source may be there, but is no part of the project
  std::vector<golden::Key> passed_over;  // it is in a folder that was given, whose search skips it
  // These two lie outside the inputs, and so may belong to another build.
  std::vector<golden::Key> unlisted;  // by the compile database
  std::vector<golden::Key> absent;
};

// One for each ready-made file if only sources were built, and the other way round.
std::vector<golden::Key> goldens_of_absent_kind(const Coverage& coverage);

// Those that have goldens there, and for which no input was built, though it would have been.
Strings architectures_without_inputs(const golden::VariantFolder& variant_folder,
                                     const Coverage& coverage);

Leftovers find_leftovers(const golden::VariantFolder& variant_folder, const std::string& arch,
                         const Coverage& coverage);

}  // namespace twinptx::policy
