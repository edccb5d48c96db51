// Everything that one run learned. Every output format is a pure function of this.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/case_result.h"
#include "model/cost.h"
#include "model/facts.h"
#include "model/failure.h"
#include "model/finding.h"
#include "model/fix.h"
#include "model/kernel_code.h"
#include "model/kernel_diff.h"
#include "model/launch_report.h"
#include "model/limit.h"
#include "model/platform.h"
#include "model/timing.h"

namespace twinptx {

// The name under which ready-made code is reported.
inline constexpr std::string_view prebuilt_variant = "prebuilt";

struct VariantInfo {
  std::string name;
  OpenEnum<CompilerFamily> compiler;
  std::string version;
  std::string ptxas_version;
  std::vector<std::string> flags;  // those of this variant alone
  std::string base_of;             // the variant whose base commit this one builds, if any
};

struct VariantFacts {
  std::string variant;
  KernelFacts facts;
};

struct KernelReport {
  std::string name;  // canonical and demangled
  std::string source;
  std::string arch;
  std::vector<VariantFacts> variants;
  Location location;  // where its body starts, if that is in the user's code
};

// One of the pieces into which --shard cuts a job.
struct Shard {
  int index = 1;  // from 1
  int count = 1;
  std::string job;                        // a digest that the pieces of one job share
  std::string commit;                     // of the checkout; empty if unknown
  std::vector<std::string> kernel_globs;  // each must match a kernel in some shard
  // About entries of the config that met nothing here. They hold if every shard has them.
  std::vector<Finding> unmatched;
};

// The commands that give a report. `report` is that of a merger of different ones.
enum class Subcommand : std::uint8_t {
  none,
  compare,
  check,
  diff,
  crosscheck,
  run,
  bench,
  report,
  profile,
  fix
};

inline std::span<const std::string_view> enum_names(Subcommand /*unused*/) {
  static constexpr std::string_view names[] = {"",    "compare", "check",  "diff",    "crosscheck",
                                               "run", "bench",   "report", "profile", "fix"};
  return names;
}

struct Report {
  OpenEnum<Subcommand> command;
  std::vector<VariantInfo> variants;
  std::vector<KernelReport> kernels;
  std::vector<Finding> findings;
  std::vector<KernelDiff> diffs;
  std::vector<CaseResult> cases;
  std::vector<LaunchReport> launches;  // those of one kernel stand together
  std::vector<KernelCost> costs;       // likewise
  std::vector<Timing> timings;
  std::vector<std::string> tried_kernels;     // those for which a launch was sought
  std::vector<std::string> launched_kernels;  // those that cases and programs ran
  std::vector<std::string> watched_kernels;   // those that ran under all of the emulator's checks
  bool has_huge_allocation = false;           // a program that ran had one that no int can index
  std::vector<Failure> failures;
  Limits not_checked;
  std::vector<std::string> remarks;  // such as which goldens were used or written
  std::optional<Shard> shard;
  // A file's path within its repository, where the report calls the file something else.
  std::map<std::string, std::string> repository_paths;
  std::vector<Excerpt> excerpts;
  std::vector<KernelCode> listings;
  std::vector<Fix> fixes;
  std::string patch;  // of `fix`: all of them together
};

}  // namespace twinptx
