// mma, wmma.mma and movmatrix (PTX ISA 9.7.14).
#include <algorithm>
#include <map>
#include <mutex>

#include "emulator/ptx/operations/binding.h"
#include "emulator/ptx/operations/fragment.h"
#include "emulator/semantics/float_bits.h"
#include "emulator/semantics/tensor_core.h"
#include "support/text.h"

namespace twinptx::emulator::semantics {
namespace {
namespace matrix {

struct Fragment {
  Type type;
  std::size_t elements = 0;              // of the matrix
  std::vector<std::uint16_t> positions;  // in the matrix, for each element of each lane
  Format format;                         // of a float
  std::size_t first_slot = 0;            // in Operation::list

  unsigned register_bits() const { return std::max(type.bits, 32U); }
  std::size_t per_lane() const { return positions.size() / warp_size; }
  std::size_t registers() const { return per_lane() * type.bits / register_bits(); }
  std::size_t position(unsigned lane, std::size_t index) const {
    return positions[index * warp_size + lane];
  }
};

// B is kept by column, so that both factors of a dot product are contiguous.
Fragment fragment_of(const Type& type, const FragmentLayout& layout, bool by_column,
                     std::size_t first_slot) {
  Fragment fragment{
      type, std::size_t{layout.rows} * layout.columns, {}, format_of(type), first_slot};
  const auto per_lane = layout.elements.size() / warp_size;
  for (std::size_t at = 0; at < layout.elements.size(); ++at) {
    const auto [row, column] = layout.elements[at % warp_size * per_lane + at / warp_size];
    fragment.positions.push_back(by_column ? column * layout.rows + row
                                           : row * layout.columns + column);
  }
  return fragment;
}

// All that an opcode decides.
struct Plan {
  Shape shape;
  std::array<Fragment, 4> fragments;  // D, A, B and C, as the operands are
  unsigned step = 0;                  // how many products are added with one rounding
  unsigned rounding = 0;              // of f64, in host_rounding
  bool satfinite = false;
  bool exclusive_or = false;  // single bits are combined with this, or else with `and`
};

using Elements = std::vector<U64>;

Elements gather(const Fragment& fragment, const Operation& operation, const Word* frame) {
  Elements elements(fragment.elements);
  const unsigned bits = fragment.type.bits;
  // Backwards, since a GPU reads the first copy of an element that is held twice.
  for (auto index = fragment.per_lane(); index-- > 0;) {
    const Slot slot = operation.list[fragment.first_slot + index * bits / fragment.register_bits()];
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      elements[fragment.position(lane, index)] =
          bits == 64 ? read_lane<U64>(frame, slot, lane)
                     : read_lane<U32>(frame, slot, lane) >> index * bits % 32 & low_bits(bits);
    }
  }
  return elements;
}

void scatter(const Fragment& fragment, const Elements& elements, const Operation& operation,
             Word* frame, Mask mask) {
  const auto registers = fragment.registers();
  for_each_lane(mask, [&](unsigned lane) {
    const auto element = [&](std::size_t index) {
      return elements[fragment.position(lane, index)];
    };
    for (std::size_t at = 0; at < registers; ++at) {
      const Slot slot = operation.list[fragment.first_slot + at];
      if (fragment.type.bits == 64) {
        write_lane(frame, slot, lane, element(at));
      } else {
        const U64 word =
            fragment.type.bits == 16 ? element(2 * at) | element(2 * at + 1) << 16 : element(at);
        write_lane(frame, slot, lane, static_cast<U32>(word));
      }
    }
  });
}

// Replaces each element of c with dot(its row of a, its column of b, itself).
template <class T, class Dot>
void accumulate(Shape shape, const std::vector<T>& a, const std::vector<T>& b, Elements& c,
                const Dot& dot) {
  for (std::size_t row = 0; row < shape.m; ++row) {
    for (std::size_t column = 0; column < shape.n; ++column) {
      auto& sum = c[row * shape.n + column];
      sum = dot(std::span(a).subspan(row * shape.k, shape.k),
                std::span(b).subspan(column * shape.k, shape.k), sum);
    }
  }
}

U64 integer_dot(const Plan& plan, std::span<const U64> a, std::span<const U64> b, U64 c) {
  const auto& a_type = plan.fragments[1].type;
  const auto& b_type = plan.fragments[2].type;
  S64 sum = static_cast<S32>(c);
  for (std::size_t at = 0; at < a.size(); ++at) {
    const S64 x = extended(a[at], a_type.bits, a_type.is_signed());
    const S64 y = extended(b[at], b_type.bits, b_type.is_signed());
    sum += plan.exclusive_or ? x ^ y : x * y;
  }
  using Limits = std::numeric_limits<S32>;
  return static_cast<U32>(plan.satfinite ? std::clamp<S64>(sum, Limits::min(), Limits::max())
                                         : sum);
}

U64 double_dot(std::span<const U64> a, std::span<const U64> b, U64 c) {
  auto sum = std::bit_cast<double>(c);
  for (std::size_t at = 0; at < a.size(); ++at) {
    const auto x = std::bit_cast<double>(a[at]);
    const auto y = std::bit_cast<double>(b[at]);
    sum = propagated(std::fma(x, y, sum), y, sum, x);
  }
  return bits_of(sum);
}

// If either C or D is f32, so are the sums between them.
U64 narrow_float_dot(const Plan& plan, std::span<const Factor> a, std::span<const Factor> b,
                     U64 c) {
  const auto result = plan.fragments[0].format;
  const auto addend = plan.fragments[3].format;
  const auto format = result == addend ? result : f32_format;
  U64 sum = addend == format ? c : encode(format, decode(addend, c));
  for (std::size_t at = 0; at < a.size(); at += plan.step) {
    sum = fused_dot_product(a.subspan(at, plan.step), b.subspan(at, plan.step),
                            factor_of(format, sum), format);
  }
  return result == format ? sum : encode(result, decode(format, sum));
}

// sm_90 multiplies 8-bit floats as f16: the low half of each register, then the high half, and C
// is added last.
U64 byte_float_dot(const Plan& plan, std::span<const Factor> a, std::span<const Factor> b, U64 c) {
  const auto format = plan.fragments[0].format;
  U64 sum = 0;
  for (const std::size_t first : {0, 2}) {
    std::array<Factor, 16> left;
    std::array<Factor, 16> right;
    for (std::size_t at = 0; at < left.size(); ++at) {
      left[at] = a[at / 2 * 4 + first + at % 2];
      right[at] = b[at / 2 * 4 + first + at % 2];
    }
    sum = fused_dot_product(left, right, factor_of(format, sum), format);
  }
  return encode(format, decode(format, sum) + decode(plan.fragments[3].format, c));
}

std::vector<Factor> factors(const Type& type, const Elements& elements) {
  const auto format = format_of(type);
  std::vector<Factor> result(elements.size());
  std::ranges::transform(elements, result.begin(), [&](U64 bits) {
    return type.bits == 8 ? factor_of(f16_format, encode(f16_format, decode(format, bits)))
                          : factor_of(format, format == tf32_format ? bits >> 13 : bits);
  });
  return result;
}

void run_mma(const Operation& operation, Word* frame, Mask mask) {
  const auto& plan = *from_detail<const Plan*>(operation.detail);
  const auto& [d, a, b, c] = plan.fragments;
  const auto left = gather(a, operation, frame);
  const auto right = gather(b, operation, frame);
  auto sums = gather(c, operation, frame);
  if (!a.type.is_float()) {
    accumulate(plan.shape, left, right, sums,
               [&](auto... all) { return integer_dot(plan, all...); });
  } else if (a.type.bits == 64) {
    std::fesetround(host_rounding[plan.rounding]);
    accumulate(plan.shape, left, right, sums, double_dot);
    std::fesetround(FE_TONEAREST);
  } else {
    const auto dot = a.type.bits == 8 ? byte_float_dot : narrow_float_dot;
    accumulate(plan.shape, factors(a.type, left), factors(b.type, right), sums,
               [&](auto... all) { return dot(plan, all...); });
  }
  scatter(d, sums, operation, frame, mask);
}

bool types_agree(const std::vector<Type>& types) {
  const auto is_sum = [&](const Type& type) {
    if (!types[1].is_float()) {
      return type.name == ".s32";
    }
    return types[1].bits == 64 ? type.name == ".f64" : is_one_of(type.name, {".f16", ".f32"});
  };
  return types.size() == 4 && is_sum(types[0]) && is_sum(types[3]) &&
         types[1].bits == types[2].bits && types[1].is_float() == types[2].is_float() &&
         (types[1].is_float() || types[1].bits <= 8);
}

std::optional<Plan> make_plan(Opcode opcode) {
  const bool wmma = opcode.base == "wmma";
  const auto shape = take_shape(opcode);
  Plan plan{.rounding = opcode.take_one({".rn", ".rz", ".rm", ".rp"}).value_or(0),
            .satfinite = opcode.take(".satfinite"),
            .exclusive_or = opcode.take(".xor")};
  // Only wmma.load cares for .row and .col. Volta's m8n8k4 on f16 does too, and has no layout here.
  for (const auto* known : {".mma", ".sync", ".aligned", ".row", ".col", ".and", ".popc"}) {
    opcode.take(known);
  }
  auto& types = opcode.types;
  if (wmma && types.size() == 2) {
    types.insert(types.begin() + 1, 2, *find_type(".f16"));
  }
  if (!shape || !opcode.modifiers.empty() || !types_agree(types)) {
    return std::nullopt;
  }
  if (types[1].name == ".f32" || types[2].name == ".f32" ||
      (types[1].is_float() && types[1].bits == 8 && shape->k != 32)) {
    return std::nullopt;
  }
  plan.shape = *shape;
  plan.step = std::min(shape->k, wmma && types[1].bits == 32 ? 4U : 16U);
  constexpr Matrix roles[] = {Matrix::accumulator, Matrix::a, Matrix::b, Matrix::accumulator};
  for (std::size_t at = 0, slot = 0; at < 4; ++at) {
    auto layout = layout_of(*shape, roles[at], types[at], wmma);
    if (!layout) {
      return std::nullopt;
    }
    plan.fragments[at] = fragment_of(types[at], *layout, roles[at] == Matrix::b, slot);
    slot += plan.fragments[at].registers();
  }
  return plan;
}

// Plans are shared by all devices, and never destroyed. Null if the opcode is not known.
const Plan* plan_for(const Opcode& opcode) {
  static std::mutex mutex;
  static auto* const plans = new std::map<std::string, std::optional<Plan>>;
  const std::scoped_lock lock(mutex);
  const auto [entry, fresh] = plans->try_emplace(opcode.canonical());
  if (fresh) {
    entry->second = make_plan(opcode);
  }
  return entry->second ? &*entry->second : nullptr;
}

// Lane 4r + p holds elements 2p and 2p + 1 of row r.
void run_movmatrix(const Operation& operation, Word* frame, Mask mask) {
  std::array<U32, warp_size> rows{};
  std::memcpy(rows.data(), frame + operation.slots[1], sizeof rows);
  for_each_lane(mask, [&](unsigned lane) {
    const auto element = [&](unsigned row) {
      return rows[4 * row + lane / 8] >> 16 * (lane / 4 % 2) & 0xffff;
    };
    write_lane(frame, operation.slots[0], lane,
               element(lane % 4 * 2) | element(lane % 4 * 2 + 1) << 16);
  });
}

}  // namespace matrix
}  // namespace

Bound bind_mma(Binding& binding) {
  const auto* plan = matrix::plan_for(binding.opcode);
  if (plan == nullptr || binding.instruction.operands.size() != 4) {
    return std::nullopt;
  }
  std::vector<Slot> slots;
  for (std::size_t at = 0; at < 4; ++at) {
    const auto& fragment = plan->fragments[at];
    const auto& terms = binding.instruction.operands[at].terms;
    if (terms.size() != fragment.registers()) {
      return std::nullopt;
    }
    const auto type = fragment.type.bits < 32 ? ".b32" : fragment.type.carrier();
    for (const auto& term : terms) {
      slots.push_back(at == 0 ? binding.operands.destination(term, type)
                              : binding.operands.source(term, type));
    }
  }
  const auto& factor = plan->fragments[1].type;
  return Operation{.run = matrix::run_mma,
                   .list = binding.operands.keep(slots),
                   .detail = to_detail(plan),
                   .approximate = factor.is_float() && factor.bits < 64,
                   .warp_wide = true};
}

Bound bind_movmatrix(Binding& binding) {
  for (const auto* known : {".sync", ".aligned", ".m8n8", ".trans"}) {
    binding.opcode.take(known);
  }
  auto operation = binding.bind_alike(matrix::run_movmatrix, 2, ".b32");
  if (operation) {
    operation->warp_wide = true;
  }
  return operation;
}

}  // namespace twinptx::emulator::semantics
