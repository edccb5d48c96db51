// ATOM, ATOMG, ATOMS and RED.

#include "emulator/core/access.h"
#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/atomic.h"
#include "emulator/semantics/memory/atomic_access.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

enum class Update : U8 {
  add,
  min,
  max,
  inc,
  dec,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  swap,
  swap_and_test
};

enum class Element : U8 { u32, s32, u64, s64, f32, f64, f16x2, bf16x2, b128 };

struct AtomicType {
  Element element = Element::u32;
  unsigned count = 1;

  [[nodiscard]] unsigned element_rows() const {
    const bool is_wide = element == Element::u64 || element == Element::s64 ||
                         element == Element::f64 || element == Element::b128;
    return is_wide ? 2 : 1;
  }
  [[nodiscard]] unsigned rows() const { return count * element_rows(); }
};

// .FTZ and .RN stand beside the float types, which have no other forms.
AtomicType take_atomic_type(Decoder& decoder) {
  using enum Element;
  constexpr AtomicType types[] = {{u32},      {s32},    {u64},       {s64},       {f32},
                                  {f32, 2},   {f32, 4}, {f64},       {f16x2},     {f16x2, 2},
                                  {f16x2, 4}, {bf16x2}, {bf16x2, 2}, {bf16x2, 4}, {b128, 2}};
  decoder.ignore({"FTZ", "RN"});
  return types[decoder
                   .take_one_of({"32", "S32", "64", "S64", "F32", "F32x2", "F32x4", "F64", "F16x2",
                                 "F16x4", "F16x8", "BF16x2", "BF16x4", "BF16x8", "128"})
                   .value_or(0)];
}

template <class T>
AtomicFunction integer_update(Update update) {
  // In the order of Update.
  constexpr AtomicFunction functions[] = {atomic::add<Cell<T>>, atomic::min<T>,  atomic::max<T>,
                                          atomic::inc,          atomic::dec,     atomic::bit_and,
                                          atomic::bit_or,       atomic::bit_xor, atomic::exch,
                                          atomic::cas,          atomic::cas};
  return functions[static_cast<std::size_t>(update)];
}

template <Format format>
AtomicFunction half_update(Update update) {
  constexpr AtomicFunction functions[] = {atomic::on_halves<HalfForm::Kind::add, format, true>,
                                          atomic::on_halves<HalfForm::Kind::min, format, true>,
                                          atomic::on_halves<HalfForm::Kind::max, format, true>};
  if (update > Update::max) {
    throw unknown_form();
  }
  return functions[static_cast<std::size_t>(update)];
}

// Null for 128 bits, as AtomicAccess has it.
AtomicFunction update_function(Update update, Element element) {
  switch (element) {
    case Element::u32:
      return integer_update<U32>(update);
    case Element::s32:
      return integer_update<S32>(update);
    case Element::u64:
      return integer_update<U64>(update);
    case Element::s64:
      return integer_update<S64>(update);
    case Element::f16x2:
      return half_update<f16_format>(update);
    case Element::bf16x2:
      return half_update<bf16_format>(update);
    default:
      break;
  }
  if (element == Element::b128 && update >= Update::exchange) {
    return nullptr;
  }
  if (element == Element::b128 || update != Update::add) {
    throw unknown_form();
  }
  return element == Element::f32 ? atomic::add_f32 : atomic::add_f64;
}

struct Atomic {
  AtomicType type;
  AtomicAccess access;
  Reach reach = Reach::any;
  std::optional<Slot> result;  // the first register
  Slot b = 0;
  Slot c = 0;
};

// The core takes an element of 64 bits from one row. A result goes to a temporary, since it may
// be an operand of a later element.
void emit_atomic(Decoder& decoder, Atomic atomic) {
  const unsigned rows = atomic.type.element_rows();
  auto& access = atomic.access;
  for (Slot offset = 0; offset < atomic.type.rows() * next_row; offset += rows * next_row) {
    AtomicElement element{.b = atomic.b + offset, .c = atomic.c + offset};
    if (rows == 2) {
      element.b = decoder.joined(element.b);
      element.c = atomic.b == atomic.c ? element.b : decoder.joined(element.c);
    }
    if (atomic.result) {
      element.result = rows == 2 ? decoder.frame().temporary(2) : *atomic.result + offset;
    }
    access.elements.push_back(element);
  }
  // That is how ptxas 13.0 writes a tensor map.
  const bool only_stores = access.function == semantics::atomic::exch && !atomic.result;
  auto& site = decoder.access_site(!only_stores, true, 4 * atomic.type.rows());
  site.scope = Scope::device;
  site.reach = atomic.reach;
  site.is_tested = site.is_used = site.affects_control = atomic.result.has_value();
  access.site = &site;
  access.bytes = 4 * rows;
  decoder.emit(atomic_action(access));
  for (std::size_t at = 0; rows == 2 && atomic.result && at < access.elements.size(); ++at) {
    decoder.emit_split(*atomic.result + static_cast<Slot>(at) * 2 * next_row,
                       access.elements[at].result.value_or(0));
  }
}

Flagged<U32> is_same_word(U32 a, U32 b) { return {U32{a == b}, a == b}; }

Flagged<Pair<U64>> is_same_pair(Pair<U64> a, Pair<U64> b) {
  return {{U64{a.value == b.value}}, a.value == b.value};
}

// .CAST gives 1 or a true predicate for success, in place of the old value. With .SPIN, lanes
// that collide fail, which only has the loop around it go round again.
void emit_swap_and_test(Decoder& decoder, Atomic atomic, Slot success) {
  atomic.access.fails_bank_conflicts = decoder.take("SPIN");
  const unsigned rows = atomic.type.rows();
  if (rows > 2) {
    throw unknown_form();
  }
  const auto result = atomic.result ? *atomic.result : decoder.frame().temporary(rows);
  const auto old = decoder.frame().temporary(rows);
  atomic.result = old;
  emit_atomic(decoder, atomic);
  decoder.emit(rows == 2 ? word_by_word<is_same_pair> : word_by_word<is_same_word>,
               {result, old, atomic.b, 0, 0, success});
}

std::optional<Slot> take_old_value(Decoder& decoder, unsigned rows) {
  if (decoder.peek().text == "RZ") {
    decoder.next();
    return std::nullopt;
  }
  return decoder.result(rows);
}

// `atomic` has its type, its result and its address.
void decode_update(Decoder& decoder, Atomic atomic, Slot success = unused_predicate) {
  const auto update = static_cast<Update>(decoder.require_one_of(
      {"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR", "EXCH", "CAS", "CAST"}));
  take_memory_order(decoder);
  decoder.ignore({"EF", "EL", "EU", "LU", "NA"});
  atomic.access.function = update_function(update, atomic.type.element);
  atomic.access.compares = update >= Update::swap;
  atomic.b = decoder.source(atomic.type.rows());
  atomic.c = atomic.access.compares ? decoder.source(atomic.type.rows()) : atomic.b;
  if (update == Update::swap_and_test) {
    emit_swap_and_test(decoder, atomic, success);
  } else if (success == unused_predicate) {
    emit_atomic(decoder, atomic);
  } else {
    throw unknown_form();
  }
}

Atomic take_wide_atomic(Decoder& decoder, bool has_result, Reach reach) {
  decoder.require_one_of({"E"});
  Atomic atomic{.type = take_atomic_type(decoder), .reach = reach};
  if (has_result) {
    atomic.result = take_old_value(decoder, atomic.type.rows());
  }
  atomic.access.pointer = decoder.pointer(0);
  return atomic;
}

bool is_global_address(Pair<U64> address) {
  return !in_window(address.value, shared_window) && !in_window(address.value, local_window);
}

}  // namespace

// With a predicate, it updates global memory alone, and says whether it has. The code that follows
// does the rest with a loop.
void decode_generic_atomic(Decoder& decoder) {
  const auto done = decoder.predicate_result();
  const auto atomic = take_wide_atomic(decoder, true, Reach::any);
  if (done != unused_predicate) {
    decoder.emit(lane_by_lane<is_global_address>, {done, atomic.access.pointer.slot});
    decoder.narrow_guard(done);
  }
  decode_update(decoder, atomic);
}

void decode_global_atomic(Decoder& decoder) {
  if (decoder.predicate_result() != unused_predicate) {
    throw unknown_form();
  }
  decode_update(decoder, take_wide_atomic(decoder, true, Reach::global));
}

void decode_reduction(Decoder& decoder) {
  decode_update(decoder, take_wide_atomic(decoder, false, Reach::global));
}

void decode_shared_atomic(Decoder& decoder) {
  Atomic atomic{.type = take_atomic_type(decoder), .reach = Reach::shared};
  auto success = unused_predicate;
  if (decoder.next_is_predicate()) {
    success = decoder.predicate_result();
  } else {
    atomic.result = take_old_value(decoder, atomic.type.rows());
  }
  atomic.access.pointer = decoder.pointer(shared_window);
  if (decoder.take("ARRIVE")) {
    atomic.access.function = arrive_before_sm_90;
    atomic.b = atomic.c = decoder.frame().zeros();
    emit_atomic(decoder, atomic);
  } else if (decoder.take("POPC") && decoder.take("INC")) {  // adds the number of lanes
    atomic.access.function = atomic::add<U32>;
    atomic.b = atomic.c = decoder.frame().constant(1);
    emit_atomic(decoder, atomic);
  } else {
    decode_update(decoder, atomic, success);
  }
}

}  // namespace twinptx::emulator::machine_code
