// What the core and the checks know about one instruction of the program, whatever its instruction
// set. A front end fills it in while it decodes, and it never changes afterwards.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/location.h"
#include "model/schedule.h"
#include "model/stored_as.h"
#include "model/used_as.h"

namespace twinptx::emulator {

class DeviceFunction;

// The threads for which an access is atomic, or a fence has effect. There is one device, so .sys
// is .gpu.
enum class Scope : std::uint8_t { none, block, cluster, device };

// The way by which an access goes to memory (PTX ISA 8.6). It takes a proxy fence for one on
// another way to see what a plain store has written.
enum class Proxy : std::uint8_t { generic, async, tensor_map };

// The memory that an instruction can reach, whatever its address says.
enum class Reach : std::uint8_t { any, global, shared };

struct Site {
  std::uint32_t number = 0;  // in Program::site
  std::uint8_t bytes = 0;    // that one lane accesses: a power of two
  Scope scope = Scope::none;
  Reach reach = Reach::any;      // of a proxy fence too
  Proxy proxy = Proxy::generic;  // likewise
  bool reads = false;
  bool writes = false;
  bool acquires = false;
  bool releases = false;
  bool is_volatile = false;
  bool is_non_coherent = false;  // a load through the read-only cache
  bool is_async_copy = false;    // the store of one
  bool is_async = false;         // it goes on apart from its thread: see async_proxy.h
  bool is_mbarrier = false;
  bool stays_in_block = false;   // it cannot reach the shared memory of another
  bool is_used = false;          // some instruction takes what it reads
  bool is_tested = false;        // what it reads decides a branch, as when polling a flag
  bool is_polled = false;        // it decides whether the loop around it goes on
  bool affects_control = false;  // a branch may depend on what it reads, by whatever way
  bool is_atomic = false;        // an atom or red of PTX, for which listeners get on_atomic
  bool is_guess = false;         // a plain load of what a compare-and-swap expects
  bool is_exchange = false;
  bool may_lock = false;       // a tested exchange or compare-and-swap of constants
  bool awaits_ticket = false;  // a poll for the value that an atomic has counted out
  bool precedes_wait = false;  // a volatile access, behind which come a fence and a volatile poll
  bool is_fenced_by_clang = false;  // it has, or had, fences that the source does not ask for
  bool counts = false;              // an atomic add, increment or decrement
  bool in_library = false;    // in a system header, and no intrinsic or helper that the user called
  bool borrows_line = false;  // the code does not tell its own, so it has that of the one before
  const Location* location = nullptr;        // sites on one line share it
  const DeviceFunction* function = nullptr;  // and its index there, for DeviceFunction::excerpt
  std::uint32_t instruction = 0;
  std::string_view opcode;  // only to be shown
  // Each byte that a lane writes or reads. Both need Settings::observer; log_pages gives the first.
  std::array<StoredAs, 32> stored{};
  std::array<UsedAs, 32> loaded{};
  std::uint8_t element_bytes = 0;  // of each of the registers that it moves

  // PTX's word for an atomic or volatile access (PTX ISA 8.4).
  [[nodiscard]] bool is_strong() const { return scope != Scope::none; }
  // What the schedule may choose through it. A library's own protocols are trusted.
  [[nodiscard]] OrderChosenBy chooses_order() const {
    if (may_lock || awaits_ticket) {
      return OrderChosenBy::locks;
    }
    return is_strong() && is_tested && !in_library ? OrderChosenBy::flags : OrderChosenBy::nothing;
  }
};

}  // namespace twinptx::emulator
