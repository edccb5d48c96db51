// The functions that clang's checks for undefined behaviour call. They are defined only so that
// the code assembles and links: the emulator takes their calls for its own. As they are weak, the
// optimiser keeps every call.
#pragma once
#pragma clang system_header

#ifdef __CUDA_ARCH__

#define TWINPTX_HANDLER(name, ...) \
  extern "C" __attribute__((device, weak, used)) void __ubsan_handle_##name(__VA_ARGS__) {}

TWINPTX_HANDLER(add_overflow, void*, unsigned long, unsigned long)
TWINPTX_HANDLER(sub_overflow, void*, unsigned long, unsigned long)
TWINPTX_HANDLER(mul_overflow, void*, unsigned long, unsigned long)
TWINPTX_HANDLER(negate_overflow, void*, unsigned long)
TWINPTX_HANDLER(divrem_overflow, void*, unsigned long, unsigned long)
TWINPTX_HANDLER(shift_out_of_bounds, void*, unsigned long, unsigned long)
TWINPTX_HANDLER(out_of_bounds, void*, unsigned long)
TWINPTX_HANDLER(float_cast_overflow, void*, unsigned long)
TWINPTX_HANDLER(load_invalid_value, void*, unsigned long)
TWINPTX_HANDLER(invalid_builtin, void*)
TWINPTX_HANDLER(missing_return, void*)
TWINPTX_HANDLER(builtin_unreachable, void*)

#undef TWINPTX_HANDLER

#endif
