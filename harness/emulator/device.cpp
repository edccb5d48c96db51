#include "emulator/device.h"

#include <cfenv>
#include <cstring>

#include "emulator/checks/races/race_check.h"

namespace twinptx::emulator {
namespace {

// One side of a copy or fill.
struct HostRange {
  Buffer* buffer = nullptr;  // null for plain host memory
  std::uint64_t offset = 0;
  std::byte* data = nullptr;
};

std::optional<HostRange> find_range(Memory& memory, Address address, std::uint64_t bytes) {
  auto* buffer = memory.find(address);
  if (buffer == nullptr) {
    const bool on_host = address != 0 && (address < shared_window || address >= windows_end);
    return on_host ? std::optional(HostRange{.data = reinterpret_cast<std::byte*>(address)})
                   : std::nullopt;
  }
  const auto offset = address - buffer->address;
  if (bytes > buffer->bytes - offset) {
    return std::nullopt;
  }
  return HostRange{buffer, offset, buffer->data + offset};
}

// `new_byte` gives what a write leaves at each distance from the start. It is empty for a read.
void check_range(Machine& machine, const HostRange& range, Transfer transfer, std::uint64_t bytes,
                 const std::function<std::byte(std::uint64_t)>& new_byte) {
  if (range.buffer == nullptr || !machine.settings.check_races) {
    return;
  }
  transfer.first = range.offset;
  transfer.end = range.offset + bytes;
  transfer.writes = new_byte != nullptr;
  check_transfer(machine, *range.buffer, transfer, [&](std::uint64_t offset, std::uint64_t count) {
    for (auto at = offset - range.offset; count-- > 0; ++at) {
      if (range.data[at] != new_byte(at)) {
        return true;
      }
    }
    return false;
  });
}

// Instructions use the host's floating-point unit, whose modes the program may have changed.
class DefaultFloatModes {
 public:
  DefaultFloatModes() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;
  ~DefaultFloatModes() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

Buffer* releasable(Memory& memory, Address address) {
  auto* buffer = memory.starting_at(address);
  return buffer != nullptr && buffer->name.empty() ? buffer : nullptr;
}

}  // namespace

Device::Device(Settings settings) : machine_(std::make_unique<Machine>(std::move(settings))) {}
Device::~Device() = default;

Settings& Device::settings() { return machine_->settings; }

ModuleHandle Device::load_module(std::string ptx) {
  std::vector<std::string> units;
  units.push_back(std::move(ptx));
  return link_modules(std::move(units)).front();
}

std::vector<ModuleHandle> Device::link_modules(std::vector<std::string> units) {
  return machine_->program.load(std::move(units));
}

std::optional<KernelHandle> Device::find_kernel(ModuleHandle module, std::string_view symbol) {
  return machine_->program.find_kernel(machine_->program.module(module), symbol);
}

const KernelInfo& Device::kernel_info(KernelHandle kernel) {
  return machine_->program.kernel(kernel).info;
}

const Allocation* Device::find_variable(ModuleHandle module, std::string_view symbol) {
  return machine_->program.find_variable(machine_->program.module(module), symbol);
}

const Allocation* Device::allocate(std::uint64_t bytes, MemoryKind kind) {
  return machine_->memory.allocate(bytes, kind);
}

const Allocation* Device::register_host(void* pointer, std::uint64_t bytes) {
  return machine_->memory.register_host(pointer, bytes);
}

bool Device::release(Address address) {
  const auto* buffer = releasable(machine_->memory, address);
  if (buffer != nullptr) {
    machine_->memory.release(*buffer);
  }
  return buffer != nullptr;
}

bool Device::release_async(Address address, Stream stream) {
  if (auto* buffer = releasable(machine_->memory, address);
      buffer != nullptr && buffer->bytes > 0) {
    check_range(*machine_, {buffer, 0, buffer->data},
                {.work = machine_->streams.begin(stream), .name = "cudaFreeAsync"}, buffer->bytes,
                [&](std::uint64_t at) { return ~buffer->data[at]; });
  }
  return release(address);
}

const Allocation* Device::find_allocation(Address address) {
  return machine_->memory.find(address);
}

std::vector<const Allocation*> Device::allocations() {
  auto buffers = machine_->memory.buffers();
  std::erase(buffers, machine_->grid_workspace);
  return {buffers.begin(), buffers.end()};
}

std::uint64_t Device::allocated_bytes() { return machine_->memory.allocated_bytes(); }

bool Device::copy(Address to, Address from, std::uint64_t bytes, Stream stream) {
  const auto target = find_range(machine_->memory, to, bytes);
  const auto source = find_range(machine_->memory, from, bytes);
  if (bytes == 0 || !target || !source) {
    return bytes == 0;
  }
  const Transfer transfer{.work = machine_->streams.begin(stream), .name = "a copy"};
  check_range(*machine_, *source, transfer, bytes, {});
  check_range(*machine_, *target, transfer, bytes,
              [&](std::uint64_t at) { return source->data[at]; });
  std::memmove(target->data, source->data, bytes);
  if (auto* buffer = target->buffer) {
    if (source->buffer != nullptr) {
      buffer->written.copy(target->offset, source->buffer->written, source->offset, bytes);
    } else {
      buffer->written.set(target->offset, bytes);
    }
    buffer->stores.set(target->offset, bytes, nullptr);
  }
  return true;
}

bool Device::fill(Address to, std::uint8_t value, std::uint64_t bytes, Stream stream) {
  const auto target = find_range(machine_->memory, to, bytes);
  if (bytes == 0 || !target) {
    return bytes == 0;
  }
  check_range(*machine_, *target, {.work = machine_->streams.begin(stream), .name = "a memset"},
              bytes, [&](std::uint64_t) { return std::byte{value}; });
  std::memset(target->data, value, bytes);
  if (auto* buffer = target->buffer) {
    buffer->written.set(target->offset, bytes);
    buffer->stores.set(target->offset, bytes, nullptr);
  }
  return true;
}

LaunchResult Device::launch(const Launch& launch) {
  const DefaultFloatModes modes;
  return run_grid(*machine_, launch);
}

Event Device::record(Stream stream) { return machine_->streams.record(stream); }

void Device::wait(Stream stream, const Event& event) { machine_->streams.wait(stream, event); }

void Device::synchronize(const Event& event) {
  machine_->streams.synchronize(event);
  machine_->history.forget_finished();
}

void Device::synchronize() {
  machine_->streams.synchronize();
  machine_->history.forget_finished();
}

std::vector<bool> Device::written(Address address, std::uint64_t bytes) {
  std::vector<bool> flags(bytes, true);
  const auto range = find_range(machine_->memory, address, bytes);
  if (range && range->buffer != nullptr && !range->buffer->written.all(range->offset, bytes)) {
    for (std::uint64_t at = 0; at < bytes; ++at) {
      flags[at] = range->buffer->written.any(range->offset + at, 1);
    }
  }
  return flags;
}

std::optional<Location> Device::last_store(Address address) {
  const auto* buffer = machine_->memory.find(address);
  const auto number =
      buffer == nullptr ? std::nullopt : buffer->stores.site_number(address - buffer->address);
  return number ? std::optional(*machine_->program.site(*number).location) : std::nullopt;
}

std::vector<Finding> Device::findings() { return machine_->findings.all(); }

}  // namespace twinptx::emulator
