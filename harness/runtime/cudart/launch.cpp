// Every way to launch a kernel.

#include "runtime/cudart/launch.h"

#include <cstring>
#include <span>
#include <utility>

#include "runtime/common/orders.h"
#include "runtime/common/refusals.h"
#include "runtime/cudart/calls.h"
#include "support/error.h"

namespace twinptx::runtime::cudart {
namespace {

// What stands between <<< and >>>.
struct Chevrons {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

// A stack, since the arguments of a launch may hold launches of their own.
std::vector<Chevrons>& pushed_chevrons() {
  // Never destroyed: a program's own destructors may launch kernels.
  thread_local auto* const stack = new std::vector<Chevrons>;
  return *stack;
}

thread_local bool next_launch_has_chevrons = false;

LaunchConfiguration configuration_of(dim3 grid, dim3 block, std::size_t shared_bytes) {
  return {.grid = {grid.x, grid.y, grid.z},
          .block = {block.x, block.y, block.z},
          .dynamic_shared_bytes = shared_bytes};
}

std::vector<std::byte> pack_parameters(const emulator::KernelInfo& info, void** arguments) {
  std::vector<std::byte> bytes(info.parameter_bytes);
  for (const auto& parameter : info.parameters) {
    std::memcpy(bytes.data() + parameter.offset, *arguments++, parameter.bytes);
  }
  return bytes;
}

cudaError_t try_launch(const void* function, const LaunchConfiguration& configuration,
                       void** arguments, cudaStream_t handle) {
  return kernel_call(function, [&](Device&, const Kernel& kernel) {
    return stream_call(handle, [&](Device& device, StreamId stream) {
      // A bad configuration is reported whatever `arguments` holds.
      if (const auto status = device.check_launch(kernel, configuration);
          status != Status::success) {
        // CUDA 12 refuses a bad grid or block before a capture sees it.
        if (error_of(status) != cudaErrorInvalidConfiguration) {
          device.captures().check_uncapturable(stream);
        }
        return error_of(status);
      }
      if (arguments == nullptr && !kernel.info.parameters.empty()) {
        return cudaErrorInvalidValue;
      }
      return error_of(device.submit(
          stream, Launch{kernel.id, configuration, pack_parameters(kernel.info, arguments)}));
    });
  });
}

cudaError_t launch(const void* function, const LaunchConfiguration& configuration, void** arguments,
                   cudaStream_t stream) {
  return host_call([&] {
    const bool has_chevrons = std::exchange(next_launch_has_chevrons, false);
    const auto error = try_launch(function, configuration, arguments, stream);
    // A fault has its finding, and the tracer takes note for itself.
    if (error != cudaSuccess && the_device().fault() == Status::success && !orders().traced) {
      const auto name = process().registry.kernel_name(function).value_or("an unknown kernel");
      note_refused_launch({name, error_message(error)}, has_chevrons);
    }
    process().is_error_explained = true;
    return error;
  });
}

LaunchEvent programmatic_event(const cudaLaunchAttribute& attribute) {
  const auto& given = attribute.val.programmaticEvent;
  if (given.triggerAtBlockStart != 0) {
    return {id_of(given.event), emulator::LaunchPoint::block_start};
  }
  return {id_of(given.event), emulator::LaunchPoint::trigger};
}

}  // namespace

void set_launch_attribute(const cudaLaunchAttribute& attribute,
                          LaunchConfiguration& configuration) {
  const auto& cluster = attribute.val.clusterDim;
  switch (attribute.id) {
    case cudaLaunchAttributeCooperative:
      configuration.cooperative = attribute.val.cooperative != 0;
      break;
    case cudaLaunchAttributeClusterDimension:
      configuration.cluster = {cluster.x, cluster.y, cluster.z};
      break;
    case cudaLaunchAttributeProgrammaticStreamSerialization:
      configuration.is_dependent = attribute.val.programmaticStreamSerializationAllowed != 0;
      break;
    case cudaLaunchAttributeProgrammaticEvent:
      configuration.events.push_back(programmatic_event(attribute));
      break;
    case cudaLaunchAttributeLaunchCompletionEvent:
      configuration.events.push_back({id_of(attribute.val.launchCompletionEvent.event),
                                      emulator::LaunchPoint::launch_completion});
      break;
    default:  // a hint about speed
      break;
  }
}

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                     cudaStream_t stream) {
  pushed_chevrons().push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                       cudaStream_t* stream) {
  if (pushed_chevrons().empty()) {
    return set_last_error(cudaErrorMissingConfiguration);
  }
  const auto top = pushed_chevrons().back();
  pushed_chevrons().pop_back();
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  next_launch_has_chevrons = true;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
  return launch(function, configuration_of(grid, block, shared_bytes), arguments, stream);
}

cudaError_t __cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared_bytes, cudaStream_t stream) {
  return launch(function, configuration_of(grid, block, shared_bytes), arguments, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, std::size_t shared_bytes,
                                        cudaStream_t stream) {
  auto configuration = configuration_of(grid, block, shared_bytes);
  configuration.cooperative = true;
  return launch(function, configuration, arguments, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  return host_call([&] {
    if (config == nullptr) {
      return cudaErrorInvalidValue;
    }
    auto configuration =
        configuration_of(config->gridDim, config->blockDim, config->dynamicSmemBytes);
    for (const auto& attribute : std::span(config->attrs, config->numAttrs)) {
      set_launch_attribute(attribute, configuration);
    }
    return launch(function, configuration, arguments, config->stream);
  });
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
}  // namespace twinptx::runtime::cudart
