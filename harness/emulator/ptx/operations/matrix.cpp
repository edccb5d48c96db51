// Binds mma, wmma.mma and movmatrix, and lays out the fragments of wmma (PTX ISA 9.7.14).
#include "emulator/semantics/matrix.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "emulator/ptx/operations/binding.h"
#include "emulator/semantics/quad_pairs.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace operations {
namespace {

constexpr std::pair<Modifier, Shape> matrix_shapes[] = {
    {Modifier::m8n8k4, {8, 8, 4}},       {Modifier::m8n8k16, {8, 8, 16}},
    {Modifier::m8n8k32, {8, 8, 32}},     {Modifier::m8n8k128, {8, 8, 128}},
    {Modifier::m16n8k4, {16, 8, 4}},     {Modifier::m16n8k8, {16, 8, 8}},
    {Modifier::m16n8k16, {16, 8, 16}},   {Modifier::m16n8k32, {16, 8, 32}},
    {Modifier::m16n8k64, {16, 8, 64}},   {Modifier::m16n8k128, {16, 8, 128}},
    {Modifier::m16n8k256, {16, 8, 256}}, {Modifier::m16n16k8, {16, 16, 8}},
    {Modifier::m16n16k16, {16, 16, 16}}, {Modifier::m32n8k16, {32, 8, 16}},
    {Modifier::m8n32k16, {8, 32, 16}},
};

// Removes the shape from `modifiers`.
std::optional<Shape> take_shape(Modifiers& modifiers) {
  for (const auto& [modifier, shape] : matrix_shapes) {
    if (modifiers.contains(modifier)) {
      modifiers.erase(modifier);
      return shape;
    }
  }
  return std::nullopt;
}

std::optional<FragmentLayout> layout_for(Opcode opcode, Shape shape, Matrix role, Type type) {
  auto layout = layout_of(shape, role, element_bits(type));
  // wmma's f16 operands keep the eight registers that Volta needed, and repeat their elements.
  if (layout && opcode == Opcode::wmma && type == Type::f16 && role != Matrix::accumulator) {
    return with_repeats(std::move(*layout), 16);
  }
  return layout;
}

// Those of D, A, B and C. On f16, wmma names only the first and the last.
ptx::Types matrix_types(const ptx::Instruction& instruction) {
  if (instruction.opcode == Opcode::wmma && instruction.type_count == 2) {
    return {instruction.types[0], Type::f16, Type::f16, instruction.types[1]};
  }
  return instruction.types;
}

bool can_accumulate(Type sum, Type factor) {
  if (!is_float(factor)) {
    return sum == Type::s32;
  }
  if (factor == Type::f64) {
    return sum == Type::f64;
  }
  return sum == Type::f16 || sum == Type::f32;
}

bool can_multiply(const ptx::Types& types, Shape shape) {
  const auto [d, a, b, c] = types;
  const auto bits = element_bits(a);
  if (!can_accumulate(d, a) || !can_accumulate(c, a) || bits != element_bits(b) ||
      is_float(a) != is_float(b)) {
    return false;
  }
  if (!is_float(a)) {
    return bits <= 8;
  }
  return a != Type::f32 && b != Type::f32 && (bits != 8 || shape.k == 16 || shape.k == 32);
}

std::optional<matrix::Product> take_product(Binding& binding) {
  const auto opcode = binding.instruction.opcode;
  const auto types = matrix_types(binding.instruction);
  const auto shape = take_shape(binding.untaken);
  matrix::Product product{.rounding = binding.take_rounding().value_or(Rounding::nearest_even),
                          .satfinite = binding.take(Modifier::satfinite),
                          .exclusive_or = binding.take(Modifier::bit_xor)};
  product.is_sparse = binding.take(Modifier::sparse) || binding.take(Modifier::sparse_ordered);
  // Only wmma.load and Volta's m8n8k4 care for .row and .col.
  constexpr Modifiers without_effect{Modifier::mma, Modifier::sync, Modifier::aligned,
                                     Modifier::row, Modifier::col,  Modifier::bit_and,
                                     Modifier::popc};
  if (!shape || !binding.untaken.without(without_effect).empty()) {
    return std::nullopt;
  }
  product.shape = *shape;
  if (!can_multiply(types, product.shape_of(Matrix::a))) {
    return std::nullopt;
  }
  const unsigned longest_step = opcode == Opcode::wmma && types[1] == Type::tf32 ? 4 : 16;
  product.step = std::min(product.shape_of(Matrix::a).k, longest_step);
  constexpr Matrix roles[] = {Matrix::accumulator, Matrix::a, Matrix::b, Matrix::accumulator};
  for (std::size_t at = 0, slot = 0; at < std::size(roles); ++at) {
    const auto layout = layout_for(opcode, product.shape_of(roles[at]), roles[at], types[at]);
    if (!layout) {
      return std::nullopt;
    }
    product.fragments[at] =
        matrix::fragment_of(matrix_element(types[at]), *layout, roles[at] == Matrix::b, slot);
    slot += product.fragments[at].registers();
  }
  return product;
}

// Null if the instruction is not known. Products are shared by all devices, and never destroyed.
const matrix::Product* product_for(Binding& binding) {
  struct Known {
    Opcode opcode;
    Modifiers modifiers;
    ptx::Types types;
    matrix::Product product;
  };
  static std::mutex mutex;
  static auto* const products = new std::list<Known>;
  const std::scoped_lock lock(mutex);
  const auto& instruction = binding.instruction;
  for (const auto& known : *products) {
    if (known.opcode == instruction.opcode && known.modifiers == instruction.modifiers &&
        known.types == instruction.types) {
      return &known.product;
    }
  }
  auto product = take_product(binding);
  if (!product) {
    return nullptr;
  }
  products->push_back(
      {instruction.opcode, instruction.modifiers, instruction.types, std::move(*product)});
  return &products->back().product;
}

// Of the registers that hold a fragment.
Type register_type(Type element) {
  if (element_bits(element) < 32) {
    return Type::b32;
  }
  return operand_type(element);
}

std::optional<Matrix> matrix_named_by(const ptx::Instruction& instruction) {
  if (instruction.has(Modifier::a)) {
    return Matrix::a;
  }
  if (instruction.has(Modifier::b)) {
    return Matrix::b;
  }
  if (instruction.has(Modifier::c) || instruction.has(Modifier::d)) {
    return Matrix::accumulator;
  }
  return std::nullopt;
}

// The registers of D, A, B and C. Nothing unless they are as many as `counts` says.
std::optional<std::vector<Slot>> fragment_slots(Binding& binding,
                                                const std::array<std::size_t, 4>& counts) {
  const auto types = matrix_types(binding.instruction);
  std::vector<Slot> slots;
  for (std::size_t at = 0; at < counts.size(); ++at) {
    const auto& terms = binding.instruction.operands[at].terms;
    if (terms.size() != counts[at]) {
      return std::nullopt;
    }
    for (const auto& term : terms) {
      if (at == 0) {
        slots.push_back(binding.operands.destination(term, register_type(types[at])));
      } else {
        slots.push_back(binding.operands.source(term, register_type(types[at])));
      }
    }
  }
  return slots;
}

// Volta's m8n8k4 on f16. Modifiers have no order, so only the spelling tells A's layout from B's.
Bound bind_quad_pairs(Binding& binding) {
  const auto& instruction = binding.instruction;
  const auto [d, a, b, c] = instruction.types;
  const auto spelling = instruction.spelling;
  const matrix::QuadPairForm form{
      .a_by_rows = spelling.find(".row") < spelling.find(".col"),
      .b_by_rows = spelling.rfind(".row") + 1 > spelling.rfind(".col") + 1,
      .c_is_f32 = c == Type::f32,
      .d_is_f32 = d == Type::f32};
  binding.untaken = binding.untaken.without(
      {Modifier::sync, Modifier::aligned, Modifier::m8n8k4, Modifier::row, Modifier::col});
  if (instruction.operands.size() != 4 || b != a || !can_accumulate(d, a) ||
      !can_accumulate(c, a)) {
    return std::nullopt;
  }
  const auto slots =
      fragment_slots(binding, {form.d_is_f32 ? 8U : 4U, 2, 2, form.c_is_f32 ? 8U : 4U});
  if (!slots || !binding.untaken.empty()) {
    return std::nullopt;
  }
  return Operation{.run = matrix::run_quad_pairs,
                   .list = binding.operands.keep(*slots),
                   .detail = to_detail(form),
                   .approximate = true,
                   .warp_wide = true};
}

}  // namespace

Bound bind_mma(Binding& binding) {
  const auto& instruction = binding.instruction;
  const auto types = matrix_types(instruction);
  if (instruction.has(Modifier::m8n8k4) && types[1] == Type::f16) {
    return bind_quad_pairs(binding);
  }
  const auto* product = product_for(binding);
  if (product == nullptr || instruction.operands.size() != (product->is_sparse ? 6 : 4)) {
    return std::nullopt;
  }
  const auto& [d, a, b, c] = product->fragments;
  auto slots =
      fragment_slots(binding, {d.registers(), a.registers(), b.registers(), c.registers()});
  if (!slots) {
    return std::nullopt;
  }
  Operation operation{.run = matrix::run_product,
                      .list = binding.operands.keep(*slots),
                      .detail = to_detail(product),
                      .approximate = is_float(types[1]) && types[1] != Type::f64,
                      .warp_wide = true};
  if (product->is_sparse) {
    const auto* const metadata = ptx::single_term(instruction, 4);
    const auto selector = static_cast<Word>(ptx::constant_at(instruction, 5).value_or(-1));
    if (metadata == nullptr || !product->sparsity(nullptr, selector).is_valid()) {
      return std::nullopt;
    }
    operation.slots = {binding.operands.source(*metadata, Type::b32), selector};
  }
  return operation;
}

Bound bind_movmatrix(Binding& binding) {
  binding.untaken =
      binding.untaken.without({Modifier::sync, Modifier::aligned, Modifier::m8n8, Modifier::trans});
  auto operation = binding.bind_alike(matrix::run_transpose, 2, Type::b32);
  if (operation) {
    operation->warp_wide = true;
  }
  return operation;
}

}  // namespace operations

semantics::matrix::ElementType matrix_element(Type type) {
  semantics::matrix::ElementType element{element_bits(type), is_float(type), is_signed(type)};
  if (element.is_float) {
    element.format = operations::format_of(type);
  }
  return element;
}

std::optional<semantics::FragmentLayout> fragment_layout(const ptx::Instruction& instruction) {
  auto modifiers = instruction.modifiers;
  const auto shape = operations::take_shape(modifiers);
  const auto role = operations::matrix_named_by(instruction);
  if (!shape || !role || instruction.type_count != 1) {
    return std::nullopt;
  }
  return operations::layout_for(instruction.opcode, *shape, *role, instruction.types[0]);
}

}  // namespace twinptx::emulator
