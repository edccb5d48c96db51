// What the testkit and the tracer, which run in the same process, may ask of the emulator.

#include "model/symbol_name.h"
#include "results/emulator_hooks.h"
#include "runtime/common/orders.h"
#include "runtime/cudart/calls.h"
#include "runtime/cudart/graphs.h"

namespace twinptx::runtime::cudart {
namespace {

bool are_approximations_exact() {
  const std::scoped_lock lock(process().mutex);
  return has_exact_approximations(orders(), process().journal.contents());
}

OpcodesByKernel take_approximations() {
  const std::scoped_lock lock(process().mutex);
  return process().journal.take_approximations();
}

char* contents_at(std::uint64_t address) {
  const std::scoped_lock lock(process().mutex);
  const auto* const allocation = the_device().memory().find(address);
  if (allocation == nullptr) {
    return nullptr;
  }
  return reinterpret_cast<char*>(allocation->data) + (address - allocation->address);
}

std::vector<TouchedPage> take_touched_pages() {
  const std::scoped_lock lock(process().mutex);
  return the_device().memory().take_touched_pages();
}

std::vector<bool> written_flags_at(std::uint64_t address, std::uint64_t bytes) {
  const std::scoped_lock lock(process().mutex);
  return the_device().memory().written(address, bytes);
}

void forget_writes_at(std::uint64_t address) {
  const std::scoped_lock lock(process().mutex);
  the_device().memory().forget_writes(address);
}

Location last_store_to(std::uint64_t address) {
  const std::scoped_lock lock(process().mutex);
  return the_device().last_store(address).value_or(Location{});
}

OpaqueRange range_of(const Allocation& variable) {
  const AddressRange range{variable.address, variable.bytes};
  if (!is_string_literal(variable.name)) {
    return {range, OpaqueKind::symbol, variable.name};
  }
  std::string_view text(reinterpret_cast<const char*>(variable.data), variable.bytes);
  if (text.ends_with('\0')) {
    text.remove_suffix(1);
  }
  return {range, OpaqueKind::string, fmt::format("{:?}", text)};
}

// No wider than needed, since integers that fall inside may be taken for pointers.
std::vector<OpaqueRange> opaque_ranges() {
  const std::scoped_lock lock(process().mutex);
  auto& memory = the_device().memory();
  std::vector<OpaqueRange> ranges{
      {{emulator::heap_window, memory.heap_extent()}, OpaqueKind::heap}};
  for (const auto window :
       {emulator::shared_window, emulator::local_window, emulator::parameter_window}) {
    ranges.push_back({{window, 1 << 24}, OpaqueKind::transient});
  }
  for (auto& [address, symbol] : memory.function_symbols()) {
    ranges.push_back({{address, 0}, OpaqueKind::symbol, std::move(symbol)});
  }
  for (const auto* const variable : memory.variables()) {
    if (variable->kind != MemoryKind::managed) {
      ranges.push_back(range_of(*variable));
    }
  }
  return ranges;
}

AddressRange array_memory(const void* handle) {
  const std::scoped_lock lock(process().mutex);
  const auto& levels = the_device().arrays().find_any(ArrayId{address_of(handle)})->levels;
  return {levels.front().start, levels.back().end() - levels.front().start};
}

std::vector<TracedHandle> take_new_handles() {
  const std::scoped_lock lock(process().mutex);
  auto& textures = the_device().textures();
  std::vector<TracedHandle> handles;
  for (const auto handle : textures.take_new_handles()) {
    handles.push_back({handle, textures.for_kernels().objects.at(handle).levels.front().start});
  }
  return handles;
}

int fault_code() {
  const std::scoped_lock lock(process().mutex);
  return error_of(the_device().fault());
}

// A stream that takes no work has none to wait for.
void call_in_stream(void* handle, std::function<void()> call) {
  const std::scoped_lock lock(process().mutex);
  note_call();
  const Inspection work{std::move(call)};
  auto& device = the_device();
  if (is_forked() || is_in_host_function() ||
      device.submit(resolve_stream(device, static_cast<cudaStream_t>(handle)), work) !=
          Status::success) {
    work.call();
  }
}

GraphWatch (*graph_watch)() = nullptr;

TracedLaunch traced_form_of(const Launch& launch) {
  const auto& info = the_device().modules().find_kernel(launch.kernel)->info;
  TracedLaunch traced{.symbol = info.symbol,
                      .grid = launch.configuration.grid,
                      .block = launch.configuration.block};
  for (const auto& parameter : info.parameters) {
    const auto* const start =
        reinterpret_cast<const std::uint8_t*>(&launch.parameters[parameter.offset]);
    traced.arguments.emplace_back(start, start + parameter.bytes);
  }
  return traced;
}

}  // namespace

GraphObservers graph_observers() {
  if (graph_watch == nullptr) {
    return {};
  }
  const auto watch = std::make_shared<const GraphWatch>(graph_watch());
  return {.before_kernel = watch->before_kernel,
          .after_kernel =
              [watch](const Launch& launch) { watch->after_kernel(traced_form_of(launch)); },
          .allocated =
              [watch](const Allocate& memory) { watch->allocated({memory.address, memory.bytes}); },
          .freed = watch->freed};
}

extern "C" const EmulatorHooks twinptx_emulator_hooks;
const EmulatorHooks twinptx_emulator_hooks{
    .take_approximations = take_approximations,
    .contents = contents_at,
    .take_touched_pages = take_touched_pages,
    .written = written_flags_at,
    .forget_writes = forget_writes_at,
    .last_store = last_store_to,
    .opaque_ranges = opaque_ranges,
    .fault = fault_code,
    .in_stream = call_in_stream,
    .lock = [] { process().mutex.lock(); },
    .unlock = [] { process().mutex.unlock(); },
    .has_exact_approximations = are_approximations_exact,
    .watch_graphs = [](GraphWatch (*watch)()) { graph_watch = watch; },
    .array_memory = array_memory,
    .take_new_handles = take_new_handles};

}  // namespace twinptx::runtime::cudart
