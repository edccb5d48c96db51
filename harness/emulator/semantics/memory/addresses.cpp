#include "emulator/semantics/memory/addresses.h"

#include "emulator/core/calls.h"
#include "emulator/core/shared_memory.h"
#include "emulator/core/simd.h"

namespace twinptx::emulator::semantics {
namespace {

TWINPTX_VECTOR_CODE void add_to_addresses(const Operation& operation, Word* frame, Mask mask) {
  write_row<Address>(frame, operation.slots[0], mask, [&](unsigned lane) {
    return read_lane<Address>(frame, operation.slots[1], lane) + operation.detail;
  });
}

bool lies_in(Address address, Address window) {
  if (window != 0) {
    return in_window(address, window);
  }
  // The constant and parameter windows lie within the global one.
  return !in_window(address, shared_window) && !in_window(address, local_window);
}

void test_window(const Operation& operation, Word* frame, Mask mask) {
  Mask inside = 0;
  for_each_lane(mask, [&](unsigned lane) {
    if (lies_in(read_lane<Address>(frame, operation.slots[1], lane), operation.detail)) {
      inside |= lane_bit(lane);
    }
  });
  write_predicate(frame, operation.slots[0], mask, inside);
}

template <class T>
void replace_rank(const Operation& operation, Word* frame, Mask mask) {
  write_row<T>(frame, operation.slots[0], mask, [&](unsigned lane) {
    return static_cast<T>(in_block(read_lane<T>(frame, operation.slots[1], lane),
                                   read_lane<Word>(frame, operation.slots[2], lane)));
  });
}

template <class T>
void extract_rank(const Operation& operation, Word* frame, Mask mask) {
  write_row<Word>(frame, operation.slots[0], mask, [&](unsigned lane) {
    return rank_in(read_lane<T>(frame, operation.slots[1], lane));
  });
}

std::uint64_t largest_in(const Word* frame, Slot slot, Mask mask) {
  std::uint64_t largest = 0;
  for_each_lane(mask, [&](unsigned lane) {
    largest = std::max(largest, read_lane<std::uint64_t>(frame, slot, lane));
  });
  return largest;
}

}  // namespace

Operation move_address(Slot to, Slot from, Address distance) {
  return {.run = add_to_addresses, .slots = {to, from}, .detail = distance};
}

Operation test_address(Slot predicate, Slot address, Address window) {
  return {.run = test_window, .slots = {predicate, address}, .detail = window};
}

Action test_own_shared_address(Slot predicate, Slot address) {
  return [=](Warp& warp, Word* frame, Mask mask) {
    Mask inside = 0;
    for_each_lane(mask, [&](unsigned lane) {
      const auto generic = read_lane<Address>(frame, address, lane);
      if (in_window(generic, shared_window) && owner_of(warp, generic) == warp.block) {
        inside |= lane_bit(lane);
      }
    });
    write_predicate(frame, predicate, mask, inside);
  };
}

Operation map_to_block(Slot result, Slot address, Slot rank, bool wide) {
  return {.run = wide ? replace_rank<Address> : replace_rank<Word>,
          .slots = {result, address, rank}};
}

Operation rank_of_address(Slot result, Slot address, bool wide) {
  return {.run = wide ? extract_rank<Address> : extract_rank<Word>, .slots = {result, address}};
}

// The lanes of an activation share one end of the stack, so each gets the largest size asked for.
Action stack_allocate(Slot result, Slot size, std::uint64_t alignment) {
  return [=](Warp& warp, Word* frame, Mask mask) {
    const auto bytes = std::min<std::uint64_t>(largest_in(frame, size, mask), ~Word{0});
    const auto start = round_up(warp.activation->local_end, alignment);
    extend_stack(warp, *warp.activation, start + bytes, mask);
    fill_row(frame, result, mask, start, true);
  };
}

Action stack_save(Slot result) {
  return [=](Warp& warp, Word* frame, Mask mask) {
    fill_row(frame, result, mask, warp.activation->local_end, true);
  };
}

Action stack_restore(Slot saved) {
  return [=](Warp& warp, Word* frame, Mask mask) {
    auto& activation = *warp.activation;
    if (mask != activation.lanes) {  // the other lanes may still need the space
      return;
    }
    const std::uint64_t end_of_variables = activation.local_base + activation.code->local_bytes;
    const auto end = std::max(end_of_variables, largest_in(frame, saved, mask));
    activation.local_end = static_cast<Word>(std::min<std::uint64_t>(end, activation.local_end));
  };
}

}  // namespace twinptx::emulator::semantics
