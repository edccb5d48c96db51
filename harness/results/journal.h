// What twinptx and the libraries that it loads into a program tell each other. It lies in the
// folder that TWINPTX_JOURNAL names, and each file appears by rename, so it survives a crash.
//
//   orders.json       from twinptx: how to run. A process that cannot write here removes it
//   emulator-ID.json  from each process that loaded the emulator: what ran and what was found
//   kernel-ID         the name of the kernel that is running, if any, up to a zero byte
//   waiting-ID        holds "1" while a launch has yet to start
//   refusals-ID.json  the calls that the runtime refused
//   stop-ID.json      why a process could not go on
//
// Both sides come from one build, so this is no stored format.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/code_tools.h"
#include "model/counts.h"
#include "model/finding.h"
#include "model/findings/host_calls.h"
#include "model/schedule.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx {

inline constexpr const char* journal_variable = "TWINPTX_JOURNAL";

inline constexpr std::string_view main_thread = "main";

// A launch or an allocation, as every run of a program calls it: by the thread of the host that
// made it, and its number among those of that thread.
struct ThreadOrdinal {
  std::string thread;       // empty for a variable
  std::int64_t number = 0;  // from 1; 0 for none

  bool operator==(const ThreadOrdinal&) const = default;
};

struct Orders {
  int capability = 90;  // of the emulated GPU: 10 * major + minor
  std::uint64_t seed = 0;
  bool check_races = true;
  int flag_schedules = usual_flag_schedules;
  bool contract = true;          // ptxas would fuse multiplications with additions
  std::uint64_t loop_limit = 0;  // 0 for the emulator's own
  Strings system_folders;
  ExecutedCode code = ExecutedCode::ptx;
  CodeToolPaths tools;
  bool is_compared = false;     // with another variant
  bool counts = false;          // for Journal::counted; needs ExecutedCode::sass
  bool digests_memory = false;  // before and after each launch that is counted

  bool traced = false;            // see results/trace.h
  bool kernels_allocate = false;  // they call malloc or new
  bool uses_other_fill = false;   // for new device memory
  // A traced program ends after this one. With no thread, the launches of all threads count.
  ThreadOrdinal last_launch;
  // After `last_launch`, the trace says which line last stored to this byte.
  ThreadOrdinal watched_region;
  std::uint64_t watched_offset = 0;
};

struct HostFrame {
  std::string file;          // the executable or shared library
  std::uint64_t offset = 0;  // of the call, as addr2line takes it

  bool operator==(const HostFrame&) const = default;
};
using HostStack = std::vector<HostFrame>;  // innermost first

struct Stop {
  std::string message;
  std::string hint;
  HostStack stack;
  int signal = 0;  // of a crash in the program's host code, which is no limit of ours
};

struct RefusedLaunch {
  std::string kernel;
  std::string reason;  // the runtime's own words

  bool operator==(const RefusedLaunch&) const = default;
};

struct RefusedCall {
  std::string reason;
  HostStack stack;

  bool operator==(const RefusedCall&) const = default;
};

// The calls that the runtime answered with an error. Repeats are left out.
struct Refusals {
  std::vector<RefusedLaunch> launches;
  // Those made with <<<>>>, if the program has not asked for the last error since.
  std::vector<RefusedLaunch> unread_launches;
  std::vector<findings::RefusedOverrun> overruns;
  std::vector<RefusedCall> calls;  // all others
};

// The names of the kernels that ran, by the digest of their file's code.
using KernelsByCode = std::map<std::string, Strings>;

struct Journal {
  bool called_runtime = false;  // beyond registering its kernels
  std::int64_t launches = 0;
  std::int64_t last_racy_launch = 0;      // the last one that brought a new race
  bool has_race_in_own_schedule = false;  // and not only in those that were tried besides
  bool faulted = false;                   // a launch ended early
  bool contracted = false;                // a multiplication was fused with an addition
  bool has_huge_allocation = false;       // a kernel could reach one that no int can index
  Strings approximations;                 // opcodes that ran, and whose bits depend on the GPU
  Strings watched_kernels;                // those that ran with all checks on
  Strings paused_kernels;                 // those that waited for the host
  KernelsByCode kernels_by_code;
  Strings not_checked;
  // By kernel: why its SASS was not held to its PTX.
  std::map<std::string, std::string> unchecked_sass;
  std::set<int> sass_capabilities;  // of the SASS that ran
  std::vector<Finding> findings;
  std::map<std::string, CountedWork> counted;  // by counted_name; only once the process has ended

  // The rest is not written by write_journal.
  bool loaded_emulator = false;
  Refusals refusals;
  std::optional<Stop> stop;
  std::string cut_short;  // how a process ended amid its work: "ended during kernel k"
};

// Whether approximate instructions gave the very bits of the GPUs that the run stands for.
bool has_exact_approximations(const Orders& orders, const Journal& journal);

// What the cache keeps of a journal.
struct CountedRun {
  std::map<std::string, CountedWork> kernels;
  std::string obstacle;  // what ended it early
};
std::string counted_run_text(const CountedRun& run);
CountedRun parse_counted_run(std::string_view text);

void write_orders(const fs::path& folder, const Orders& orders);
Orders read_orders(const fs::path& folder);

// These are for the calling process.
void write_journal(const fs::path& folder, const Journal& journal);
void write_stop(const fs::path& folder, const Stop& stop);
void write_refusals(const fs::path& folder, const Refusals& refusals);
// An empty name means that the kernel has ended.
void mark_running_kernel(const fs::path& folder, const std::string& name);
void mark_waiting_launches(const fs::path& folder, bool has_any);
// Needs no room on the disk, and makes read_journal throw.
void mark_journal_lost(const fs::path& folder);

// Of all processes together.
Journal read_journal(const fs::path& folder);

}  // namespace twinptx
