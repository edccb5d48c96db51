#include "emulator/semantics/device_runtime.h"

#include "emulator/core/access.h"
#include "emulator/core/faults.h"
#include "emulator/core/heap.h"
#include "model/closed_libraries.h"
#include "model/findings/graphs.h"
#include "support/error.h"
#include "support/text.h"

namespace twinptx::emulator::semantics {
namespace {

// Values of cudaError_t.
enum RuntimeError : std::uint16_t {
  no_error = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_configuration = 9,
  invalid_direction = 21,
  invalid_function = 98,
  invalid_handle = 400,
};

struct ErrorText {
  RuntimeError code;
  std::string_view name;
  std::string_view message;
};

constexpr ErrorText error_texts[] = {
    {no_error, "cudaSuccess", "no error"},
    {invalid_value, "cudaErrorInvalidValue", "invalid argument"},
    {out_of_memory, "cudaErrorMemoryAllocation", "out of memory"},
    {invalid_configuration, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    {invalid_direction, "cudaErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
    {invalid_function, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {invalid_handle, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
};

constexpr std::uint64_t last_default_stream = 2;  // the null, legacy and per-thread streams
constexpr std::uint64_t tail_stream = 3;
constexpr std::uint64_t fire_and_forget_stream = 4;

// One thread's view of a call.
struct RuntimeCall {
  Warp& warp;
  const RuntimeSites& sites;
  unsigned lane;
  std::vector<std::uint64_t> arguments;

  [[nodiscard]] DeviceRuntime& state() const { return warp.worker->runtime; }
  [[nodiscard]] Dim3 size_at(std::size_t first) const {
    return {static_cast<Word>(arguments[first]), static_cast<Word>(arguments[first + 1]),
            static_cast<Word>(arguments[first + 2])};
  }
  [[nodiscard]] std::pair<std::uint64_t, unsigned> thread() const {
    return {warp.block->number, warp.index * warp_size + lane};
  }
  // Keeps it for cudaGetLastError.
  std::uint64_t fail(RuntimeError error) const {  // NOLINT(modernize-use-nodiscard)
    state().last_errors[thread()] = error;
    return error;
  }

  void store_bytes(Address address, std::string bytes) const {
    for (auto& byte : bytes) {
      const LaneAddresses target(lane_bit(lane), [&](unsigned) { return address; });
      LaneBytes(&byte, 0, *sites.writing).move(warp, lane_bit(lane), target);
      ++address;
    }
  }
  template <class T>
  void store(Address address, T value) const {
    store_bytes(address, {reinterpret_cast<const char*>(&value), sizeof value});
  }
  // To where the first argument points.
  template <class T>
  [[nodiscard]] std::uint64_t give(T value) const {
    store(arguments[0], value);
    return no_error;
  }
};

std::uint64_t set_conditional(const RuntimeCall& call) {
  const auto handle = call.arguments[0];
  const auto& words = call.warp.grid->launch.conditions;
  if (handle - 1 >= words.size()) {
    stop_launch(call.warp, Fault::illegal_address,
                {.rule = Rule::out_of_bounds,
                 .cause = Cause::bad_call,
                 .values = findings::UnknownCondition{thread_of(call.warp, call.lane), handle}});
  }
  call.store(words[handle - 1], static_cast<Word>(call.arguments[1]));
  return 0;
}

std::uint64_t peek_at_last_error(const RuntimeCall& call) {
  const auto entry = call.state().last_errors.find(call.thread());
  return entry == call.state().last_errors.end() ? 0 : entry->second;
}

std::uint64_t get_last_error(const RuntimeCall& call) {
  const auto error = peek_at_last_error(call);
  call.state().last_errors.erase(call.thread());
  return error;
}

template <std::string_view ErrorText::* Text>
std::uint64_t error_text(const RuntimeCall& call) {
  const auto* const row = std::ranges::find(error_texts, call.arguments[0], &ErrorText::code);
  if (row == std::end(error_texts)) {
    throw Error("the emulator's device runtime has no text for error {}", call.arguments[0]);
  }
  const auto text = std::string(row->*Text) + '\0';
  const auto address = heap_allocate(call.warp, text.size());
  if (address != 0) {
    call.store_bytes(address, text);
  }
  return address;
}

std::uint64_t get_device(const RuntimeCall& call) { return call.give(0); }
std::uint64_t get_device_count(const RuntimeCall& call) { return call.give(1); }

// Those that are the same on every GPU, and the multiprocessors.
std::uint64_t get_attribute(const RuntimeCall& call) {
  const std::map<std::uint64_t, unsigned> values{
      {1, 1024},        {2, 1024},
      {3, 1024},        {4, 64},
      {5, 0x7fff'ffff}, {6, 65535},
      {7, 65535},       {8, 48 << 10},
      {10, warp_size},  {16, call.warp.grid->settings.multiprocessors}};
  if (!values.contains(call.arguments[1])) {
    throw Error("the emulator does not give a kernel device attribute {}", call.arguments[1]);
  }
  return call.give(values.at(call.arguments[1]));
}

std::uint64_t allocate_on_heap(const RuntimeCall& call) {
  if (call.arguments[1] == 0) {
    return call.fail(invalid_value);
  }
  const auto address = heap_allocate(call.warp, call.arguments[1]);
  return address == 0 ? call.fail(out_of_memory) : call.give(address);
}

std::uint64_t free_on_heap(const RuntimeCall& call) {
  heap_free(call.warp, call.lane, call.arguments[0]);
  return no_error;
}

using HandleTable = std::map<std::uint64_t, ChildWork::Indices>;

std::uint64_t create_handle(const RuntimeCall& call, HandleTable& table) {
  const auto handle = 16 * ++call.state().handles;
  table.try_emplace(handle);
  return call.give(handle);
}

// Every stream of the device is non-blocking, whatever the flag says.
std::uint64_t create_stream(const RuntimeCall& call) {
  return call.arguments[1] > 1 ? call.fail(invalid_value)
                               : create_handle(call, call.state().streams);
}

std::uint64_t create_event(const RuntimeCall& call) {
  constexpr std::uint64_t disable_timing = 2;
  if ((call.arguments[1] & disable_timing) == 0) {
    return call.fail(invalid_value);
  }
  return create_handle(call, call.state().events);
}

template <HandleTable DeviceRuntime::* Table>
std::uint64_t destroy_handle(const RuntimeCall& call) {
  return (call.state().*Table).erase(call.arguments[0]) == 0 ? call.fail(invalid_handle) : 0;
}

// Null unless the handle is a stream that keeps an order of its own.
ChildWork::Indices* latest_work_of(const RuntimeCall& call, std::uint64_t stream) {
  auto& state = call.state();
  if (stream <= last_default_stream) {
    return &state.block_streams[call.warp.block->number];
  }
  const auto entry = state.streams.find(stream);
  return entry == state.streams.end() ? nullptr : &entry->second;
}

std::uint64_t record_event(const RuntimeCall& call) {
  const auto event = call.state().events.find(call.arguments[0]);
  const auto* const latest = latest_work_of(call, call.arguments[1]);
  if (event == call.state().events.end() || latest == nullptr) {
    return call.fail(invalid_value);
  }
  event->second = *latest;
  return no_error;
}

std::uint64_t wait_for_event(const RuntimeCall& call) {
  auto* const latest = latest_work_of(call, call.arguments[0]);
  const auto event = call.state().events.find(call.arguments[1]);
  if (event == call.state().events.end() || latest == nullptr) {
    return call.fail(invalid_value);
  }
  for (const auto index : event->second) {
    add_unique(*latest, index);
  }
  return no_error;
}

std::uint64_t add_child(const RuntimeCall& call, ChildWork child, std::uint64_t stream) {
  auto& children = call.state().children;
  child.is_tail = stream == tail_stream;
  if (auto* const latest = latest_work_of(call, stream)) {
    child.after = std::exchange(*latest, {children.size()});
  } else if (stream != tail_stream && stream != fire_and_forget_stream) {
    return call.fail(invalid_handle);
  }
  children.push_back(std::move(child));
  for (auto* listener : call.warp.worker->listeners.of_synchronization()) {
    listener->on_child_work(call.warp, call.lane);
  }
  return no_error;
}

// The kernel is the first argument. Its grid, block and shared memory are seven from `first` on.
std::optional<ChildLaunch> configure(const RuntimeCall& call, std::size_t first) {
  const auto& program = call.warp.grid->program;
  const auto kernel = program.kernel_at(call.arguments[0]);
  if (!kernel) {
    call.fail(invalid_function);
    return std::nullopt;
  }
  ChildLaunch launch{*kernel, call.size_at(first), call.size_at(first + 3),
                     static_cast<Word>(call.arguments[first + 6])};
  if (!call.warp.grid->launch.accepts_child(launch)) {
    call.fail(invalid_configuration);
    return std::nullopt;
  }
  launch.parameters.resize(program.kernel(*kernel).info.parameter_bytes);
  return launch;
}

Address parameter_buffer(const RuntimeCall& call, std::uint64_t bytes) {
  const auto buffer = heap_allocate(call.warp, bytes);
  if (buffer == 0) {
    throw Error("the kernels' heap is full, and the emulator keeps a launch's parameters there")
        .hint("raise cudaLimitMallocHeapSize");
  }
  return buffer;
}

std::uint64_t launch_from(const RuntimeCall& call, ChildLaunch launch, Address parameters) {
  if (const auto* const buffer = call.warp.grid->memory.starting_at(parameters)) {
    std::copy_n(buffer->data, std::min(buffer->bytes, launch.parameters.size()),
                launch.parameters.begin());
  }
  heap_free(call.warp, call.lane, parameters);
  return add_child(call, {std::move(launch)}, call.arguments.back());
}

// nvcc turns <<<>>> into these two.
std::uint64_t configure_launch(const RuntimeCall& call) {
  auto launch = configure(call, 1);
  if (!launch) {
    return 0;
  }
  const auto buffer = parameter_buffer(call, launch->parameters.size());
  call.state().configured[buffer] = std::move(*launch);
  return buffer;
}

std::uint64_t launch_configured(const RuntimeCall& call) {
  auto entry = call.state().configured.extract(call.arguments[0]);
  return entry ? launch_from(call, std::move(entry.mapped()), entry.key())
               : call.fail(invalid_value);
}

// And these are for a launch that is written out.
std::uint64_t get_parameter_buffer(const RuntimeCall& call) {
  return parameter_buffer(call, call.arguments[1]);
}

std::uint64_t launch_device(const RuntimeCall& call) {
  auto launch = configure(call, 2);
  return launch ? launch_from(call, std::move(*launch), call.arguments[1])
                : peek_at_last_error(call);
}

// On a GPU a kernel makes the transfer, and faults where it leaves the memory.
void require_rows(const RuntimeCall& call, const Site& site, Address start, std::uint64_t pitch,
                  const ChildTransfer& transfer) {
  const auto* const buffer = call.warp.grid->memory.find(start);
  if (buffer == nullptr) {
    stop_at_bad_access(call.warp, site, call.lane, start);
  }
  const auto end = buffer->address + buffer->bytes;
  if (static_cast<unsigned __int128>(transfer.height - 1) * pitch + transfer.width_bytes >
      end - start) {
    stop_at_bad_access(call.warp, site, call.lane, end);
  }
}

std::uint64_t add_transfer(const RuntimeCall& call, const ChildTransfer& transfer) {
  if (transfer.width_bytes == 0 || transfer.height == 0) {
    return no_error;
  }
  require_rows(call, *call.sites.writing, transfer.to, transfer.to_pitch, transfer);
  return add_child(call, {transfer}, call.arguments.back());
}

std::uint64_t add_copy(const RuntimeCall& call, const ChildTransfer& copy, std::uint64_t kind) {
  constexpr std::uint64_t device_to_device = 3;
  constexpr std::uint64_t by_address = 4;
  if (kind != device_to_device && kind != by_address) {
    return call.fail(invalid_direction);
  }
  if (copy.width_bytes > 0 && copy.height > 0) {
    require_rows(call, *call.sites.reading, copy.from, copy.from_pitch, copy);
  }
  return add_transfer(call, copy);
}

std::uint64_t copy_1d(const RuntimeCall& call) {
  const auto& given = call.arguments;
  return add_copy(call, {.to = given[0], .from = given[1], .width_bytes = given[2]}, given[3]);
}

std::uint64_t copy_2d(const RuntimeCall& call) {
  const auto& given = call.arguments;
  return add_copy(call, {given[0], given[1], given[2], given[3], given[4], given[5]}, given[6]);
}

std::uint64_t fill_1d(const RuntimeCall& call) {
  const auto& given = call.arguments;
  return add_transfer(
      call,
      {.to = given[0], .width_bytes = given[2], .value = static_cast<std::uint8_t>(given[1])});
}

std::uint64_t fill_2d(const RuntimeCall& call) {
  const auto& given = call.arguments;
  return add_transfer(call, {.to = given[0],
                             .to_pitch = given[1],
                             .width_bytes = given[3],
                             .height = given[4],
                             .value = static_cast<std::uint8_t>(given[2])});
}

struct RuntimeFunction {
  std::string_view name;  // less the prefix
  std::string_view signature;
  std::uint64_t (*run)(const RuntimeCall& call);
};

constexpr std::string_view runtime_prefix = "__cudaCDP2";

constexpr RuntimeFunction runtime_functions[] = {
    {"cudaGraphSetConditional", "li", set_conditional},
    {"GetLastError", "", get_last_error},
    {"PeekAtLastError", "", peek_at_last_error},
    {"GetErrorName", "i", error_text<&ErrorText::name>},
    {"GetErrorString", "i", error_text<&ErrorText::message>},
    {"GetDevice", "l", get_device},
    {"GetDeviceCount", "l", get_device_count},
    {"DeviceGetAttribute", "lii", get_attribute},
    {"Malloc", "ll", allocate_on_heap},
    {"Free", "l", free_on_heap},
    {"StreamCreateWithFlags", "li", create_stream},
    {"StreamDestroy", "l", destroy_handle<&DeviceRuntime::streams>},
    {"StreamWaitEvent", "lli", wait_for_event},
    {"EventCreateWithFlags", "li", create_event},
    {"EventDestroy", "l", destroy_handle<&DeviceRuntime::events>},
    {"EventRecord", "ll", record_event},
    {"GetParameterBufferV2", "liiiiiii", configure_launch},
    {"LaunchDeviceV2", "ll", launch_configured},
    {"GetParameterBuffer", "ll", get_parameter_buffer},
    {"LaunchDevice", "lliiiiiiil", launch_device},
    {"MemcpyAsync", "lllil", copy_1d},
    {"Memcpy2DAsync", "llllllil", copy_2d},
    {"MemsetAsync", "lill", fill_1d},
    {"Memset2DAsync", "llilll", fill_2d},
};

static_assert(std::size(runtime_functions) == runtime_call_count);

}  // namespace

std::optional<std::size_t> find_runtime_call(std::string_view name) {
  if (name.starts_with(runtime_prefix)) {
    name.remove_prefix(runtime_prefix.size());
  } else if (name.starts_with("cudaGetParameterBuffer") || name.starts_with("cudaLaunchDevice")) {
    name.remove_prefix(std::string_view("cuda").size());  // as PTX and NVVM IR may call them
  } else if (!name.starts_with("cuda")) {
    return std::nullopt;
  }
  const auto* const found =
      std::ranges::find(runtime_functions, before(name, "_ptsz"), &RuntimeFunction::name);
  if (found == std::end(runtime_functions)) {
    return std::nullopt;
  }
  return found - std::begin(runtime_functions);
}

bool is_of_device_runtime(std::string_view symbol) {
  return symbol.starts_with(runtime_prefix) || symbol.starts_with("cudaCG") ||
         symbol.starts_with("cudaGraph") || names_device_runtime(symbol) ||
         contains(symbol, "cnprt");
}

std::string_view runtime_signature(std::size_t number) {
  return runtime_functions[number].signature;
}

RuntimeSites runtime_sites(Site& reading, Site& writing) {
  reading.bytes = 1;
  reading.reads = true;
  writing.bytes = 1;
  writing.writes = true;
  writing.stored.fill(StoredAs::untyped);
  return {&reading, &writing};
}

std::uint64_t run_runtime_call(std::size_t number, Warp& warp, const RuntimeSites& sites,
                               unsigned lane, std::span<const Word> words) {
  const auto& function = runtime_functions[number];
  if (!warp.grid->launch.accepts_child) {
    throw Error("it calls the CUDA runtime from the device, which takes a whole program");
  }
  RuntimeCall call{warp, sites, lane};
  for (const char kind : function.signature) {
    const std::size_t count = kind == 'l' ? 2 : 1;
    if (words.size() < count) {
      throw Error("the device runtime's {} is called with too few arguments", function.name);
    }
    call.arguments.push_back(count == 2 ? std::uint64_t{words[1]} << 32 | words[0] : words[0]);
    words = words.subspan(count);
  }
  return function.run(call);
}

}  // namespace twinptx::emulator::semantics
