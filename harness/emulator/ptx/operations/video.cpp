// Binds the scalar and SIMD video instructions (PTX ISA 9.7.18).
#include "emulator/semantics/video.h"

#include <algorithm>
#include <cassert>

#include "emulator/ptx/operations/binding.h"
#include "ptx/instruction.h"

namespace twinptx::emulator::operations {
namespace {

struct VideoRow {
  Opcode opcode;
  std::optional<video::Kind> kind;  // a modifier gives that of vset
  unsigned elements;
};

constexpr VideoRow video_rows[] = {
    {Opcode::vadd, video::Kind::add, 1},
    {Opcode::vadd2, video::Kind::add, 2},
    {Opcode::vadd4, video::Kind::add, 4},
    {Opcode::vsub, video::Kind::sub, 1},
    {Opcode::vsub2, video::Kind::sub, 2},
    {Opcode::vsub4, video::Kind::sub, 4},
    {Opcode::vabsdiff, video::Kind::absdiff, 1},
    {Opcode::vabsdiff2, video::Kind::absdiff, 2},
    {Opcode::vabsdiff4, video::Kind::absdiff, 4},
    {Opcode::vmin, video::Kind::min, 1},
    {Opcode::vmin2, video::Kind::min, 2},
    {Opcode::vmin4, video::Kind::min, 4},
    {Opcode::vmax, video::Kind::max, 1},
    {Opcode::vmax2, video::Kind::max, 2},
    {Opcode::vmax4, video::Kind::max, 4},
    {Opcode::vavrg2, video::Kind::avrg, 2},
    {Opcode::vavrg4, video::Kind::avrg, 4},
    {Opcode::vshl, video::Kind::shl, 1},
    {Opcode::vshr, video::Kind::shr, 1},
    {Opcode::vmad, video::Kind::mad, 1},
    {Opcode::vset, std::nullopt, 1},
    {Opcode::vset2, std::nullopt, 2},
    {Opcode::vset4, std::nullopt, 4},
};

std::optional<video::Kind> take_video_kind(Binding& binding, const VideoRow& row) {
  using enum video::Kind;
  if (row.kind) {
    return row.kind;
  }
  return binding.take_one<video::Kind>({{Modifier::eq, eq},
                                        {Modifier::ne, ne},
                                        {Modifier::lt, lt},
                                        {Modifier::le, le},
                                        {Modifier::gt, gt},
                                        {Modifier::ge, ge}});
}

// Nothing if it is malformed.
std::optional<ptx::Selector> selector_at(const ptx::Instruction& instruction, std::size_t operand) {
  if (const auto* term = ptx::single_term(instruction, operand)) {
    return ptx::selector_of(*term);
  }
  return ptx::Selector{};
}

std::optional<U8> scalar_selector(const std::optional<ptx::Selector>& selector) {
  if (!selector || selector->elements.size() > 1) {
    return std::nullopt;
  }
  if (selector->elements.empty()) {
    return video::whole_word;
  }
  const auto element = selector->elements[0];
  if (element >= 32 / selector->element_bits) {
    return std::nullopt;
  }
  if (selector->element_bits == 16) {
    return video::lower_half + element;
  }
  return element;
}

bool read_scalar_selectors(const ptx::Instruction& instruction, video::Form& form) {
  const auto d = scalar_selector(selector_at(instruction, 0));
  const auto a = scalar_selector(selector_at(instruction, 1));
  const auto b = scalar_selector(selector_at(instruction, 2));
  if (!d || !a || !b) {
    return false;
  }
  form.d_selector = *d;
  form.a_selector = *a;
  form.b_selector = *b;
  return true;
}

// The elements of b:a that an operand takes, the highest first, all below `limit`. Without a
// selector it takes `count` of them, down to `first`.
std::optional<std::vector<U8>> simd_elements(const std::optional<ptx::Selector>& selector,
                                             unsigned count, unsigned first, unsigned limit) {
  if (!selector) {
    return std::nullopt;
  }
  auto elements = selector->elements;
  if (elements.empty()) {
    for (auto element = first + count; element-- > first;) {
      elements.push_back(static_cast<U8>(element));
    }
  }
  if (std::ranges::max(elements) >= limit) {
    return std::nullopt;
  }
  return elements;
}

bool read_simd_selectors(const ptx::Instruction& instruction, unsigned count, video::Form& form) {
  const auto d = simd_elements(selector_at(instruction, 0), count, 0, count);
  const auto a = simd_elements(selector_at(instruction, 1), count, 0, 2 * count);
  const auto b = simd_elements(selector_at(instruction, 2), count, count, 2 * count);
  if (!d || !a || !b || a->size() != count || b->size() != count) {
    return false;
  }
  for (const auto element : *d) {
    form.d_selector |= 1 << element;
  }
  for (unsigned at = 0; at < count; ++at) {
    form.a_selector = static_cast<U16>(form.a_selector << 4 | (*a)[at]);
    form.b_selector = static_cast<U16>(form.b_selector << 4 | (*b)[at]);
  }
  return true;
}

bool read_selectors(const ptx::Instruction& instruction, unsigned count, video::Form& form) {
  if (count == 1) {
    return read_scalar_selectors(instruction, form);
  }
  return read_simd_selectors(instruction, count, form);
}

video::Form take_video_form(Binding& binding, video::Kind kind) {
  using video::Secondary;
  const auto& instruction = binding.instruction;
  assert(instruction.type_count >= 2);
  const auto has_minus = [&](std::size_t operand) {
    const auto* term = ptx::single_term(instruction, operand);
    return term != nullptr && term->minus;
  };
  const auto secondary = binding.take_one<Secondary>({{Modifier::add, Secondary::add},
                                                      {Modifier::min, Secondary::min},
                                                      {Modifier::max, Secondary::max}});
  video::Form form;
  form.kind = kind;
  form.secondary = secondary.value_or(Secondary::none);
  form.scale = binding.take_one<U8>({{Modifier::shr7, 1}, {Modifier::shr15, 2}}).value_or(0);
  form.d_signed = instruction.type_count == 3 && is_signed(instruction.types[0]);
  form.a_signed = is_signed(instruction.types[instruction.type_count - 2]);
  form.b_signed = is_signed(instruction.last_type());
  form.sat = binding.take(Modifier::sat);
  form.wrap = !binding.take(Modifier::clamp) && binding.take(Modifier::wrap);
  form.plus_one = binding.take(Modifier::po);
  form.negate_product = has_minus(1) != has_minus(2);
  form.negate_c = has_minus(3);
  return form;
}

Run video_run(const VideoRow& row) {
  if (row.elements == 2) {
    return lane_by_lane<video::on_halves>;
  }
  if (row.elements == 4) {
    return lane_by_lane<video::on_bytes>;
  }
  if (row.kind == video::Kind::mad) {
    return lane_by_lane<video::multiply_add>;
  }
  return lane_by_lane<video::scalar>;
}

}  // namespace

Bound bind_video(Binding& binding) {
  const auto& instruction = binding.instruction;
  const auto* const row = std::ranges::find(video_rows, instruction.opcode, &VideoRow::opcode);
  if (row == std::end(video_rows)) {
    return std::nullopt;
  }
  const auto kind = take_video_kind(binding, *row);
  // A comparison names no type for its result.
  if (!kind || instruction.type_count != (compares(*kind) ? 2 : 3)) {
    return std::nullopt;
  }
  auto form = take_video_form(binding, *kind);
  if (!read_selectors(instruction, row->elements, form)) {
    return std::nullopt;
  }
  const bool has_c = instruction.operands.size() > 3;
  auto operation = binding.bind_alike(video_run(*row), has_c ? 4 : 3, Type::b32, to_detail(form));
  if (operation && !has_c) {
    operation->slots[3] = operation->slots[2];
  }
  return operation;
}

}  // namespace twinptx::emulator::operations
