#include "emulator/semantics/video.h"

#include <algorithm>
#include <cassert>

namespace twinptx::emulator::semantics::video {
namespace {

struct Part {
  unsigned shift;
  unsigned bits;
};

// By selector.
constexpr Part parts[] = {{0, 8}, {8, 8}, {16, 8}, {24, 8}, {0, 16}, {16, 16}, {0, 32}};

S64 select(U32 value, unsigned selector, bool is_signed) {
  assert(selector <= whole_word);
  return extended(value >> parts[selector].shift, parts[selector].bits, is_signed);
}

S64 clamped(S64 value, unsigned bits, bool is_signed) {
  const auto highest = static_cast<S64>(low_bits(bits - is_signed));
  const S64 lowest = is_signed ? -highest - 1 : 0;
  return std::clamp(value, lowest, highest);
}

S64 shift_count(S64 b, const Form& form) {
  if (form.wrap) {
    return b & 31;
  }
  return std::clamp<S64>(b, 0, 32);
}

S64 primary(S64 a, S64 b, const Form& form) {
  switch (form.kind) {
    case Kind::add:
      return a + b;
    case Kind::sub:
      return a - b;
    case Kind::absdiff:
      return std::abs(a - b);
    case Kind::min:
      return std::min(a, b);
    case Kind::max:
      return std::max(a, b);
    case Kind::avrg:
      return (a + b + (a + b >= 0)) >> 1;
    case Kind::shl:
      return extended(a << shift_count(b, form), 34, true);
    case Kind::shr:
      return a >> shift_count(b, form);
    case Kind::eq:
      return a == b;
    case Kind::ne:
      return a != b;
    case Kind::lt:
      return a < b;
    case Kind::le:
      return a <= b;
    case Kind::gt:
      return a > b;
    default:
      return a >= b;
  }
}

U32 merged(U32 into, S64 value, Part part) {
  const U64 field = low_bits(part.bits) << part.shift;
  return static_cast<U32>((into & ~field) | (static_cast<U64>(value) << part.shift & field));
}

// sm_90 has no scalar video instructions, and what ptxas 13.0 puts in their place departs from the
// ISA in the ways noted below. The GPU's results are what counts.
S64 scalar_saturated(S64 value, const Form& form) {
  const unsigned bits = parts[form.d_selector].bits;
  if (bits < 32) {  // a negative value becomes the largest one
    return static_cast<S64>(std::min<U64>(value, low_bits(bits - form.d_signed)));
  }
  if (!form.d_signed && form.kind != Kind::shl) {  // there is no upper limit
    return std::max<S64>(value, 0);
  }
  return clamped(value, bits, form.d_signed);
}

U32 scalar_extreme(S64 value, U32 c, const Form& form) {
  const bool is_signed = compares(form.kind) ? form.a_signed : form.d_signed;
  if (form.kind == Kind::add || form.kind == Kind::sub) {  // the 33rd bit is lost
    value = static_cast<S32>(value);
  }
  bool less = value >= 0 && value < S64{c};
  if (is_signed) {
    less = value < extended(c, 32, true);
  }
  if (less == (form.secondary == Secondary::min)) {
    return static_cast<U32>(value);
  }
  return c;
}

template <unsigned count>
U32 simd(U32 a, U32 b, U32 c, const Form& form) {
  constexpr unsigned bits = 32 / count;
  const U64 both = U64{b} << 32 | a;
  for (unsigned at = 0; at < count; ++at) {
    const auto element = [&](unsigned selector, bool is_signed) {
      return extended(both >> (selector >> 4 * at & 15) * bits, bits, is_signed);
    };
    S64 value = primary(element(form.a_selector, form.a_signed),
                        element(form.b_selector, form.b_signed), form);
    if (form.sat) {
      value = clamped(value, bits, form.d_signed);
    }
    if ((form.d_selector >> at & 1) == 0) {
      continue;
    }
    if (form.secondary == Secondary::add) {
      c += static_cast<U32>(value);
    } else {
      c = merged(c, value, {at * bits, bits});
    }
  }
  return c;
}

}  // namespace

U32 scalar(U32 a, U32 b, U32 c, const Form& form) {
  S64 value = primary(select(a, form.a_selector, form.a_signed),
                      select(b, form.b_selector, form.b_signed), form);
  if (form.sat) {
    value = scalar_saturated(value, form);
  }
  if (form.secondary == Secondary::add) {
    return c + static_cast<U32>(value);
  }
  if (form.secondary != Secondary::none) {
    return scalar_extreme(value, c, form);
  }
  if (form.d_selector == upper_half) {  // it receives the upper half of the value
    value >>= 16;
  }
  return merged(c, value, parts[form.d_selector]);
}

// Whole words are multiplied and added as signed, whatever their types.
U32 multiply_add(U32 a, U32 b, U32 c, const Form& form) {
  constexpr unsigned shifts[] = {0, 7, 15};
  assert(form.scale < std::size(shifts));
  S64 product = S64{static_cast<S32>(select(a, form.a_selector, form.a_signed))} *
                static_cast<S32>(select(b, form.b_selector, form.b_signed));
  if (form.negate_product) {
    product = -product;
  }
  if (form.negate_c) {
    c = ~c;
  }
  const S64 sum = product + static_cast<S32>(c) + (form.plus_one || form.negate_c);
  const bool is_signed = form.a_signed || form.b_signed || form.negate_product || form.negate_c;
  const unsigned shift = shifts[form.scale];
  S64 scaled = extended(sum >> shift, 64 - shift, is_signed);
  if (form.sat) {
    scaled = clamped(scaled, 32, is_signed);
  }
  return static_cast<U32>(scaled);
}

U32 on_halves(U32 a, U32 b, U32 c, const Form& form) { return simd<2>(a, b, c, form); }

U32 on_bytes(U32 a, U32 b, U32 c, const Form& form) { return simd<4>(a, b, c, form); }

}  // namespace twinptx::emulator::semantics::video
