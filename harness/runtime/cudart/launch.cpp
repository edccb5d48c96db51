// Every way to launch a kernel.

#include <cstring>

#include "model/symbol_name.h"
#include "runtime/cudart/kernels.h"
#include "runtime/cudart/properties.h"

namespace twinptx::cudart {
namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  bool cooperative = false;
};

// The arguments of a launch may hold launches of their own.
std::vector<Configuration>& pushed_configurations() {
  // Never destroyed: a program's own destructors may launch kernels.
  thread_local auto* const stack = new std::vector<Configuration>;
  return *stack;
}

thread_local bool launch_has_chevrons = false;

emulator::Dim3 sides(dim3 size) { return {size.x, size.y, size.z}; }

std::uint64_t volume(dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }

bool fits(dim3 size, cudaDeviceAttr x, cudaDeviceAttr y, cudaDeviceAttr z) {
  return volume(size) > 0 && std::cmp_less_equal(size.x, attribute(x)) &&
         std::cmp_less_equal(size.y, attribute(y)) && std::cmp_less_equal(size.z, attribute(z));
}

cudaError_t check_configuration(const Kernel& kernel, const Configuration& wish) {
  if (!fits(wish.grid, cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ) ||
      !fits(wish.block, cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY,
            cudaDevAttrMaxBlockDimZ) ||
      std::cmp_greater(volume(wish.block), attribute(cudaDevAttrMaxThreadsPerBlock))) {
    return abi_major == 12 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
  }
  const auto threads = static_cast<int>(volume(wish.block));
  if (std::cmp_greater(wish.shared_bytes, kernel.max_dynamic_shared_bytes) ||
      std::cmp_greater(threads, kernel.info.max_threads.value_or(threads)) ||
      kernel.info.required_block.value_or(sides(wish.block)) != sides(wish.block)) {
    return cudaErrorInvalidValue;
  }
  // 256 threads fit whatever their registers, which spares most programs a look at their cubin.
  if (threads > 256 && threads > threads_by_registers(kernel)) {
    return cudaErrorLaunchOutOfResources;
  }
  if (wish.cooperative) {
    const auto each = blocks_per_multiprocessor(kernel, threads, wish.shared_bytes).value_or(0);
    if (std::cmp_greater(volume(wish.grid), each * multiprocessors)) {
      return cudaErrorCooperativeLaunchTooLarge;
    }
  }
  return cudaSuccess;
}

cudaError_t error_of(emulator::Fault fault) {
  using enum emulator::Fault;
  switch (fault) {
    case none:
      return cudaSuccess;
    case illegal_address:
      return cudaErrorIllegalAddress;
    case misaligned_address:
      return cudaErrorMisalignedAddress;
    case illegal_instruction:
      return cudaErrorIllegalInstruction;
    case stack_overflow:
      return cudaErrorHardwareStackError;
    case assertion:
      return cudaErrorAssert;
    case deadlock:
      return cudaErrorLaunchTimeout;
    case trap:
      break;
  }
  return cudaErrorLaunchFailure;
}

std::vector<std::byte> pack_parameters(const emulator::KernelInfo& info, void** arguments) {
  std::vector<std::byte> bytes(info.parameter_bytes);
  for (const auto& parameter : info.parameters) {
    std::memcpy(bytes.data() + parameter.offset, *arguments++, parameter.bytes);
  }
  return bytes;
}

void take_note(const emulator::LaunchResult& result) {
  auto& state = runtime();
  auto& journal = state.journal;
  ++journal.launches;
  state.fault = error_of(result.fault);
  journal.faulted = state.fault != cudaSuccess;
  journal.contracted = journal.contracted || result.contracted;
  for (const auto& opcode : result.approximations) {
    add_unique(journal.approximations, opcode);
    add_unique(state.new_approximations, opcode);
  }
}

void run_kernel(const Kernel& kernel, const Configuration& wish, void** arguments,
                emulator::Stream stream) {
  const auto parameters = pack_parameters(kernel.info, arguments);
  runtime().running_kernel = kernel.info.name;
  mark_running_kernel(journal_folder(), kernel.info.name);
  const auto result = context().device.launch({kernel.handle, sides(wish.grid), sides(wish.block),
                                               static_cast<std::uint32_t>(wish.shared_bytes),
                                               parameters, stream, wish.cooperative});
  runtime().running_kernel.clear();
  if (orders().check_races) {
    add_unique(runtime().journal.watched_kernels, kernel.info.name);
  }
  take_note(result);
  save_news();
  mark_running_kernel(journal_folder(), "");
}

cudaError_t try_launch(const void* function, const Configuration& wish, void** arguments) {
  return kernel_call(function, [&](const Kernel& kernel) {
    return stream_call(wish.stream, [&](Context&, emulator::Stream stream) {
      const auto problem = check_configuration(kernel, wish);
      if (problem != cudaSuccess || (arguments == nullptr && !kernel.info.parameters.empty())) {
        return problem != cudaSuccess ? problem : cudaErrorInvalidValue;
      }
      if (runtime().fault == cudaSuccess) {
        run_kernel(kernel, wish, arguments, stream);
      }
      return cudaSuccess;
    });
  });
}

cudaError_t launch(const void* function, const Configuration& wish, void** arguments) {
  return host_call([&] {
    const bool silent = std::exchange(launch_has_chevrons, false);
    const auto status = try_launch(function, wish, arguments);
    // A fault has its finding, and the tracer takes note for itself.
    if (status != cudaSuccess && runtime().fault == cudaSuccess && !orders().traced) {
      const auto& kernels = runtime().registry.kernels;
      const auto name = kernels.contains(function) ? canonical_name(kernels.at(function).name).name
                                                   : "an unknown kernel";
      note_refused_launch(fmt::format("{}: {}", name, error_message(status)), silent);
    }
    return status;
  });
}

void apply(const cudaLaunchAttribute& setting, Configuration& wish) {
  const auto& cluster = setting.val.clusterDim;
  switch (setting.id) {
    case cudaLaunchAttributeCooperative:
      wish.cooperative = setting.val.cooperative != 0;
      break;
    case cudaLaunchAttributeClusterDimension:
      if (volume({cluster.x, cluster.y, cluster.z}) > 1) {
        throw Error("the emulator does not support clusters, which cudaLaunchKernelEx asks for");
      }
      break;
    case cudaLaunchAttributeProgrammaticEvent:
    case cudaLaunchAttributeLaunchCompletionEvent:
      throw Error("the emulator does not support the events of cudaLaunchKernelEx");
    default:  // a hint about speed
      break;
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                     cudaStream_t stream) {
  pushed_configurations().push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                       cudaStream_t* stream) {
  if (pushed_configurations().empty()) {
    return remember(cudaErrorMissingConfiguration);
  }
  const auto& top = pushed_configurations().back();
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(top.grid, top.block, top.shared_bytes, top.stream);
  pushed_configurations().pop_back();
  launch_has_chevrons = true;
  return cudaSuccess;
}

// The host's address for a kernel serves as its handle too.
cudaError_t cudaGetKernel(const void** kernel, const void* function) {
  return remember(answer(kernel, function));
}

cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream}, arguments);
}

cudaError_t __cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared_bytes, cudaStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream}, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, std::size_t shared_bytes,
                                        cudaStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream, true}, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  return host_call([&] {
    if (config == nullptr) {
      return cudaErrorInvalidValue;
    }
    Configuration wish{config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream};
    for (const auto& setting : std::span(config->attrs, config->numAttrs)) {
      apply(setting, wish);
    }
    return launch(function, wish, arguments);
  });
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
}  // namespace twinptx::cudart
