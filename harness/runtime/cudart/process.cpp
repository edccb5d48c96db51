#include "runtime/cudart/process.h"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "runtime/common/orders.h"
#include "runtime/common/refusals.h"
#include "runtime/common/stop.h"
#include "runtime/cudart/errors.h"
#include "runtime/cudart/exports.h"
#include "runtime/cudart/occupancy.h"
#include "toolchain/code_tools.h"

namespace twinptx::runtime::cudart {
namespace {

thread_local int call_depth = 0;

std::vector<Finding> all_findings() {
  if (!process().device) {
    return {};
  }
  return process().device->findings();
}

emulator::Settings emulator_settings() {
  emulator::Settings settings{
      .seed = orders().seed,
      .check_races = orders().check_races && orders().code != ExecutedCode::sass,
      .check_overlaps = orders().check_races,
      .flag_schedules = orders().flag_schedules,
      .track_stores = orders().watched_region.number != 0,
      .log_pages = orders().traced,
      .checks_sass = orders().code == ExecutedCode::both,
      .counts = orders().counts,
      .drops_idle_approximations = orders().is_compared && !is_measured(orders().capability),
      .contract = orders().contract,
      .system_folders = orders().system_folders};
  settings.tools = toolchain::make_code_tools(orders().tools);
  if (orders().loop_limit != 0) {
    settings.loop_limit = orders().loop_limit;
  }
  settings.print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); };
  settings.print_error = [](std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
  };
  return settings;
}

Observers journal_observers() {
  Observers observers;
  observers.kernel_starts = [](const Kernel& kernel) {
    process().journal.kernel_starts(kernel);
    process().journal.note_allocations(the_device().memory());
    process().work.kernel_starts(the_device());
  };
  observers.kernel_submitted = [] { process().journal.kernel_submitted(); };
  observers.child_submitted = [] { process().journal.child_submitted(); };
  observers.kernel_pauses = [](const Kernel& kernel) { process().journal.kernel_pauses(kernel); };
  observers.kernel_ended = [](const Kernel& kernel, const emulator::LaunchResult& result) {
    process().work.kernel_ended(kernel, result, the_device());
    process().journal.kernel_ended(kernel, result, all_findings());
  };
  observers.overrun = [](const findings::RefusedOverrun& overrun) {
    note_overrun(overrun);
    process().is_error_explained = true;
  };
  observers.lacks_registers = [](const Kernel& kernel) {
    process().journal.lacks_registers(kernel);
  };
  return observers;
}

int occupancy_of_launch(const Kernel& kernel, const LaunchConfiguration& launch) {
  const auto threads = static_cast<int>(launch.block[0] * launch.block[1] * launch.block[2]);
  return blocks_per_multiprocessor(the_device(), kernel, threads, launch.dynamic_shared_bytes)
      .value_or(0);
}

void start_host_node(HostCall call, std::shared_ptr<Mark> returned) {
  process().pacer.start_host_function(call, std::move(returned));
}

std::string describe_crash(std::uint64_t address) {
  if (const auto& kernel = process().journal.running_kernel();
      !kernel.empty() && process().device->paused_kernel() == nullptr) {
    return fmt::format(
        "the emulator was running kernel {}; unless the program had damaged the "
        "host's heap, this is a fault in twinptx",
        kernel);
  }
  if (!process().device) {
    return "";
  }
  const auto* const allocation = process().device->memory().find(address);
  if (allocation == nullptr) {
    return "";
  }
  auto name = allocation->name;
  if (name.empty()) {
    name = fmt::format("allocation {}", allocation->number);
  }
  return fmt::format("host code used a device pointer: offset {} of {}",
                     address - allocation->address, name);
}

void save_journal_at_exit() {
  // Asked before the lock is taken: in a forked child, a thread that is gone may hold it.
  if (!is_forked()) {
    const std::scoped_lock lock(process().mutex);
    guarded([] {
      process().pacer.finish();
      process().journal.set_counted(process().work.work());
      process().journal.save(all_findings());
    });
  }
}

}  // namespace

CallScope::CallScope() : is_outermost_(call_depth++ == 0) {}

CallScope::~CallScope() { --call_depth; }

Process& process() {
  // Never destroyed: a program's own destructors still call the runtime.
  static auto* const state = [] {
    write_journal(journal_folder(), {});
    record_crashes(describe_crash);
    std::atexit(save_journal_at_exit);
    return new Process;
  }();
  return *state;
}

Device& the_device() {
  auto& device = process().device;
  if (!device) {
    device = std::make_unique<Device>(
        DeviceOptions{.capability = orders().capability,
                      .settings = emulator_settings(),
                      .has_many_multiprocessors = process().registry.has_code_for("sm_90a"),
                      .code = orders().code,
                      .use_nominal_registers = orders().traced,
                      .occupancy = occupancy_of_launch,
                      .start_host_function = start_host_node,
                      .observers = journal_observers()});
  }
  return *device;
}

void note_call() {
  process().is_initialized = process().is_initialized || !is_in_driver_call;
  if (process().owner == 0) {
    process().owner = getpid();
    process().journal.note_first_call();
    save_journal_if_changed();
  }
}

void note_result(cudaError_t error) {
  const bool is_explained = std::exchange(process().is_error_explained, false);
  if (error == cudaSuccess || is_explained) {
    return;
  }
  // After a fault, which has its finding, all calls fail.
  if (!process().device || process().device->fault() == Status::success) {
    note_refused_call(error_message(error));
  }
}

bool is_forked() { return process().owner != getpid(); }

void save_journal_if_changed() { process().journal.save_if_changed(all_findings()); }

}  // namespace twinptx::runtime::cudart
