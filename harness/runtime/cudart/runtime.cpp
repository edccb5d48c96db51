#include "runtime/cudart/runtime.h"

#include <cstdio>

#include "results/emulator_hooks.h"
#include "runtime/cudart/properties.h"

namespace twinptx::cudart {
namespace {

emulator::Settings ordered_settings() {
  emulator::Settings settings{.seed = orders().seed,
                              .check_races = orders().check_races,
                              .track_stores = orders().watched_region != 0,
                              .multiprocessors = multiprocessors,
                              .system_folders = orders().system_folders};
  if (orders().loop_limit != 0) {
    settings.loop_limit = orders().loop_limit;
  }
  settings.print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); };
  settings.print_error = [](std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
  };
  return settings;
}

std::string describe_crash(std::uint64_t address) {
  if (!runtime().running_kernel.empty()) {
    return fmt::format(
        "the emulator was running kernel {}; unless the program had damaged the "
        "host's heap, this is a fault in twinptx",
        runtime().running_kernel);
  }
  const auto* const hit = runtime().context ? context().device.find_allocation(address) : nullptr;
  if (hit == nullptr) {
    return "";
  }
  return fmt::format("host code used a device pointer: offset {} of {}", address - hit->address,
                     hit->name.empty() ? fmt::format("allocation {}", hit->number) : hit->name);
}

std::vector<Finding> all_findings() {
  auto findings = runtime().journal.findings;
  if (runtime().context) {
    append(findings, context().device.findings());
  }
  return findings;
}

void save_journal() {
  auto journal = runtime().journal;
  journal.findings = all_findings();
  write_journal(journal_folder(), journal);
}

void flush_journal() {
  if (!is_forked()) {
    const std::scoped_lock lock(runtime().mutex);
    guarded(save_journal);
  }
}

std::vector<AddressRange> emulator_ranges() {
  const std::scoped_lock lock(runtime().mutex);
  // No wider than needed, since integers that fall inside count as pointers.
  std::vector<AddressRange> ranges{{emulator::heap_window, std::uint64_t{1} << 34}};
  for (const auto window : {emulator::shared_window, emulator::local_window,
                            emulator::parameter_window, emulator::function_window}) {
    ranges.push_back({window, 1 << 24});
  }
  for (const auto* allocation : context().device.allocations()) {
    if (!allocation->name.empty()) {
      ranges.push_back({allocation->address, allocation->bytes});
    }
  }
  return ranges;
}

}  // namespace

Context::Context()
    : device(ordered_settings()),
      limits{{cudaLimitStackSize, 1024},
             {cudaLimitPrintfFifoSize, 1 << 20},
             {cudaLimitMallocHeapSize, device.settings().heap_bytes},
             {cudaLimitDevRuntimeSyncDepth, 2},
             {cudaLimitDevRuntimePendingLaunchCount, 2048},
             {cudaLimitMaxL2FetchGranularity, 64},
             {cudaLimitPersistingL2CacheSize, 0}} {}

Runtime& runtime() {
  // Never destroyed: a program's own destructors still call the runtime.
  static auto* const state = [] {
    write_journal(journal_folder(), {});
    record_crashes(describe_crash);
    std::atexit(flush_journal);
    return new Runtime;
  }();
  return *state;
}

Context& context() {
  if (!runtime().context) {
    runtime().context = std::make_unique<Context>();
  }
  return *runtime().context;
}

void save_news() {
  auto& journal = runtime().journal;
  const auto findings = all_findings();
  static std::ptrdiff_t known_races = 0;
  const auto races = std::ranges::count(findings, "data-race", &Finding::rule);
  if (std::exchange(known_races, races) != races) {
    journal.last_racy_launch = journal.launches;
  }
  // A finding may begin as a warning and become an error.
  const auto now = std::make_tuple(
      findings.size(), std::ranges::count(findings, Severity::error, &Finding::severity),
      journal.approximations.size(), journal.watched_kernels.size(), journal.called_runtime,
      journal.launches > 0, journal.faulted, journal.contracted);
  if (static std::remove_const_t<decltype(now)> known; std::exchange(known, now) != now) {
    save_journal();
  }
}

void reset_context() {
  auto& state = runtime();
  if (!state.context) {
    return;
  }
  append(state.journal.findings, context().device.findings());
  state.context.reset();
  if (state.fault != cudaSuccess) {
    state.fault = cudaErrorDevicesUnavailable;
    state.fault_is_seen = true;
  }
  // The program asks only once for the addresses of its __managed__ variables.
  for (const auto& binary : state.registry.binaries) {
    if (binary.has_managed_pointers) {
      context().modules.load(binary);
    }
  }
}

cudaError_t after_waiting() {
  runtime().fault_is_seen = runtime().fault != cudaSuccess;
  return runtime().fault;
}

extern "C" const EmulatorHooks twinptx_emulator_hooks;
const EmulatorHooks twinptx_emulator_hooks{
    .take_approximations =
        [] {
          const std::scoped_lock lock(runtime().mutex);
          return std::exchange(runtime().new_approximations, {});
        },
    .contents = [](std::uint64_t address) -> char* {
      const std::scoped_lock lock(runtime().mutex);
      const auto* const home = context().device.find_allocation(address);
      return home ? reinterpret_cast<char*>(home->data) + (address - home->address) : nullptr;
    },
    .last_store =
        [](std::uint64_t address) {
          const std::scoped_lock lock(runtime().mutex);
          return context().device.last_store(address).value_or(Location{});
        },
    .opaque_ranges = emulator_ranges,
    .fault = []() -> int { return runtime().fault; }};

}  // namespace twinptx::cudart
