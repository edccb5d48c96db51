// cvt and cvt.pack (PTX ISA 9.7.9). One general function serves every form; the table holds
// quicker loops for the few that ordinary code is full of.
#include <algorithm>

#include "emulator/ptx/operations/binding.h"
#include "emulator/semantics/float_bits.h"
#include "emulator/semantics/half.h"

namespace twinptx::emulator::semantics {
namespace {
namespace conversion {

// One element's type, in two bytes.
class Number {
 public:
  Number() = default;
  explicit Number(const Type& type)
      : format_(type.is_float()
                    ? format_of(type)
                    : Format{static_cast<U8>(type.is_signed()), static_cast<U8>(type.bits)}) {}

  bool is_float() const { return format_.exponent_bits > 1; }
  Format format() const { return format_; }
  bool is_signed() const { return format_.exponent_bits == 1; }
  unsigned bits() const {
    return is_float() ? std::bit_width(format_.sign()) : format_.fraction_bits;
  }
  S128 lowest() const { return is_signed() ? -highest() - 1 : 0; }
  S128 highest() const { return low_bits(bits() - is_signed()); }

 private:
  Format format_;  // for an integer, its signedness and its width
};

struct Form {
  Number to;
  Number from;
  Rounding rounding = Rounding::nearest_even;
  bool integral : 1 = false;  // .rni and its kin
  bool ftz : 1 = false;
  bool sat : 1 = false;
  bool relu : 1 = false;
  bool satfinite : 1 = false;
};

double rounded_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::toward_zero:
      return std::trunc(value);
    case Rounding::down:
      return std::floor(value);
    case Rounding::up:
      return std::ceil(value);
    default:
      return std::nearbyint(value);
  }
}

U64 to_integer(S128 value, Number to, bool clamp) {
  value = clamp ? std::clamp(value, to.lowest(), to.highest()) : value;
  return extended(static_cast<U64>(value), to.bits(), to.is_signed());
}

U64 float_to_integer(double value, const Form& form) {
  if (std::isnan(value)) {
    const bool wide = form.from.bits() == 64 || form.to.bits() == 64;
    return wide ? to_integer(S128{1} << (form.to.bits() - 1), form.to, false) : 0;
  }
  return to_integer(static_cast<S128>(std::clamp(value, -0x1p65, 0x1p65)), form.to, true);
}

// The ISA says only that the result is a NaN. These are the bits of an H200.
U64 converted_nan(double nan, const Form& form) {
  const auto to = form.to.format();
  const auto from = form.from.format();
  const U64 bits =
      form.ftz && from == f32_format ? bits_of(decode(from, from.nan())) : bits_of(nan);
  const U64 payload = ((bits & f64_format.sign()) != 0 ? to.sign() : 0) | (to.largest() + 1) |
                      (bits & low_bits(52)) >> (52 - to.fraction_bits);
  if (form.rounding == Rounding::nearest_away) {  // done with integers, and .satfinite subtracts 1
    return payload - form.satfinite;
  }
  if (from == bf16_format && to == f32_format && !form.ftz) {
    return payload;
  }
  if (from == f64_format || to == f64_format) {
    return payload | U64{1} << (to.fraction_bits - 1);
  }
  return to.nan();
}

U64 limited(U64 bits, const Form& form) {
  const auto to = form.to.format();
  if (form.sat) {
    bits = encode(to, saturated_to_unit(decode(to, bits)));
  }
  if (form.relu && (bits & to.sign()) != 0) {
    bits = 0;
  }
  if (form.satfinite) {
    bits = (bits & to.sign()) | std::min(bits & to.nan(), to.largest());
  }
  return bits;
}

U64 from_integer(U64 bits, const Form& form) {
  const S64 narrow = extended(bits, form.from.bits(), form.from.is_signed());
  const S128 value = form.from.is_signed() ? S128{narrow} : S128{static_cast<U64>(narrow)};
  if (!form.to.is_float()) {
    return to_integer(value, form.to, form.sat);
  }
  const auto magnitude = static_cast<U64>(value < 0 ? -value : value);
  return limited(encode_exact(form.to.format(), value < 0, magnitude, 0, form.rounding), form);
}

U64 from_float(U64 bits, const Form& form) {
  const auto from = form.from.format();
  const auto to = form.to.format();
  // On the way to f16, `.ftz` has no effect.
  const bool flushes = form.ftz && from == f32_format && to != f16_format;
  double value = decode(from, flushes ? from.flush(bits) : bits);
  if (form.integral && !std::isnan(value)) {
    value = rounded_to_integer(value, form.rounding);
  }
  if (!form.to.is_float()) {
    return float_to_integer(value, form);
  }
  if (std::isnan(value)) {
    return form.sat ? 0 : converted_nan(value, form);
  }
  return limited(
      (form.ftz && to == f32_format ? encode_flushing : encode)(to, value, form.rounding), form);
}

[[gnu::noinline]] U64 convert(U64 bits, const Form& form) {
  const U64 result = form.from.is_float() ? from_float(bits, form) : from_integer(bits, form);
  return form.to.format() == tf32_format ? result << 13 : result;
}

template <class To, class From>
To one(From a, const Form& form) {
  return static_cast<To>(convert(a, form));
}

U32 two(U32 upper, U32 lower, const Form& form) {
  return static_cast<U32>(convert(upper, form) << form.to.bits() | convert(lower, form));
}

U32 pair(U32 a, const Form& form) { return two(a >> form.from.bits(), a, form); }

// cvt.pack. The 16-bit forms have no c, and shift all of it out.
U32 pack(S32 a, S32 b, U32 c, const Form& form) {
  const unsigned bits = form.to.bits();
  const auto field = [&](S32 value) { return to_integer(value, form.to, true) & low_bits(bits); };
  return static_cast<U32>((U64{c} << bits | field(a)) << bits | field(b));
}

Run single_run(const Type& to, const Type& from) {
  if (to.bits == 64) {
    return from.bits == 64 ? lane_by_lane<one<U64, U64>> : lane_by_lane<one<U64, U32>>;
  }
  return from.bits == 64 ? lane_by_lane<one<U32, U64>> : lane_by_lane<one<U32, U32>>;
}

Bound bind_pack(Binding& binding, const Form& form) {
  const bool has_c = binding.opcode.types.size() == 3;
  constexpr std::string_view types[] = {".b32", ".s32", ".s32", ".b32"};
  if (form.to.is_float() || form.to.bits() > 16 || has_c == (form.to.bits() == 16)) {
    return std::nullopt;
  }
  auto operation =
      binding.bind(lane_by_lane<pack>, std::span(types, has_c ? 4 : 3), to_detail(form));
  if (operation && !has_c) {
    operation->slots[3] = operation->slots[2];
  }
  return operation;
}

template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);
}

// Toward zero, to 32 bits.
template <class To, class From>
To truncated(From a) {
  using Limits = std::numeric_limits<To>;
  constexpr From above = std::is_signed_v<To> ? 0x1p31 : 0x1p32;
  if (a >= static_cast<From>(Limits::min()) && a < above) {
    return static_cast<To>(a);
  }
  if (std::isnan(a)) {
    return sizeof(From) == 8 ? To{1} << 31 : 0;
  }
  return a > 0 ? Limits::max() : Limits::min();
}

template <class From>
S32 nearest(From a) {
  return truncated<S32>(std::rint(a));
}

float whole_nearest(float a) { return canonical(std::rint(a)); }

template <U32 (*narrow)(U32)>
U32 narrow_two(U32 upper, U32 lower) {
  return narrow(upper) << 16 | narrow(lower);
}

}  // namespace conversion
}  // namespace

void add_conversion_rows(Table& table) {
  using namespace conversion;
  table.hot<cast<U64, U32>>("cvt", ".u64.u32 .s64.u32");
  table.hot<cast<S64, S32>>("cvt", ".u64.s32 .s64.s32");
  table.hot<cast<U64, U16>>("cvt", ".u64.u16");
  table.hot<cast<U32, U64>>("cvt", ".u32.u64 .u32.s64");
  table.hot<cast<U32, U16>>("cvt", ".u32.u16");
  table.hot<cast<S32, S16>>("cvt", ".s32.s16");
  table.hot<cast<U32, U8>>("cvt", ".u32.u8 .u16.u8");
  table.hot<cast<S32, S8>>("cvt", ".s32.s8 .s16.s8");
  table.hot<cast<U16, U32>>("cvt", ".u16.u32");
  table.hot<cast<U16, U64>>("cvt", ".u16.u64");
  table.hot<cast<float, S32>>("cvt.rn", ".f32.s32");
  table.hot<cast<float, U32>>("cvt.rn", ".f32.u32");
  table.hot<cast<double, S32>>("cvt.rn", ".f64.s32");
  table.hot<cast<float, double>>("cvt.rn", ".f32.f64");
  table.hot<cast<double, float>>("cvt", ".f64.f32");
  table.add("cvt", ".f32.f32", table.find(Opcode("mov.f32"))->run, carriers_of<float (*)(float)>);
  table.add("cvt", ".f64.f64", table.find(Opcode("mov.f64"))->run, carriers_of<double (*)(double)>);
  table.hot<widen_f16>("cvt", ".f32.f16");
  table.hot<widen_bf16>("cvt", ".f32.bf16");
  table.add("cvt.rn", ".f16.f32", vectorised<narrow_to_f16>(), carriers_of<U16 (*)(float)>);
  table.add("cvt.rn", ".bf16.f32", vectorised<narrow_to_bf16>(), carriers_of<U16 (*)(float)>);
  table.add("cvt.rn", ".f16x2.f32", vectorised<narrow_two<narrow_to_f16>>(),
            carriers_of<U32 (*)(float, float)>);
  table.add("cvt.rn", ".bf16x2.f32", vectorised<narrow_two<narrow_to_bf16>>(),
            carriers_of<U32 (*)(float, float)>);
  table.rare<cast<float, S64>>("cvt.rn", ".f32.s64");
  table.rare<cast<float, U64>>("cvt.rn", ".f32.u64");
  table.rare<cast<double, U32>>("cvt.rn", ".f64.u32");
  table.rare<cast<double, S64>>("cvt.rn", ".f64.s64");
  table.rare<cast<double, U64>>("cvt.rn", ".f64.u64");
  table.rare<truncated<S32, float>>("cvt.rzi cvt.rzi.ftz", ".s32.f32");
  table.rare<truncated<U32, float>>("cvt.rzi cvt.rzi.ftz", ".u32.f32");
  table.rare<truncated<S32, double>>("cvt.rzi", ".s32.f64");
  table.rare<nearest<float>>("cvt.rni cvt.rni.ftz", ".s32.f32");
  table.rare<nearest<double>>("cvt.rni", ".s32.f64");
  table.rare<whole_nearest>("cvt.rni cvt.rni.ftz", ".f32.f32");
  table.hot<saturated_to_unit<float>>("cvt.sat", ".f32.f32");
}

Bound bind_conversion(Binding& binding) {
  using namespace conversion;
  auto& opcode = binding.opcode;
  if (opcode.types.size() < 2) {
    return std::nullopt;
  }
  const auto to = opcode.types[0];
  const auto from = opcode.types[1];
  const auto integral = opcode.take_one({".rni", ".rzi", ".rmi", ".rpi"});
  const auto rounding = integral ? integral : opcode.take_one({".rn", ".rz", ".rm", ".rp", ".rna"});
  const Form form{.to = Number(to),
                  .from = Number(from),
                  .rounding = static_cast<Rounding>(rounding.value_or(0)),
                  .integral = integral.has_value(),
                  .ftz = opcode.take(".ftz"),
                  .sat = opcode.take(".sat"),
                  .relu = opcode.take(".relu"),
                  .satfinite = opcode.take(".satfinite")};
  if (opcode.take(".pack")) {
    return bind_pack(binding, form);
  }
  const auto is_odd = [](const Type& type) { return type.bits < 8 || type.bits > 64; };
  if (opcode.types.size() != 2 || is_odd(to) || is_odd(from) || from.count > to.count ||
      (to.count == 2 && from.bits > 32)) {
    return std::nullopt;
  }
  const std::array types{to.carrier(), from.carrier(), from.carrier()};
  if (to.count > from.count) {
    return binding.bind(lane_by_lane<two>, types, to_detail(form));
  }
  return binding.bind(to.count == 2 ? lane_by_lane<pair> : single_run(to, from),
                      std::span(types).first(2), to_detail(form));
}

}  // namespace twinptx::emulator::semantics
