// Logic, shifts, bit fields and byte permutations (PTX ISA 9.7.1, 9.7.8 and 9.7.9).
#include <algorithm>

#include "emulator/ptx/operations/binding.h"
#include "ptx/instruction.h"

namespace twinptx::emulator::semantics {
namespace {
namespace bitwise {

template <class T>
T both(T a, T b) {
  return a & b;
}
template <class T>
T either(T a, T b) {
  return a | b;
}
template <class T>
T differ(T a, T b) {
  return a ^ b;
}
template <class T>
T invert(T a) {
  return static_cast<T>(~a);
}
template <class T>
T cnot(T a) {
  return a == 0;
}
template <class T>
U32 popc(T a) {
  return std::popcount(a);
}
template <class T>
U32 clz(T a) {
  return std::countl_zero(a);
}

template <class T>
T shl(T a, U32 b) {
  const auto shifted = static_cast<T>(Cell<T>{a} << (Cell<T>{b} & (width_of<T> - 1)));
  return b < width_of<T> ? shifted : 0;
}

template <class T>
T shr(T a, U32 b) {
  const auto shifted = static_cast<T>(a >> Cell<T>{std::min(b, width_of<T> - 1)});
  return std::is_signed_v<T> || b < width_of<T> ? shifted : 0;
}

template <bool clamp>
U32 amount(U32 bits) {
  return clamp ? std::min(bits, 32U) : bits & 31;
}

template <bool clamp>
U32 funnel_left(U32 a, U32 b, U32 c) {
  return shl(b, amount<clamp>(c)) | shr(a, 32 - amount<clamp>(c));
}

template <bool clamp>
U32 funnel_right(U32 a, U32 b, U32 c) {
  return shl(b, 32 - amount<clamp>(c)) | shr(a, amount<clamp>(c));
}

template <class T>
T brev(T a) {
  U64 bits = __builtin_bswap64(a);
  bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  return static_cast<T>(bits >> (64 - width_of<T>));
}

template <class T, bool shift_amount>
U32 bfind(T a) {
  const auto bits = static_cast<Cell<T>>(std::cmp_less(a, 0) ? ~a : a);
  if (bits == 0) {
    return ~U32{0};
  }
  return shift_amount ? clz(bits) : width_of<T> - 1 - clz(bits);
}

// The ISA reads only the low byte of a position or length. For 64 bits a GPU reads all of it.
template <class T>
U32 field_operand(U32 value) {
  return std::min(sizeof(T) == 8 ? value : value & 0xff, width_of<T>);
}

template <class T>
T bfe(T a, U32 position, U32 length) {
  const U32 bits = field_operand<T>(length);
  const T shifted = shr(a, field_operand<T>(position));
  return bits == 0 ? 0 : static_cast<T>(extended(shifted, bits, std::is_signed_v<T>));
}

template <class T>
T bfi(T a, T b, U32 position, U32 length) {
  const U32 first = field_operand<T>(position);
  const T field = shl(static_cast<T>(low_bits(field_operand<T>(length))), first);
  return (b & ~field) | (shl(a, first) & field);
}

template <bool clamp>
U32 bmsk(U32 position, U32 length) {
  return shl(static_cast<U32>(low_bits(amount<clamp>(length))), amount<clamp>(position));
}

template <class T, bool clamp>
T szext(T a, U32 bits) {
  return bfe(a, 0, amount<clamp>(bits));
}

U32 fns(U32 mask, U32 base, S32 offset) {
  if (offset == 0) {
    return (shr(mask, base) & 1) != 0 ? base : ~U32{0};
  }
  const int step = offset > 0 ? 1 : -1;
  for (U32 at = base; at < 32; at += step) {
    offset -= (mask >> at & 1) != 0 ? step : 0;
    if (offset == 0) {
      return at;
    }
  }
  return ~U32{0};
}

U32 prmt(U32 a, U32 b, U32 selectors) {
  const auto byte = [&](unsigned at) {
    const U32 selector = selectors >> (4 * at);
    const U32 chosen = ((selector & 4) != 0 ? b : a) >> (8 * (selector & 3));
    return ((selector & 8) != 0 ? 0 - (chosen >> 7 & 1) : chosen) & 0xff;
  };
  return byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24;
}

// `selectors` holds those of the default mode for each value of c, with that for 0 lowest.
template <U64 selectors>
U32 prmt_mode(U32 a, U32 b, U32 c) {
  return prmt(a, b, static_cast<U32>(selectors >> (16 * (c & 3))));
}

U32 lop3(U32 a, U32 b, U32 c, U32 table) {
  const auto entry = [&](unsigned at) { return 0 - (table >> at & 1); };
  const auto choose = [](U32 by, U32 one, U32 zero) { return (by & one) | (~by & zero); };
  return choose(a, choose(b, choose(c, entry(7), entry(6)), choose(c, entry(5), entry(4))),
                choose(b, choose(c, entry(3), entry(2)), choose(c, entry(1), entry(0))));
}

// The list holds p and q, and `detail` is 1 for `.and`.
void run_lop3_with_predicate(const Operation& operation, Word* frame, Mask mask) {
  lane_by_lane<lop3>(operation, frame, mask);
  Mask nonzero = 0;
  for_each_lane(mask, [&](unsigned lane) {
    nonzero |= read_lane<U32>(frame, operation.slots[0], lane) != 0 ? lane_bits[lane] : 0;
  });
  const Mask q = frame[operation.list[1]];
  write_predicate(frame, operation.list[0], mask,
                  operation.detail != 0 ? nonzero & q : nonzero | q);
}

template <auto function>
void run_on_predicates(const Operation& operation, Word* frame, Mask mask) {
  const auto& slots = operation.slots;
  if constexpr (std::is_invocable_v<decltype(function), Mask>) {
    write_predicate(frame, slots[0], mask, function(frame[slots[1]]));
  } else {
    write_predicate(frame, slots[0], mask, function(frame[slots[1]], frame[slots[2]]));
  }
}

Mask same(Mask a) { return a; }

void add_predicates(Table& table) {
  const auto& two = carriers_of<bool (*)(bool)>;
  const auto& three = carriers_of<bool (*)(bool, bool)>;
  table.add("and", ".pred", run_on_predicates<both<Mask>>, three);
  table.add("or", ".pred", run_on_predicates<either<Mask>>, three);
  table.add("xor", ".pred", run_on_predicates<differ<Mask>>, three);
  table.add("not", ".pred", run_on_predicates<invert<Mask>>, two);
  table.add("mov", ".pred", run_on_predicates<same>, two);
}

template <class T>
void add_logic(Table& table, std::string_view bits, std::string_view is_unsigned,
               std::string_view is_signed) {
  using Signed = std::make_signed_t<T>;
  table.hot<both<T>>("and", bits);
  table.hot<either<T>>("or", bits);
  table.hot<differ<T>>("xor", bits);
  table.hot<invert<T>>("not", bits);
  table.rare<cnot<T>>("cnot", bits);
  table.hot<shl<T>>("shl", bits);
  table.hot<shr<T>>("shr", bits);
  table.hot<shr<T>>("shr", is_unsigned);
  table.hot<shr<Signed>>("shr", is_signed);
  if constexpr (sizeof(T) >= 4) {
    table.hot<popc<T>>("popc", bits);
    table.rare<clz<T>>("clz", bits);
    table.rare<brev<T>>("brev", bits);
    table.rare<bfi<T>>("bfi", bits);
    table.rare<bfe<T>>("bfe", is_unsigned);
    table.rare<bfe<Signed>>("bfe", is_signed);
    table.rare<bfind<T, false>>("bfind", is_unsigned);
    table.rare<bfind<Signed, false>>("bfind", is_signed);
    table.rare<bfind<T, true>>("bfind.shiftamt", is_unsigned);
    table.rare<bfind<Signed, true>>("bfind.shiftamt", is_signed);
  }
}

template <bool clamp>
void add_by_mode(Table& table, const std::string& mode) {
  table.hot<funnel_left<clamp>>("shf.l" + mode, ".b32");
  table.hot<funnel_right<clamp>>("shf.r" + mode, ".b32");
  table.rare<bmsk<clamp>>("bmsk" + mode, ".b32");
  table.rare<szext<U32, clamp>>("szext" + mode, ".u32");
  table.rare<szext<S32, clamp>>("szext" + mode, ".s32");
}

}  // namespace bitwise
}  // namespace

void add_bit_rows(Table& table) {
  using namespace bitwise;
  add_predicates(table);
  add_logic<U16>(table, ".b16", ".u16", ".s16");
  add_logic<U32>(table, ".b32", ".u32", ".s32");
  add_logic<U64>(table, ".b64", ".u64", ".s64");
  add_by_mode<true>(table, ".clamp");
  add_by_mode<false>(table, ".wrap");
  table.rare<fns>("fns", ".b32");
  table.hot<lop3>("lop3", ".b32");
  table.hot<prmt>("prmt", ".b32");
  table.rare<prmt_mode<0x6543'5432'4321'3210>>("prmt.f4e", ".b32");
  table.rare<prmt_mode<0x0123'7012'6701'5670>>("prmt.b4e", ".b32");
  table.rare<prmt_mode<0x3333'2222'1111'0000>>("prmt.rc8", ".b32");
  table.rare<prmt_mode<0x3333'3222'3211'3210>>("prmt.ecl", ".b32");
  table.rare<prmt_mode<0x3210'2210'1110'0000>>("prmt.ecr", ".b32");
  table.rare<prmt_mode<0x3232'1010'3232'1010>>("prmt.rc16", ".b32");
}

// lop3.and.b32 d|p, a, b, c, table, q
Bound bind_lop3(Binding& binding) {
  const auto mode = binding.opcode.take_one({".or", ".and"});
  auto plain = binding.instruction;
  const auto* q = ptx::single_term(binding.instruction, 5);
  if (!mode || q == nullptr || plain.operands[0].form != ptx::Operand::Form::pair) {
    return std::nullopt;
  }
  const Slot predicates[] = {binding.operands.destination(plain.operands[0].terms[1], ".pred"),
                             binding.operands.source(*q, ".pred")};
  plain.operands[0].form = ptx::Operand::Form::single;
  plain.operands.pop_back();
  auto operation = Binding{plain, binding.operands, binding.opcode}.bind_alike(
      bitwise::run_lop3_with_predicate, 5, ".b32", *mode);
  if (operation) {
    operation->list = binding.operands.keep(predicates);
  }
  return operation;
}

}  // namespace twinptx::emulator::semantics
