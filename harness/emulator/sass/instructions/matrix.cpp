// The products of the tensor cores, and the moves of their matrices. ptxas has made sure that the
// whole warp runs them together.

#include "emulator/semantics/matrix.h"

#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/memory/matrix_moves.h"
#include "sass/operation.h"

namespace twinptx::emulator::machine_code {
namespace {

using matrix::ElementType;

constexpr ElementType float_element(Format format, unsigned bits) {
  return {.bits = bits, .is_float = true, .format = format};
}

Shape take_shape(Decoder& decoder) {
  constexpr Shape shapes[] = {{16, 8, 4},   {16, 8, 8},   {16, 8, 16}, {16, 8, 32}, {16, 8, 64},
                              {16, 8, 128}, {16, 8, 256}, {8, 8, 4},   {8, 8, 16},  {8, 8, 32},
                              {8, 8, 128},  {8, 8, 4},    {16, 8, 4},  {16, 8, 8},  {16, 8, 16}};
  return shapes[decoder.require_one_of({"1684", "1688", "16816", "16832", "16864", "168128",
                                        "168256", "884", "8816", "8832", "88128", "8x8x4", "16x8x4",
                                        "16x8x8", "16x8x16"})];
}

// A is by rows and B by columns, as some opcodes say again.
Slot fragment_source(Decoder& decoder, std::size_t role, unsigned rows) {
  auto input = decoder.input(Immediate::integer, rows);
  if ((role == 1 && input.suffix == "ROW") || (role == 2 && input.suffix == "COL")) {
    input.suffix = "";
  }
  if (!input.is_plain()) {
    throw unknown_form();
  }
  return input.slot;
}

// `types` are those of D, A, B and C.
void emit_product(Decoder& decoder, matrix::Product product,
                  const std::array<ElementType, 4>& types) {
  constexpr Matrix roles[] = {Matrix::accumulator, Matrix::a, Matrix::b, Matrix::accumulator};
  product.shape = take_shape(decoder);
  product.is_sparse = decoder.take("SP");
  product.step = std::min(product.shape_of(Matrix::a).k, 16U);
  std::vector<Slot> slots;
  std::vector<std::pair<Slot, Slot>> doubles;  // of the result: its pairs, and their rows
  for (std::size_t role = 0; role < types.size(); ++role) {
    const auto layout = layout_of(product.shape_of(roles[role]), roles[role], types[role].bits);
    if (!layout) {
      throw unknown_form();
    }
    const auto& fragment = product.fragments[role] =
        matrix::fragment_of(types[role], *layout, roles[role] == Matrix::b, slots.size());
    const unsigned step = fragment.register_bits() / 32;
    const auto rows = static_cast<unsigned>(fragment.registers()) * step;
    if (rows > most_operand_rows) {
      throw unknown_form();
    }
    const auto first = role == 0 ? decoder.result(rows) : fragment_source(decoder, role, rows);
    for (Slot slot = first; slot < first + rows * next_row; slot += step * next_row) {
      if (step == 1) {
        slots.push_back(slot);
      } else if (role == 0) {
        slots.push_back(doubles.emplace_back(slot, decoder.frame().temporary(2)).second);
      } else {
        slots.push_back(decoder.joined(slot));
      }
    }
  }
  std::array<Slot, 6> metadata{};
  if (product.is_sparse) {
    metadata = {decoder.source(), decoder.number()};
    if (!product.sparsity(nullptr, metadata[1]).is_valid()) {
      throw unknown_form();
    }
  }
  decoder.emit([product, slots, metadata](Warp&, Word* frame, Mask mask) {
    matrix::run_product({.slots = metadata, .list = slots.data(), .detail = to_detail(&product)},
                        frame, mask);
  });
  for (const auto& [pair, whole] : doubles) {
    decoder.emit_split(pair, whole);
  }
}

void emit_matrix_move(Decoder& decoder, bool loads) {
  decoder.require_one_of({"16"});
  const unsigned count = 1U << decoder.take_one_of({"1", "2", "4"}).value_or(0);
  MatrixMove move{.transposes = decoder.require_one_of({"M88", "MT88"}) == 1};
  Slot first = 0;
  if (loads) {
    first = decoder.result(count);
    move.rows = decoder.pointer(shared_window);
  } else {
    move.rows = decoder.pointer(shared_window);
    first = decoder.source(count);
  }
  for (unsigned at = 0; at < count; ++at) {
    move.slots.push_back(first + at * next_row);
  }
  auto& row_site = decoder.access_site(loads, !loads, 16);
  row_site.reach = Reach::shared;
  move.row_site = &row_site;
  move.site = &decoder.access_site(loads, !loads, move.transposes ? 2 : 4);
  decoder.emit(matrix_move_action(move));
}

// Of an 8 by 32 matrix of 4-bit elements, each lane keeps its own eight. They become bytes, in two
// registers.
Pair<U64> nibbles_to_bytes(U32 nibbles) {
  U64 bytes = 0;
  for (unsigned at = 0; at < 8; ++at) {
    bytes |= U64{nibbles >> 4 * at & 15} << 8 * at;
  }
  return {bytes};
}

}  // namespace

ElementType take_sum_type(Decoder& decoder) {
  return decoder.require_one_of({"F16", "F32"}) == 0 ? float_element(f16_format, 16)
                                                     : float_element(f32_format, 32);
}

ElementType take_half_factor(Decoder& decoder) {
  constexpr ElementType others[] = {float_element(bf16_format, 16), float_element(tf32_format, 32)};
  const auto other = decoder.take_one_of({"BF16", "TF32"});
  return other ? others[*other] : float_element(f16_format, 16);
}

ElementType take_byte_float_factor(Decoder& decoder) {
  return float_element(decoder.require_one_of({"E4M3", "E5M2"}) == 0 ? e4m3_format : e5m2_format,
                       8);
}

ElementType take_integer_factor(Decoder& decoder) {
  const auto type = decoder.require_one_of({"U8", "S8", "U4", "S4"});
  return {.bits = type < 2 ? 8U : 4U, .is_signed = type % 2 == 1};
}

void decode_half_product(Decoder& decoder) {
  const auto sum = take_sum_type(decoder);
  const auto factor = take_half_factor(decoder);
  emit_product(decoder, {}, {sum, factor, factor, sum});
}

void decode_byte_float_product(Decoder& decoder) {
  const int k = sass::spelled_shape(decoder.instruction()).k;
  const int kept = contains(decoder.instruction().spelling, ".SP.") ? k / 2 : k;
  if (kept != 16 && kept != 32) {
    throw unknown_form();
  }
  const auto sum = take_sum_type(decoder);
  emit_product(decoder, {},
               {sum, take_byte_float_factor(decoder), take_byte_float_factor(decoder), sum});
}

void decode_double_product(Decoder& decoder) {
  constexpr auto type = float_element(f64_format, 64);
  emit_product(decoder, {.rounding = take_rounding(decoder)}, {type, type, type, type});
}

void decode_integer_product(Decoder& decoder) {
  emit_product(decoder, {.satfinite = decoder.take("SAT")},
               {sum_of_integers, take_integer_factor(decoder), take_integer_factor(decoder),
                sum_of_integers});
}

void decode_bit_product(Decoder& decoder) {
  constexpr ElementType bit{.bits = 1};
  decoder.require_one_of({"POPC"});
  emit_product(decoder, {.exclusive_or = decoder.require_one_of({"AND", "XOR"}) == 1},
               {sum_of_integers, bit, bit, sum_of_integers});
}

void decode_load_matrix(Decoder& decoder) { emit_matrix_move(decoder, true); }

void decode_store_matrix(Decoder& decoder) { emit_matrix_move(decoder, false); }

void decode_move_matrix(Decoder& decoder) {
  if (decoder.take("U4TO8") && decoder.take("M832")) {
    decoder.emit(word_by_word<nibbles_to_bytes>, {decoder.result(2), decoder.source()});
    return;
  }
  decoder.require_one_of({"16"});
  decoder.require_one_of({"MT88"});
  decoder.emit(matrix::run_transpose, {decoder.result(), decoder.source()});
}

}  // namespace twinptx::emulator::machine_code
