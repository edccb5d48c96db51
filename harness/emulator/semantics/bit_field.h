// Some bits of a row of words. Machine code packs several operands into one.
#pragma once

#include <cstdint>

#include "emulator/core/operation.h"

namespace twinptx::emulator::semantics {

struct BitField {
  Slot slot = 0;
  unsigned first = 0;
  unsigned count = 0;  // with none, it is 0

  [[nodiscard]] Word of(const Word* frame, unsigned lane) const {
    return count == 0 ? 0 : frame[slot + lane] >> first & ~Word{0} >> (32 - count);
  }

  [[nodiscard]] std::int32_t signed_of(const Word* frame, unsigned lane) const {
    const auto unused = 32 - count;
    return count == 0 ? 0 : static_cast<std::int32_t>(of(frame, lane) << unused) >> unused;
  }
};

}  // namespace twinptx::emulator::semantics
