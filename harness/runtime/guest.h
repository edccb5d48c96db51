// What each library that twinptx loads into a program needs: its orders, and a way to give up.
#pragma once

#include <exception>

#include "results/journal.h"
#include "support/error.h"

namespace twinptx::cudart {

// Ends the program unless twinptx started it.
const fs::path& journal_folder();
const Orders& orders();

// The calls that led here, less those in twinptx's own libraries.
HostStack host_stack();
// The function through which the program entered the shared library that called us; empty if the
// program itself did.
std::string calling_library_function();

// Records why, and ends the process at once: the program gets no error code that it could ignore.
[[noreturn]] void stop_program(const std::exception& error);
// From here on a crash leaves its place in the journal. `explain` adds what is known about the
// address that it touched.
void record_crashes(std::string (*explain)(std::uint64_t address));

// A copy or fill that left its allocation. The program gets an error code, and may well ignore it.
void note_overrun(const std::string& what);

// <<<>>> returns nothing, so a launch that it made is `silent` until the program asks for the last
// error. `what` is "kernel: reason".
void note_refused_launch(const std::string& what, bool silent);
void note_last_error_read();

// For every exported function: no exception may reach C code.
template <class Body>
auto guarded(Body body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    stop_program(error);
  }
}

template <class T>
std::uint64_t address_of(T* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

}  // namespace twinptx::cudart
