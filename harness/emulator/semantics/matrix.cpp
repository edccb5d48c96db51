#include "emulator/semantics/matrix.h"

#include <cassert>
#include <span>

#include "emulator/semantics/float_bits.h"
#include "emulator/semantics/tensor_core.h"

namespace twinptx::emulator::semantics::matrix {
namespace {

using Elements = std::vector<U64>;

Elements gather(const Fragment& fragment, const Operation& operation, const Word* frame) {
  Elements elements(fragment.elements);
  const unsigned bits = fragment.type.bits;
  // Backwards, since a GPU reads the first copy of an element that is held twice.
  for (auto index = fragment.per_lane(); index-- > 0;) {
    const Slot slot = operation.list[fragment.first_slot + index * bits / fragment.register_bits()];
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      auto& element = elements[fragment.position(lane, index)];
      if (bits == 64) {
        element = read_lane<U64>(frame, slot, lane);
      } else {
        element = read_lane<U32>(frame, slot, lane) >> index * bits % 32 & low_bits(bits);
      }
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
      } else if (fragment.type.bits == 32) {
        write_lane(frame, slot, lane, static_cast<U32>(element(at)));
      } else {
        assert(fragment.type.bits == 16);
        write_lane(frame, slot, lane,
                   static_cast<U32>(element(2 * at) | element(2 * at + 1) << 16));
      }
    }
  });
}

// Each row of a sparse A meets only some rows of B.
template <class T, class Dot>
void accumulate_sparse(Shape shape, const Sparsity& sparsity, const std::vector<T>& a,
                       const std::vector<T>& b, Elements& c, const Dot& dot) {
  std::vector<T> met(sparsity.kept);
  for (std::size_t at = 0; at < c.size(); ++at) {
    const auto row = at / shape.n;
    for (unsigned kept = 0; kept < met.size(); ++kept) {
      met[kept] = b[at % shape.n * shape.k + sparsity.dense_column(row, kept)];
    }
    c[at] = dot(std::span(a).subspan(row * met.size(), met.size()), std::span<const T>(met), c[at]);
  }
}

// Replaces each element of c with dot(its row of a, its column of b, itself).
template <class T, class Dot>
void accumulate(Shape shape, const Sparsity& sparsity, const std::vector<T>& a,
                const std::vector<T>& b, Elements& c, const Dot& dot) {
  if (sparsity.metadata != nullptr) {
    accumulate_sparse(shape, sparsity, a, b, c, dot);
    return;
  }
  for (std::size_t row = 0; row < shape.m; ++row) {
    for (std::size_t column = 0; column < shape.n; ++column) {
      auto& sum = c[row * shape.n + column];
      sum = dot(std::span(a).subspan(row * shape.k, shape.k),
                std::span(b).subspan(column * shape.k, shape.k), sum);
    }
  }
}

U64 integer_dot(const Product& product, std::span<const U64> a, std::span<const U64> b, U64 c) {
  const auto& a_type = product.fragments[1].type;
  const auto& b_type = product.fragments[2].type;
  S64 sum = static_cast<S32>(c);
  for (std::size_t at = 0; at < a.size(); ++at) {
    const S64 x = extended(a[at], a_type.bits, a_type.is_signed);
    const S64 y = extended(b[at], b_type.bits, b_type.is_signed);
    sum += product.exclusive_or ? x ^ y : x * y;
  }
  using Limits = std::numeric_limits<S32>;
  if (product.satfinite) {
    sum = std::clamp<S64>(sum, Limits::min(), Limits::max());
  }
  return static_cast<U32>(sum);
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

U64 reformatted(U64 bits, Format from, Format to) {
  if (from == to) {
    return bits;
  }
  return encode(to, decode(from, bits));
}

// If either C or D is f32, so are the sums between them.
U64 narrow_float_dot(const Product& product, std::span<const Factor> a, std::span<const Factor> b,
                     U64 c) {
  const auto result = product.fragments[0].type.format;
  const auto addend = product.fragments[3].type.format;
  const auto format = result == addend ? result : f32_format;
  U64 sum = reformatted(c, addend, format);
  for (std::size_t at = 0; at < a.size(); at += product.step) {
    sum = fused_dot_product(a.subspan(at, product.step), b.subspan(at, product.step),
                            factor_of(format, sum), format);
  }
  return reformatted(sum, format, result);
}

// sm_90 multiplies 8-bit floats as f16: the low half of each register, then the high half, and C
// is added last.
U64 byte_float_dot(const Product& product, std::span<const Factor> a, std::span<const Factor> b,
                   U64 c) {
  const auto format = product.fragments[0].type.format;
  U64 sum = 0;
  for (const std::size_t first : {0, 2}) {
    std::array<Factor, 16> left;
    std::array<Factor, 16> right;
    const auto count = a.size() / 2;
    for (std::size_t at = 0; at < count; ++at) {
      left[at] = a[at / 2 * 4 + first + at % 2];
      right[at] = b[at / 2 * 4 + first + at % 2];
    }
    sum = fused_dot_product(std::span(left).first(count), std::span(right).first(count),
                            factor_of(format, sum), format);
  }
  return encode(format, decode(format, sum) + decode(product.fragments[3].type.format, c));
}

std::vector<Factor> factors(ElementType type, const Elements& elements) {
  std::vector<Factor> result(elements.size());
  std::ranges::transform(elements, result.begin(), [&](U64 bits) {
    if (type.bits == 8) {
      return factor_of(f16_format, reformatted(bits, type.format, f16_format));
    }
    if (type.format == tf32_format) {
      bits >>= tf32_padding_bits;
    }
    return factor_of(type.format, bits);
  });
  return result;
}

}  // namespace

unsigned Sparsity::lanes() const {
  const unsigned unit_bits = std::clamp(element_bits, 8U, 16U);
  return kept * element_bits / unit_bits / 8;
}

bool Sparsity::is_valid() const {
  const unsigned least_lanes = element_bits >= 16 ? 1 : 2;
  return element_bits >= 4 && element_bits <= 32 && lanes() >= least_lanes &&
         selector < 4 / lanes();
}

// Each index has two bits. With 16-bit units a word has 8 of each of its two rows, and with bytes
// the rows take turns with whole words.
unsigned Sparsity::dense_column(unsigned row, unsigned at) const {
  const unsigned first = row % 8 * 4 + selector * lanes();
  const Word* const words = metadata + first;
  const auto dense_unit = [&](unsigned unit) {
    const Word indices = element_bits >= 16 ? words[unit / 8] >> (row / 8 * 16 + unit % 8 * 2)
                                            : words[unit / 16 * 2 + row / 8] >> unit % 16 * 2;
    return unit / 2 * 4 + (indices & 3);
  };
  if (element_bits == 32) {
    return dense_unit(2 * at) / 2;
  }
  if (element_bits == 4) {
    return 2 * dense_unit(at / 2) + at % 2;
  }
  return dense_unit(at);
}

Fragment fragment_of(ElementType type, const FragmentLayout& layout, bool by_column,
                     std::size_t first_slot) {
  Fragment fragment{type, std::size_t{layout.rows} * layout.columns, {}, first_slot};
  const auto per_lane = layout.elements.size() / warp_size;
  for (std::size_t at = 0; at < layout.elements.size(); ++at) {
    const auto [row, column] = layout.elements[at % warp_size * per_lane + at / warp_size];
    if (by_column) {
      fragment.positions.push_back(column * layout.rows + row);
    } else {
      fragment.positions.push_back(row * layout.columns + column);
    }
  }
  return fragment;
}

void run_product(const Operation& operation, Word* frame, Mask mask) {
  const auto& product = *from_detail<const Product*>(operation.detail);
  const auto& [d, a, b, c] = product.fragments;
  const auto left = gather(a, operation, frame);
  const auto right = gather(b, operation, frame);
  auto sums = gather(c, operation, frame);
  Sparsity sparsity;
  if (product.is_sparse) {
    sparsity = product.sparsity(frame + operation.slots[0], operation.slots[1]);
  }
  if (!a.type.is_float) {
    accumulate(product.shape, sparsity, left, right, sums,
               [&](auto... all) { return integer_dot(product, all...); });
  } else if (a.type.bits == 64) {
    set_host_rounding(product.rounding);
    accumulate(product.shape, sparsity, left, right, sums, double_dot);
    set_host_rounding(Rounding::nearest_even);
  } else {
    auto dot = narrow_float_dot;
    if (a.type.bits == 8) {
      dot = byte_float_dot;
    }
    accumulate(product.shape, sparsity, factors(a.type, left), factors(b.type, right), sums,
               [&](auto... all) { return dot(product, all...); });
  }
  scatter(d, sums, operation, frame, mask);
}

// Lane 4r + p holds elements 2p and 2p + 1 of row r.
void run_transpose(const Operation& operation, Word* frame, Mask mask) {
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

}  // namespace twinptx::emulator::semantics::matrix
