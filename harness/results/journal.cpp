#include "results/journal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>

#include "results/json_types.h"
#include "support/descriptor.h"

namespace twinptx {

namespace findings {

// No number of the JSON library has 128 bits, so `bytes` goes as its two halves.
// NOLINTBEGIN(misc-use-internal-linkage): the library finds these by their namespace
void to_json(Json& json, const RefusedOverrun& overrun) {
  json = {static_cast<std::uint64_t>(overrun.bytes >> 64),
          static_cast<std::uint64_t>(overrun.bytes), overrun.offset, overrun.allocation_bytes};
}

void from_json(const Json& json, RefusedOverrun& overrun) {
  const auto word = [&](std::size_t index) { return json.at(index).get<std::uint64_t>(); };
  overrun = {(static_cast<unsigned __int128>(word(0)) << 64) | word(1), word(2), word(3)};
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace findings

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Orders, capability, seed, check_races, contract, loop_limit,
                                   system_folders, code, tools, is_compared, counts, digests_memory,
                                   traced, kernels_allocate, uses_other_fill, last_launch,
                                   watched_region, watched_offset, flag_schedules)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stop, message, hint, stack, signal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RefusedLaunch, kernel, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RefusedCall, reason, stack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Refusals, launches, unread_launches, overruns, calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Journal, called_runtime, launches, last_racy_launch, faulted,
                                   contracted, approximations, watched_kernels, paused_kernels,
                                   kernels_by_code, not_checked, unchecked_sass, sass_capabilities,
                                   findings, counted, has_race_in_own_schedule, has_huge_allocation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CountedRun, kernels, obstacle)

namespace {

// A process id alone would not do: it survives exec, and is used again.
fs::path own_file(const fs::path& folder, std::string_view kind, std::string_view suffix) {
  static const auto birth = std::chrono::steady_clock::now().time_since_epoch().count();
  return folder / fmt::format("{}-{}-{}{}", kind, birth, getpid(), suffix);
}

void write_for_process(const fs::path& folder, std::string_view kind, const Json& json) {
  write_file(own_file(folder, kind, ".json"), json_lines(json));
}

constexpr std::size_t kernel_name_bytes = 256;

// Mapped, so that a launch costs no system call.
char* map_zeros(const fs::path& path, std::size_t bytes) {
  write_file(path, std::string(bytes, '\0'));
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  auto* const start = mmap(nullptr, bytes, PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) {
    throw Error("cannot write {}: {}", path, errno_text());
  }
  return static_cast<char*>(start);
}

void add_process(Journal& all, const Journal& one) {
  all.loaded_emulator = true;
  all.called_runtime = all.called_runtime || one.called_runtime;
  all.launches += one.launches;
  all.last_racy_launch = std::max(all.last_racy_launch, one.last_racy_launch);
  all.has_race_in_own_schedule = all.has_race_in_own_schedule || one.has_race_in_own_schedule;
  all.faulted = all.faulted || one.faulted;
  all.contracted = all.contracted || one.contracted;
  all.has_huge_allocation = all.has_huge_allocation || one.has_huge_allocation;
  append(all.approximations, one.approximations);
  append(all.watched_kernels, one.watched_kernels);
  append(all.paused_kernels, one.paused_kernels);
  all.kernels_by_code.insert(one.kernels_by_code.begin(), one.kernels_by_code.end());
  append(all.not_checked, one.not_checked);
  all.unchecked_sass.insert(one.unchecked_sass.begin(), one.unchecked_sass.end());
  all.sass_capabilities.insert(one.sass_capabilities.begin(), one.sass_capabilities.end());
  append(all.findings, one.findings);
  for (const auto& [kernel, work] : one.counted) {
    const auto [known, is_new] = all.counted.try_emplace(kernel, work);
    for (const auto& launch : is_new ? std::span<const LaunchCounts>() : work.counts) {
      add_launch(launch, known->second.counts);
    }
  }
}

void add_stop(Journal& all, const Stop& stop, const fs::path& its_journal) {
  // abort() is a way to exit, as in a death test, and so the business of the parent.
  if (stop.signal != 0 && stop.signal != SIGABRT && is_file(its_journal)) {
    all.cut_short = fmt::format("crashed with signal {} ({})", stop.signal, strsignal(stop.signal));
  }
  if (!all.stop || all.stop->signal != 0) {
    all.stop = stop;
  }
}

}  // namespace

void write_orders(const fs::path& folder, const Orders& orders) {
  write_file(folder / "orders.json", json_lines(orders));
}

Orders read_orders(const fs::path& folder) { return read_scratch<Orders>(folder / "orders.json"); }

void write_journal(const fs::path& folder, const Journal& journal) {
  write_for_process(folder, "emulator", journal);
}

void write_stop(const fs::path& folder, const Stop& stop) {
  write_for_process(folder, "stop", stop);
}

void write_refusals(const fs::path& folder, const Refusals& refusals) {
  write_for_process(folder, "refusals", refusals);
}

void mark_running_kernel(const fs::path& folder, const std::string& name) {
  static auto* const mapped = map_zeros(own_file(folder, "kernel", ""), kernel_name_bytes);
  mapped[name.copy(mapped, kernel_name_bytes - 1)] = '\0';
}

void mark_waiting_launches(const fs::path& folder, bool has_any) {
  static auto* const mapped = map_zeros(own_file(folder, "waiting", ""), 1);
  *mapped = has_any ? '1' : '\0';
}

void mark_journal_lost(const fs::path& folder) { unlink((folder / "orders.json").c_str()); }

Journal read_journal(const fs::path& folder) {
  if (!is_file(folder / "orders.json")) {
    throw Error("the program could not record what it did in {}", folder)
        .hint("if the disk is full, point TMPDIR at a folder with more room");
  }
  Journal journal;
  bool has_waiting_launches = false;
  for (const auto& file : list_folder(folder)) {
    const auto name = file.filename().string();
    if (name.starts_with("emulator-")) {
      add_process(journal, read_scratch<Journal>(file));
    } else if (name.starts_with("kernel-")) {
      const std::string kernel(before(read_file(file), {"\0", 1}));
      if (!kernel.empty()) {
        journal.cut_short = "ended during kernel " + kernel;
      }
    } else if (name.starts_with("waiting-")) {
      has_waiting_launches = has_waiting_launches || read_file(file) == "1";
    } else if (name.starts_with("refusals-")) {
      const auto refusals = read_scratch<Refusals>(file);
      append(journal.refusals.launches, refusals.launches);
      append(journal.refusals.unread_launches, refusals.unread_launches);
      append(journal.refusals.overruns, refusals.overruns);
      append(journal.refusals.calls, refusals.calls);
    } else if (name.starts_with("stop-")) {
      add_stop(journal, read_scratch<Stop>(file), folder / replace_all(name, "stop-", "emulator-"));
    }
  }
  // No launch starts after a fault.
  if (has_waiting_launches && !journal.faulted && journal.cut_short.empty()) {
    journal.cut_short = "ended with a launch that had yet to run";
  }
  return journal;
}

std::string counted_run_text(const CountedRun& run) { return json_lines(run); }

CountedRun parse_counted_run(std::string_view text) { return Json::parse(text).get<CountedRun>(); }

bool has_exact_approximations(const Orders& orders, const Journal& journal) {
  return is_measured(orders.capability) &&
         std::ranges::all_of(journal.sass_capabilities, is_measured);
}

}  // namespace twinptx
