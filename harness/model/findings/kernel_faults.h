// What one thread of a running kernel does wrong: out-of-bounds, misaligned, uninitialized-read and
// kernel-abort.
#pragma once

#include <cstdint>
#include <string>

#include "model/findings/emulation.h"

namespace twinptx::findings {

struct ThreadAccess {
  GpuThread thread;
  GpuAccessKind kind = GpuAccessKind::read;
  unsigned bytes = 0;
};
// "thread 5 of block 0 reads 4 bytes".
std::string phrase(const ThreadAccess& access);

// Where an address lies.
struct AddressPlace {
  enum class Kind : std::uint8_t {
    global,  // in or near `buffer`, like the next two
    shared,
    freed,
    local,  // in the thread's local memory
    null,   // in nothing, like the next
    wild,
  };
  Kind kind = Kind::wild;
  std::uint64_t address = 0;
  std::int64_t offset = 0;  // in `buffer` or in local memory
  GpuBuffer buffer;
  std::uint64_t local_bytes = 0;  // in use
};

enum class AccessProblem : std::uint8_t {
  out_of_bounds,
  not_global,  // the instruction reaches only global memory
  not_shared,  // or only shared memory
  misaligned,
  read_only,
};

struct InvalidAccess {
  ThreadAccess access;
  AddressPlace place;
  AccessProblem problem = AccessProblem::out_of_bounds;
  std::string opcode;
};
Sentences describe(const InvalidAccess& invalid);
Cause cause_of(const InvalidAccess& invalid);

struct UninitializedRead {
  ThreadAccess access;
  GpuBuffer buffer;
  std::uint64_t offset = 0;
  bool is_shared = false;
};
Sentences describe(const UninitializedRead& read);

struct MisalignedMatrix {
  GpuThread thread;
  std::string opcode;
  std::uint64_t address = 0;  // in its own state space
  std::uint64_t stride_bytes = 0;
  unsigned alignment_bytes = 0;  // that both need
};
Sentences describe(const MisalignedMatrix& matrix);

struct InvalidFree {
  GpuThread thread;
  std::uint64_t address = 0;
  bool freed_before = false;
};
Sentences describe(const InvalidFree& invalid);

struct StackOverflow {
  GpuThread thread;
  std::uint64_t limit_bytes = 0;
  std::uint32_t call_depth = 0;
};
Sentences describe(const StackOverflow& overflow);

struct InvalidCallTarget {
  GpuThread thread;
  std::uint64_t address = 0;
};
Sentences describe(const InvalidCallTarget& call);

struct InvalidJumpIndex {
  GpuThread thread;
  std::uint32_t index = 0;
  std::size_t entries = 0;
};
Sentences describe(const InvalidJumpIndex& jump);

struct KernelTrap {
  GpuThread thread;
};
Sentences describe(const KernelTrap& trap);

struct DeviceAssertion {
  GpuThread thread;
  std::string condition;
};
Sentences describe(const DeviceAssertion& assertion);

}  // namespace twinptx::findings
