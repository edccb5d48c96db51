// Device memory has no types. These tell how to read it, from a kernel's signature or from the
// bits.
#pragma once

#include <twinptx/values.h>

#include <optional>
#include <string_view>
#include <vector>

namespace twinptx {

// For each parameter, the scalar that it points to: float for `const float4*`. None for any other
// type, and no entry at all for an extern "C" kernel.
std::vector<std::optional<ElementType>> pointee_types(std::string_view kernel_symbol);

// `left` and `right` are 8-byte words that differ. They count as float32 or float64 only if nearly
// all are of a plausible magnitude as such, and otherwise as int32.
ElementType guess_type(std::string_view left, std::string_view right);

}  // namespace twinptx
