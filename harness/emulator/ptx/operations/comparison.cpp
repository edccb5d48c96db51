// setp and set, for every type (PTX ISA 9.7.6 and 9.7.7).
#include <algorithm>

#include "emulator/ptx/operations/binding.h"
#include "emulator/semantics/float_bits.h"
#include "emulator/semantics/number_format.h"
#include "ptx/instruction.h"

namespace twinptx::emulator::semantics {
namespace {
namespace comparison {

// Every comparison is one of these, perhaps with its operands swapped or its result inverted.
enum class Relation : U8 { equal, less, less_or_equal, less_or_greater, ordered };

struct Test {
  std::string_view name;
  Relation relation;
  bool swap;
  bool invert;
};

using enum Relation;
constexpr Test integer_tests[] = {
    {".eq", equal, false, false}, {".ne", equal, false, true}, {".lt", less, false, false},
    {".ge", less, false, true},   {".gt", less, true, false},  {".le", less, true, true},
    {".lo", less, false, false},  {".hs", less, false, true},  {".hi", less, true, false},
    {".ls", less, true, true},
};
constexpr Test float_tests[] = {
    {".eq", equal, false, false},
    {".neu", equal, false, true},
    {".lt", less, false, false},
    {".geu", less, false, true},
    {".gt", less, true, false},
    {".leu", less, true, true},
    {".le", less_or_equal, false, false},
    {".gtu", less_or_equal, false, true},
    {".ge", less_or_equal, true, false},
    {".ltu", less_or_equal, true, true},
    {".ne", less_or_greater, false, false},
    {".equ", less_or_greater, false, true},
    {".num", ordered, false, false},
    {".nan", ordered, false, true},
};

enum class Combine : U8 { both, either, differ, none };
// What `set` writes for true. An x2 type holds it once for each half.
enum class Output : U8 { predicate, two_predicates, ones, f32, f16, bf16 };

struct Form {
  Relation relation = equal;
  bool invert = false;
  Combine combine = Combine::none;
  Output output = Output::predicate;
  Format format;  // of a half
  bool ftz = false;
  bool pair = false;
};

// Slots: the result, a, b, the predicate c, and setp's second result.
constexpr std::size_t c_slot = 3;
constexpr std::size_t q_slot = 4;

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

Mask combined(Combine combine, Mask test, Mask c) {
  switch (combine) {
    case Combine::both:
      return test & c;
    case Combine::either:
      return test | c;
    case Combine::differ:
      return test ^ c;
    default:
      return test;
  }
}

// `second` is the test of the upper halves, or else the opposite of `first`.
[[gnu::noinline]] void write_results(const Operation& operation, Word* frame, Mask mask, Mask first,
                                     Mask second) {
  const auto form = from_detail<Form>(operation.detail);
  const auto& slots = operation.slots;
  const Mask flip = form.invert ? all_lanes : 0;
  first = combined(form.combine, first ^ flip, frame[slots[c_slot]]);
  second = combined(form.combine, second ^ flip, frame[slots[c_slot]]);
  if (form.output <= Output::two_predicates) {
    write_predicate(frame, slots[0], mask, first);
    if (form.output == Output::two_predicates) {
      write_predicate(frame, slots[q_slot], mask, second);
    }
    return;
  }
  constexpr U32 truths[] = {0, 0, ~U32{0}, 0x3f800000, 0x3c00, 0x3f80};
  const U32 truth = truths[static_cast<unsigned>(form.output)] & (form.pair ? 0xffff : ~U32{0});
  for_each_lane(mask, [&](unsigned lane) {
    const U32 upper = form.pair ? (second >> lane & 1) * truth << 16 : 0;
    write_lane(frame, slots[0], lane, (first >> lane & 1) * truth | upper);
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
              (0 - Mask{holds(relation, flushed<ftz>(a[lane]), flushed<ftz>(b[lane]))});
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
        return decode(form.format, form.ftz ? form.format.flush(bits) : bits);
      };
      result |= Mask{holds(form.relation, read(1), read(2))} << lane;
    });
    return result;
  };
  const Mask first = test(0);
  write_results(operation, frame, mask, first, form.pair ? test(16) : ~first);
}

template <class T>
Run integer_loop(Relation relation, bool is_signed) {
  if (relation == equal) {
    return Loop<T, equal, false>::run();
  }
  return is_signed ? Loop<std::make_signed_t<T>, less, false>::run() : Loop<T, less, false>::run();
}

template <class T, bool ftz>
Run float_loop(Relation relation) {
  const Run runs[] = {Loop<T, equal, ftz>::run(), Loop<T, less, ftz>::run(),
                      Loop<T, less_or_equal, ftz>::run(), Loop<T, less_or_greater, ftz>::run(),
                      Loop<T, ordered, ftz>::run()};
  return runs[static_cast<unsigned>(relation)];
}

// Null for a type that cannot be compared.
Run loop_for(const Type& type, Form form) {
  if (type.is_float() && type.bits == 16) {
    return run_on_halves;
  }
  if (type.name == ".f32") {
    return form.ftz ? float_loop<float, true>(form.relation)
                    : float_loop<float, false>(form.relation);
  }
  if (type.name == ".f64") {
    return float_loop<double, false>(form.relation);
  }
  switch (type.is_float() || type.count != 1 ? 0 : type.bits) {
    case 16:
      return integer_loop<U16>(form.relation, type.is_signed());
    case 32:
      return integer_loop<U32>(form.relation, type.is_signed());
    case 64:
      return integer_loop<U64>(form.relation, type.is_signed());
    default:
      return nullptr;
  }
}

Output output_of(const Type& result) {
  if (!result.is_float()) {
    return Output::ones;
  }
  if (result.bits == 32) {
    return Output::f32;
  }
  return format_of(result) == f16_format ? Output::f16 : Output::bf16;
}

const Test* take_test(Opcode& opcode) {
  for (const auto& test :
       opcode.types.back().is_float() ? std::span<const Test>(float_tests) : integer_tests) {
    if (opcode.take(test.name)) {
      return &test;
    }
  }
  return nullptr;
}

}  // namespace comparison
}  // namespace

Bound bind_comparison(Binding& binding) {
  using namespace comparison;
  auto& opcode = binding.opcode;
  const bool is_set = opcode.base == "set";
  auto plain = binding.instruction;
  const auto* test = opcode.types.size() == (is_set ? 2 : 1) ? take_test(opcode) : nullptr;
  if (test == nullptr || plain.operands.empty() || (is_set && opcode.types[0].bits > 32)) {
    return std::nullopt;
  }
  const auto type = opcode.types.back();
  Form form{.relation = test->relation,
            .invert = test->invert,
            .combine = static_cast<Combine>(opcode.take_one({".and", ".or", ".xor"}).value_or(3)),
            .output = is_set ? output_of(opcode.types[0]) : Output::predicate,
            .format = format_of(type),
            .ftz = opcode.take(".ftz"),
            .pair = type.count == 2};
  auto& results = plain.operands[0];
  if (!is_set && results.form == ptx::Operand::Form::pair) {
    form.output = Output::two_predicates;
    results.form = ptx::Operand::Form::single;
  }
  const std::string_view types[] = {is_set ? opcode.types[0].carrier() : ".pred", type.carrier(),
                                    type.carrier(), ".pred"};
  auto operation = Binding{plain, binding.operands, opcode}.bind(
      loop_for(type, form), std::span(types, form.combine == Combine::none ? 3 : 4),
      to_detail(form));
  if (!operation || operation->run == nullptr) {
    return std::nullopt;
  }
  if (test->swap) {
    std::swap(operation->slots[1], operation->slots[2]);
  }
  if (form.output == Output::two_predicates) {
    operation->slots[q_slot] = binding.operands.destination(results.terms[1], ".pred");
  }
  return operation;
}

}  // namespace twinptx::emulator::semantics
