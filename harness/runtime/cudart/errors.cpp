#include "runtime/cudart/errors.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/common/refusals.h"
#include "runtime/cudart/exports.h"

namespace twinptx::runtime::cudart {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

struct ErrorRow {
  cudaError_t code;
  const char* message;           // the real runtime's, since programs print and match these
  std::optional<Status> status;  // none if the core never gives it
};

constexpr ErrorRow error_table[] = {
    {cudaSuccess, "no error", Status::success},
    {cudaErrorInvalidValue, "invalid argument", Status::invalid_value},
    {cudaErrorMemoryAllocation, "out of memory", Status::out_of_memory},
    {cudaErrorInitializationError, "initialization error"},
    {cudaErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable",
     Status::device_unavailable},
    {cudaErrorMissingConfiguration, "__global__ function call is not configured"},
    {cudaErrorInvalidConfiguration, "invalid configuration argument",
     Status::invalid_configuration},
    {cudaErrorInvalidPitchValue, "invalid pitch argument", Status::invalid_pitch},
    {cudaErrorInvalidSymbol, "invalid device symbol"},
    {cudaErrorInvalidChannelDescriptor, "invalid channel descriptor"},
    {cudaErrorInvalidFilterSetting, "linear filtering not supported for non-float type"},
    {cudaErrorInvalidNormSetting, "read as normalized float not supported for data type"},
    {cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"},
    {cudaErrorInvalidDeviceFunction, "invalid device function"},
    {cudaErrorInvalidDevice, "invalid device ordinal"},
    {cudaErrorInvalidKernelImage, "device kernel image is invalid"},
    {cudaErrorDeviceUninitialized, "invalid device context"},
    {cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"},
    {cudaErrorInvalidPtx, "a PTX JIT compilation failed"},
    {cudaErrorUnsupportedPtxVersion,
     "the provided PTX was compiled with an unsupported toolchain."},
    {cudaErrorInvalidSource, "device kernel image is invalid"},
    {cudaErrorFileNotFound, "file not found"},
    {cudaErrorSymbolNotFound, "named symbol not found"},
    {cudaErrorContextIsDestroyed, "context is destroyed"},
    {cudaErrorUnsupportedLimit, "limit is not supported on this architecture",
     Status::unsupported_limit},
    {cudaErrorPeerAccessUnsupported, "peer access is not supported between these two devices"},
    {cudaErrorInvalidResourceHandle, "invalid resource handle", Status::invalid_handle},
    {cudaErrorIllegalState, "the operation cannot be performed in the present state",
     Status::illegal_state},
    {cudaErrorLossyQuery, "attempted introspection would be semantically lossy"},
    {cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing",
     Status::capture_unsupported},
    {cudaErrorStreamCaptureInvalidated, "operation failed due to a previous error during capture",
     Status::capture_invalidated},
    {cudaErrorStreamCaptureMerge, "operation would result in a merge of separate capture sequences",
     Status::capture_merge},
    {cudaErrorStreamCaptureUnmatched, "capture was not ended in the same stream as it began",
     Status::capture_unmatched},
    {cudaErrorStreamCaptureUnjoined, "capturing stream has unjoined work",
     Status::capture_unjoined},
    {cudaErrorStreamCaptureIsolation, "dependency created on uncaptured work in another stream",
     Status::capture_isolation},
    {cudaErrorStreamCaptureImplicit,
     "operation would make the legacy stream depend on a capturing blocking stream",
     Status::capture_implicit},
    {cudaErrorCapturedEvent,
     "operation not permitted on an event last recorded in a capturing stream",
     Status::captured_event},
    {cudaErrorStreamCaptureWrongThread,
     "attempt to terminate a thread-local capture sequence from another thread",
     Status::capture_wrong_thread},
    {cudaErrorGraphExecUpdateFailure,
     "the graph update was not performed because it included changes which violated constraints "
     "specific to instantiated graph update",
     Status::update_failed},
    {cudaErrorNotReady, "device not ready", Status::not_ready},
    {cudaErrorIllegalAddress, "an illegal memory access was encountered", Status::illegal_address},
    {cudaErrorLaunchOutOfResources, "too many resources requested for launch",
     Status::out_of_registers},
    {cudaErrorLaunchTimeout, "the launch timed out and was terminated", Status::deadlock},
    {cudaErrorPeerAccessAlreadyEnabled, "peer access is already enabled"},
    {cudaErrorPeerAccessNotEnabled, "peer access has not been enabled"},
    {cudaErrorAssert, "device-side assert triggered", Status::assertion},
    {cudaErrorHostMemoryAlreadyRegistered,
     "part or all of the requested memory range is already mapped", Status::already_registered},
    {cudaErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region",
     Status::not_registered},
    {cudaErrorHardwareStackError, "hardware stack error", Status::stack_overflow},
    {cudaErrorIllegalInstruction, "an illegal instruction was encountered",
     Status::illegal_instruction},
    {cudaErrorMisalignedAddress, "misaligned address", Status::misaligned_address},
    {cudaErrorInvalidAddressSpace, "operation not supported on global/shared address space"},
    {cudaErrorInvalidPc, "invalid program counter"},
    {cudaErrorLaunchFailure, "unspecified launch failure", Status::trap},
    {cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch",
     Status::cooperative_launch_too_large},
    {cudaErrorNotPermitted, "operation not permitted"},
    {cudaErrorNotSupported, "operation not supported", Status::not_supported},
    {cudaErrorInvalidClusterSize,
     "a kernel launch error has occurred due to cluster misconfiguration", Status::invalid_cluster},
    {cudaErrorUnknown, "unknown error"},
};

constexpr bool each_status_has_one_row() {
  for (int status = 0; status < status_count; ++status) {
    if (std::ranges::count(error_table, static_cast<Status>(status), &ErrorRow::status) != 1) {
      return false;
    }
  }
  return true;
}
static_assert(each_status_has_one_row());

// Of every code in the toolkit's header.
const char* error_name(cudaError_t code) {
#define TWINPTX_EXPORT(name) \
  if (code == (name)) {      \
    return #name;            \
  }
#include "error_names.inc"
#undef TWINPTX_EXPORT
  return "unrecognized error code";
}

}  // namespace

cudaError_t error_of(Status status) {
  // CUDA 13 does not tell a bad grid or block from other bad arguments.
  if (status == Status::invalid_configuration && abi_major >= 13) {
    return cudaErrorInvalidValue;
  }
  return std::ranges::find(error_table, status, &ErrorRow::status)->code;
}

const char* error_message(cudaError_t code) {
  const auto* const row = std::ranges::find(error_table, code, &ErrorRow::code);
  if (row == std::end(error_table)) {
    return error_name(code);
  }
  return row->message;
}

cudaError_t set_last_error(cudaError_t code) {
  if (code != cudaSuccess && code != cudaErrorNotReady && !is_in_driver_call) {
    last_error = code;
  }
  return code;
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
}  // namespace twinptx::runtime::cudart
