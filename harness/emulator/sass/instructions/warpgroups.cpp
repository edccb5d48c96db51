// The products of a warpgroup, and its trade in registers.
//
//   HGMMA.SP.64x8x32.F32  D, [A,] gdesc[UR8].negA.tnspB, D, [adds,] metadata, [selector,] [gsb0]
//
// gdesc names two pairs, which hold the descriptors of A and B. gsb0 commits a group.

#include "emulator/core/register_pool.h"
#include "emulator/core/worker.h"
#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/memory/shared_matrix.h"
#include "emulator/semantics/warpgroup_product.h"
#include "sass/operation.h"

namespace twinptx::emulator::machine_code {
namespace {

using matrix::WarpgroupProduct;

constexpr std::string_view group_scoreboard = "gsb0";

void emit_for_warp(Decoder& decoder, Action action) {
  decoder.emit(
      {.kind = Collective::Kind::whole_warp, .members = decoder.frame().constant(all_lanes)});
  decoder.code().ops.back().action = std::move(action);
}

Shape take_warpgroup_shape(Decoder& decoder) {
  const auto [m, n, k] = sass::spelled_shape(decoder.instruction());
  if (!decoder.take(fmt::format("{}x{}x{}", m, n, k)) || n <= 0 || n > 256) {
    throw unknown_form();
  }
  return {static_cast<unsigned>(m), static_cast<unsigned>(n), static_cast<unsigned>(k)};
}

// The first of several, with no sign.
std::vector<Slot> register_run(Decoder& decoder, const sass::Operand& operand, unsigned count) {
  if (operand.kind != OperandKind::reg || operand.reg->file != RegisterFile::general ||
      operand.reg->number == sass::Register::hardwired) {
    throw Error("its operand {} is not known", operand.text);
  }
  std::vector<Slot> slots;
  for (int number = operand.reg->number; slots.size() < count; ++number) {
    slots.push_back(decoder.frame().of({RegisterFile::general, number}));
  }
  return slots;
}

void take_descriptors(Decoder& decoder, WarpgroupProduct& product) {
  const auto& operand = decoder.next();
  if (!operand.text.starts_with("gdesc[UR") || operand.mentions.size() != 1 ||
      !operand.mentions[0].reg) {
    throw Error("its operand {} is not known", operand.text);
  }
  const auto first = decoder.frame().of(*operand.mentions[0].reg);
  if (product.a.registers.empty()) {
    product.a.descriptor = decoder.joined(first);
  }
  product.b.descriptor = decoder.joined(first + 2 * next_row);
  for (auto rest = after(operand.text, "]."); !rest.empty(); rest = after(rest, ".")) {
    const auto word = before(rest, ".");
    if (!is_one_of(word, {"negA", "negB", "tnspA", "tnspB"})) {
      throw Error("its operand {} is not known", operand.text);
    }
    auto& factor = word.back() == 'A' ? product.a : product.b;
    (word.starts_with("neg") ? factor.is_negated : factor.is_transposed) = true;
  }
}

void take_product_operands(Decoder& decoder, WarpgroupProduct& product) {
  const auto& sums = decoder.next();
  product.sums = register_run(decoder, sums, product.sum_registers());
  if (decoder.peek().kind == OperandKind::reg) {
    product.a.is_negated = decoder.peek().negated;
    product.a.registers = register_run(decoder, decoder.next(), 4);
  }
  take_descriptors(decoder, product);
  const auto addend = decoder.next().text;
  product.adds_to_sums = decoder.next_is_predicate() ? decoder.predicate() : true_predicate;
  if (addend == "RZ") {
    product.adds_to_sums = false_predicate;
  } else if (addend != sums.text) {
    throw Error("it adds to other registers than it writes");
  }
  if (decoder.take("SP")) {
    product.metadata = decoder.source();
    if (decoder.operands_left() > 0 && decoder.peek().kind == OperandKind::integer) {
      product.selector = decoder.number();
    }
  }
}

// Under -G, the product by which ptxas commits an empty group has real registers, and descriptors
// of zero.
Action unless_empty(const WarpgroupProduct& product) {
  auto issue = issue_action(product);
  if (product.adds_to_sums != false_predicate || !product.a.registers.empty()) {
    return issue;
  }
  return [a = product.a.descriptor, b = product.b.descriptor, issue = std::move(issue)](
             Warp& warp, Word* frame, Mask mask) {
    const auto lane = first_lane(mask);
    if ((read_lane<U64>(frame, a, lane) | read_lane<U64>(frame, b, lane)) != 0) {
      issue(warp, frame, mask);
    }
  };
}

// `product` has its types. ptxas commits an empty group with a product whose result goes to RZ.
void emit_warpgroup_product(Decoder& decoder, WarpgroupProduct product) {
  product.shape = take_warpgroup_shape(decoder);
  if (decoder.peek().text == "RZ") {
    while (decoder.operands_left() > 0 && decoder.peek().text != group_scoreboard) {
      decoder.next();
    }
  } else {
    take_product_operands(decoder, product);
    if (!product.is_valid()) {
      throw unknown_form();
    }
    auto& site = decoder.access_site(true, false, matrix::matrix_chunk_bytes);
    site.reach = Reach::shared;
    site.proxy = Proxy::async;
    site.is_async = true;
    product.site = &site;
    emit_for_warp(decoder, unless_empty(product));
    decoder.emit([](Warp& warp, Word*, Mask) { meet_warpgroup(warp); });
  }
  if (decoder.operands_left() > 0 && decoder.peek().text == group_scoreboard) {
    decoder.next();
    emit_for_warp(decoder, [](Warp& warp, Word*, Mask) { commit_products(warp); });
  }
}

}  // namespace

void decode_warpgroup_half_product(Decoder& decoder) {
  const auto sum = take_sum_type(decoder);
  const auto factor = take_half_factor(decoder);
  emit_warpgroup_product(decoder, {.sum_type = sum, .a = {factor}, .b = {factor}});
}

void decode_warpgroup_byte_float_product(Decoder& decoder) {
  emit_warpgroup_product(decoder, {.sum_type = take_sum_type(decoder),
                                   .a = {take_byte_float_factor(decoder)},
                                   .b = {take_byte_float_factor(decoder)}});
}

void decode_warpgroup_integer_product(Decoder& decoder) {
  emit_warpgroup_product(decoder, {.sum_type = sum_of_integers,
                                   .a = {take_integer_factor(decoder)},
                                   .b = {take_integer_factor(decoder)},
                                   .satfinite = decoder.take("SAT")});
}

void decode_warpgroup_bit_product(Decoder& decoder) {
  decoder.require_one_of({"AND"});
  decoder.require_one_of({"POPC"});
  emit_warpgroup_product(decoder,
                         {.sum_type = sum_of_integers, .a = {{.bits = 1}}, .b = {{.bits = 1}}});
}

// ARRIVE is the fence. Registers are written in order here, so it has nothing to do.
void decode_warpgroup_order(Decoder& decoder) {
  if (decoder.require_one_of({"ARRIVE", "DEPBAR"}) == 0) {
    return;
  }
  if (!decoder.take("LE") || decoder.next().text != group_scoreboard) {
    throw unknown_form();
  }
  emit_for_warp(decoder, [groups = decoder.number()](Warp& warp, Word*, Mask) {
    wait_for_product_groups(warp, groups);
  });
}

// The code around TRY_ALLOC tries again until its predicate holds.
void decode_register_count(Decoder& decoder) {
  decoder.require_one_of({"CTAPOOL"});
  if (decoder.require_one_of({"DEALLOC", "TRY_ALLOC"}) == 0) {
    emit_for_warp(decoder, [count = decoder.number()](Warp& warp, Word*, Mask) {
      lower_registers(warp, warp.grid->kernel.info.registers, count);
    });
    return;
  }
  const auto result = decoder.predicate_result();
  emit_for_warp(decoder, [result, count = decoder.number()](Warp& warp, Word* frame, Mask mask) {
    const bool has_them = try_raising_registers(warp, warp.grid->kernel.info.registers, count);
    write_predicate(frame, result, mask, in_all_lanes(has_them));
  });
}

}  // namespace twinptx::emulator::machine_code
