// The last error of each thread, and the names and texts of error codes.

#include "runtime/cudart/runtime.h"

namespace twinptx::cudart {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

struct ErrorText {
  cudaError_t code;
  const char* text;
};

#define TWINPTX_EXPORT(name) {name, #name},
constexpr ErrorText error_names[] = {
#include "error_names.inc"
};
#undef TWINPTX_EXPORT

// Programs print and match these, so they are the real runtime's.
constexpr ErrorText error_messages[] = {
    {cudaSuccess, "no error"},
    {cudaErrorInvalidValue, "invalid argument"},
    {cudaErrorMemoryAllocation, "out of memory"},
    {cudaErrorInitializationError, "initialization error"},
    {cudaErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable"},
    {cudaErrorMissingConfiguration, "__global__ function call is not configured"},
    {cudaErrorInvalidConfiguration, "invalid configuration argument"},
    {cudaErrorInvalidPitchValue, "invalid pitch argument"},
    {cudaErrorInvalidSymbol, "invalid device symbol"},
    {cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"},
    {cudaErrorInvalidDeviceFunction, "invalid device function"},
    {cudaErrorInvalidDevice, "invalid device ordinal"},
    {cudaErrorUnsupportedLimit, "limit is not supported on this architecture"},
    {cudaErrorPeerAccessUnsupported, "peer access is not supported between these two devices"},
    {cudaErrorInvalidResourceHandle, "invalid resource handle"},
    {cudaErrorIllegalState, "the operation cannot be performed in the present state"},
    {cudaErrorNotReady, "device not ready"},
    {cudaErrorIllegalAddress, "an illegal memory access was encountered"},
    {cudaErrorLaunchOutOfResources, "too many resources requested for launch"},
    {cudaErrorLaunchTimeout, "the launch timed out and was terminated"},
    {cudaErrorPeerAccessAlreadyEnabled, "peer access is already enabled"},
    {cudaErrorPeerAccessNotEnabled, "peer access has not been enabled"},
    {cudaErrorAssert, "device-side assert triggered"},
    {cudaErrorHostMemoryAlreadyRegistered,
     "part or all of the requested memory range is already mapped"},
    {cudaErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region"},
    {cudaErrorHardwareStackError, "hardware stack error"},
    {cudaErrorIllegalInstruction, "an illegal instruction was encountered"},
    {cudaErrorMisalignedAddress, "misaligned address"},
    {cudaErrorInvalidAddressSpace, "operation not supported on global/shared address space"},
    {cudaErrorInvalidPc, "invalid program counter"},
    {cudaErrorLaunchFailure, "unspecified launch failure"},
    {cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"},
    {cudaErrorNotSupported, "operation not supported"},
    {cudaErrorUnknown, "unknown error"},
};

const char* text_of(std::span<const ErrorText> table, cudaError_t code, const char* otherwise) {
  const auto found = std::ranges::find(table, code, &ErrorText::code);
  return found == table.end() ? otherwise : found->text;
}

const char* error_name(cudaError_t code) {
  return text_of(error_names, code, "unrecognized error code");
}

}  // namespace

const char* error_message(cudaError_t code) {
  return text_of(error_messages, code, error_name(code));
}

cudaError_t remember(cudaError_t status) {
  if (status != cudaSuccess) {
    last_error = status;
  }
  return status;
}

extern "C" {

cudaError_t cudaPeekAtLastError() {
  note_last_error_read();
  return last_error;
}

cudaError_t cudaGetLastError() {
  note_last_error_read();
  return std::exchange(last_error, cudaSuccess);
}

const char* cudaGetErrorName(cudaError_t code) { return error_name(code); }

const char* cudaGetErrorString(cudaError_t code) { return error_message(code); }

}  // extern "C"
}  // namespace twinptx::cudart
