// From the addresses of a warp's lanes to the bytes of one buffer.
#include "emulator/access.h"
#include "emulator/faults.h"

namespace twinptx::emulator {
namespace {

// Offsets within a span stay below twice this, so that they fit 32 bits.
constexpr std::uint64_t span_reach = 1 << 30;

// The offsets that a span may hold, and that of its first lane.
struct Bounds {
  Word first;
  Word highest;
  Word bytes;
};

// The low and the high halves of eight addresses.
std::pair<Octet, Octet> address_halves(const Word* row, Pointer::Base base, std::size_t lane) {
  if (base == Pointer::Base::row32) {
    return {load_octet(row + lane), Octet{}};
  }
  const auto a = load_octet(row + 2 * lane);
  const auto b = load_octet(row + 2 * lane + octet_lanes);
  return {__builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14),
          __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15)};
}

// Leaves out the lanes that are elsewhere or misaligned, and those beyond a multiple of 4 GiB:
// they get a span of their own.
template <Pointer::Base base>
void place_each_lane(Span& span, const Word* row, Bounds bounds) {
  const auto first = first_lane(span.lanes);
  const Word first_low = row[base == Pointer::Base::row32 ? first : 2 * first];
  const Mask absent = ~span.lanes;
  Octet inside{};
  Octet spread{};
  Octet gaps{};
  Octet octet_spread{};
  Octet octet_gaps{};
  for_each_octet([&](unsigned lane) {
    const auto [low, high] = address_halves(row, base, lane);
    auto step = low - first_low;
    auto wrong = (step & (bounds.bytes - 1)) | (absent & octet_bits << lane) |
                 where(step + bounds.first > bounds.highest);
    if (base == Pointer::Base::row64) {
      // The sign of `step` must be that of the whole difference.
      wrong |= (high ^ row[2 * first + 1]) | ((step ^ where(low < first_low)) >> 31);
    }
    const auto good = where(wrong == 0);
    step &= good;
    store_octet(&span.offsets[lane], step + bounds.first);
    inside |= good & octet_bits << lane;
    spread |= step;
    gaps |= step ^ (octet_indices + lane) * bounds.bytes;
    const auto octet_step = step - __builtin_shufflevector(step, step, 0, 0, 0, 0, 0, 0, 0, 0);
    octet_spread |= octet_step;
    octet_gaps |= octet_step ^ octet_indices * bounds.bytes;
  });
  span.lanes = or_of_lanes(inside);
  const auto flaws = or_of_lanes((where(spread != 0) & 1) | (where(gaps != 0) & 2) |
                                 (where(octet_spread != 0) & 4) | (where(octet_gaps != 0) & 8));
  const auto shape = [&](Word bits) {
    const bool follow = (bits & 2) == 0 && span.lanes == all_lanes;
    const auto varied = follow ? Span::Shape::contiguous : Span::Shape::scattered;
    return (bits & 1) == 0 ? Span::Shape::uniform : varied;
  };
  span.shape = shape(flaws);
  span.octet_shape = shape(flaws >> 2);
}

template <Pointer::Base base>
bool place_by_pattern(Span& span, const Word* row, Bounds bounds, const LanePattern& pattern) {
  if (pattern.below > bounds.first || pattern.above > bounds.highest - bounds.first ||
      (base == Pointer::Base::row64 && (pattern.below > row[0] || pattern.above > ~row[0]))) {
    return false;
  }
  Octet different{};
  for_each_octet([&, first_low = row[0], first_high = row[1]](unsigned lane) {
    const auto [low, high] = address_halves(row, base, lane);
    const auto step = load_octet(&pattern.steps[lane]);
    different |=
        (low ^ (step + first_low)) | (base == Pointer::Base::row64 ? high ^ first_high : Octet{});
    store_octet(&span.offsets[lane], step + bounds.first);
  });
  span.shape = pattern.shape;
  span.octet_shape = pattern.octet_shape;
  return or_of_lanes(different) == 0;
}

void learn_pattern(const Span& span, LanePattern& pattern) {
  const auto first = span.offsets[0];
  auto lowest = first;
  auto highest = first;
  for (const auto offset : span.offsets) {
    lowest = std::min(lowest, offset);
    highest = std::max(highest, offset);
  }
  for_each_octet([&](unsigned lane) {
    store_octet(&pattern.steps[lane], load_octet(&span.offsets[lane]) - first);
  });
  pattern.below = first - lowest;
  pattern.above = highest - first;
  pattern.shape = span.shape;
  pattern.octet_shape = span.octet_shape;
}

template <Pointer::Base base>
void place_lanes(Span& span, const Word* row, Bounds bounds, LanePattern& pattern) {
  if (span.lanes != all_lanes || !place_by_pattern<base>(span, row, bounds, pattern)) {
    place_each_lane<base>(span, row, bounds);
    if (span.lanes == all_lanes) {
      learn_pattern(span, pattern);
    }
  }
}

void place(Span& span, const Word* frame, const Pointer& pointer, Bounds bounds) {
  using Base = Pointer::Base;
  const auto* row = frame + pointer.slot;
  switch (pointer.base) {
    case Base::row32:
      place_lanes<Base::row32>(span, row, bounds, *pointer.pattern);
      break;
    case Base::row64_as_32:
      place_lanes<Base::row64_as_32>(span, row, bounds, *pointer.pattern);
      break;
    case Base::row64:
      place_lanes<Base::row64>(span, row, bounds, *pointer.pattern);
      break;
    default:
      for_each_octet(
          [&](unsigned lane) { store_octet(&span.offsets[lane], Octet{} + bounds.first); });
      span.shape = span.octet_shape = Span::Shape::uniform;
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

Address address_of_lane(const Warp& warp, const Word* frame, const Pointer& pointer,
                        unsigned lane) {
  const auto narrow = [&](std::uint64_t base) {
    return pointer.window + static_cast<Word>(base + pointer.offset);
  };
  switch (pointer.base) {
    case Pointer::Base::frame:
      return narrow(warp.activation->local_base);
    case Pointer::Base::row32:
      return narrow(read_lane<Word>(frame, pointer.slot, lane));
    case Pointer::Base::row64_as_32:
      return narrow(read_lane<Address>(frame, pointer.slot, lane));
    case Pointer::Base::row64:
      return read_lane<Address>(frame, pointer.slot, lane) + pointer.offset;
    default:
      return pointer.window + pointer.offset;
  }
}

TWINPTX_VECTOR_CODE void locate(Span& span, Warp& warp, const Word* frame, const Pointer& pointer,
                                const Site& site, Mask lanes) {
  const auto lane = first_lane(lanes);
  const auto address = address_of_lane(warp, frame, pointer, lane);
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  const bool is_local = in_window(address, local_window);
  span.buffer = is_local ? nullptr : find_buffer(warp, address);
  if (span.buffer != nullptr) {
    offset = address - span.buffer->address;
    size = site.writes && span.buffer->read_only ? 0 : span.buffer->bytes;
    span.data = span.buffer->data;
  } else if (const auto local = is_local ? find_local(warp.activation, static_cast<Word>(address))
                                         : std::nullopt) {
    offset = static_cast<Word>(address) - local->offset;
    size = local->bytes;
    span.data = warp.stacks.data() + local->offset;
  }
  if (offset + site.bytes > size || (address & (site.bytes - 1)) != 0 || !reaches(site, address)) {
    stop_at_bad_access(warp, site, lane, address);
  }
  span.origin = offset > span_reach ? offset - span_reach : 0;
  span.data += span.origin;
  span.lanes = lanes;
  const auto highest = std::min(size - site.bytes - span.origin, 2 * span_reach - 1);
  place(span, frame, pointer,
        {static_cast<Word>(offset - span.origin), static_cast<Word>(highest), site.bytes});
  if (is_local) {
    span.shape = span.octet_shape = Span::Shape::scattered;
    const auto stride = warp.stack_bytes;
    for_each_octet([&](unsigned at) {
      store_octet(&span.offsets[at], load_octet(&span.offsets[at]) + (octet_indices + at) * stride);
    });
  }
}

}  // namespace twinptx::emulator
