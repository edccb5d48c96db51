// clang's arguments for finding undefined behaviour in device code. None of them reaches host code,
// and all may stand anywhere on the command line.
#pragma once

#include "support/text.h"

namespace twinptx::toolchain {

// Each check that fails is a `trap`, so the build runs on a GPU too and needs nothing of twinptx.
Strings trapping_check_arguments();

// The same checks. One that fails calls a handler with its operands, and the kernel goes on. The
// emulator makes a finding of that call.
Strings reporting_check_arguments();

// Each of these gives a meaning to what is otherwise undefined.
Strings no_strict_aliasing_arguments();
Strings wrapping_overflow_arguments();
Strings zeroed_locals_arguments();
Strings patterned_locals_arguments();  // bytes of 0xaa, and NaN for floats

// Turns on the warnings about undefined behaviour.
Strings warning_arguments();

}  // namespace twinptx::toolchain
