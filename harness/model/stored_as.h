// What is known about the last write to a byte of device memory.
#pragma once

#include <cstdint>
#include <string>

namespace twinptx {

enum class StoredAs : std::uint8_t {
  none,     // nothing has ever written it
  earlier,  // the host or an earlier launch did
  // The rest are stores of the launch in question.
  untyped,  // a constant, or bits of no one type
  copied,   // a value that was loaded and not computed with
  integer,
  float16,
  bfloat16,
  float32,
  float64,
};

constexpr bool is_store(StoredAs mark) { return mark > StoredAs::earlier; }
constexpr bool is_float(StoredAs mark) { return mark > StoredAs::integer; }

// Memory is followed in pages, which count from the start of their allocation.
inline constexpr std::uint64_t trace_page_bytes = 4096;

// A page that a kernel or a copy has written. Of memory that the host writes directly, also one
// that a kernel has read.
struct TouchedPage {
  std::uint64_t address = 0;
  bool has_stores = false;  // of a kernel
  std::string marks;        // a StoredAs for each byte; empty if all are `earlier`
  // Only of memory that the host writes directly: what the kernel found there.
  std::string before;
};

}  // namespace twinptx
