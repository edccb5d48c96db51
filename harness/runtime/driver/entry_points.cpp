// How a program starts to use the driver, finds its functions by name, and names its errors.

#include "runtime/common/closed_code.h"
#include "runtime/common/loaded_libraries.h"
#include "runtime/driver/calls.h"

namespace twinptx::runtime::driver {
namespace {

// The driver is as new as any runtime that the emulator stands in for.
constexpr int driver_version = std::max(13000, CUDA_VERSION);

// One form of a call. Those of a call follow each other, oldest first.
struct Form {
  std::string_view call;
  int version;  // of the CUDA that brought it
  const char* symbol;
  const char* per_thread_suffix;
};

constexpr Form forms[] = {
#include "driver_forms.inc"
};

struct EntryPoint {
  void* function = nullptr;
  CUdriverProcAddressQueryResult result = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
};

EntryPoint find_entry_point(std::string_view call, int version, bool is_per_thread) {
  EntryPoint found;
  std::string symbol;
  for (const auto& form : forms) {
    if (form.call == call && form.version <= version) {
      symbol = std::string(form.symbol) + (is_per_thread ? form.per_thread_suffix : "");
    } else if (form.call == call) {
      found.result = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    }
  }
  if (!symbol.empty()) {
    found = {stand_in_function(symbol.c_str()), CU_GET_PROC_ADDRESS_SUCCESS};
  }
  return found;
}

// `result` is optional.
template <class Result>
cudaError_t get_entry_point(const char* call, void** function, int version, std::uint64_t flags,
                            Result* result) {
  refuse_closed_caller();
  // A newer toolkit of the same major version runs on an older driver.
  const bool is_known_version = version / 1000 <= driver_version / 1000;
  if (call == nullptr || function == nullptr || !is_known_version ||
      flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    return cudaErrorInvalidValue;
  }
  const bool is_per_thread =
      flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ||
      (flags == CU_GET_PROC_ADDRESS_DEFAULT && cudart::default_is_per_thread);
  const auto found = find_entry_point(call, version, is_per_thread);
  *function = found.function;
  store(result, found.result);
  return cudaSuccess;
}

const char* result_name(CUresult code) {
#define TWINPTX_EXPORT(name) \
  if (code == (name)) {      \
    return #name;            \
  }
#include "result_names.inc"
#undef TWINPTX_EXPORT
  return nullptr;
}

CUresult store_text(const char** to, const char* text) {
  const bool is_stored = store(to, text) == cudaSuccess;
  return is_stored && text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// A compiler is told that there is no GPU, which is no use of CUDA by the program.
CUresult first_call(const Body& body) {
  if (guarded(is_called_by_compiler)) {
    return CUDA_ERROR_NO_DEVICE;
  }
  return early_call([&] {
    refuse_closed_caller();
    return body();
  });
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned flags) {
  return first_call([&] {
    if (cudart::is_forked()) {
      return cudaErrorInitializationError;
    }
    process().is_initialized = process().is_initialized || flags == 0;
    return valid_if(flags == 0);
  });
}

CUresult cuDriverGetVersion(int* version) {
  return first_call([&] { return store(version, driver_version); });
}

CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  return first_call([]() -> cudaError_t { refuse_private_caller(); });
}

CUresult cuGetProcAddress_v2(const char* call, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* result) {
  return first_call([&] { return get_entry_point(call, function, version, flags, result); });
}

#undef cuGetProcAddress
CUresult cuGetProcAddress(const char* call, void** function, int version, cuuint64_t flags) {
  const auto result = cuGetProcAddress_v2(call, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* call, void** function, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* result) {
  return cudart::host_call(
      [&] { return get_entry_point(call, function, static_cast<int>(version), flags, result); });
}

cudaError_t cudaGetDriverEntryPoint(const char* call, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* result) {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  return cudaGetDriverEntryPointByVersion(call, function, version, flags, result);
}

CUresult cuGetErrorName(CUresult code, const char** name) {
  return store_text(name, result_name(code));
}

CUresult cuGetErrorString(CUresult code, const char** message) {
  if (result_name(code) == nullptr) {
    return store_text(message, nullptr);
  }
  return store_text(message, cudart::error_message(as_error(code)));
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
