// How a library that twinptx has loaded into a program gives up, and leaves the reason behind.
#pragma once

#include <cstdint>
#include <exception>
#include <string>

namespace twinptx::runtime {

// Records why, and ends the process at once: the program gets no error code that it could ignore.
[[noreturn]] void stop_program(const std::exception& error);

// From here on a crash leaves its place in the journal. `explain` adds what is known about the
// address that it touched.
void record_crashes(std::string (*explain)(std::uint64_t address));

// For every exported function: no exception may reach C code.
template <class Body>
auto guarded(Body body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    stop_program(error);
  }
}

}  // namespace twinptx::runtime
