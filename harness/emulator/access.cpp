#include "emulator/access.h"

#include "emulator/faults.h"
#include "emulator/races/race_check.h"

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

// Written without branches, so that the compiler makes vector code of it.
template <class Row, class Difference>
[[gnu::always_inline]] inline void place_lanes(Span& span, const Word* __restrict row,
                                               Bounds bounds) {
  const Mask lanes = span.lanes;
  const auto start =
      static_cast<Difference>(read_lane<Row>(row, 0, first_lane(lanes))) - bounds.first;
  Word inside = 0;
  Word spread = 0;
  Word gaps = 0;
  Word* __restrict offsets = span.offsets.data();
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const Difference difference = static_cast<Difference>(read_lane<Row>(row, 0, lane)) - start;
    const auto offset = static_cast<Word>(difference);
    const auto wrong = static_cast<Word>(std::uint64_t{difference} >> 32) |
                       ((offset - bounds.first) & (bounds.bytes - 1)) | (~lanes & lane_bits[lane]) |
                       Word{offset > bounds.highest};
    const Word good = wrong == 0 ? all_lanes : 0;
    const Word step = (offset - bounds.first) & good;
    offsets[lane] = bounds.first + step;
    inside |= good & lane_bits[lane];
    spread |= step;
    gaps |= step ^ (lane * bounds.bytes);
  }
  span.lanes = inside;
  const auto varied = gaps == 0 ? Span::Shape::contiguous : Span::Shape::scattered;
  span.shape = spread == 0 ? Span::Shape::uniform : varied;
}

[[gnu::target_clones("avx2", "default")]] void place(Span& span, const Word* row,
                                                     Pointer::Base base, Bounds bounds) {
  switch (base) {
    case Pointer::Base::row32:
      return place_lanes<Word, Word>(span, row, bounds);
    case Pointer::Base::row64_as_32:
      return place_lanes<std::uint64_t, Word>(span, row, bounds);
    case Pointer::Base::row64:
      return place_lanes<std::uint64_t, std::uint64_t>(span, row, bounds);
    default:
      span.offsets.fill(bounds.first);
      span.shape = Span::Shape::uniform;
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

Buffer* add_shared_buffer(Warp& warp, Address address) {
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

// Only an access of which no byte was written counts: copies of structs read their padding.
void check_written(Warp& warp, const Span& span, const Site& site) {
  const auto& buffer = *span.buffer;
  // Libraries move whole tiles through shared memory, and ignore the part beyond the data.
  if ((buffer.is_shared && site.in_library) ||
      (span.shape == Span::Shape::contiguous &&
       buffer.written.all(span.offset(0), warp_size * site.bytes))) {
    return;
  }
  for_each_lane(span.lanes, [&](unsigned lane) {
    if (!buffer.written.any(span.offset(lane), site.bytes)) {
      report_uninitialized(warp, site, lane, buffer, span.offset(lane));
    }
  });
}

template <class Visit>
void for_each_range(const Span& span, const Site& site, const Visit& visit) {
  if (span.shape == Span::Shape::scattered) {
    for_each_lane(span.lanes, [&](unsigned lane) { visit(span.offset(lane), site.bytes); });
  } else {
    visit(span.offset(0), site.bytes * (span.shape == Span::Shape::uniform ? 1 : warp_size));
  }
}

void note_write(Warp& warp, const Span& span, const Site& site) {
  auto& buffer = *span.buffer;
  if (!buffer.written.complete()) {
    for_each_range(span, site, [&](auto offset, auto bytes) { buffer.written.set(offset, bytes); });
  }
  if (!buffer.is_shared && warp.grid->machine.settings.track_stores) {
    for_each_range(span, site,
                   [&](auto offset, auto bytes) { buffer.stores.set(offset, bytes, &site); });
  }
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

[[gnu::flatten]] void locate(Span& span, Warp& warp, const Word* frame, const Pointer& pointer,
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
  if (offset + site.bytes > size || (address & (site.bytes - 1)) != 0) {
    stop_at_bad_access(warp, site, lane, address);
  }
  span.origin = offset > span_reach ? offset - span_reach : 0;
  span.data += span.origin;
  span.lanes = lanes;
  const auto highest = std::min(size - site.bytes - span.origin, 2 * span_reach - 1);
  place(span, frame + pointer.slot, pointer.base,
        {static_cast<Word>(offset - span.origin), static_cast<Word>(highest), site.bytes});
  if (is_local) {
    span.shape = Span::Shape::scattered;
    const auto stride = warp.stack_bytes;
    for (unsigned each = 0; each < warp_size; ++each) {
      span.offsets[each] += each * stride;
    }
  }
}

void observe(Warp& warp, const Span& span, const Site& site, const StoredValues* values) {
  auto& grid = *warp.grid;
  if (span.buffer == nullptr || span.buffer->read_only) {
    return;
  }
  warp.strayed |= warp.awaited & span.lanes;
  if (grid.machine.settings.check_races) {
    check_races(warp, span, site, values);
  }
  if (site.reads && !span.buffer->written.complete()) {
    check_written(warp, span, site);
  }
  if (site.writes) {
    note_write(warp, span, site);
    grid.progress += site.reads ? 0 : 1;  // an atomic counts only if it changes the value
  }
  if (site.is_tested && site.scope != Scope::none) {
    note_poll(warp);
  }
  if (grid.random && warp.block->watch.idle_turns < 4 && (*grid.random)() % 4 == 0) {
    warp.interrupted = true;
  }
}

const std::byte* read_bytes(Warp& warp, const Site& site, unsigned lane, Address address) {
  Span span;
  locate(span, warp, nullptr, {.offset = address}, site, lane_bit(lane));
  observe(warp, span, site);
  return span.at(lane);
}

void write_bytes(Warp& warp, const Site& site, unsigned lane, Address address,
                 const std::byte* bytes) {
  Span span;
  locate(span, warp, nullptr, {.offset = address}, site, lane_bit(lane));
  const GivenBytes values(bytes, site.bytes);
  observe(warp, span, site, &values);
  values.get(lane, span.at(lane));
}

Site& access_site(Decoder& decoder, Direction direction, std::size_t bytes) {
  if (!std::has_single_bit(bytes) || bytes > 32) {
    throw unknown_form();
  }
  auto& site = decoder.new_site();
  site.bytes = static_cast<std::uint8_t>(bytes);
  site.reads = direction != Direction::write;
  site.writes = direction != Direction::read;
  site.acquires = decoder.has(".acquire") || decoder.has(".acq_rel");
  site.releases = decoder.has(".release") || decoder.has(".acq_rel");
  site.is_volatile = decoder.has(".volatile");
  const auto use = decoder.use_of_result();
  site.is_used = use.is_read;
  site.is_tested = use.is_tested;
  // The first guess of a compare-and-swap loop may be stale: the swap checks it.
  if (direction == Direction::update || use.is_compared || site.acquires || site.releases ||
      site.is_volatile || decoder.has(".relaxed")) {
    site.scope = decoder.has(".cta") || decoder.has(".cluster") ? Scope::block : Scope::device;
  }
  return site;
}

}  // namespace twinptx::emulator
