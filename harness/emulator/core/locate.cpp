// Address translation: from the addresses of a warp's lanes to the bytes of one buffer.
//
// The first lane chooses the buffer. The others are then tested against its bounds eight at a time,
// by their distance from the first, and those that fail are left for an access of their own.
#include "emulator/core/access.h"
#include "emulator/core/faults.h"
#include "model/findings/async_work.h"

namespace twinptx::emulator {
namespace {

using AddressBase = AddressOperand::Base;

// Offsets within an access stay below twice this, so that they fit 32 bits.
constexpr std::uint64_t access_reach = 1 << 30;

// As offsets from WarpAccess::origin.
struct LaneBounds {
  Word first;    // where the first lane is
  Word highest;  // where a lane may be at most
  Word bytes;    // of one lane
};

// The low and the high halves of eight addresses.
std::pair<U32x8, U32x8> address_halves(const Word* row, AddressBase base, std::size_t lane) {
  if (base == AddressBase::row32) {
    return {load_u32x8(row + lane), U32x8{}};
  }
  if (base == AddressBase::row_pair) {
    return {load_u32x8(row + lane), load_u32x8(row + warp_size + lane)};
  }
  const auto a = load_u32x8(row + 2 * lane);
  const auto b = load_u32x8(row + 2 * lane + vector_lanes);
  return {__builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14),
          __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15)};
}

constexpr bool has_high_word(AddressBase base) {
  return base == AddressBase::row64 || base == AddressBase::row_pair;
}

// From a lane's low word to its high one.
constexpr std::size_t high_word_distance(AddressBase base) {
  return base == AddressBase::row_pair ? warp_size : 1;
}

WarpAccess::Shape shape_of(bool spread, bool gaps) {
  if (!spread) {
    return WarpAccess::Shape::uniform;
  }
  return gaps ? WarpAccess::Shape::scattered : WarpAccess::Shape::contiguous;
}

// Leaves out the lanes that are elsewhere or misaligned, and those beyond a multiple of 4 GiB.
template <AddressBase base>
void place_each_lane(WarpAccess& access, const Word* row, LaneBounds bounds) {
  constexpr unsigned lane_words =
      base == AddressBase::row32 || base == AddressBase::row_pair ? 1 : 2;
  const auto* first = row + std::size_t{lane_words} * first_lane(access.lanes);
  const Word first_low = first[0];
  const Mask absent = ~access.lanes;
  U32x8 inside{};
  // These are not zero if the lanes have different addresses, or do not follow each other.
  U32x8 spread{};
  U32x8 gaps{};
  U32x8 vector_spread{};
  U32x8 vector_gaps{};
  for_each_vector([&](unsigned lane) {
    const auto [low, high] = address_halves(row, base, lane);
    auto distance = low - first_low;
    auto wrong = (distance & (bounds.bytes - 1)) | (absent & vector_bits << lane) |
                 where(distance + bounds.first > bounds.highest);
    if (has_high_word(base)) {
      // The sign of `distance` must be that of the whole difference.
      wrong |=
          (high ^ first[high_word_distance(base)]) | ((distance ^ where(low < first_low)) >> 31);
    }
    const auto good = where(wrong == 0);
    distance &= good;
    store_u32x8(&access.offsets[lane], distance + bounds.first);
    inside |= good & vector_bits << lane;
    spread |= distance;
    gaps |= distance ^ (vector_indices + lane) * bounds.bytes;
    const auto within_vector =
        distance - __builtin_shufflevector(distance, distance, 0, 0, 0, 0, 0, 0, 0, 0);
    vector_spread |= within_vector;
    vector_gaps |= within_vector ^ vector_indices * bounds.bytes;
  });
  access.lanes = or_of_lanes(inside);
  // One bit for each of the four, since a reduction over lanes is dear.
  const auto bits = or_of_lanes((where(spread != 0) & 1) | (where(gaps != 0) & 2) |
                                (where(vector_spread != 0) & 4) | (where(vector_gaps != 0) & 8));
  const bool partial = access.lanes != all_lanes;
  access.shape = shape_of((bits & 1) != 0, partial || (bits & 2) != 0);
  access.vector_shape = shape_of((bits & 4) != 0, partial || (bits & 8) != 0);
}

// False if the lanes do not lie as the pattern says, or if it would reach out of bounds.
template <AddressBase base>
bool place_by_pattern(WarpAccess& access, const Word* row, LaneBounds bounds,
                      const LanePattern& pattern) {
  if (pattern.below > bounds.first || pattern.above > bounds.highest - bounds.first) {
    return false;
  }
  if (has_high_word(base) && (pattern.below > row[0] || pattern.above > ~row[0])) {
    return false;  // the high halves would differ
  }
  U32x8 different{};
  for_each_vector(
      [&, first_low = row[0], first_high = row[high_word_distance(base)]](unsigned lane) {
        const auto [low, high] = address_halves(row, base, lane);
        const auto distance = load_u32x8(&pattern.distances[lane]);
        different |= low ^ (distance + first_low);
        if (has_high_word(base)) {
          different |= high ^ first_high;
        }
        store_u32x8(&access.offsets[lane], distance + bounds.first);
      });
  access.shape = pattern.shape;
  access.vector_shape = pattern.vector_shape;
  return or_of_lanes(different) == 0;
}

void learn_pattern(const WarpAccess& access, LanePattern& pattern) {
  const auto first = access.offsets[0];
  auto lowest = first;
  auto highest = first;
  for (const auto offset : access.offsets) {
    lowest = std::min(lowest, offset);
    highest = std::max(highest, offset);
  }
  for_each_vector([&](unsigned lane) {
    store_u32x8(&pattern.distances[lane], load_u32x8(&access.offsets[lane]) - first);
  });
  pattern.below = first - lowest;
  pattern.above = highest - first;
  pattern.shape = access.shape;
  pattern.vector_shape = access.vector_shape;
}

template <AddressBase base>
void place_row(WarpAccess& access, const Word* row, LaneBounds bounds, LanePattern& pattern) {
  if (access.lanes == all_lanes && place_by_pattern<base>(access, row, bounds, pattern)) {
    return;
  }
  place_each_lane<base>(access, row, bounds);
  if (access.lanes == all_lanes) {
    learn_pattern(access, pattern);
  }
}

void place_lanes(WarpAccess& access, const Word* frame, const AddressOperand& operand,
                 LaneBounds bounds, Worker& worker, const Site& site) {
  const auto* row = frame + operand.slot;
  switch (operand.base) {
    case AddressBase::row32:
      place_row<AddressBase::row32>(access, row, bounds, worker.patterns[site.number]);
      break;
    case AddressBase::row64_as_32:
      place_row<AddressBase::row64_as_32>(access, row, bounds, worker.patterns[site.number]);
      break;
    case AddressBase::row64:
      place_row<AddressBase::row64>(access, row, bounds, worker.patterns[site.number]);
      break;
    case AddressBase::row_pair:
      place_row<AddressBase::row_pair>(access, row, bounds, worker.patterns[site.number]);
      break;
    default:
      for_each_vector(
          [&](unsigned lane) { store_u32x8(&access.offsets[lane], U32x8{} + bounds.first); });
      access.shape = WarpAccess::Shape::uniform;
      access.vector_shape = WarpAccess::Shape::uniform;
  }
}

// Moves the origin to where the offsets fit 32 bits. `offset` is that of the first lane, in a
// buffer of `size` bytes.
LaneBounds choose_origin(WarpAccess& access, std::uint64_t offset, std::uint64_t size,
                         const Site& site) {
  auto highest = size - site.bytes;
  access.origin = 0;
  if (size > access_reach) [[unlikely]] {
    access.origin = offset - std::min(offset, access_reach);
    access.data += access.origin;
    offset -= access.origin;
    highest = std::min(highest - access.origin, 2 * access_reach - 1);
  }
  return {static_cast<Word>(offset), static_cast<Word>(highest), site.bytes};
}

// One local address is another place in each lane's stack.
void spread_over_stacks(WarpAccess& access, Word stack_bytes) {
  access.shape = WarpAccess::Shape::scattered;
  access.vector_shape = WarpAccess::Shape::scattered;
  for_each_vector([&](unsigned lane) {
    const auto stacks = (vector_indices + lane) * stack_bytes;
    store_u32x8(&access.offsets[lane], load_u32x8(&access.offsets[lane]) + stacks);
  });
}

// The variable on the stack that holds `offset`, with its offset from the stack's start.
std::optional<LocalVariable> find_local(const Activation* activation, std::uint32_t offset) {
  while (offset < activation->local_base && activation->caller != nullptr) {
    activation = activation->caller;
  }
  const auto& code = *activation->code;
  const auto base = activation->local_base;
  if (const auto fixed_end = base + code.local_bytes; offset >= fixed_end) {
    return LocalVariable{fixed_end, activation->local_end - fixed_end};  // from alloca
  }
  const auto next =
      std::ranges::upper_bound(code.locals, offset - base, {}, &LocalVariable::offset);
  if (next == code.locals.begin()) {
    return std::nullopt;
  }
  return LocalVariable{base + std::prev(next)->offset, std::prev(next)->bytes};
}

// For an address in no variable that the warp's block has touched.
[[gnu::noinline]] Buffer* find_other_shared_buffer(Warp& warp, const Site& site, unsigned lane,
                                                   Address address) {
  auto* const buffer = find_shared_buffer(warp, address);
  if (buffer != nullptr && buffer->owner != warp.block && site.stays_in_block) {
    const auto thread = thread_of(warp, site.is_async ? warp.async_lane : lane);
    stop_launch(warp, Fault::illegal_instruction,
                {.rule = Rule::out_of_bounds,
                 .cause = Cause::address_space,
                 .values = findings::AccessToOtherBlock{thread, std::string(site.opcode),
                                                        rank_in(address)}});
  }
  return buffer;
}

// Null for local memory and for addresses that belong to nothing.
Buffer* find_buffer(Warp& warp, const Site& site, unsigned lane, Address address) {
  if (in_window(address, shared_window)) {
    for (const auto& buffer : warp.block->shared) {
      if (buffer->holds(address)) {
        return buffer.get();
      }
    }
    return find_other_shared_buffer(warp, site, lane, address);
  }
  auto& worker = *warp.worker;
  if (auto* parameter = parameter_near(worker, address)) {
    return parameter->holds(address) ? parameter : nullptr;
  }
  if (auto* bank = bank_near(worker, address)) {
    return bank->holds(address) ? bank : nullptr;
  }
  return worker.buffers.find(warp.grid->memory, address);
}

findings::AccessProblem problem_of(const Site& site, Address address, const Buffer* buffer) {
  if (buffer == nullptr && !in_window(address, local_window)) {
    return findings::AccessProblem::out_of_bounds;
  }
  if (!reaches(site, address)) {
    return site.reach == Reach::global ? findings::AccessProblem::not_global
                                       : findings::AccessProblem::not_shared;
  }
  if (address % site.bytes != 0) {
    return findings::AccessProblem::misaligned;
  }
  if (buffer != nullptr && buffer->read_only && site.writes) {
    return findings::AccessProblem::read_only;
  }
  return findings::AccessProblem::out_of_bounds;
}

Fault fault_of(findings::AccessProblem problem) {
  switch (problem) {
    case findings::AccessProblem::not_shared:
      return Fault::illegal_instruction;
    case findings::AccessProblem::misaligned:
      return Fault::misaligned_address;
    default:
      return Fault::illegal_address;
  }
}

}  // namespace

void stop_at_bad_access(Warp& warp, const Site& site, unsigned lane, Address address) {
  const auto* buffer = find_buffer(warp, site, lane, address);
  if (site.is_async) {
    lane = warp.async_lane;
  }
  const BadAccess access{site, lane, address, buffer, problem_of(site, address, buffer)};
  for (auto* listener : warp.worker->listeners.all()) {
    listener->on_bad_access(warp, access);
  }
  // An H200 reports a block that its cluster lacks as it does a trap.
  const bool lacks_block = in_window(address, shared_window) && owner_of(warp, address) == nullptr;
  throw LaunchStopped(lacks_block ? Fault::trap : fault_of(access.problem));
}

Address address_of_lane(const Warp& warp, const Word* frame, const AddressOperand& operand,
                        unsigned lane) {
  const auto narrow = [&](std::uint64_t base) {
    return operand.window + static_cast<Word>(base + operand.offset);
  };
  switch (operand.base) {
    case AddressBase::frame:
      return narrow(warp.activation->local_base);
    case AddressBase::variable:
    case AddressBase::row32:
      return narrow(read_lane<Word>(frame, operand.slot, lane));
    case AddressBase::row64_as_32:
      return narrow(read_lane<Address>(frame, operand.slot, lane));
    case AddressBase::row64:
      return read_lane<Address>(frame, operand.slot, lane) + operand.offset;
    case AddressBase::row_pair:
      return read_pair(frame, operand.slot, lane) + operand.offset;
    default:
      return operand.window + operand.offset;
  }
}

TWINPTX_VECTOR_CODE void locate(WarpAccess& access, Warp& warp, const Word* frame,
                                const AddressOperand& operand, const Site& site, Mask lanes) {
  const auto lane = first_lane(lanes);
  const auto address = address_of_lane(warp, frame, operand, lane);
  const bool is_local = in_window(address, local_window);
  std::uint64_t offset = 0;
  std::uint64_t size = 0;  // stays 0 where nothing may be accessed
  access.buffer = nullptr;
  if (is_local) {
    if (const auto local = find_local(warp.activation, static_cast<Word>(address))) {
      offset = static_cast<Word>(address) - local->offset;
      size = local->bytes;
      access.data = warp.stacks.data() + local->offset;
    }
  } else if (auto* buffer = find_buffer(warp, site, lane, address);
             buffer != nullptr && !(buffer->read_only && site.writes)) {
    offset = address - buffer->address;
    size = buffer->bytes;
    access.buffer = buffer;
    access.data = buffer->data;
  }
  if (offset + site.bytes > size || (address & (site.bytes - 1)) != 0 || !reaches(site, address)) {
    stop_at_bad_access(warp, site, lane, address);
  }
  access.lanes = lanes;
  place_lanes(access, frame, operand, choose_origin(access, offset, size, site), *warp.worker,
              site);
  if (is_local) {
    spread_over_stacks(access, warp.stack_bytes);
  }
}

}  // namespace twinptx::emulator
