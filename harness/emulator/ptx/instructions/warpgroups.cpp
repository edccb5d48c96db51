// wgmma and setmaxnreg (PTX ISA 9.7.15 and 9.7.19.5).
#include "emulator/core/register_pool.h"
#include "emulator/core/worker.h"
#include "emulator/ptx/decoder.h"
#include "emulator/semantics/memory/shared_matrix.h"
#include "emulator/semantics/warpgroup_product.h"
#include "ptx/instruction.h"
#include "ptx/operation.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

using semantics::matrix::WarpgroupProduct;

std::int64_t immediate_at(const Decoder& decoder, std::size_t index) {
  if (const auto value = ptx::constant_at(decoder.instruction(), index)) {
    return *value;
  }
  throw Error("operand {} is no integer", index + 1);
}

// Those behind the matrices, which depend on the types.
void take_product_options(Decoder& decoder, WarpgroupProduct& product) {
  std::size_t next = 3;
  if (decoder.has(Modifier::sparse)) {
    product.metadata = decoder.source(next++, Type::b32);
    product.selector = static_cast<unsigned>(immediate_at(decoder, next++));
  }
  product.adds_to_sums = decoder.source(next++, Type::pred);
  if (product.a.type.is_float) {
    product.a.is_negated = immediate_at(decoder, next++) < 0;
    product.b.is_negated = immediate_at(decoder, next++) < 0;
  }
  if (product.a.type.bits == 16) {
    product.a.is_transposed = product.a.registers.empty() && immediate_at(decoder, next++) != 0;
    product.b.is_transposed = immediate_at(decoder, next++) != 0;
  }
  if (next != decoder.instruction().operands.size()) {
    throw unknown_form();
  }
}

WarpgroupProduct product_of(Decoder& decoder) {
  const auto& instruction = decoder.instruction();
  if (instruction.type_count != 3) {
    throw unknown_form();
  }
  const auto [m, n, k] = ptx::spelled_shape(instruction);
  WarpgroupProduct product{
      .shape = {static_cast<unsigned>(m), static_cast<unsigned>(n), static_cast<unsigned>(k)},
      .sum_type = matrix_element(instruction.types[0]),
      .a = {matrix_element(instruction.types[1])},
      .b = {.type = matrix_element(instruction.types[2]),
            .descriptor = decoder.source(2, Type::b64)},
      .satfinite = decoder.has(Modifier::satfinite)};
  for (const auto& term : decoder.operand(0).terms) {
    if (term.kind != ptx::Term::Kind::reg ||
        slot_words(decoder.function().registers[term.index].type) != warp_size) {
      throw Error("{} cannot be an accumulator", term.text);
    }
    product.sums.push_back(decoder.destination(term, Type::b32));
  }
  if (decoder.operand(1).form == ptx::Operand::Form::vector) {
    for (const auto& term : decoder.operand(1).terms) {
      product.a.registers.push_back(decoder.source(term, Type::b32));
    }
  } else {
    product.a.descriptor = decoder.source(1, Type::b64);
  }
  take_product_options(decoder, product);
  return product;
}

void decode_product_issue(Decoder& decoder) {
  auto product = product_of(decoder);
  if (!product.is_valid()) {
    throw unknown_form();
  }
  auto& site = decoder.access_site(Direction::read, semantics::matrix::matrix_chunk_bytes);
  site.reach = Reach::shared;
  site.proxy = Proxy::async;
  site.is_async = true;
  product.site = &site;
  decoder.emit_for_whole_warp(
      decoder.product_registers().around(decoder.instruction(), issue_action(product)));
  decoder.emit([](Warp& warp, Word*, Mask) { meet_warpgroup(warp); });
}

std::optional<std::int64_t> product_of_directive(const ptx::Declaration& kernel,
                                                 std::string_view name) {
  const auto found = std::ranges::find(kernel.directives, name, &ptx::Directive::name);
  if (found == kernel.directives.end()) {
    return std::nullopt;
  }
  std::int64_t product = 1;
  for (const auto value : found->values) {
    product *= std::clamp<std::int64_t>(value, 1, most_block_threads);
  }
  return product;
}

// What ptxas 13.0 gives each thread of a kernel that has setmaxnreg. Without such a limit in the
// PTX it ignores the instruction, or takes a limit from its command line.
std::optional<unsigned> registers_at_start(const ptx::Function& function) {
  const auto& kernel = *function.declaration;
  auto limit = product_of_directive(kernel, ".maxnreg");
  auto threads = product_of_directive(kernel, ".maxntid");
  if (!threads) {
    threads = product_of_directive(kernel, ".reqntid");
  }
  const auto blocks = product_of_directive(kernel, ".minnctapersm");
  if (!limit && threads && blocks) {
    constexpr std::int64_t registers_of_lane = 512;  // in a quarter of a multiprocessor
    const auto warps = (*threads + warp_size - 1) / warp_size * *blocks;
    limit = registers_of_lane / ((warps + warpgroup_warps - 1) / warpgroup_warps) / 8 * 8;
  }
  if (!limit) {
    return std::nullopt;
  }
  std::int64_t most = 0;
  for (const auto& instruction : function.instructions) {
    if (instruction.opcode == Opcode::setmaxnreg) {
      most = std::max(most, ptx::constant_at(instruction, 0).value_or(0));
    }
  }
  return static_cast<unsigned>(std::min(*limit, most));
}

}  // namespace

void decode_warpgroup_product(Decoder& decoder) {
  if (decoder.has(Modifier::mma_async)) {
    decode_product_issue(decoder);
  } else if (decoder.has(Modifier::fence)) {
    decoder.emit_for_whole_warp([](Warp& warp, Word*, Mask) { note_product_fence(warp); });
  } else if (decoder.has(Modifier::commit_group)) {
    decoder.emit_for_whole_warp([](Warp& warp, Word*, Mask) { commit_products(warp); });
  } else if (decoder.has(Modifier::wait_group)) {
    decoder.emit_for_whole_warp([groups = immediate_at(decoder, 0)](Warp& warp, Word*, Mask) {
      wait_for_product_groups(warp, static_cast<std::size_t>(groups));
      note_product_wait(warp);
    });
  } else {
    throw unknown_form();
  }
}

void decode_register_count(Decoder& decoder) {
  const auto count = static_cast<unsigned>(immediate_at(decoder, 0));
  const auto at_start = registers_at_start(decoder.function());
  const auto trades_too = [](const ptx::Declaration& function) {
    return !function.is_kernel && contains(function.body, "setmaxnreg");
  };
  // Only the SASS says how many registers a device function starts with.
  if (!at_start || std::ranges::any_of(decoder.module().syntax.functions, trades_too)) {
    return;
  }
  if (decoder.has(Modifier::dec)) {
    decoder.emit_for_whole_warp([count, start = *at_start](Warp& warp, Word*, Mask) {
      lower_registers(warp, start, count);
    });
    return;
  }
  decoder.emit_retrying(
      [count, start = *at_start](Warp& warp) { return try_raising_registers(warp, start, count); });
}

}  // namespace twinptx::emulator
