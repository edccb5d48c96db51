// The state of the stand-in runtime, and the frame around each of its calls.
//
// Error codes, and which calls give them, are those seen on an H200 under CUDA 12.6 and 13.0; see
// tests/cli/programs/api_answers.cu.
#pragma once

#include <driver_types.h>
#include <unistd.h>

#include <map>
#include <memory>
#include <mutex>

#include "emulator/device.h"
#include "runtime/cudart/binaries.h"
#include "runtime/cudart/streams.h"
#include "runtime/guest.h"

namespace twinptx::cudart {

extern const int abi_major;  // 12 or 13: whose libcudart this is

// What cudaDeviceReset takes away.
struct Context {
  Context();

  emulator::Device device;
  Streams streams{device};
  Modules modules{device};
  std::map<cudaLimit, std::size_t> limits;
  unsigned flags = 0;
  cudaFuncCache cache_config = cudaFuncCachePreferNone;
  std::map<emulator::Address, unsigned> host_flags;
  cudaMemPool_t chosen_pool = nullptr;
  std::map<emulator::Address, cudaMemPool_t> pool_of;
  std::map<cudaMemPool_t, std::map<cudaMemPoolAttr, std::uint64_t>> pools;
};

struct Runtime {
  std::recursive_mutex mutex;
  Registry registry;
  pid_t owner = 0;                   // the process that made the first call
  std::unique_ptr<Context> context;  // made by the first call that needs it
  // Like a GPU's, a kernel's fault shows only once the host has waited, and then for good.
  cudaError_t fault = cudaSuccess;
  bool fault_is_seen = false;
  Journal journal;  // its findings are those of earlier contexts
  Strings new_approximations;
  std::string running_kernel;
};

Runtime& runtime();
Context& context();
// Saves the journal if it has news: after any call, the program may end without its exit handlers.
void save_news();
void reset_context();

const char* error_message(cudaError_t code);
// Keeps an error for cudaGetLastError, and returns it.
cudaError_t remember(cudaError_t status);
// What a call that waited for the device returns.
cudaError_t after_waiting();

// Runs a call that works whatever state the device is in.
template <class Body>
cudaError_t host_call(Body body) {
  return guarded([&] {
    const std::scoped_lock lock(runtime().mutex);
    if (runtime().owner == 0) {
      runtime().owner = getpid();
      runtime().journal.called_runtime = true;
      save_news();
    }
    return remember(body());
  });
}

// The child of a process that has used CUDA cannot use it too.
inline bool is_forked() { return runtime().owner != getpid(); }

// Runs a call that needs a working device. `body` takes the Context.
template <class Body>
cudaError_t device_call(Body body) {
  return host_call([&] {
    if (is_forked()) {
      return cudaErrorInitializationError;
    }
    return runtime().fault_is_seen ? runtime().fault : body(context());
  });
}

// Runs a call on a stream. `body` takes the Context and the emulator's stream, on which the default
// stream's implicit ordering is already in force.
template <class Body>
cudaError_t stream_call(cudaStream_t handle, Body body) {
  return device_call([&](Context& context) {
    const auto stream = context.streams.enter(handle);
    const auto status = stream ? body(context, *stream) : cudaErrorInvalidResourceHandle;
    save_news();
    return status;
  });
}

inline cudaError_t valid_if(bool condition) {
  return condition ? cudaSuccess : cudaErrorInvalidValue;
}

// Stores a call's result where the program asked for it.
template <class T, class Value>
cudaError_t answer(T* to, Value value) {
  if (to != nullptr) {
    *to = static_cast<T>(value);
  }
  return valid_if(to != nullptr);
}

inline void* pointer_to(emulator::Address address) { return reinterpret_cast<void*>(address); }

}  // namespace twinptx::cudart
