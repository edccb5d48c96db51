// The scalar and SIMD video instructions (PTX ISA 9.7.18).
#include <algorithm>

#include "emulator/ptx/operations/binding.h"
#include "ptx/instruction.h"
#include "support/text.h"

namespace twinptx::emulator::semantics {
namespace {
namespace video {

// The last six are vset's.
enum class Kind : U8 { add, sub, absdiff, min, max, avrg, shl, shr, mad, eq, ne, lt, le, gt, ge };
enum class Secondary : U8 { add, min, max, none };

// A selector has a hexadecimal digit for each element. In a scalar instruction it is a Part.
struct Form {
  U16 a_selector = 0;
  U16 b_selector = 0;
  U8 d_selector = 0;  // for SIMD, a bit for each element
  Kind kind : 4 = Kind::add;
  Secondary secondary : 2 = Secondary::none;
  U8 scale : 2 = 0;  // 1 for .shr7 and 2 for .shr15
  bool d_signed : 1 = false;
  bool a_signed : 1 = false;
  bool b_signed : 1 = false;
  bool sat : 1 = false;
  bool wrap : 1 = false;
  bool plus_one : 1 = false;
  bool negate_product : 1 = false;
  bool negate_c : 1 = false;
};

// ".b0" to ".b3" are 0 to 3, ".h0" and ".h1" are 4 and 5, and the whole word is 6.
struct Part {
  unsigned shift;
  unsigned bits;
};
constexpr Part parts[] = {{0, 8}, {8, 8}, {16, 8}, {24, 8}, {0, 16}, {16, 16}, {0, 32}};
constexpr U8 upper_half = 5;
constexpr U8 whole_word = 6;

S64 select(U32 value, unsigned selector, bool is_signed) {
  return extended(value >> parts[selector].shift, parts[selector].bits, is_signed);
}

S64 clamped(S64 value, unsigned bits, bool is_signed) {
  const auto highest = static_cast<S64>(low_bits(bits - is_signed));
  return std::clamp<S64>(value, is_signed ? -highest - 1 : 0, highest);
}

S64 primary(S64 a, S64 b, const Form& form) {
  const S64 amount = form.wrap ? b & 31 : std::clamp<S64>(b, 0, 32);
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
      return extended(a << amount, 34, true);
    case Kind::shr:
      return a >> amount;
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
  const bool is_signed = form.kind >= Kind::eq ? form.a_signed : form.d_signed;
  if (form.kind <= Kind::sub) {  // the 33rd bit is lost
    value = static_cast<S32>(value);
  }
  const bool less = is_signed ? value < extended(c, 32, true) : value >= 0 && value < S64{c};
  return less == (form.secondary == Secondary::min) ? static_cast<U32>(value) : c;
}

U32 scalar(U32 a, U32 b, U32 c, const Form& form) {
  S64 value = primary(select(a, form.a_selector, form.a_signed),
                      select(b, form.b_selector, form.b_signed), form);
  value = form.sat ? scalar_saturated(value, form) : value;
  if (form.secondary != Secondary::none) {
    return form.secondary == Secondary::add ? c + static_cast<U32>(value)
                                            : scalar_extreme(value, c, form);
  }
  // ".h1" receives the upper half of the value.
  return merged(c, form.d_selector == upper_half ? value >> 16 : value, parts[form.d_selector]);
}

// Whole words are multiplied and added as signed, whatever their types.
U32 multiply_add(U32 a, U32 b, U32 c, const Form& form) {
  const bool is_signed = form.a_signed || form.b_signed || form.negate_product || form.negate_c;
  const S64 product = S64{static_cast<S32>(select(a, form.a_selector, form.a_signed))} *
                      static_cast<S32>(select(b, form.b_selector, form.b_signed));
  const S64 sum = (form.negate_product ? -product : product) +
                  static_cast<S32>(form.negate_c ? ~c : c) + (form.plus_one || form.negate_c);
  const unsigned shift = form.scale == 0 ? 0 : 8 * form.scale - 1;
  const S64 scaled = extended(sum >> shift, 64 - shift, is_signed);
  return static_cast<U32>(form.sat ? clamped(scaled, 32, is_signed) : scaled);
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
    value = form.sat ? clamped(value, bits, form.d_signed) : value;
    if ((form.d_selector >> at & 1) != 0) {
      c = form.secondary == Secondary::add ? c + static_cast<U32>(value)
                                           : merged(c, value, {at * bits, bits});
    }
  }
  return c;
}

// "b31" of "%r1.b31".
std::string_view selector_text(const ptx::Instruction& instruction, std::size_t operand) {
  const auto* term = ptx::single_term(instruction, operand);
  return term == nullptr ? "" : after(term->text, ".");
}

bool read_scalar_selectors(const ptx::Instruction& instruction, Form& form) {
  static constexpr std::string_view names[] = {"b0", "b1", "b2", "b3", "h0", "h1", ""};
  const auto part = [&](std::size_t operand) {
    return static_cast<U8>(std::ranges::find(names, selector_text(instruction, operand)) - names);
  };
  form.d_selector = part(0);
  form.a_selector = part(1);
  form.b_selector = part(2);
  return std::max({part(0), part(1), part(2)}) <= whole_word;
}

bool read_simd_selectors(const ptx::Instruction& instruction, unsigned count, Form& form) {
  const auto digits = [&](std::size_t operand, std::string_view fallback) {
    const auto text = selector_text(instruction, operand);
    return text.empty() ? fallback : text.substr(1);
  };
  const auto mask = digits(0, count == 2 ? "10" : "3210");
  const auto a = digits(1, count == 2 ? "10" : "3210");
  const auto b = digits(2, count == 2 ? "32" : "7654");
  const auto below = [](std::string_view text, unsigned limit) {
    return text.find_first_not_of(std::string_view("01234567", limit)) == std::string_view::npos;
  };
  if (a.size() != count || b.size() != count || !below(a, 2 * count) || !below(b, 2 * count) ||
      !below(mask, count)) {
    return false;
  }
  form.a_selector = *parse_integer<U16>(a, 16);
  form.b_selector = *parse_integer<U16>(b, 16);
  for (const char digit : mask) {
    form.d_selector |= 1 << (digit - '0');
  }
  return true;
}

std::optional<Kind> take_kind(Opcode& opcode, std::string_view name) {
  if (name == "vset") {
    const auto test = opcode.take_one({".eq", ".ne", ".lt", ".le", ".gt", ".ge"});
    return test ? std::optional(static_cast<Kind>(static_cast<unsigned>(Kind::eq) + *test))
                : std::nullopt;
  }
  static constexpr std::string_view names[] = {"vadd",  "vsub", "vabsdiff", "vmin", "vmax",
                                               "vavrg", "vshl", "vshr",     "vmad"};
  const auto* const found = std::ranges::find(names, name);
  return found == std::end(names) ? std::nullopt : std::optional(static_cast<Kind>(found - names));
}

Form take_form(Binding& binding, Kind kind) {
  auto& opcode = binding.opcode;
  const auto& types = opcode.types;
  const auto negated = [&](std::size_t operand) {
    const auto* term = ptx::single_term(binding.instruction, operand);
    return term != nullptr && !term->is_constant() && term->text.starts_with('-');
  };
  const auto scale = opcode.take_one({".shr7", ".shr15"});
  Form form;
  form.kind = kind;
  form.secondary = static_cast<Secondary>(opcode.take_one({".add", ".min", ".max"}).value_or(3));
  form.scale = scale ? *scale + 1 : 0;
  form.d_signed = types.size() == 3 && types[0].is_signed();
  form.a_signed = types[types.size() - 2].is_signed();
  form.b_signed = types.back().is_signed();
  form.sat = opcode.take(".sat");
  form.wrap = opcode.take_one({".clamp", ".wrap"}) == 1;
  form.plus_one = opcode.take(".po");
  form.negate_product = negated(1) != negated(2);
  form.negate_c = negated(3);
  return form;
}

}  // namespace video
}  // namespace

Bound bind_video(Binding& binding) {
  using namespace video;
  const auto base = binding.opcode.base;
  const unsigned count = base.ends_with('2') || base.ends_with('4') ? base.back() - '0' : 1;
  const auto kind = take_kind(binding.opcode, base.substr(0, base.size() - (count > 1)));
  if (!kind || binding.opcode.types.size() != (*kind >= Kind::eq ? 2 : 3)) {
    return std::nullopt;
  }
  auto form = take_form(binding, *kind);
  Run run = *kind == Kind::mad ? lane_by_lane<multiply_add> : lane_by_lane<scalar>;
  if (count > 1) {
    run = count == 2 ? lane_by_lane<simd<2>> : lane_by_lane<simd<4>>;
  }
  if (!(count == 1 ? read_scalar_selectors(binding.instruction, form)
                   : read_simd_selectors(binding.instruction, count, form))) {
    return std::nullopt;
  }
  const bool has_c = binding.instruction.operands.size() > 3;
  auto operation = binding.bind_alike(run, has_c ? 4 : 3, ".b32", to_detail(form));
  if (operation && !has_c) {
    operation->slots[3] = operation->slots[2];
  }
  return operation;
}

}  // namespace twinptx::emulator::semantics
