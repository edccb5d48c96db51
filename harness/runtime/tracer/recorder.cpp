#include "runtime/tracer/recorder.h"

#include <unistd.h>

#include <bit>
#include <cstring>

#include "model/symbol_name.h"
#include "results/scalars.h"
#include "support/hash.h"

namespace twinptx::cudart {
namespace {

constexpr std::uint64_t chunk_bytes = 8 << 20;

void require(cudaError_t status, std::string_view what) {
  if (status != cudaSuccess) {
    throw Error("cannot {} to record it: {}", what,
                call_runtime<const char*>("cudaGetErrorString", status));
  }
}

// Our own calls must leave no error behind for the program to find.
class KeptLastError {
 public:
  KeptLastError() = default;
  KeptLastError(const KeptLastError&) = delete;
  KeptLastError& operator=(const KeptLastError&) = delete;
  ~KeptLastError() {
    if (was_clear_) {
      call_runtime("cudaGetLastError");
    }
  }

 private:
  bool was_clear_ = call_runtime("cudaPeekAtLastError") == cudaSuccess;
};

std::vector<std::uint64_t> fresh_page_hashes(const TracedRegion& region) {
  const std::string page(trace_page_bytes, region.poisoned ? poison_byte : '\0');
  std::vector hashes(region.bytes / trace_page_bytes, hash64(page));
  if (const auto rest = region.bytes % trace_page_bytes; rest != 0) {
    hashes.push_back(hash64(std::string_view(page).substr(0, rest)));
  }
  return hashes;
}

void add_to_runs(std::vector<PageRun>& runs, std::size_t region, std::uint64_t page) {
  if (runs.empty() || runs.back().region != region ||
      runs.back().first + runs.back().count != page) {
    runs.push_back({region, page, 0});
  }
  ++runs.back().count;
}

// On a GPU these hold variables and the windows of shared and local memory too. Low addresses are
// left out, since ordinary integers look like them.
std::vector<AddressRange> high_mappings() {
  std::vector<AddressRange> ranges;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const auto start = parse_integer<std::uint64_t>(before(line, "-"), 16).value_or(0);
    const auto end = parse_integer<std::uint64_t>(before(after(line, "-"), " "), 16).value_or(0);
    if (start >> 44 != 0 && end >> 56 == 0 && end > start) {
      ranges.push_back({start, end - start});
    }
  }
  return ranges;
}

}  // namespace

void* runtime_function(const char* name) {
  void* const function = dlsym(RTLD_NEXT, name);
  if (function == nullptr) {
    stop_program(
        Error("the program's CUDA runtime has no {}", name)
            .hint("comparing whole programs needs the shared runtime of CUDA 12.4 or later"));
  }
  return function;
}

Tracer& tracer() {
  // Never destroyed: a program's own destructors still call the runtime.
  static auto* const state = [] {
    std::atexit([] {
      const std::scoped_lock lock(tracer().mutex);
      guarded([] { tracer().save_opaque_ranges(); });
    });
    return new Tracer;
  }();
  return *state;
}

void Tracer::add_variable(const void* host, const char* symbol, std::size_t bytes,
                          void** managed_module) {
  variables_.push_back({host, symbol, bytes, managed_module});
}

void Tracer::add_region(TracedRegion region, bool on_device) {
  regions_[++region_count_] = {region, on_device, fresh_page_hashes(region)};
  next_.added.push_back(std::move(region));
}

void Tracer::add_allocation(void* pointer, std::size_t bytes, Residence residence) {
  const bool on_device = residence == Residence::device;
  if (on_device && emulator_) {
    std::memset(emulator_->contents(address_of(pointer)), poison_byte, bytes);
  } else if (on_device) {
    // Stream-ordered memory may be in use until its stream gets there. An error stays for the
    // program to find.
    call_runtime("cudaDeviceSynchronize");
    call_runtime("cudaMemset", pointer, int{static_cast<std::uint8_t>(poison_byte)}, bytes);
    call_runtime("cudaDeviceSynchronize");
  } else if (residence == Residence::shared) {
    std::memset(pointer, 0, bytes);
  }
  add_region({{address_of(pointer), bytes}, "", on_device, host_stack()}, on_device);
  allocations_[address_of(pointer)] = region_count_;
}

void Tracer::remove_allocation(const void* pointer) {
  if (const auto entry = allocations_.extract(address_of(pointer))) {
    regions_.erase(entry.mapped());
    next_.freed.push_back(entry.mapped());
  }
}

void Tracer::forget_memory() {
  for (const auto& [number, region] : std::exchange(regions_, {})) {
    next_.freed.push_back(number);
  }
  allocations_.clear();
  found_variables_ = 0;
}

void Tracer::find_variables() {
  for (; found_variables_ < variables_.size(); ++found_variables_) {
    const auto& variable = variables_[found_variables_];
    void* pointer = nullptr;
    if (variable.managed_module != nullptr) {
      call_runtime<char>("__cudaInitModule", variable.managed_module);
      pointer = *static_cast<void* const*>(variable.host);
    } else {
      call_runtime("cudaGetSymbolAddress", &pointer, variable.host);
    }
    if (pointer != nullptr && variable.bytes > 0) {
      add_region({{address_of(pointer), variable.bytes}, variable.symbol},
                 variable.managed_module == nullptr);
    }
  }
}

std::vector<std::vector<std::uint8_t>> Tracer::copy_arguments(const void* function,
                                                              void** arguments) {
  const auto [entry, is_new] = parameter_bytes_.try_emplace(function);
  auto& sizes = entry->second;
  for (std::size_t offset = 0, bytes = 0;
       is_new && call_runtime("cudaFuncGetParamInfo", function, sizes.size(), &offset, &bytes) ==
                     cudaSuccess;) {
    sizes.push_back(bytes);
  }
  std::vector<std::vector<std::uint8_t>> copies;
  for (std::size_t i = 0; arguments != nullptr && i < sizes.size(); ++i) {
    const auto* const start = static_cast<const std::uint8_t*>(arguments[i]);
    copies.emplace_back(start, start + sizes[i]);
  }
  return copies;
}

std::string_view Tracer::read(const Region& region, std::uint64_t offset, std::uint64_t bytes) {
  const auto* const start = reinterpret_cast<const char*>(region.address + offset);
  if (!region.on_device) {
    return {start, bytes};
  }
  if (emulator_) {
    return {emulator_->contents(region.address + offset), bytes};
  }
  buffer_.resize(chunk_bytes);
  require(call_runtime("cudaMemcpy", buffer_.data(), start, bytes, cudaMemcpyDeviceToHost),
          "copy device memory");
  return {buffer_.data(), bytes};
}

void Tracer::record_changes(std::vector<PageRun>& runs) {
  for (auto& [number, region] : regions_) {
    for (std::uint64_t offset = 0; offset < region.bytes; offset += chunk_bytes) {
      const auto chunk = read(region, offset, std::min(chunk_bytes, region.bytes - offset));
      for (std::uint64_t at = 0; at < chunk.size(); at += trace_page_bytes) {
        const auto page = chunk.substr(at, trace_page_bytes);
        const auto index = (offset + at) / trace_page_bytes;
        if (const auto hash = hash64(page);
            std::exchange(region.page_hashes[index], hash) != hash) {
          writer_->add_page(page);
          add_to_runs(runs, number, index);
        }
      }
    }
  }
}

cudaError_t Tracer::trace_launch(const LaunchCall& call, HostStack site,
                                 const std::function<cudaError_t()>& start) {
  const auto* const function = handles_.try_emplace(call.function, call.function).first->second;
  if (faulted_ || !kernels_.contains(function)) {
    return start();
  }
  if (std::exchange(writing_process_, getpid()) != getpid()) {
    writer_.emplace(journal_folder());
  }
  {
    const KeptLastError kept;
    if (!emulator_) {
      require(call_runtime("cudaDeviceSynchronize"), "wait for the device");
    }
    find_variables();
    next_.arguments = copy_arguments(function, call.arguments);
    record_changes(next_.changed_by_host);
  }
  if (const auto refusal = start(); refusal != cudaSuccess) {
    note_refused_launch(fmt::format("{}: {}", canonical_name(kernels_[function]).name,
                                    call_runtime<const char*>("cudaGetErrorString", refusal)),
                        call.has_chevrons);
    return refusal;
  }
  next_.symbol = kernels_[function];
  next_.grid = {call.grid.x, call.grid.y, call.grid.z};
  next_.block = {call.block.x, call.block.y, call.block.z};
  next_.site = std::move(site);
  // On the emulator the kernel has run, and waiting for it would hide races between streams.
  finish_launch(emulator_ ? static_cast<cudaError_t>(emulator_->fault())
                          : call_runtime("cudaDeviceSynchronize"));
  return cudaSuccess;
}

void Tracer::finish_launch(cudaError_t fault) {
  faulted_ = fault != cudaSuccess;
  if (faulted_) {
    next_.fault = call_runtime<const char*>("cudaGetErrorString", fault);
  } else {
    record_changes(next_.changed_by_kernel);
  }
  const bool is_last = ++launches_ == orders().last_launch;
  if (emulator_) {
    next_.approximations = emulator_->take_approximations();
    if (const auto watched = regions_.find(orders().watched_region);
        is_last && watched != regions_.end()) {
      next_.watched_store =
          emulator_->last_store(watched->second.address + orders().watched_offset);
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
  if (writing_process_ == getpid()) {
    auto ranges = high_mappings();
    if (emulator_) {
      append(ranges, emulator_->opaque_ranges());
    } else if (orders().kernels_allocate) {
      // No call tells where the kernels' heap is. An H200 under CUDA 13.0 has it in this range.
      ranges.push_back({std::uint64_t{1} << 33, std::uint64_t{1} << 33});
    }
    writer_->set_opaque_ranges(ranges);
  }
}

}  // namespace twinptx::cudart
