// What the programs that need a GPU share.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <array>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

// Calls the driver, which is opened at run time so that these programs build without one.
#define DRIVER(function, ...) call_driver<decltype(function)>(#function, __VA_ARGS__)

namespace twinptx::hardware {

template <class Function>
Function* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* const symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) {
    throw Error("this needs an NVIDIA GPU: {} cannot be loaded from libcuda.so.1", name);
  }
  return reinterpret_cast<Function*>(symbol);
}

template <class Function, class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  if (const CUresult status = driver_function<Function>(name)(arguments...);
      status != CUDA_SUCCESS) {
    throw Error("{} gave error {}", name, static_cast<int>(status));
  }
}

// Makes the first GPU the calling thread's.
inline void open_gpu() {
  CUcontext context = nullptr;
  DRIVER(cuInit, 0U);
  DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
  DRIVER(cuCtxSetCurrent, context);
}

// Such as "NVIDIA H200, ptxas 13.0.88". The GPU is open.
inline std::string origin() {
  std::array<char, 256> name{};
  DRIVER(cuDeviceGetName, name.data(), 255, 0);
  const auto version = run_checked({.arguments = {"ptxas", "--version"}}).out;
  return fmt::format("{}, ptxas {}", name.data(), before(after(version, ", V"), "\n"));
}

// A cubin for sm_90, or for sm_90a if that is the target.
inline std::string assemble(std::string_view ptx) {
  const TempFolder folder;
  write_file(folder / "probes.ptx", ptx);
  const auto* const arch = contains(ptx, ".target sm_90a") ? "-arch=sm_90a" : "-arch=sm_90";
  run_checked({.arguments = {"ptxas", arch, "probes.ptx", "-o", "probes.cubin"},
               .directory = folder.path()});
  return read_file(folder / "probes.cubin");
}

}  // namespace twinptx::hardware
