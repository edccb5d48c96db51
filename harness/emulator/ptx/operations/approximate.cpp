// The `.approx` instructions and div.full on f32 and f64 (PTX ISA 9.7.3).
//
// A GPU interpolates these from tables that are not published. Here they are rounded from the true
// value, which lies within every bound of the ISA; special cases are the GPU's.
#include <algorithm>

#include "emulator/ptx/operations/binding.h"
#include "emulator/semantics/float_bits.h"

namespace twinptx::emulator::semantics {
namespace {
namespace approximate {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinite = std::numeric_limits<double>::infinity();

// None of these lets the C library see a domain or range error: errno is the tested program's.
double reciprocal(double a) { return 1 / a; }
double root(double a) { return a < 0 ? not_a_number : std::sqrt(a); }
double reciprocal_root(double a) { return 1 / root(a); }
double sine(double a) { return std::isinf(a) ? not_a_number : std::sin(a); }
double cosine(double a) { return std::isinf(a) ? not_a_number : std::cos(a); }
double power_of_two(double a) { return std::exp2(std::clamp(a, -200.0, 200.0)); }
double hyperbolic_tangent(double a) { return std::tanh(a); }
double logarithm(double a) {
  if (a == 0) {
    return -infinite;
  }
  return a < 0 ? not_a_number : std::log2(a);
}

template <double (*function)(double), bool ftz>
float single(float a) {
  return canonical(flushed<ftz>(static_cast<float>(function(flushed<ftz>(a)))));
}

template <bool ftz>
float divide_full(float a, float b) {
  return canonical(flushed<ftz>(flushed<ftz>(a) / flushed<ftz>(b)));
}

// a * (1 / b), so a divisor above 2^126 acts as an infinite one.
template <bool ftz>
float divide(float a, float b) {
  const float huge = std::copysign(std::numeric_limits<float>::infinity(), b);
  return divide_full<ftz>(a, std::abs(b) > 0x1p126F ? huge : b);
}

// The `.ftz.f64` forms read and write only the upper 32 bits.
template <double (*function)(double)>
double upper_half(double a) {
  constexpr U64 upper = ~low_bits(32);
  const double value =
      flushed<true>(function(flushed<true>(std::bit_cast<double>(bits_of(a) & upper))));
  return std::bit_cast<double>(std::isnan(value) ? 0x7fffffff00000000 : bits_of(value) & upper);
}

double reciprocal_root_double(double a) { return propagated(reciprocal_root(a), a); }

template <bool ftz>
void add_singles(Table& table, const std::string& flush) {
  table.hot<single<reciprocal, ftz>>("rcp.approx" + flush, ".f32");
  table.rare<single<root, ftz>>("sqrt.approx" + flush, ".f32");
  table.rare<single<reciprocal_root, ftz>>("rsqrt.approx" + flush, ".f32");
  table.rare<single<sine, true>>("sin.approx" + flush, ".f32");
  table.rare<single<cosine, true>>("cos.approx" + flush, ".f32");
  table.rare<single<power_of_two, ftz>>("ex2.approx" + flush, ".f32");
  table.rare<single<logarithm, ftz>>("lg2.approx" + flush, ".f32");
  table.rare<divide<ftz>>("div.approx" + flush, ".f32");
  table.rare<divide_full<ftz>>("div.full" + flush, ".f32");
}

}  // namespace approximate
}  // namespace

void add_approximate_rows(Table& table) {
  using namespace approximate;
  add_singles<false>(table, "");
  add_singles<true>(table, ".ftz");
  table.rare<single<hyperbolic_tangent, false>>("tanh.approx", ".f32");
  table.rare<upper_half<reciprocal>>("rcp.approx.ftz", ".f64");
  table.rare<upper_half<reciprocal_root>>("rsqrt.approx.ftz", ".f64");
  table.rare<reciprocal_root_double>("rsqrt.approx", ".f64");
}

}  // namespace twinptx::emulator::semantics
