#include "model/findings/kernel_faults.h"

#include "support/text.h"

namespace twinptx::findings {
namespace {

// What is said of an address with a kind of place, and what to do about an access there.
struct PlaceWords {
  std::string where;
  std::string_view hint = "check the index against the size of the array";
};

PlaceWords words_for_place(const AddressPlace& place) {
  switch (place.kind) {
    case AddressPlace::Kind::global:
    case AddressPlace::Kind::shared:
      return {fmt::format("offset {} of {}", place.offset, phrase(place.buffer))};
    case AddressPlace::Kind::freed:
      return {
          fmt::format("offset {} of {}, which has been freed", place.offset, phrase(place.buffer)),
          "free the memory only after its last use"};
    case AddressPlace::Kind::local:
      return {fmt::format("offset {} of its local memory ({} bytes in use)", place.offset,
                          place.local_bytes)};
    case AddressPlace::Kind::null:
    case AddressPlace::Kind::wild:
      break;
  }
  return {fmt::format("address {:#x}, which belongs to no allocation", place.address),
          "pass memory from cudaMalloc, cudaMallocManaged or cudaMallocHost"};
}

Cause cause_of_place(AddressPlace::Kind kind) {
  switch (kind) {
    case AddressPlace::Kind::global:
      return Cause::global;
    case AddressPlace::Kind::shared:
      return Cause::shared;
    case AddressPlace::Kind::freed:
      return Cause::use_after_free;
    case AddressPlace::Kind::local:
      return Cause::local;
    case AddressPlace::Kind::null:
      return Cause::null_pointer;
    case AddressPlace::Kind::wild:
      break;
  }
  return Cause::wild_pointer;
}

}  // namespace

std::string phrase(const ThreadAccess& access) {
  std::string_view verb = "reads";
  if (access.kind == GpuAccessKind::write) {
    verb = "writes";
  } else if (access.kind == GpuAccessKind::update) {
    verb = "updates";
  }
  return fmt::format("{} {} {}", phrase(access.thread), verb, count_of(access.bytes, "byte"));
}

Sentences describe(const InvalidAccess& invalid) {
  const auto [where, hint] = words_for_place(invalid.place);
  const auto access = fmt::format("{} at {}", phrase(invalid.access), where);
  switch (invalid.problem) {
    case AccessProblem::not_global:
    case AccessProblem::not_shared: {
      const auto* space = invalid.problem == AccessProblem::not_global ? "global" : "shared";
      return {.message =
                  fmt::format("{}, and `{}` reaches only {} memory", access, invalid.opcode, space),
              .hint = "pass a pointer to that kind of memory, or use a plain access"};
    }
    case AccessProblem::misaligned:
      return {.message = fmt::format("{}, an address that is no multiple of {}", access,
                                     invalid.access.bytes),
              .hint = "align the data, or access it through a narrower type"};
    case AccessProblem::read_only:
      return {.message = access + ", which kernels can only read",
              .hint = "write to a copy, or to a __device__ variable"};
    case AccessProblem::out_of_bounds:
      break;
  }
  return {.message = access, .hint = std::string(hint)};
}

Cause cause_of(const InvalidAccess& invalid) {
  switch (invalid.problem) {
    case AccessProblem::not_global:
    case AccessProblem::not_shared:
      return Cause::address_space;
    case AccessProblem::read_only:
      return Cause::read_only;
    case AccessProblem::misaligned:
    case AccessProblem::out_of_bounds:
      break;
  }
  return cause_of_place(invalid.place.kind);
}

Sentences describe(const UninitializedRead& read) {
  Sentences sentences{.message = fmt::format("{} at offset {} of {}, which nothing has written",
                                             phrase(read.access), read.offset, phrase(read.buffer)),
                      .hint = "fill or copy to it first: cudaMalloc does not clear memory"};
  if (read.is_shared) {
    sentences.hint = "write it first: shared memory does not start as zeros";
  }
  return sentences;
}

Sentences describe(const MisalignedMatrix& matrix) {
  return {.message = fmt::format("{} runs `{}` on a matrix whose address {:#x} and stride of {} "
                                 "bytes are not both multiples of {}",
                                 phrase(matrix.thread), matrix.opcode, matrix.address,
                                 matrix.stride_bytes, matrix.alignment_bytes),
          .hint = "align the matrix to 32 bytes, and pad its lines to a multiple of 16 bytes"};
}

Sentences describe(const InvalidFree& invalid) {
  std::string_view problem = "malloc in a kernel did not return";
  if (invalid.freed_before) {
    problem = "has been freed before";
  }
  return {fmt::format("{} frees address {:#x}, which {}", phrase(invalid.thread), invalid.address,
                      problem)};
}

Sentences describe(const StackOverflow& overflow) {
  return {
      .message = fmt::format("{} needs more than {} bytes of stack, {} calls deep",
                             phrase(overflow.thread), overflow.limit_bytes, overflow.call_depth),
      .hint = "bound the recursion, or move large arrays to global memory"};
}

Sentences describe(const InvalidCallTarget& call) {
  return {
      .message = fmt::format("{} calls address {:#x}, where no device function starts",
                             phrase(call.thread), call.address),
      .hint = "take function pointers, and build objects with virtual functions, in device code"};
}

Sentences describe(const InvalidJumpIndex& jump) {
  return {fmt::format("{} takes entry {} of a jump table of {}", phrase(jump.thread), jump.index,
                      jump.entries)};
}

Sentences describe(const KernelTrap& trap) {
  return {phrase(trap.thread) + " ends the kernel with a trap"};
}

Sentences describe(const DeviceAssertion& assertion) {
  return {
      fmt::format("the assertion `{}` fails in {}", assertion.condition, phrase(assertion.thread))};
}

}  // namespace twinptx::findings
