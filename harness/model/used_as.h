// What a kernel does with a value that it has loaded.
#pragma once

#include <cstdint>

namespace twinptx {

// Of a value with several uses, the last of these counts.
enum class UsedAs : std::uint8_t {
  nothing,
  copied,   // it is only stored or passed on
  bits,     // it is masked, or goes through logic
  integer,  // it is computed with or compared
  float16,
  bfloat16,
  float32,
  float64,
  pointer,
};

constexpr bool is_float(UsedAs use) { return use > UsedAs::integer && use < UsedAs::pointer; }

}  // namespace twinptx
