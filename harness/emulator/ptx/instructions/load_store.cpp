// ld, ldu and st (PTX ISA 9.7.9).
#include "emulator/core/access.h"
#include "emulator/ptx/decoder.h"
#include "ptx/lexer.h"

namespace twinptx::emulator {
namespace {

// The registers of a load or store. A 128-bit one counts as two elements of 64 bits.
struct Elements {
  std::array<Slot, 8> slots{};
  unsigned count = 0;
  unsigned bytes = 0;  // of one
  bool is_signed = false;
};

template <class SlotOf>
Elements elements_of(const Decoder& decoder, std::size_t operand, const SlotOf& slot_of) {
  const auto type = decoder.type();
  const auto& terms = decoder.operand(operand).terms;
  const auto bytes = static_cast<unsigned>(ptx::type_bytes(type));
  Elements elements{.bytes = std::min(bytes, 8U), .is_signed = type.starts_with(".s")};
  if (terms.size() * std::max(bytes / 8, 1U) > elements.slots.size()) {
    throw unknown_form();
  }
  for (const auto& term : terms) {
    const auto slot = elements.slots[elements.count++] = slot_of(term, type);
    if (bytes == 16) {
      elements.slots[elements.count++] = slot + 2 * warp_size;
    }
  }
  return elements;
}

template <class T>
T value_at(const std::byte* memory) {
  T value;
  std::memcpy(&value, memory, sizeof value);
  return value;
}

template <class T, class Row>
void load_rows(const WarpAccess& access, const Elements& elements, Word* frame) {
  for (unsigned element = 0; element < elements.count; ++element) {
    const auto slot = elements.slots[element];
    const auto* data = access.data + element * sizeof(T);
    const auto* first = data + access.offsets[0];
    if (access.shape == WarpAccess::Shape::uniform) {
      write_row<Row>(frame, slot, access.lanes,
                     [value = value_at<T>(first)](unsigned) { return value; });
    } else if (access.shape == WarpAccess::Shape::contiguous && elements.count == 1) {
      write_row<Row>(frame, slot, all_lanes,
                     [&](std::size_t lane) { return value_at<T>(first + lane * sizeof(T)); });
    } else {
      write_row<Row>(frame, slot, access.lanes,
                     [&](unsigned lane) { return value_at<T>(data + access.offsets[lane]); });
    }
  }
}

// A whole warp's load of one word each, which is most loads.
void load_words(const WarpAccess& access, Word* row) {
  for_each_vector([&, shape = access.vector_shape](unsigned lane) {
    const auto word = [&](unsigned at) { return value_at<Word>(access.at(lane + at)); };
    if (shape == WarpAccess::Shape::contiguous) {
      store_u32x8(row + lane, load_u32x8(access.at(lane)));
    } else if (shape == WarpAccess::Shape::uniform) {
      store_u32x8(row + lane, U32x8{} + word(0));
    } else {
      store_u32x8(row + lane,
                  U32x8{word(0), word(1), word(2), word(3), word(4), word(5), word(6), word(7)});
    }
  });
}

TWINPTX_VECTOR_CODE void load_lanes(const WarpAccess& access, const Elements& elements,
                                    Word* frame) {
  if (elements.bytes == 4 && elements.count == 1 && access.lanes == all_lanes) {
    load_words(access, frame + elements.slots[0]);
  } else if (elements.bytes == 4) {
    load_rows<Word, Word>(access, elements, frame);
  } else if (elements.bytes == 8) {
    load_rows<std::uint64_t, std::uint64_t>(access, elements, frame);
  } else if (elements.bytes == 2) {
    elements.is_signed ? load_rows<std::int16_t, Word>(access, elements, frame)
                       : load_rows<std::uint16_t, Word>(access, elements, frame);
  } else {
    elements.is_signed ? load_rows<std::int8_t, Word>(access, elements, frame)
                       : load_rows<std::uint8_t, Word>(access, elements, frame);
  }
}

template <class T, class Row>
class StoredRows final : public StoredValues {
 public:
  StoredRows(const Elements& elements, const Word* frame) : elements_(elements), frame_(frame) {}

  void get(unsigned lane, std::byte* bytes) const override {
    for (unsigned element = 0; element < elements_.count; ++element) {
      const auto value = static_cast<T>(read_lane<Row>(frame_, elements_.slots[element], lane));
      std::memcpy(bytes + element * sizeof value, &value, sizeof value);
    }
  }

 private:
  const Elements& elements_;
  const Word* frame_;
};

template <class T, class Row>
Action store_action(const AddressOperand& pointer, const Elements& elements, const Site& site) {
  return [pointer, elements, &site](Warp& warp, Word* frame, Mask mask) {
    const StoredRows<T, Row> values(elements, frame);
    for_each_access(warp, frame, pointer, site, mask, [&](const WarpAccess& access) {
      observe(warp, access, site, &values);
      if (access.shape == WarpAccess::Shape::contiguous && elements.count == 1 &&
          sizeof(T) == sizeof(Row)) {
        std::memcpy(access.at(0), frame + elements.slots[0], warp_size * sizeof(T));
      } else {
        for_each_lane_in_turn(warp, access.lanes,
                              [&](unsigned lane) { values.get(lane, access.at(lane)); });
      }
    });
  };
}

}  // namespace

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
  site.affects_control = use.affects_control;
  site.reach = decoder.has(".global") ? Reach::global : Reach::any;
  // The first guess of a compare-and-swap loop may be stale: the swap checks it.
  if (direction == Direction::update || use.is_compared || site.acquires || site.releases ||
      site.is_volatile || decoder.has(".relaxed")) {
    site.scope = decoder.has(".cta") || decoder.has(".cluster") ? Scope::block : Scope::device;
  }
  return site;
}

void decode_load(Decoder& decoder) {
  const auto pointer = decoder.pointer(1);
  const auto elements = elements_of(
      decoder, 0, [&](const auto& term, auto type) { return decoder.destination(term, type); });
  const auto& site =
      access_site(decoder, Direction::read, std::size_t{elements.count} * elements.bytes);
  decoder.emit([pointer, elements, &site](Warp& warp, Word* frame, Mask mask) {
    for_each_access(warp, frame, pointer, site, mask, [&](const WarpAccess& access) {
      observe(warp, access, site);
      load_lanes(access, elements, frame);
    });
  });
}

void decode_store(Decoder& decoder) {
  const auto pointer = decoder.pointer(0);
  const auto elements = elements_of(
      decoder, 1, [&](const auto& term, auto type) { return decoder.source(term, type); });
  const auto& site =
      access_site(decoder, Direction::write, std::size_t{elements.count} * elements.bytes);
  constexpr std::array by_width{store_action<std::uint8_t, Word>, store_action<std::uint16_t, Word>,
                                store_action<Word, Word>,
                                store_action<std::uint64_t, std::uint64_t>};
  decoder.emit(by_width[std::countr_zero(elements.bytes)](pointer, elements, site));
}

}  // namespace twinptx::emulator
