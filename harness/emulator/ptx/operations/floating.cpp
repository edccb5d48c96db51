// f32 and f64 arithmetic with IEEE rounding (PTX ISA 9.7.3), done by the host's own unit.
#include "emulator/ptx/operations/binding.h"
#include "emulator/semantics/float_bits.h"
#include "support/text.h"

namespace twinptx::emulator::semantics {
namespace {
namespace floating {

// `operands` are in the order in which an H200 prefers their NaNs.
template <bool ftz, class T, class... Operands>
T result(T value, [[maybe_unused]] Operands... operands) {
  if constexpr (sizeof(T) == 4) {
    return canonical(flushed<ftz>(value));
  } else {
    return propagated(value, operands...);
  }
}

template <class T, bool ftz>
T add(T a, T b) {
  return result<ftz>(flushed<ftz>(a) + flushed<ftz>(b), b, a);
}
template <class T, bool ftz>
T sub(T a, T b) {
  return result<ftz>(flushed<ftz>(a) - flushed<ftz>(b), b, a);
}

// `.ftz` flushes what would be subnormal after rounding to full precision, and that may round to
// the smallest normal number here. `doubled` is the same operation at twice the scale, which tells.
template <bool ftz, class T>
T unless_tiny(T value, T doubled) {
  constexpr T least = std::numeric_limits<T>::min();
  const bool borderline = ftz && std::abs(value) == least;
  const bool tiny = ftz && std::abs(doubled) < 2 * least;
  return std::bit_cast<T>(borderline && tiny ? bits_of(value) & sign_bit<T> : bits_of(value));
}

template <class T, bool ftz>
T mul(T a, T b) {
  a = flushed<ftz>(a);
  b = flushed<ftz>(b);
  return result<ftz>(unless_tiny<ftz>(a * b, 2 * a * b), b, a);
}

template <class T, bool ftz>
T div(T a, T b) {
  a = flushed<ftz>(a);
  b = flushed<ftz>(b);
  return result<ftz>(unless_tiny<ftz>(a / b, 2 * a / b), a, b);
}

template <class T, bool ftz>
T rcp(T a) {
  return div<T, ftz>(1, a);
}
template <class T, bool ftz>
T neg(T a) {
  return result<ftz>(-a, a);
}
template <class T, bool ftz>
T abs(T a) {
  return result<ftz>(std::abs(a), a);
}

template <class T, bool ftz>
T fma(T a, T b, T c) {
  a = flushed<ftz>(a);
  b = flushed<ftz>(b);
  c = flushed<ftz>(c);
  return result<ftz>(unless_tiny<ftz>(std::fma(a, b, c), ftz ? std::fma(2 * a, b, 2 * c) : 0), b, c,
                     a);
}

// What contract makes of mul and add.
template <class T, bool ftz>
T fma_negating(T a, T b, T c, Cell<T> signs) {
  const auto flipped = [](T value, Cell<T> flip) {
    return std::bit_cast<T>(bits_of(value) ^ flip << (width_of<T> - 1));
  };
  return fma<T, ftz>(flipped(a, signs), b, flipped(c, signs >> 1));
}

template <class T, bool ftz>
T sqrt(T a) {
  // std::sqrt would set the errno of the program under test.
  a = flushed<ftz>(a);
  return result<ftz>(a < 0 ? std::numeric_limits<T>::quiet_NaN() : std::sqrt(a), a);
}

// min or max, for which -0 is less than +0.
template <class T, bool ftz, bool greatest, bool keep_nan>
T extreme(T a, T b) {
  using Signed = std::make_signed_t<Cell<T>>;
  const auto rank = [](T value) {
    const auto bits = static_cast<Signed>(bits_of(value));
    return bits < 0 ? bits ^ std::numeric_limits<Signed>::max() : bits;
  };
  const T ordered = (rank(a) < rank(b)) == greatest ? b : a;
  const T unless_b = std::isnan(b) == keep_nan ? b : a;
  return result<ftz>(std::isunordered(a, b) ? unless_b : ordered, b, a);
}

template <bool ftz, bool greatest, bool keep_nan>
float extreme_xorsign(float a, float b) {
  const auto size = extreme<float, ftz, greatest, keep_nan>(std::abs(a), std::abs(b));
  return canonical(std::signbit(a) != std::signbit(b) ? -size : size);
}

template <class T>
T copysign(T a, T b) {
  return std::copysign(b, a);
}

// An H200 counts zero as normal, as the ISA says.
template <class T, int... classes>
bool is_of_class(T a) {
  return ((std::fpclassify(a) == classes) || ...);
}

template <class T, bool ftz>
void add_arithmetic(Table& table, const std::string& type) {
  const std::string flush = ftz ? ".ftz" : "";
  const auto names = [&](std::string_view list) {
    return replace_all(list, " ", flush + " ") + flush;
  };
  table.hot<add<T, ftz>>(names("add add.rn"), type);
  table.hot<sub<T, ftz>>(names("sub sub.rn"), type);
  table.hot<mul<T, ftz>>(names("mul mul.rn"), type);
  table.hot<fma<T, ftz>>(names("fma.rn mad.rn"), type);
  table.hot<fma_negating<T, ftz>>(names("fma.negating.rn"), type);
  table.hot<div<T, ftz>>(names("div.rn"), type);
  table.rare<rcp<T, ftz>>(names("rcp.rn"), type);
  table.rare<sqrt<T, ftz>>(names("sqrt.rn"), type);
  table.hot<neg<T, ftz>>(names("neg"), type);
  table.hot<abs<T, ftz>>(names("abs"), type);
  table.hot<extreme<T, ftz, false, false>>(names("min"), type);
  table.hot<extreme<T, ftz, true, false>>(names("max"), type);
  if constexpr (sizeof(T) == 4) {
    table.rare<extreme<T, ftz, false, true>>(names("min.NaN"), type);
    table.rare<extreme<T, ftz, true, true>>(names("max.NaN"), type);
    table.rare<extreme_xorsign<ftz, false, false>>(names("min.xorsign.abs"), type);
    table.rare<extreme_xorsign<ftz, true, false>>(names("max.xorsign.abs"), type);
    table.rare<extreme_xorsign<ftz, false, true>>(names("min.NaN.xorsign.abs"), type);
    table.rare<extreme_xorsign<ftz, true, true>>(names("max.NaN.xorsign.abs"), type);
  }
}

template <class T>
void add_sign_and_class(Table& table, std::string_view type) {
  table.rare<copysign<T>>("copysign", type);
  table.rare<is_of_class<T, FP_ZERO, FP_SUBNORMAL, FP_NORMAL>>("testp.finite", type);
  table.rare<is_of_class<T, FP_ZERO, FP_SUBNORMAL, FP_NORMAL, FP_INFINITE>>("testp.number", type);
  table.rare<is_of_class<T, FP_INFINITE>>("testp.infinite", type);
  table.rare<is_of_class<T, FP_NAN>>("testp.notanumber", type);
  table.rare<is_of_class<T, FP_ZERO, FP_NORMAL>>("testp.normal", type);
  table.rare<is_of_class<T, FP_SUBNORMAL>>("testp.subnormal", type);
}

// Runs the `.rn` form, which is in `detail`, in another rounding mode. The call through a pointer
// keeps the compiler from moving arithmetic across the change of mode.
template <unsigned mode, bool saturate>
void run_directed(const Operation& operation, Word* frame, Mask mask) {
  std::fesetround(host_rounding[mode]);
  from_detail<Run>(operation.detail)(operation, frame, mask);
  std::fesetround(FE_TONEAREST);
  if constexpr (saturate) {
    const Slot slot = operation.slots[0];
    vectorised<saturated_to_unit<float>>()({.slots = {slot, slot}}, frame, mask);
  }
}

template <bool saturate>
constexpr std::array<Run, 4> directed{run_directed<0, saturate>, run_directed<1, saturate>,
                                      run_directed<2, saturate>, run_directed<3, saturate>};

}  // namespace floating
}  // namespace

void add_float_rows(Table& table) {
  using namespace floating;
  add_arithmetic<float, false>(table, ".f32");
  add_arithmetic<float, true>(table, ".f32");
  add_arithmetic<double, false>(table, ".f64");
  add_sign_and_class<float>(table, ".f32");
  add_sign_and_class<double>(table, ".f64");
}

Bound bind_directed_float(Binding& binding) {
  auto& opcode = binding.opcode;
  const auto mode = opcode.take_one({".rn", ".rz", ".rm", ".rp"}).value_or(0);
  const bool saturate = opcode.types[0].name == ".f32" && opcode.take(".sat");
  opcode.modifiers.emplace_back(".rn");
  const auto* row = opcode_table().find(opcode);
  if (row == nullptr) {
    return std::nullopt;
  }
  opcode.modifiers.clear();
  const auto& runs = saturate ? floating::directed<true> : floating::directed<false>;
  return binding.bind(runs[mode], row->types, to_detail(row->run));
}

}  // namespace twinptx::emulator::semantics
