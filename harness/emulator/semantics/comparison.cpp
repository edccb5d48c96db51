#include "emulator/semantics/comparison.h"

#include <cassert>

#include "emulator/semantics/float_bits.h"

namespace twinptx::emulator::semantics::comparison {
namespace {

using enum Relation;

template <class T>
bool holds(Relation relation, T a, T b) {
  switch (relation) {
    case equal:
      return a == b;
    case less:
      return a < b;
    case less_or_equal:
      return a <= b;
    case less_or_greater:
      return std::islessgreater(a, b);
    default:
      return !std::isunordered(a, b);
  }
}

U32 number_for_true(Output output) {
  switch (output) {
    case Output::f32:
      return 0x3f800000;
    case Output::f16:
      return 0x3c00;
    case Output::bf16:
      return 0x3f80;
    default:
      assert(output == Output::ones);
      return ~U32{0};
  }
}

// `second` is the test of the upper halves, or else the opposite of `first`.
[[gnu::noinline]] void write_results(const Operation& operation, Word* frame, Mask mask, Mask first,
                                     Mask second) {
  const auto form = from_detail<Form>(operation.detail);
  const auto& slots = operation.slots;
  if (form.invert) {
    first = ~first;
    second = ~second;
  }
  first = combined(form.combine, first, frame[slots[c_slot]]);
  second = combined(form.combine, second, frame[slots[c_slot]]);
  if (form.output == Output::predicate || form.output == Output::two_predicates) {
    write_predicate(frame, slots[0], mask, first);
    if (form.output == Output::two_predicates) {
      write_predicate(frame, slots[second_result_slot], mask, second);
    }
    return;
  }
  U32 lower_truth = number_for_true(form.output);
  U32 upper_truth = 0;
  if (form.pair) {
    lower_truth &= 0xffff;
    upper_truth = lower_truth << 16;
  }
  for_each_lane(mask, [&](unsigned lane) {
    const U32 number = (first >> lane & 1) * lower_truth | (second >> lane & 1) * upper_truth;
    write_lane(frame, slots[0], lane, number);
  });
}

template <class T, Relation relation, bool ftz>
struct Loop {
  [[gnu::always_inline]] static void compare(const Operation& operation, Word* frame, Mask mask) {
    const Source<T> a(operation, frame, 1);
    const Source<T> b(operation, frame, 2);
    Mask test = 0;
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < warp_size; ++lane) {
      test |= lane_bits[lane] &
              in_all_lanes(holds(relation, flushed<ftz>(a[lane]), flushed<ftz>(b[lane])));
    }
    const auto form = from_detail<Form>(operation.detail);
    if (form.combine == Combine::none && form.output == Output::predicate) {
      write_predicate(frame, operation.slots[0], mask, form.invert ? ~test : test);
    } else {
      write_results(operation, frame, mask, test, ~test);
    }
  }
  static void baseline(const Operation& operation, Word* frame, Mask mask) {
    compare(operation, frame, mask);
  }
  [[TWINPTX_AVX2, gnu::flatten]] static void avx2(const Operation& operation, Word* frame,
                                                  Mask mask) {
    compare(operation, frame, mask);
  }
  static Run run() { return use_avx2() ? avx2 : baseline; }
};

void run_on_halves(const Operation& operation, Word* frame, Mask mask) {
  const auto form = from_detail<Form>(operation.detail);
  const auto test = [&](unsigned shift) {
    Mask result = 0;
    for_each_lane(mask, [&](unsigned lane) {
      const auto read = [&](std::size_t at) {
        const U32 bits = read_lane<U32>(frame, operation.slots[at], lane) >> shift;
        return decode_operand(form.format, bits, form.ftz);
      };
      result |= Mask{holds(form.relation, read(1), read(2))} << lane;
    });
    return result;
  };
  const Mask first = test(0);
  Mask second = ~first;
  if (form.pair) {
    second = test(16);
  }
  write_results(operation, frame, mask, first, second);
}

template <class T>
Run integer_loop(Relation relation, bool is_signed) {
  if (relation == equal) {
    return Loop<T, equal, false>::run();
  }
  assert(relation == less);
  if (is_signed) {
    return Loop<std::make_signed_t<T>, less, false>::run();
  }
  return Loop<T, less, false>::run();
}

template <class T, bool ftz>
Run float_loop(Relation relation) {
  // In the order of Relation.
  const Run runs[] = {Loop<T, equal, ftz>::run(), Loop<T, less, ftz>::run(),
                      Loop<T, less_or_equal, ftz>::run(), Loop<T, less_or_greater, ftz>::run(),
                      Loop<T, ordered, ftz>::run()};
  return runs[static_cast<unsigned>(relation)];
}

}  // namespace

Run integer_run(Relation relation, unsigned bits, bool is_signed) {
  switch (bits) {
    case 16:
      return integer_loop<U16>(relation, is_signed);
    case 32:
      return integer_loop<U32>(relation, is_signed);
    case 64:
      return integer_loop<U64>(relation, is_signed);
    default:
      return nullptr;
  }
}

Run float_run(Relation relation, Format format, bool ftz) {
  if (format == f16_format || format == bf16_format) {
    return run_on_halves;
  }
  if (format == f32_format && ftz) {
    return float_loop<float, true>(relation);
  }
  if (format == f32_format) {
    return float_loop<float, false>(relation);
  }
  if (format == f64_format) {
    return float_loop<double, false>(relation);
  }
  return nullptr;
}

}  // namespace twinptx::emulator::semantics::comparison
