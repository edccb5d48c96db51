// The scalar and SIMD video instructions (PTX ISA 9.7.18).
#pragma once

#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics::video {

// The last six compare.
enum class Kind : U8 { add, sub, absdiff, min, max, avrg, shl, shr, mad, eq, ne, lt, le, gt, ge };
// How the outcome is combined with c. With none, it is merged into c.
enum class Secondary : U8 { add, min, max, none };

constexpr bool compares(Kind kind) { return kind >= Kind::eq; }

// The selectors of a scalar instruction: the bytes are 0 to 3, and these follow.
inline constexpr U8 lower_half = 4;
inline constexpr U8 upper_half = 5;
inline constexpr U8 whole_word = 6;

// The selector of a SIMD instruction has a hexadecimal digit for each element.
struct Form {
  U16 a_selector = 0;
  U16 b_selector = 0;
  U8 d_selector = 0;  // for SIMD, a bit for each element
  Kind kind : 4 = Kind::add;
  Secondary secondary : 2 = Secondary::none;
  U8 scale : 2 = 0;  // 1 shifts the result right by 7 bits, and 2 by 15
  bool d_signed : 1 = false;
  bool a_signed : 1 = false;
  bool b_signed : 1 = false;
  bool sat : 1 = false;
  bool wrap : 1 = false;
  bool plus_one : 1 = false;
  bool negate_product : 1 = false;
  bool negate_c : 1 = false;
};

U32 scalar(U32 a, U32 b, U32 c, const Form& form);
U32 multiply_add(U32 a, U32 b, U32 c, const Form& form);
U32 on_halves(U32 a, U32 b, U32 c, const Form& form);
U32 on_bytes(U32 a, U32 b, U32 c, const Form& form);

}  // namespace twinptx::emulator::semantics::video
