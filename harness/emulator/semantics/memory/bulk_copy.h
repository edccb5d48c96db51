// The instructions that start bulk copies (PTX ISA 9.7.9.25.4), and asynchronous stores of values.
#pragma once

#include <optional>

#include "emulator/core/execution.h"
#include "emulator/core/warp_access.h"
#include "emulator/semantics/bit_field.h"
#include "emulator/tensor_map.h"
#include "model/findings/async_work.h"

namespace twinptx::emulator::semantics {

// A copy that is longer has left shared memory by then, so the rest is never looked at.
inline constexpr std::uint64_t most_copied_bytes = 1 << 20;

enum class Reduction : std::uint8_t { add, min, max, inc, dec, bit_and, bit_or, bit_xor };

// What all forms have.
struct CopyForm {
  CopySites sites;
  std::optional<AddressOperand> barrier;  // without one, the copy joins its thread's next group
  std::optional<BitField> multicast;      // a bit for each rank
  std::optional<Reduction> reduction;
  bool is_uniform = false;  // the warp starts one copy, whatever its lanes
};

// `new_site` gives a blank one of the instruction, for an access of so many bytes.
CopySites make_copy_sites(const CopyForm& form, Reach from, Reach to, Proxy proxy,
                          const std::function<Site&(unsigned bytes)>& new_site);

struct LinearCopy {
  CopyForm form;
  AddressOperand to;
  AddressOperand from;
  BitField size;
  unsigned size_unit_bytes = 1;
  TensorType type = TensorType::u32;  // of a reduction
};
Action linear_copy_action(const LinearCopy& operands);

struct AsyncStore {
  CopyForm form;
  AddressOperand to;
  std::function<void(const Word* frame, unsigned lane, std::byte* bytes)> get_value;
  unsigned bytes = 0;
  TensorType type = TensorType::u32;  // of a reduction
};
Action async_store_action(const AsyncStore& operands);

// The rest serves tensor_copy.h too.

// Empty if the type has no such reduction.
StorePiece reducing_store(Reduction reduction, TensorType type);

// The values of one lane's operands.
using CopyOperandValues = std::array<std::uint64_t, 7>;

// Visits a copy with no pieces yet for each lane that starts one, and starts it. Lanes that ask for
// the same plain store get one between them, as on a GPU: CUTLASS has a whole warp do so.
void start_copies(Warp& warp, const Word* frame, Mask mask, const CopyForm& form,
                  const std::function<CopyOperandValues(unsigned lane)>& operands_of,
                  const std::function<void(BulkCopy& copy, unsigned lane)>& add_pieces);

[[noreturn]] void stop_at_invalid_copy(Warp& warp, unsigned lane, findings::CopyFault fault,
                                       std::int64_t value = 0);

}  // namespace twinptx::emulator::semantics
