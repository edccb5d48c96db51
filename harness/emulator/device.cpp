#include "emulator/device.h"

#include <cassert>
#include <cstring>

#include "emulator/assembler/sass_check.h"
#include "emulator/checks/bounds.h"
#include "emulator/checks/counts/counter.h"
#include "emulator/checks/initialization.h"
#include "emulator/checks/overlaps/overlaps.h"
#include "emulator/checks/page_log.h"
#include "emulator/checks/races/race_detector.h"
#include "emulator/checks/store_tracker.h"
#include "emulator/core/scheduler.h"
#include "emulator/core/stream_order.h"
#include "emulator/other_schedules.h"
#include "emulator/ptx/loader.h"
#include "emulator/sass/cubin_module.h"
#include "support/error.h"

namespace twinptx::emulator {

// Puts the core, the front end and the checks together.
struct Machine {
  // A launch that has begun, with all that its run refers to.
  struct ActiveLaunch {
    ActiveLaunch(const Grid& given, Worker& worker)
        : launch(given.launch),
          grid{given.settings, given.program, given.memory,   launch,
               given.kernel,   given.number,  given.workspace},
          run(grid, worker) {}

    Launch launch;
    Grid grid;
    GridRun run;
  };

  explicit Machine(Settings chosen) : settings(std::move(chosen)) {
    if (settings.observer != nullptr) {
      worker.listeners.add(*settings.observer);
    }
    worker.listeners.add(bounds);
    if (settings.check_races) {
      worker.listeners.add(races);
    }
    if (settings.check_overlaps) {
      worker.listeners.add(overlaps.recorder());
    }
    if (settings.check_uninitialized) {
      worker.listeners.add(initialization);
    }
    if (settings.track_stores) {
      worker.listeners.add(stores);
    }
    if (settings.log_pages) {
      worker.listeners.add(pages);
    }
    if (settings.counts) {
      worker.listeners.add(counter);
    }
    if (settings.checks_sass || settings.drops_idle_approximations) {
      worker.listeners.add(sass_check.listener());
    }
  }

  Settings settings;
  StreamOrder streams;
  Program program;
  Worker worker;

  BoundsCheck bounds;
  RaceDetector races{settings, program, streams, worker.findings};
  Overlaps overlaps{streams, worker};
  InitializationCheck initialization{settings};
  StoreTracker stores;
  PageLog pages;
  Counter counter;
  assembler::SassCheck sass_check;
  OtherSchedules other_schedules;

  Memory memory{settings};  // after the checks, which must outlive its buffers
  Loader loader{settings, memory, program};
  std::deque<machine_code::CubinModule> cubins;
  std::map<ModuleHandle, std::shared_ptr<assembler::Twin>> twins;
  std::uint64_t launches = 0;
  Buffer* grid_workspace = nullptr;
  std::unique_ptr<ActiveLaunch> paused;
};

namespace {

// Nothing if the range leaves its allocation, or is device memory that is not allocated.
std::optional<Transfer::Side> find_side(Memory& memory, Address address, std::uint64_t bytes) {
  if (auto* buffer = memory.find(address)) {
    const auto offset = address - buffer->address;
    if (bytes > buffer->bytes - offset) {
      return std::nullopt;
    }
    return Transfer::Side{buffer, offset, buffer->data + offset};
  }
  if (address == 0 || (address >= shared_window && address < windows_end)) {
    return std::nullopt;
  }
  return Transfer::Side{.data = reinterpret_cast<std::byte*>(address)};
}

void begin_transfer(Machine& machine, Stream stream, const Transfer& transfer) {
  assert(!machine.paused);
  machine.streams.begin(stream);
  machine.overlaps.begin_transfer(stream, transfer);
  for (auto* listener : machine.worker.listeners.all()) {
    listener->on_transfer(transfer);
  }
}

LaunchResult proceed(Machine& machine, std::unique_ptr<Machine::ActiveLaunch> active,
                     bool may_pause) {
  auto result = active->run.proceed(may_pause);
  machine.other_schedules.after_launch(active->grid, machine.worker, result);
  const auto early_loads = machine.overlaps.check_of_sass(machine.worker.findings);
  machine.sass_check.after_launch(active->grid, machine.worker, result, early_loads.get());
  if (result.pause != Pause::none) {
    machine.paused = std::move(active);
    return result;
  }
  const auto stream = active->launch.stream;
  active.reset();
  machine.overlaps.end_launch(stream);
  result.has_read_clock = (machine.worker.status & status_read_clock) != 0;
  result.counts = machine.counter.take_counts();
  return result;
}

// The checks take this for a chance to forget, which they must not in the middle of a launch.
void announce_host_wait(Machine& machine) {
  if (machine.paused) {
    return;
  }
  for (auto* listener : machine.worker.listeners.all()) {
    listener->on_host_wait();
  }
}

// The handles below this are those of PTX.
constexpr std::uint32_t first_cubin_handle = 1U << 31;

// Null for a module of PTX.
machine_code::CubinModule* cubin_of(Machine& machine, ModuleHandle module) {
  const auto number = static_cast<std::uint32_t>(module);
  return number < first_cubin_handle ? nullptr : &machine.cubins.at(number - first_cubin_handle);
}

// A name that several units have for things of their own has no counterpart.
machine_code::Counterparts counterparts_in(Loader& loader,
                                           const std::vector<ModuleHandle>& modules) {
  const auto only = [&loader, modules](const auto& find) {
    std::set<decltype(find(loader.module(modules.at(0))))> found;
    for (const auto module : modules) {
      found.insert(find(loader.module(module)));
    }
    found.erase(nullptr);
    return found.size() == 1 ? *found.begin() : nullptr;
  };
  return {.variable =
              [&loader, only](std::string_view name) {
                return only(
                    [&](const LoadedModule& module) { return loader.find_variable(module, name); });
              },
          .function = [only](std::string_view name) -> const DeviceFunction* {
            return only([&](const LoadedModule& module) { return module.find_function(name); });
          }};
}

// Variables stay for as long as the device does.
Buffer* releasable(Memory& memory, Address address) {
  auto* buffer = memory.starting_at(address);
  if (buffer == nullptr || !buffer->name.empty()) {
    return nullptr;
  }
  return buffer;
}

// cooperative_groups finds its grid barrier in a workspace that the driver provides.
Address cleared_grid_workspace(Machine& machine) {
  auto*& workspace = machine.grid_workspace;
  if (workspace == nullptr) {
    workspace = &machine.memory.add_variable(grid_workspace_name, 8, MemoryKind::variable);
  }
  std::memset(workspace->data, 0, workspace->bytes);
  return workspace->address;
}

// For an access by a graph itself, which is of no concern to the other checks.
void check_for_races(Machine& machine, Stream stream, const Transfer& transfer) {
  machine.streams.begin(stream);
  if (machine.settings.check_races) {
    machine.races.on_transfer(transfer);
  }
}

std::optional<KernelHandle> kernel_at(Device& device, Machine& machine, Address address) {
  const auto* const function = machine.program.function_at(address);
  if (function == nullptr) {
    return std::nullopt;
  }
  if (const auto module = machine.loader.module_of(*function)) {
    return device.find_kernel(*module, function->symbol());
  }
  for (auto& cubin : machine.cubins) {
    if (cubin.defines(address)) {
      return cubin.find_kernel(function->symbol());
    }
  }
  return std::nullopt;
}

}  // namespace

Device::Device(Settings settings) : machine_(std::make_unique<Machine>(std::move(settings))) {
  machine_->program.kernel_at = [this](Address address) {
    return kernel_at(*this, *machine_, address);
  };
}

Device::~Device() = default;

Settings& Device::settings() { return machine_->settings; }

ModuleHandle Device::load_module(std::string ptx) {
  std::vector<std::string> units;
  units.push_back(std::move(ptx));
  return link_modules(std::move(units)).front();
}

std::vector<ModuleHandle> Device::link_modules(std::vector<std::string> units) {
  return machine_->loader.load(std::move(units));
}

void Device::add_sass(const std::vector<ModuleHandle>& modules, std::string cubin) {
  auto& machine = *machine_;
  assert(machine.settings.checks_sass);
  const auto twin =
      std::make_shared<assembler::Twin>(std::move(cubin), machine.settings, machine.memory,
                                        machine.program, counterparts_in(machine.loader, modules));
  for (const auto module : modules) {
    machine.twins[module] = twin;
  }
}

ModuleHandle Device::load_cubin(std::string cubin) {
  auto& machine = *machine_;
  machine.cubins.emplace_back(std::move(cubin), machine.settings, machine.memory, machine.program);
  return static_cast<ModuleHandle>(first_cubin_handle + machine.cubins.size() - 1);
}

std::optional<KernelHandle> Device::find_kernel(ModuleHandle module, std::string_view symbol) {
  if (auto* const cubin = cubin_of(*machine_, module)) {
    return cubin->find_kernel(symbol);
  }
  auto& loaded = machine_->loader.module(module);
  const auto kernel = machine_->loader.find_kernel(loaded, symbol);
  if (const auto twin = machine_->twins.find(module); kernel && twin != machine_->twins.end()) {
    machine_->sass_check.add_kernel(*kernel, *twin->second,
                                    loaded.find_function(symbol)->module->text);
  }
  return kernel;
}

const KernelInfo& Device::kernel_info(KernelHandle kernel) {
  return machine_->program.kernel(kernel).info;
}

const Allocation* Device::find_variable(ModuleHandle module, std::string_view symbol) {
  if (const auto* const cubin = cubin_of(*machine_, module)) {
    return cubin->find_variable(symbol);
  }
  return machine_->loader.find_variable(machine_->loader.module(module), symbol);
}

const Allocation* Device::allocate(std::uint64_t bytes, MemoryKind kind) {
  auto* buffer = machine_->memory.allocate(bytes, kind);
  if (buffer != nullptr) {
    for (auto* listener : machine_->worker.listeners.all()) {
      listener->on_allocate(*buffer);
    }
  }
  return buffer;
}

const Allocation* Device::allocate_at(Address address, std::uint64_t bytes, Stream stream) {
  assert(bytes > 0 && find_allocation(address) == nullptr);
  auto* const buffer = machine_->memory.allocate(bytes, MemoryKind::device, address);
  if (buffer == nullptr) {
    return nullptr;
  }
  for (auto* listener : machine_->worker.listeners.all()) {
    listener->on_allocate(*buffer);
  }
  check_for_races(
      *machine_, stream,
      {.kind = TransferKind::allocation, .bytes = bytes, .to = {buffer, 0, buffer->data}});
  return buffer;
}

const Allocation& Device::add_condition() {
  return machine_->memory.add_variable(condition_name, sizeof(Word), MemoryKind::variable);
}

std::uint32_t Device::read_condition(Address word, Stream stream) {
  auto* const buffer = machine_->memory.starting_at(word);
  assert(buffer != nullptr && buffer->name == condition_name);
  Word value = 0;
  check_for_races(
      *machine_, stream,
      {.kind = TransferKind::condition, .bytes = sizeof value, .from = {buffer, 0, buffer->data}});
  std::memcpy(&value, buffer->data, sizeof value);
  return value;
}

const Allocation* Device::register_host(void* pointer, std::uint64_t bytes) {
  return machine_->memory.register_host(pointer, bytes);
}

void Device::map_region(const Allocation& region) { machine_->memory.map_region(region); }

Address Device::reserve(std::uint64_t bytes) {
  return machine_->memory.reserve(bytes, MemoryKind::device);
}

const Allocation& Device::map(Address address, std::uint64_t bytes, std::shared_ptr<void> storage,
                              bool read_only) {
  auto& buffer = machine_->memory.map(address, bytes);
  buffer.use_storage(std::move(storage));
  buffer.read_only = read_only;
  return buffer;
}

void Device::replace_storage(Address address, std::shared_ptr<void> storage) {
  auto* const buffer = machine_->memory.starting_at(address);
  assert(buffer != nullptr && buffer->kind == MemoryKind::device);
  buffer->use_storage(std::move(storage));
  buffer->attachments.remove<WrittenBytes>();
}

void Device::restart() {
  auto& machine = *machine_;
  machine.memory.drop_regions_and_heap();
  synchronize();
  machine.worker.findings = {};
  machine.worker.nanoseconds = 0;
  machine.launches = 0;
}

bool Device::release(Address address) {
  const auto* buffer = releasable(machine_->memory, address);
  if (buffer != nullptr) {
    machine_->memory.release(*buffer);
  }
  return buffer != nullptr;
}

bool Device::release_async(Address address, Stream stream) {
  auto* buffer = releasable(machine_->memory, address);
  if (buffer != nullptr && buffer->bytes > 0) {
    begin_transfer(
        *machine_, stream,
        {.kind = TransferKind::free, .bytes = buffer->bytes, .to = {buffer, 0, buffer->data}});
  }
  return release(address);
}

const Allocation* Device::find_allocation(Address address) {
  return machine_->memory.find(address);
}

std::vector<const Allocation*> Device::allocations() {
  auto live = machine_->memory.allocations();
  std::erase(live, machine_->grid_workspace);
  std::erase_if(live, [](const Allocation* each) { return each->name == condition_name; });
  return live;
}

std::uint64_t Device::allocated_bytes() { return machine_->memory.allocated_bytes(); }

std::uint64_t Device::heap_extent() { return machine_->memory.used_addresses(MemoryKind::heap); }

std::uint64_t Device::device_extent() {
  return machine_->memory.used_addresses(MemoryKind::device);
}

std::vector<FunctionSymbol> Device::function_symbols() {
  return machine_->program.function_symbols();
}

bool Device::copy(Address to, Address from, std::uint64_t bytes, Stream stream) {
  if (bytes == 0) {
    return true;
  }
  const auto target = find_side(machine_->memory, to, bytes);
  const auto source = find_side(machine_->memory, from, bytes);
  if (!target || !source) {
    return false;
  }
  begin_transfer(*machine_, stream,
                 {.kind = TransferKind::copy, .bytes = bytes, .to = *target, .from = *source});
  std::memmove(target->data, source->data, bytes);
  return true;
}

bool Device::fill(Address to, std::uint8_t value, std::uint64_t bytes, Stream stream) {
  if (bytes == 0) {
    return true;
  }
  const auto target = find_side(machine_->memory, to, bytes);
  if (!target) {
    return false;
  }
  begin_transfer(
      *machine_, stream,
      {.kind = TransferKind::fill, .bytes = bytes, .to = *target, .value = std::byte{value}});
  std::memset(target->data, value, bytes);
  return true;
}

LaunchResult Device::launch(const Launch& launch) {
  auto& machine = *machine_;
  assert(!machine.paused);
  const auto& kernel = machine.program.kernel(launch.kernel);
  if (const auto threads = volume(launch.block); threads == 0 || threads > most_block_threads) {
    throw Error("kernel {} cannot run in blocks of {} threads", kernel.info.name, threads);
  }
  Grid grid{machine.settings, machine.program, machine.memory, launch, kernel, ++machine.launches};
  if (launch.cooperative) {
    grid.workspace = cleared_grid_workspace(machine);
  }
  machine.streams.begin(launch.stream);
  machine.overlaps.begin_launch(launch);
  machine.sass_check.before_launch(grid);
  machine.other_schedules.before_launch(grid, machine.worker);
  auto active = std::make_unique<Machine::ActiveLaunch>(grid, machine.worker);
  return proceed(machine, std::move(active), launch.may_pause);
}

LaunchResult Device::resume(bool may_pause) {
  assert(machine_->paused);
  return proceed(*machine_, std::move(machine_->paused), may_pause);
}

std::vector<ChildWork> Device::take_children() {
  return std::exchange(machine_->worker.runtime.children, {});
}

void Device::assign_to_graph(Stream stream, std::uint64_t graph) {
  machine_->streams.assign_to_graph(stream, graph);
}

Event Device::record(Stream stream, LaunchPoint point) {
  return {machine_->streams.record(stream).root, machine_->overlaps.running_at(stream, point)};
}

void Device::wait(Stream stream, const Event& event) {
  machine_->overlaps.wait(stream, event);
  machine_->streams.wait(stream, {event.root});
}

void Device::end_overlap(Stream stream) { machine_->overlaps.end_overlap(stream); }

void Device::synchronize(const Event& event) {
  machine_->overlaps.synchronize(event);
  machine_->streams.synchronize({event.root});
  announce_host_wait(*machine_);
}

void Device::forget(Stream stream) {
  machine_->streams.forget(stream);
  machine_->overlaps.forget(stream);
}

void Device::synchronize() {
  assert(!machine_->paused);
  machine_->streams.synchronize();
  machine_->overlaps.forget_all();
  announce_host_wait(*machine_);
}

std::vector<bool> Device::written(Address address, std::uint64_t bytes) {
  const auto side = find_side(machine_->memory, address, bytes);
  if (side && side->buffer != nullptr) {
    return written_flags(*side->buffer, side->offset, bytes);
  }
  std::vector<bool> on_host(bytes, true);
  return on_host;
}

void Device::forget_writes(Address address) {
  auto* const buffer = machine_->memory.starting_at(address);
  if (buffer != nullptr && machine_->settings.check_uninitialized) {
    count_as_unwritten(*buffer);
  }
}

std::vector<TouchedPage> Device::take_touched_pages() {
  auto pages = machine_->pages.take(machine_->memory);
  if (const auto* const workspace = machine_->grid_workspace) {
    std::erase_if(pages, [&](const TouchedPage& page) { return workspace->holds(page.address); });
  }
  return pages;
}

std::optional<Location> Device::last_store(Address address) {
  const auto* buffer = machine_->memory.find(address);
  if (buffer == nullptr) {
    return std::nullopt;
  }
  const auto site = last_store_site(*buffer, address - buffer->address);
  if (!site) {
    return std::nullopt;
  }
  return *machine_->program.site(*site).location;
}

std::vector<Finding> Device::findings() { return machine_->worker.findings.all(); }

}  // namespace twinptx::emulator
