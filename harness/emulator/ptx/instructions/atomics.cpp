// atom, red, fences and mbarrier objects (PTX ISA 9.7.13).
#include "emulator/core/access.h"
#include "emulator/ptx/decoder.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"

namespace twinptx::emulator {
namespace {

struct AtomicElement {
  std::optional<Slot> result;
  Slot b = 0;
  Slot c = 0;
};

struct Atomic {
  AddressOperand pointer;
  const Site* site = nullptr;
  AtomicFunction function = nullptr;  // null for the two 128-bit operations
  bool compares = false;
  unsigned bytes = 0;  // of one element
  std::vector<AtomicElement> elements;
};

std::uint64_t read_element(const Word* frame, Slot slot, unsigned lane, unsigned bytes) {
  return bytes == 8 ? read_lane<std::uint64_t>(frame, slot, lane)
                    : read_lane<Word>(frame, slot, lane) & (all_lanes >> (32 - 8 * bytes));
}

// Returns whether memory changed.
template <class T>
bool update_lane(const Atomic& atomic, Word* frame, unsigned lane, std::byte* memory, bool shared) {
  constexpr unsigned bytes = sizeof(T);
  std::array<std::uint64_t, 8> old;
  std::array<std::uint64_t, 8> next;
  bool matches = true;
  for (std::size_t at = 0; at < atomic.elements.size(); ++at) {
    const auto b = read_element(frame, atomic.elements[at].b, lane, bytes);
    const auto c = read_element(frame, atomic.elements[at].c, lane, bytes);
    T value;
    std::memcpy(&value, memory + at * bytes, bytes);
    old[at] = value;
    next[at] = atomic.function != nullptr ? atomic.function(old[at], b, c, shared) : c;
    matches = matches && (atomic.function != nullptr || !atomic.compares || old[at] == b);
  }
  bool changed = false;
  for (std::size_t at = 0; at < atomic.elements.size(); ++at) {
    if (matches && old[at] != static_cast<T>(next[at])) {
      std::memcpy(memory + at * bytes, &next[at], bytes);
      changed = true;
    }
    if (const auto result = atomic.elements[at].result) {
      fill_row(frame, *result, lane_bit(lane), old[at], bytes == 8);
    }
  }
  return changed;
}

template <class T>
void run_atomic(const Atomic& atomic, Warp& warp, Word* frame, Mask mask) {
  for_each_access(warp, frame, atomic.pointer, *atomic.site, mask, [&](const WarpAccess& access) {
    observe(warp, access, *atomic.site);
    const bool shared = access.buffer != nullptr && access.buffer->is_shared;
    for_each_lane_in_turn(warp, access.lanes, [&](unsigned lane) {
      warp.worker->progress += update_lane<T>(atomic, frame, lane, access.at(lane), shared) ? 1 : 0;
    });
  });
}

// The contents of an mbarrier object, which PTX leaves opaque.
struct ArrivalCounter {
  std::uint32_t pending;
  std::uint32_t expected : 31;
  std::uint32_t phase : 1;
};

using CounterChange = std::function<void(ArrivalCounter& counter, Word* frame, unsigned lane)>;

void emit_counter_change(Decoder& decoder, std::size_t address, Direction direction,
                         CounterChange change) {
  auto& site = access_site(decoder, direction, sizeof(ArrivalCounter));
  site.reach = Reach::shared;
  if (direction != Direction::write) {
    site.scope = Scope::block;
    site.is_used = site.is_tested = !site.writes;
    (site.writes ? site.releases : site.acquires) = !decoder.has(".relaxed");
  }
  decoder.emit([pointer = decoder.pointer(address), &site, change = std::move(change)](
                   Warp& warp, Word* frame, Mask mask) {
    for_each_access(warp, frame, pointer, site, mask, [&](const WarpAccess& access) {
      observe(warp, access, site);
      for_each_lane(access.lanes, [&](unsigned lane) {
        ArrivalCounter counter;
        std::memcpy(&counter, access.at(lane), sizeof counter);
        change(counter, frame, lane);
        std::memcpy(access.at(lane), &counter, sizeof counter);
      });
      warp.worker->progress += site.writes ? 1 : 0;
    });
  });
}

void count_arrivals(ArrivalCounter& counter, Word count) {
  counter.pending -= count;
  if (counter.pending == 0) {
    counter.pending = counter.expected;
    counter.phase ^= 1;
  }
}

void decode_counter_arrival(Decoder& decoder) {
  const auto state = decoder.destination(0, ".b64");
  const auto count = decoder.instruction().operands.size() > 2 ? decoder.source(2, ".u32")
                                                               : decoder.constant(1, ".u32");
  emit_counter_change(
      decoder, 1, Direction::update,
      [=, drops = decoder.has(".arrive_drop")](auto& counter, Word* frame, auto lane) {
        const auto arrivals = read_lane<Word>(frame, count, lane);
        write_lane(frame, state, lane, counter);
        counter.expected -= drops ? arrivals : 0;
        count_arrivals(counter, arrivals);
      });
}

void decode_counter_test(Decoder& decoder) {
  const bool by_parity = decoder.has(".parity");
  const auto done = decoder.destination(0, ".pred");
  const auto state = decoder.source(2, by_parity ? ".u32" : ".b64");
  emit_counter_change(decoder, 1, Direction::read, [=](auto& counter, Word* frame, unsigned lane) {
    const Word phase = by_parity ? read_lane<Word>(frame, state, lane) & 1
                                 : read_lane<ArrivalCounter>(frame, state, lane).phase;
    write_predicate(frame, done, lane_bit(lane), phase != counter.phase ? all_lanes : 0);
  });
}

}  // namespace

void decode_atomic(Decoder& decoder) {
  const auto type = decoder.type();
  const auto bytes = static_cast<unsigned>(ptx::type_bytes(type));
  const std::size_t address = ptx::base_opcode(decoder.instruction()) == "atom" ? 1 : 0;
  Atomic atomic{.pointer = decoder.pointer(address),
                .function = bytes == 16 ? nullptr : atomic_function(decoder.instruction()),
                .compares = decoder.has(".cas"),
                .bytes = std::min(bytes, 8U)};
  const auto& values = decoder.operand(address + 1).terms;
  if ((atomic.function == nullptr && bytes != 16) || values.size() > (bytes == 16 ? 1 : 8) ||
      (address == 1 && decoder.operand(0).terms.size() != values.size())) {
    throw unknown_form();
  }
  for (std::size_t at = 0; at < values.size(); ++at) {
    AtomicElement element{.b = decoder.source(values[at], type)};
    element.c = atomic.compares ? decoder.source(address + 2, type) : element.b;
    if (address == 1 && (bytes == 16 || decoder.use_of_result().is_read)) {
      element.result = decoder.destination(decoder.operand(0).terms[at], type);
    }
    atomic.elements.push_back(element);
    if (bytes == 16 && element.result) {
      constexpr Slot high = 2 * warp_size;
      atomic.elements.push_back({*element.result + high, element.b + high, element.c + high});
    }
  }
  auto& site = access_site(decoder, Direction::update, values.size() * bytes);
  const auto& amount = decoder.term(address + 1);
  site.counts = decoder.has(".inc") || decoder.has(".dec") ||
                (decoder.has(".add") && (!amount.is_constant() || amount.value != 0));
  atomic.site = &site;
  const auto narrow = bytes == 2 ? run_atomic<std::uint16_t> : run_atomic<Word>;
  decoder.emit([atomic, run = bytes > 4 ? run_atomic<std::uint64_t> : narrow](
                   Warp& warp, Word* frame, Mask mask) { run(atomic, warp, frame, mask); });
}

void decode_fence(Decoder& decoder) {
  // Proxies matter only to textures and bulk copies, which never run here.
  if (decoder.has(".proxy") || decoder.has(".mbarrier_init")) {
    return;
  }
  if (decoder.has(".sync_restrict")) {
    throw Error("fences that order only shared memory are not emulated");
  }
  auto& site = decoder.new_site();
  site.scope = decoder.has(".cta") || decoder.has(".cluster") ? Scope::block : Scope::device;
  site.acquires = !decoder.has(".release");
  site.releases = !decoder.has(".acquire");
  decoder.emit([&site](Warp& warp, Word*, Mask mask) { run_fence(warp, mask, site); });
}

void decode_mbarrier(Decoder& decoder) {
  if (decoder.has(".init")) {
    emit_counter_change(decoder, 0, Direction::write,
                        [count = decoder.source(1, ".u32")](auto& counter, Word* frame, auto lane) {
                          const auto expected = read_lane<Word>(frame, count, lane);
                          counter = {expected, expected, 0};
                        });
  } else if (decoder.instruction().spelling.starts_with("cp.")) {
    emit_counter_change(decoder, 0, Direction::update,
                        [arrives = decoder.has(".noinc")](auto& counter, Word*, unsigned) {
                          count_arrivals(counter, arrives ? 1 : 0);
                        });
  } else if (decoder.has(".arrive") || decoder.has(".arrive_drop")) {
    decode_counter_arrival(decoder);
  } else if (decoder.has(".test_wait") || decoder.has(".try_wait")) {
    decode_counter_test(decoder);
  } else if (decoder.has(".pending_count")) {
    decoder.emit([count = decoder.destination(0, ".u32"), state = decoder.source(1, ".b64")](
                     Warp&, Word* frame, Mask mask) {
      write_row<Word>(frame, count, mask, [&](unsigned lane) {
        return read_lane<ArrivalCounter>(frame, state, lane).pending;
      });
    });
  } else if (!decoder.has(".inval")) {
    throw unknown_form();
  }
}

}  // namespace twinptx::emulator
