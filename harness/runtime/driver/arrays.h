// The driver's names for the formats of texels.
#pragma once

#include <optional>

#include "runtime/cudart/arrays.h"
#include "runtime/driver/calls.h"

namespace twinptx::runtime::driver {

using cudart::array_id;

// None if CUDA refuses it. Throws Error for a compressed, planar or packed one.
std::optional<TexelFormat> format_of(CUarray_format format, unsigned channels);
CUarray_format array_format_of(const TexelFormat& format);

}  // namespace twinptx::runtime::driver
