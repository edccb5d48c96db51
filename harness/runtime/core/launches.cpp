// Which launches a GPU accepts, and running one.

#include <algorithm>
#include <cassert>
#include <utility>

#include "runtime/core/clusters.h"
#include "runtime/core/device.h"

namespace twinptx::runtime {
namespace {

std::uint64_t volume(const emulator::Dim3& size) {
  return std::uint64_t{size[0]} * size[1] * size[2];
}

bool is_within(const emulator::Dim3& size, const std::array<int, 3>& limits) {
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    if (size[axis] == 0 || std::cmp_greater(size[axis], limits[axis])) {
      return false;
    }
  }
  return true;
}

bool suits_device(const LaunchConfiguration& launch, const Properties& device) {
  return is_within(launch.grid, device.max_grid) && is_within(launch.block, device.max_block) &&
         std::cmp_less_equal(volume(launch.block), device.threads_per_block);
}

bool suits_kernel(const LaunchConfiguration& launch, const Kernel& kernel) {
  const auto& info = kernel.info;
  if (info.max_threads && volume(launch.block) > *info.max_threads) {
    return false;
  }
  if (info.required_block && launch.block != *info.required_block) {
    return false;
  }
  return std::cmp_less_equal(launch.dynamic_shared_bytes, kernel.max_dynamic_shared_bytes);
}

Status check_launch_events(const LaunchConfiguration& launch, Events& events) {
  for (const auto& [id, point] : launch.events) {
    const auto* const event = events.find(id);
    if (event == nullptr) {
      return Status::invalid_handle;
    }
    if (event->is_timed) {
      return Status::not_supported;
    }
  }
  return Status::success;
}

bool signals_start(const LaunchConfiguration& launch) {
  return std::ranges::any_of(launch.events, [](const LaunchEvent& event) {
    return event.point != emulator::LaunchPoint::trigger;
  });
}

Status status_of(emulator::Fault fault) {
  switch (fault) {
    case emulator::Fault::none:
      return Status::success;
    case emulator::Fault::illegal_address:
      return Status::illegal_address;
    case emulator::Fault::misaligned_address:
      return Status::misaligned_address;
    case emulator::Fault::illegal_instruction:
      return Status::illegal_instruction;
    case emulator::Fault::stack_overflow:
      return Status::stack_overflow;
    case emulator::Fault::assertion:
      return Status::assertion;
    case emulator::Fault::deadlock:
      return Status::deadlock;
    case emulator::Fault::trap:
      break;
  }
  return Status::trap;
}

}  // namespace

// 256 threads fit whatever their registers, which spares most programs a look at their cubin.
bool Device::has_registers_for(const Kernel& kernel, const LaunchConfiguration& configuration) {
  const auto threads = static_cast<int>(volume(configuration.block));
  return threads <= 256 || threads <= modules().real_max_threads(kernel);
}

Status Device::check_launch(const Kernel& kernel, const LaunchConfiguration& configuration) {
  if (!suits_device(configuration, properties_)) {
    return Status::invalid_configuration;
  }
  if (cluster_of(kernel, configuration, properties_).status != Status::success) {
    return Status::invalid_cluster;
  }
  if (!suits_kernel(configuration, kernel)) {
    return Status::invalid_value;
  }
  if (!has_registers_for(kernel, configuration) && !modules().has_told_nominal_registers()) {
    return Status::out_of_registers;
  }
  if (configuration.cooperative) {
    const int blocks_each = options_.occupancy ? options_.occupancy(kernel, configuration) : 1;
    if (std::cmp_greater(volume(configuration.grid), blocks_each * properties_.multiprocessors)) {
      return Status::cooperative_launch_too_large;
    }
  }
  return check_launch_events(configuration, events());
}

Status Device::enqueue(StreamId stream, const Launch& work) {
  const auto* const kernel = modules().find_kernel(work.kernel);
  if (kernel == nullptr) {
    return Status::invalid_handle;
  }
  const auto& configuration = work.configuration;
  if (const auto status = check_launch(*kernel, configuration); status != Status::success) {
    return status;
  }
  if (work.parameters.size() != kernel->info.parameter_bytes) {
    return Status::invalid_value;
  }
  add_launch(stream, work);
  return Status::success;
}

void Device::add_launch(StreamId stream, const Launch& work) {
  const auto* const kernel = modules().find_kernel(work.kernel);
  const auto& configuration = work.configuration;
  if (options_.observers.lacks_registers && !has_registers_for(*kernel, configuration)) {
    options_.observers.lacks_registers(*kernel);
  }
  if (options_.observers.kernel_submitted) {
    options_.observers.kernel_submitted();
  }
  add_gpu_step(stream, [this, stream, kernel, work] { run_launch(stream, *kernel, work); });
  for (const auto& [event, point] : configuration.events) {
    if (auto* const known = events().find(event)) {
      known->mark = streams().mark(stream, point);
      known->captured = nullptr;
    }
  }
}

void Device::run_launch(StreamId stream, const Kernel& kernel, const Launch& work) {
  if (fault_ != Status::success) {
    return;
  }
  if (options_.observers.kernel_starts) {
    options_.observers.kernel_starts(kernel);
  }
  const auto& configuration = work.configuration;
  assert(std::in_range<std::uint32_t>(configuration.dynamic_shared_bytes));
  context_->launch_stream = stream;
  context_->launch_conditions = work.conditions;
  const auto result = context_->gpu.launch(
      {.kernel = kernel.handle,
       .grid = configuration.grid,
       .block = configuration.block,
       .dynamic_shared_bytes = static_cast<std::uint32_t>(configuration.dynamic_shared_bytes),
       .parameters = work.parameters,
       .stream = static_cast<emulator::Stream>(stream),
       .cooperative = configuration.cooperative,
       .cluster = cluster_of(kernel, configuration, properties_).value,
       .may_pause = true,
       .is_dependent = configuration.is_dependent,
       .signals_start = work.signals_start || signals_start(configuration),
       .accepts_child = judge_of_children(kernel),
       .conditions = work.conditions,
       .textures = &textures().for_kernels()});
  if (result.pause == emulator::Pause::none) {
    end_launch(kernel, result);
    run_children(kernel);
    return;
  }
  context_->paused_kernel = &kernel;
  context_->backlog.pause(stream);
  if (options_.observers.kernel_pauses) {
    options_.observers.kernel_pauses(kernel);
  }
}

emulator::Pause Device::resume_kernel(bool may_pause) {
  assert(paused_kernel() != nullptr);
  const auto result = context_->gpu.resume(may_pause);
  if (result.pause == emulator::Pause::none) {
    context_->backlog.end_pause();
    const auto& kernel = *std::exchange(context_->paused_kernel, nullptr);
    end_launch(kernel, result);
    run_children(kernel);
  }
  return result.pause;
}

void Device::end_launch(const Kernel& kernel, const emulator::LaunchResult& result) {
  fault_ = status_of(result.fault);
  if (options_.observers.kernel_ended) {
    options_.observers.kernel_ended(kernel, result);
  }
}

}  // namespace twinptx::runtime
