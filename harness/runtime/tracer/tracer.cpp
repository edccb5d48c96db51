#include "runtime/tracer/tracer.h"

#include <unistd.h>

#include <bit>
#include <cassert>
#include <utility>

#include "model/symbol_name.h"
#include "runtime/common/address.h"
#include "runtime/common/orders.h"
#include "runtime/common/refusals.h"
#include "runtime/common/stop.h"
#include "runtime/tracer/gpu_access.h"
#include "runtime/tracer/next_runtime.h"

namespace twinptx::runtime::tracer {
namespace {

constexpr std::uint64_t host_chunk_bytes = 1 << 29;

// On a GPU these hold variables and the windows of shared and local memory too. Low addresses are
// left out, since ordinary integers look like them.
void add_high_mappings(std::set<std::uint64_t>& chunks) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const auto start = parse_integer<std::uint64_t>(before(line, "-"), 16).value_or(0);
    const auto end = parse_integer<std::uint64_t>(before(after(line, "-"), " "), 16).value_or(0);
    const bool is_high = start >> 44 != 0;
    const bool is_user_space = end >> 56 == 0;
    if (!is_high || !is_user_space) {
      continue;
    }
    // With a chunk on either side, for memory that comes and goes between two looks.
    for (auto chunk = start / host_chunk_bytes - 1; chunk <= end / host_chunk_bytes + 1; ++chunk) {
      chunks.insert(chunk);
    }
  }
}

std::vector<OpaqueRange> host_ranges(const std::set<std::uint64_t>& chunks) {
  std::vector<OpaqueRange> ranges;
  for (const auto chunk : chunks) {
    const auto address = chunk * host_chunk_bytes;
    if (ranges.empty() || !ranges.back().reaches(address)) {
      ranges.push_back({{address, 0}, OpaqueKind::host});
    }
    ranges.back().bytes += host_chunk_bytes;
  }
  return ranges;
}

void save_opaque_ranges_at_exit() {
  const std::scoped_lock lock(the_tracer().mutex);
  guarded([] { the_tracer().save_opaque_ranges(); });
}

}  // namespace

Tracer& the_tracer() {
  // Never destroyed: a program's own destructors still call the runtime.
  static auto* const tracer = [] {
    std::atexit(save_opaque_ranges_at_exit);
    return new Tracer;
  }();
  return *tracer;
}

void TracerLock::lock() {
  if (emulator_) {
    emulator_->lock();
  } else {
    own_.lock();
  }
}

void TracerLock::unlock() {
  if (emulator_) {
    emulator_->unlock();
  } else {
    own_.unlock();
  }
}

const void* Tracer::function_behind(const void* handle) const {
  const auto entry = handles_.find(handle);
  return entry == handles_.end() ? handle : entry->second;
}

const std::vector<std::size_t>& Tracer::parameter_sizes(const void* function) {
  const auto [entry, is_new] = parameter_sizes_.try_emplace(function);
  auto& sizes = entry->second;
  if (is_new) {
    // No call tells how many there are; asking past the last one fails.
    std::size_t offset = 0;
    std::size_t bytes = 0;
    while (call_runtime("cudaFuncGetParamInfo", function, sizes.size(), &offset, &bytes) ==
           cudaSuccess) {
      sizes.push_back(bytes);
    }
  }
  return sizes;
}

std::vector<std::vector<std::uint8_t>> Tracer::copy_arguments(const void* function,
                                                              void** arguments) {
  const LastErrorGuard guard;
  const auto& sizes = parameter_sizes(function);
  if (arguments == nullptr) {
    return {};
  }
  std::vector<std::vector<std::uint8_t>> copies;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto* const start = static_cast<const std::uint8_t*>(arguments[i]);
    copies.emplace_back(start, start + sizes[i]);
  }
  return copies;
}

void Tracer::in_stream(cudaStream_t stream, std::function<void()> call) const {
  if (emulator_) {
    emulator_->in_stream(stream, std::move(call));
  } else {
    call();
  }
}

void Tracer::record_inputs(cudaStream_t stream) {
  if (faulted_) {
    return;
  }
  // A forked child must not write on in its parent's trace. Making a second one throws.
  if (writing_process_ != getpid()) {
    writing_process_ = getpid();
    writer_.emplace(journal_folder());
  }
  const LastErrorGuard guard;
  if (!emulator_) {
    require_success(wait_for_gpu(stream), "wait for the device");
  }
  memory_.record_host_changes(*writer_, next_);
}

// Returns the kernel's fault, if any.
cudaError_t Tracer::await_kernel(cudaStream_t stream) {
  // On the emulator the kernel has run, and waiting for it would hide races between streams.
  if (emulator_) {
    return static_cast<cudaError_t>(emulator_->fault());
  }
  return wait_for_gpu(stream);
}

cudaError_t Tracer::trace_launch(LaunchCall call, const std::function<cudaError_t()>& start) {
  const auto* const function = function_behind(call.function);
  if (faulted_ || !symbols_.contains(function) || is_capturing(call.stream)) {
    return start();
  }
  const auto& symbol = symbols_.at(function);
  TracedLaunch made;
  made.arguments = copy_arguments(function, call.arguments);
  in_stream(call.stream, [this, stream = call.stream] { record_inputs(stream); });
  if (const auto refusal = start(); refusal != cudaSuccess) {
    note_refused_launch({canonical_name(symbol).name, error_string(refusal)}, call.has_chevrons);
    return refusal;
  }
  made.symbol = symbol;
  made.id.thread = call.thread;
  made.grid = {call.grid.x, call.grid.y, call.grid.z};
  made.block = {call.block.x, call.block.y, call.block.z};
  made.site = std::move(call.site);
  in_stream(call.stream, [this, launch = std::move(made), stream = call.stream] {
    finish_launch(launch, stream);
  });
  return cudaSuccess;
}

GraphWatch Tracer::watch_graph(const std::string& thread, const HostStack& site) {
  const auto finish = [this, thread, site](TracedLaunch launch) {
    launch.id.thread = thread;
    launch.site = site;
    finish_launch(launch, nullptr);
  };
  return {
      .before_kernel = [this] { record_inputs(nullptr); },
      .after_kernel = finish,
      .allocated =
          [this](const AddressRange& range) {
            memory_.add_allocation(pointer_to(range.address), range.bytes, AllocationKind::device);
          },
      .freed = [this](std::uint64_t address) { memory_.remove_allocation(pointer_to(address)); }};
}

// `call` holds what was known when the program made the launch.
void Tracer::finish_launch(const TracedLaunch& call, cudaStream_t stream) {
  if (faulted_) {
    return;
  }
  assert(writer_.has_value());
  next_.symbol = call.symbol;
  next_.id = {call.id.thread, ++thread_launches_[call.id.thread]};
  next_.grid = call.grid;
  next_.block = call.block;
  next_.arguments = call.arguments;
  next_.site = call.site;
  const auto fault = await_kernel(stream);
  faulted_ = fault != cudaSuccess;
  if (faulted_) {
    next_.fault = error_string(fault);
  } else {
    memory_.record_kernel_changes(*writer_, next_);
  }
  memory_.take_region_changes(next_);
  ++launches_;
  const auto& last = orders().last_launch;
  const bool is_last = last.thread.empty() ? launches_ == last.number : next_.id == last;
  if (emulator_) {
    for (const auto& [kernel, opcodes] : emulator_->take_approximations()) {
      append(next_.approximations, opcodes);
    }
  }
  if (emulator_ && is_last) {
    if (const auto watched = memory_.region_address(orders().watched_region)) {
      next_.watched_store = emulator_->last_store(*watched + orders().watched_offset);
    }
  }
  // Now and then, in case the program dies before its exit handlers.
  if (is_last || faulted_ || std::has_single_bit(static_cast<std::uint64_t>(launches_))) {
    save_opaque_ranges();
  }
  writer_->add_launch(std::exchange(next_, {}));
  if (is_last) {
    _exit(0);
  }
}

void Tracer::save_opaque_ranges() {
  if (writing_process_ != getpid()) {
    return;
  }
  add_high_mappings(host_chunks_);
  auto ranges = host_ranges(host_chunks_);
  if (emulator_) {
    append(ranges, emulator_->opaque_ranges());
  } else if (orders().kernels_allocate) {
    // No call tells where the kernels' heap is. An H200 under CUDA 13.0 has it in this range.
    ranges.push_back({{std::uint64_t{1} << 33, std::uint64_t{1} << 33}, OpaqueKind::heap});
  }
  writer_->set_opaque_ranges(ranges);
}

}  // namespace twinptx::runtime::tracer
