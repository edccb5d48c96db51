#include "emulator/semantics/memory/load_store.h"

#include <cassert>

#include "emulator/core/access.h"

namespace twinptx::emulator::semantics {
namespace {

template <class T>
T value_at(const std::byte* memory) {
  T value;
  std::memcpy(&value, memory, sizeof value);
  return value;
}

template <class T, class Row>
void load_rows(const WarpAccess& access, const AccessRegisters& registers, Word* frame) {
  for (unsigned element = 0; element < registers.count; ++element) {
    const auto slot = registers.slots[element];
    const auto* data = access.data + element * sizeof(T);
    const auto* first = data + access.offsets[0];
    if (access.shape == WarpAccess::Shape::uniform) {
      write_row<Row>(frame, slot, access.lanes,
                     [value = value_at<T>(first)](unsigned) { return value; });
    } else if (access.shape == WarpAccess::Shape::contiguous && registers.count == 1) {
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

TWINPTX_VECTOR_CODE void load_lanes(const WarpAccess& access, const AccessRegisters& registers,
                                    Word* frame) {
  if (registers.bytes == 4 && registers.count == 1 && access.lanes == all_lanes) {
    load_words(access, frame + registers.slots[0]);
  } else if (registers.bytes == 4) {
    load_rows<Word, Word>(access, registers, frame);
  } else if (registers.bytes == 8) {
    load_rows<std::uint64_t, std::uint64_t>(access, registers, frame);
  } else if (registers.bytes == 2 && registers.is_signed) {
    load_rows<std::int16_t, Word>(access, registers, frame);
  } else if (registers.bytes == 2) {
    load_rows<std::uint16_t, Word>(access, registers, frame);
  } else if (registers.is_signed) {
    load_rows<std::int8_t, Word>(access, registers, frame);
  } else {
    load_rows<std::uint8_t, Word>(access, registers, frame);
  }
}

template <class T, class Row>
class StoredRows final : public StoredValues {
 public:
  StoredRows(const AccessRegisters& registers, const Word* frame)
      : registers_(registers), frame_(frame) {}

  void get(unsigned lane, std::byte* bytes) const override {
    for (unsigned element = 0; element < registers_.count; ++element) {
      const auto value = static_cast<T>(read_lane<Row>(frame_, registers_.slots[element], lane));
      std::memcpy(bytes + element * sizeof value, &value, sizeof value);
    }
  }

 private:
  const AccessRegisters& registers_;
  const Word* frame_;
};

template <class T, class Row>
Action store_rows(const AddressOperand& pointer, const AccessRegisters& registers,
                  const Site& site) {
  return [pointer, registers, &site](Warp& warp, Word* frame, Mask mask) {
    const StoredRows<T, Row> values(registers, frame);
    for_each_access(warp, frame, pointer, site, mask, [&](const WarpAccess& access) {
      observe(warp, access, site, &values);
      if (access.shape == WarpAccess::Shape::contiguous && registers.count == 1 &&
          sizeof(T) == sizeof(Row)) {
        std::memcpy(access.at(0), frame + registers.slots[0], warp_size * sizeof(T));
      } else {
        for_each_lane_in_turn(warp, access.lanes,
                              [&](unsigned lane) { values.get(lane, access.at(lane)); });
      }
    });
  };
}

}  // namespace

Action load_action(const AddressOperand& pointer, const AccessRegisters& registers,
                   const Site& site) {
  assert(site.bytes == registers.count * registers.bytes);
  return [pointer, registers, &site](Warp& warp, Word* frame, Mask mask) {
    for_each_access(warp, frame, pointer, site, mask, [&](const WarpAccess& access) {
      observe(warp, access, site);
      load_lanes(access, registers, frame);
    });
  };
}

Action store_action(const AddressOperand& pointer, const AccessRegisters& registers,
                    const Site& site) {
  assert(site.bytes == registers.count * registers.bytes);
  switch (registers.bytes) {
    case 1:
      return store_rows<std::uint8_t, Word>(pointer, registers, site);
    case 2:
      return store_rows<std::uint16_t, Word>(pointer, registers, site);
    case 4:
      return store_rows<Word, Word>(pointer, registers, site);
    default:
      assert(registers.bytes == 8);
      return store_rows<std::uint64_t, std::uint64_t>(pointer, registers, site);
  }
}

}  // namespace twinptx::emulator::semantics
