#include "emulator/semantics/warpgroup_product.h"

#include <cassert>

#include "emulator/semantics/memory/shared_matrix.h"
#include "emulator/semantics/tensor_rows.h"

namespace twinptx::emulator::semantics::matrix {
namespace {

constexpr unsigned warp_rows = 16;
constexpr unsigned a_line_bytes = 32;  // of a sparse A, the half that is kept
constexpr unsigned most_columns = 256;
constexpr unsigned most_a_elements = 8 * a_line_bytes;
// Four lanes share a row, and hold two neighbours each. So a vector has first the even columns of
// eight, and then the odd ones.
constexpr unsigned row_lanes = 4;
constexpr std::size_t row_lanes_bytes = row_lanes * sizeof(Word);

using Bytes = std::vector<std::uint8_t>;

// Puts each element of the line in a word of its own, `step` after the one before.
void spread_elements(const std::uint8_t* line, unsigned bits, unsigned count, Word* to,
                     std::size_t step) {
  const auto spread = [&]<class Element>(Element element) {
    for (std::size_t at = 0; at < count; ++at) {
      std::memcpy(&element, line + at * sizeof element, sizeof element);
      to[at * step] = element;
    }
  };
  if (bits == 32) {
    spread(U32{});
  } else if (bits == 16) {
    spread(U16{});
  } else if (bits == 8) {
    spread(U8{});
  } else {
    for (std::size_t at = 0; at < count; ++at) {
      to[at * step] = line[at / 8] >> at % 8 & 1;
    }
  }
}

std::vector<EightFactors> widened(const WarpgroupProduct::Factor& factor,
                                  const std::vector<Word>& elements) {
  std::vector<EightFactors> factors(elements.size() / vector_lanes);
  widen_factors(factor.type, factor.is_negated, elements, factors);
  return factors;
}

Bytes lines_in_registers(const Word* frame, const std::vector<Slot>& registers) {
  Bytes lines(std::size_t{warp_rows} * a_line_bytes);
  for (std::size_t row = 0; row < warp_rows; ++row) {
    for (std::size_t half = 0; half < 2; ++half) {
      std::memcpy(&lines[row * a_line_bytes + half * row_lanes_bytes],
                  frame + registers[2 * half + row / 8] + row % 8 * row_lanes, row_lanes_bytes);
    }
  }
  return lines;
}

// Both take one row of D, and a word for each of its columns.
void load_sums(const WarpgroupProduct& product, const Word* frame, std::size_t row, Word* sums) {
  const Word* const lanes = frame + row % 8 * row_lanes;
  const Slot* const slots = product.sums.data();
  for (std::size_t eight = 0; eight < product.shape.n / 8; ++eight, sums += vector_lanes) {
    const auto pair = 2 * eight + row / 8;
    if (product.sum_type.bits == 32) {
      std::memcpy(sums, lanes + slots[2 * pair], row_lanes_bytes);
      std::memcpy(sums + row_lanes, lanes + slots[2 * pair + 1], row_lanes_bytes);
      continue;
    }
    for (std::size_t lane = 0; lane < row_lanes; ++lane) {
      sums[lane] = lanes[slots[pair] + lane] & 0xffff;
      sums[row_lanes + lane] = lanes[slots[pair] + lane] >> 16;
    }
  }
}

void store_sums(const WarpgroupProduct& product, Word* frame, std::size_t row, const Word* sums) {
  Word* const lanes = frame + row % 8 * row_lanes;
  const Slot* const slots = product.sums.data();
  for (std::size_t eight = 0; eight < product.shape.n / 8; ++eight, sums += vector_lanes) {
    const auto pair = 2 * eight + row / 8;
    if (product.sum_type.bits == 32) {
      std::memcpy(lanes + slots[2 * pair], sums, row_lanes_bytes);
      std::memcpy(lanes + slots[2 * pair + 1], sums + row_lanes, row_lanes_bytes);
      continue;
    }
    for (std::size_t lane = 0; lane < row_lanes; ++lane) {
      lanes[slots[pair] + lane] = sums[lane] | sums[row_lanes + lane] << 16;
    }
  }
}

// It takes all its operands when it is issued, but for D and shared memory.
class WarpPart final : public AsyncProduct {
 public:
  WarpPart(const WarpgroupProduct& product, const Warp& warp, Word* frame, unsigned lane)
      : product_(product),
        frame_(frame),
        adds_to_sums_((frame[product.adds_to_sums] & lane_bit(lane)) != 0),
        b_{read_lane<U64>(frame, product.b.descriptor, lane), 0, product.shape.n,
           product.shape.k * product.b.type.bits / 8, product.b.is_transposed} {
    if (product.a.registers.empty()) {
      a_ = {read_lane<U64>(frame, product.a.descriptor, lane),
            warp.index % warpgroup_warps * warp_rows, warp_rows, a_line_bytes,
            product.a.is_transposed};
    } else {
      a_lines_ = lines_in_registers(frame, product.a.registers);
    }
    if (product.metadata) {
      std::copy_n(frame + *product.metadata, warp_size, metadata_.begin());
    }
  }

  [[nodiscard]] std::vector<Address> chunks(Warp& warp) const override {
    std::vector<Address> all;
    if (warp.index % warpgroup_warps == 0) {
      all = chunks_of(warp, b_);
    }
    if (a_) {
      const auto of_a = chunks_of(warp, *a_);
      all.insert(all.end(), of_a.begin(), of_a.end());
    }
    return all;
  }

  // An H200 goes by the first warp's descriptors and scale.
  void follow(const AsyncProduct& first) override {
    const auto& leader = static_cast<const WarpPart&>(first);
    adds_to_sums_ = leader.adds_to_sums_;
    if (a_ && leader.a_) {
      a_->descriptor = leader.a_->descriptor;
    }
  }

  void complete(Warp& reader, const AsyncProduct& first) override {
    const auto* leader = &static_cast<const WarpPart&>(first);
    // B is read once, unless the warps stand at different instructions.
    if (leader == this || &leader->product_ != &product_) {
      read_b(reader);
      leader = this;
    }
    if (a_) {
      a_lines_ = read_lines(reader, *product_.site, *a_);
    }
    multiply(leader->b_factors_);
  }

 private:
  void read_b(Warp& reader) {
    const auto lines = read_lines(reader, *product_.site, b_);
    const auto [m, n, k] = product_.shape;
    std::vector<Word> elements(std::size_t{n} * k);
    for (std::size_t column = 0; column < n; ++column) {
      const auto lane = column % 2 * row_lanes + column % 8 / 2;
      spread_elements(&lines[column * b_.line_bytes], product_.b.type.bits, k,
                      &elements[column / 8 * k * vector_lanes + lane], vector_lanes);
    }
    b_factors_ = widened(product_.b, elements);
  }

  void multiply(const std::vector<EightFactors>& b) const {
    const auto& type = product_.a.type;
    const unsigned count = 8 * a_line_bytes / type.bits;
    std::vector<Word> elements(std::size_t{warp_rows} * count);
    spread_elements(a_lines_.data(), type.bits, warp_rows * count, elements.data(), 1);
    const auto a = widened(product_.a, elements);
    const Sparsity sparsity{metadata_.data(), product_.selector, type.bits, count};
    std::array<std::uint8_t, most_a_elements> places;
    std::array<Word, most_columns> sums;
    for (unsigned row = 0; row < warp_rows; ++row) {
      for (unsigned at = 0; at < count; ++at) {
        places[at] = static_cast<U8>(product_.metadata ? sparsity.dense_column(row, at) : at);
      }
      if (adds_to_sums_) {
        load_sums(product_, frame_, row, sums.data());
      } else {
        sums.fill(0);
      }
      const auto own = std::span(a).subspan(row * count / vector_lanes, count / vector_lanes);
      add_row_product(
          {type, product_.sum_type, product_.satfinite, own, places.data(), b, product_.shape.k},
          std::span(sums).first(product_.shape.n));
      store_sums(product_, frame_, row, sums.data());
    }
  }

  const WarpgroupProduct& product_;
  Word* frame_;
  bool adds_to_sums_;
  SharedMatrix b_;
  std::optional<SharedMatrix> a_;
  Bytes a_lines_;
  std::array<Word, warp_size> metadata_{};
  std::vector<EightFactors> b_factors_;
};

bool can_sum(const ElementType& sum, const ElementType& factor) {
  if (!factor.is_float) {
    return !sum.is_float && sum.bits == 32 && (factor.bits == 1 || factor.bits == 8);
  }
  return (sum.format == f16_format || sum.format == f32_format) &&
         factor.format.fraction_bits <= 10;
}

}  // namespace

bool WarpgroupProduct::is_valid() const {
  const unsigned bits = a.type.bits;
  if (!can_sum(sum_type, a.type) || !can_sum(sum_type, b.type) || bits != b.type.bits) {
    return false;
  }
  const unsigned b_line_bytes = metadata ? 2 * a_line_bytes : a_line_bytes;
  const bool has_shape = shape.m == warpgroup_warps * warp_rows && shape.n % 8 == 0 &&
                         shape.n > 0 && shape.n <= most_columns &&
                         shape.k * bits == 8 * b_line_bytes;
  const bool has_metadata = !metadata || Sparsity{nullptr, selector, bits, shape.k / 2}.is_valid();
  return has_shape && has_metadata && sums.size() == sum_registers() &&
         (a.registers.empty() || a.registers.size() == 4) &&
         (bits == 16 || (!a.is_transposed && !b.is_transposed));
}

Action issue_action(WarpgroupProduct product) {
  assert(product.is_valid());
  return [product = std::move(product)](Warp& warp, Word* frame, Mask mask) {
    auto part = std::make_unique<WarpPart>(product, warp, frame, first_lane(mask));
    issue_product(warp, *product.site, std::move(part));
  };
}

}  // namespace twinptx::emulator::semantics::matrix
