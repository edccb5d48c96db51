// What twinptx asks of the launcher, and what it gets back. The launcher is a process of its own,
// `lib/twinptx/launcher ORDERS OUTCOMES`, so that no kernel can take twinptx down. Both files are
// JSON. Both sides come from one build, so this is no stored format.
#pragma once

#include <twinptx/values.h>

#include <optional>
#include <string>
#include <vector>

#include "launches/fixed_launch.h"
#include "model/code_tools.h"
#include "model/counts.h"
#include "model/declared_types.h"
#include "model/finding.h"
#include "model/launch_report.h"
#include "model/launch_site.h"
#include "model/schedule.h"
#include "support/text.h"

namespace twinptx::launches {

// One variant's code, of the working tree or of the base.
struct SideOrder {
  std::string variant;
  Strings ptx_files;  // the unit, and then those that it is linked with
  Strings system_folders;
  bool contracts = true;  // its ptxas fuses multiplications with additions
  bool is_base = false;
  int base_side = -1;        // the same variant at the base
  bool has_ptx = true;       // or else its file is an outline, and only the SASS runs
  std::string missing_sass;  // why it has no cubin, if it was meant to have one
  CodeToolPaths tools;
  bool is_experiment = false;  // it takes no part in the search, and only repeats launches
};

// What the source says of a kernel.
struct KernelSource {
  std::string symbol;       // empty if this side lacks the kernel
  Strings parameter_names;  // empty if they are not known
  std::vector<LaunchSite> sites;
  Strings kept_launches;  // of its golden, in the form of work/kept_launch.h
};

struct Statement {
  std::string text;  // as parse_stated_launch takes it
  Location location;
};

// Which of a kernel's launches run once more, under the sides that are experiments. Those that have
// a mismatch or a fault are troubled, and each choice takes in those before it.
enum class Repeats : std::uint8_t { none, troubled, stated, all };

struct KernelOrder {
  std::string name;
  std::vector<KernelSource> sides;
  std::vector<Statement> statements;  // with none, a launch is invented
  FixedLaunch replayed;               // for Goal::replay
  Repeats repeats = Repeats::none;
};

// `count` compares results only with those of the base. `fix` lists the launches that `compare`
// would make, and `replay` makes one such launch.
enum class Goal : std::uint8_t { compare, count, fix, replay, compare_on_gpu, time_on_gpu };

inline bool needs_gpu(Goal goal) { return goal >= Goal::compare_on_gpu; }

struct LaunchSettings {
  Goal goal = Goal::compare;
  std::uint64_t seed = 0;
  bool check_races = true;
  int flag_schedules = usual_flag_schedules;
  ExecutedCode code = ExecutedCode::ptx;
  Tolerance tolerance;
  std::uint64_t stated_steps = 0;  // the limit for a stated launch; 0 for the usual one
  bool writes_cases = false;
  bool holds_kept_clean = false;  // a race or a fault in a golden's clean launch is an error
  int rounds = 0;                 // these two are for Goal::time_on_gpu
  int samples = 0;
};

struct LaunchOrders {
  LaunchSettings settings;
  std::vector<SideOrder> sides;
  DeclaredTypes types;  // of the working tree; empty unless libclang was asked
  DeclaredTypes base_types;
  std::vector<KernelOrder> kernels;
};

// Like the PTX, it lies in the folder in which the launcher starts.
inline std::string cubin_file(std::size_t side) { return std::to_string(side) + ".cubin"; }

// Likewise the text of all its code, if twinptx has disassembled that already.
inline std::string disassembly_file(std::size_t side) { return std::to_string(side) + ".sass"; }

struct TimedLaunch {
  std::string launch;  // in words
  bool is_stated = false;
  Strings variants;
  std::vector<std::vector<std::vector<double>>> samples_us;  // by variant and round
};

// It does not suit the kernel, or its launch could not be run.
struct StatementFailure {
  Location location;
  std::string message;
  std::string hint;
};

struct RepeatedLaunch {
  std::size_t launch = 0;  // in KernelOutcome::launches
  bool is_troubled = false;
  std::vector<Finding> findings;
  std::string obstacle;  // why it did not run to its end or to a fault
};

struct KernelOutcome {
  std::string name;
  Location location;
  std::vector<LaunchReport> launches;
  std::vector<Finding> findings;
  std::string not_run;  // why, if there is no launch
  Strings not_checked;  // each reads on from "not checked: "
  std::vector<StatementFailure> failures;
  bool has_open_regions = false;
  std::string case_text;
  std::vector<FixedLaunch> fixed_launches;
  Replayed replayed;
  std::vector<TimedLaunch> timings;
  std::vector<CountedWork> work;       // in `launches`
  std::vector<CountedWork> kept_work;  // in those of a golden, if they are others
  double search_seconds = 0;
  std::vector<RepeatedLaunch> repeats;
};

std::string orders_text(const LaunchOrders& orders);
LaunchOrders parse_orders(std::string_view text);
std::string outcomes_text(const std::vector<KernelOutcome>& outcomes);
std::vector<KernelOutcome> parse_outcomes(std::string_view text);
// For the cache.
std::string types_text(const DeclaredTypes& types);
DeclaredTypes parse_types(std::string_view text);

}  // namespace twinptx::launches
