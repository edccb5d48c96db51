// From the addresses of a warp's lanes to the bytes of one buffer.
#include "emulator/core/access.h"
#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

// Offsets within a access stay below twice this, so that they fit 32 bits.
constexpr std::uint64_t access_reach = 1 << 30;

// The offsets that a access may hold, and that of its first lane.
struct Bounds {
  Word first;
  Word highest;
  Word bytes;
};

// The low and the high halves of eight addresses.
std::pair<U32x8, U32x8> address_halves(const Word* row, AddressOperand::Base base,
                                       std::size_t lane) {
  if (base == AddressOperand::Base::row32) {
    return {load_u32x8(row + lane), U32x8{}};
  }
  const auto a = load_u32x8(row + 2 * lane);
  const auto b = load_u32x8(row + 2 * lane + vector_lanes);
  return {__builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14),
          __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15)};
}

// Leaves out the lanes that are elsewhere or misaligned, and those beyond a multiple of 4 GiB:
// they get a access of their own.
template <AddressOperand::Base base>
void place_each_lane(WarpAccess& access, const Word* row, Bounds bounds) {
  const auto first = first_lane(access.lanes);
  const Word first_low = row[base == AddressOperand::Base::row32 ? first : 2 * first];
  const Mask absent = ~access.lanes;
  U32x8 inside{};
  U32x8 spread{};
  U32x8 gaps{};
  U32x8 vector_spread{};
  U32x8 vector_gaps{};
  for_each_vector([&](unsigned lane) {
    const auto [low, high] = address_halves(row, base, lane);
    auto step = low - first_low;
    auto wrong = (step & (bounds.bytes - 1)) | (absent & vector_bits << lane) |
                 where(step + bounds.first > bounds.highest);
    if (base == AddressOperand::Base::row64) {
      // The sign of `step` must be that of the whole difference.
      wrong |= (high ^ row[2 * first + 1]) | ((step ^ where(low < first_low)) >> 31);
    }
    const auto good = where(wrong == 0);
    step &= good;
    store_u32x8(&access.offsets[lane], step + bounds.first);
    inside |= good & vector_bits << lane;
    spread |= step;
    gaps |= step ^ (vector_indices + lane) * bounds.bytes;
    const auto vector_step = step - __builtin_shufflevector(step, step, 0, 0, 0, 0, 0, 0, 0, 0);
    vector_spread |= vector_step;
    vector_gaps |= vector_step ^ vector_indices * bounds.bytes;
  });
  access.lanes = or_of_lanes(inside);
  const auto flaws = or_of_lanes((where(spread != 0) & 1) | (where(gaps != 0) & 2) |
                                 (where(vector_spread != 0) & 4) | (where(vector_gaps != 0) & 8));
  const auto shape = [&](Word bits) {
    const bool follow = (bits & 2) == 0 && access.lanes == all_lanes;
    const auto varied = follow ? WarpAccess::Shape::contiguous : WarpAccess::Shape::scattered;
    return (bits & 1) == 0 ? WarpAccess::Shape::uniform : varied;
  };
  access.shape = shape(flaws);
  access.vector_shape = shape(flaws >> 2);
}

template <AddressOperand::Base base>
bool place_by_pattern(WarpAccess& access, const Word* row, Bounds bounds,
                      const LanePattern& pattern) {
  if (pattern.below > bounds.first || pattern.above > bounds.highest - bounds.first ||
      (base == AddressOperand::Base::row64 &&
       (pattern.below > row[0] || pattern.above > ~row[0]))) {
    return false;
  }
  U32x8 different{};
  for_each_vector([&, first_low = row[0], first_high = row[1]](unsigned lane) {
    const auto [low, high] = address_halves(row, base, lane);
    const auto step = load_u32x8(&pattern.steps[lane]);
    different |= (low ^ (step + first_low)) |
                 (base == AddressOperand::Base::row64 ? high ^ first_high : U32x8{});
    store_u32x8(&access.offsets[lane], step + bounds.first);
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
    store_u32x8(&pattern.steps[lane], load_u32x8(&access.offsets[lane]) - first);
  });
  pattern.below = first - lowest;
  pattern.above = highest - first;
  pattern.shape = access.shape;
  pattern.vector_shape = access.vector_shape;
}

template <AddressOperand::Base base>
void place_lanes(WarpAccess& access, const Word* row, Bounds bounds, LanePattern& pattern) {
  if (access.lanes != all_lanes || !place_by_pattern<base>(access, row, bounds, pattern)) {
    place_each_lane<base>(access, row, bounds);
    if (access.lanes == all_lanes) {
      learn_pattern(access, pattern);
    }
  }
}

void place(WarpAccess& access, const Word* frame, const AddressOperand& pointer, Bounds bounds) {
  using Base = AddressOperand::Base;
  const auto* row = frame + pointer.slot;
  switch (pointer.base) {
    case Base::row32:
      place_lanes<Base::row32>(access, row, bounds, *pointer.pattern);
      break;
    case Base::row64_as_32:
      place_lanes<Base::row64_as_32>(access, row, bounds, *pointer.pattern);
      break;
    case Base::row64:
      place_lanes<Base::row64>(access, row, bounds, *pointer.pattern);
      break;
    default:
      for_each_vector(
          [&](unsigned lane) { store_u32x8(&access.offsets[lane], U32x8{} + bounds.first); });
      access.shape = access.vector_shape = WarpAccess::Shape::uniform;
  }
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

[[gnu::noinline]] Buffer* add_shared_buffer(Warp& warp, Address address) {
  const auto& machine = warp.grid->machine;
  const Allocation dynamic{dynamic_shared_address, warp.grid->launch.dynamic_shared_bytes};
  const auto* variable = machine.program.shared_variable_before(address);
  variable = variable != nullptr ? variable : &dynamic;
  if (address - variable->address >= variable->bytes) {
    return nullptr;
  }
  auto& buffer = *warp.block->shared.emplace_back(std::make_unique<Buffer>());
  static_cast<Allocation&>(buffer) = *variable;
  buffer.own_zeros();
  buffer.is_shared = true;
  if (machine.settings.check_uninitialized) {
    buffer.written.forget(buffer.bytes);
  }
  return &buffer;
}

}  // namespace

Buffer* find_buffer(Warp& warp, Address address) {
  if (in_window(address, shared_window)) {
    for (const auto& buffer : warp.block->shared) {
      if (buffer->holds(address)) {
        return buffer.get();
      }
    }
    return add_shared_buffer(warp, address);
  }
  auto& grid = *warp.grid;
  return grid.parameters.holds(address) ? &grid.parameters : grid.machine.memory.find(address);
}

Address address_of_lane(const Warp& warp, const Word* frame, const AddressOperand& pointer,
                        unsigned lane) {
  const auto narrow = [&](std::uint64_t base) {
    return pointer.window + static_cast<Word>(base + pointer.offset);
  };
  switch (pointer.base) {
    case AddressOperand::Base::frame:
      return narrow(warp.activation->local_base);
    case AddressOperand::Base::row32:
      return narrow(read_lane<Word>(frame, pointer.slot, lane));
    case AddressOperand::Base::row64_as_32:
      return narrow(read_lane<Address>(frame, pointer.slot, lane));
    case AddressOperand::Base::row64:
      return read_lane<Address>(frame, pointer.slot, lane) + pointer.offset;
    default:
      return pointer.window + pointer.offset;
  }
}

TWINPTX_VECTOR_CODE void locate(WarpAccess& access, Warp& warp, const Word* frame,
                                const AddressOperand& pointer, const Site& site, Mask lanes) {
  const auto lane = first_lane(lanes);
  const auto address = address_of_lane(warp, frame, pointer, lane);
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  const bool is_local = in_window(address, local_window);
  access.buffer = is_local ? nullptr : find_buffer(warp, address);
  if (access.buffer != nullptr) {
    offset = address - access.buffer->address;
    size = site.writes && access.buffer->read_only ? 0 : access.buffer->bytes;
    access.data = access.buffer->data;
  } else if (const auto local = is_local ? find_local(warp.activation, static_cast<Word>(address))
                                         : std::nullopt) {
    offset = static_cast<Word>(address) - local->offset;
    size = local->bytes;
    access.data = warp.stacks.data() + local->offset;
  }
  if (offset + site.bytes > size || (address & (site.bytes - 1)) != 0 || !reaches(site, address)) {
    stop_at_bad_access(warp, site, lane, address);
  }
  access.origin = offset > access_reach ? offset - access_reach : 0;
  access.data += access.origin;
  access.lanes = lanes;
  const auto highest = std::min(size - site.bytes - access.origin, 2 * access_reach - 1);
  place(access, frame, pointer,
        {static_cast<Word>(offset - access.origin), static_cast<Word>(highest), site.bytes});
  if (is_local) {
    access.shape = access.vector_shape = WarpAccess::Shape::scattered;
    const auto stride = warp.stack_bytes;
    for_each_vector([&](unsigned at) {
      store_u32x8(&access.offsets[at],
                  load_u32x8(&access.offsets[at]) + (vector_indices + at) * stride);
    });
  }
}

}  // namespace twinptx::emulator
