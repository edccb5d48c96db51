#include "launches/kernel_launch.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>
#include <numeric>

namespace twinptx::launches {
namespace {

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
std::uint64_t scramble(std::uint64_t salt, std::uint64_t index) {
  auto bits = salt + index * 0x9e37'79b9'7f4a'7c15;
  bits = (bits ^ bits >> 30) * 0xbf58'476d'1ce4'e5b9;
  bits = (bits ^ bits >> 27) * 0x94d0'49bb'1331'11eb;
  return bits ^ bits >> 31;
}

std::int64_t floor_remainder(std::int64_t value, std::int64_t divisor) {
  return (value % divisor + divisor) % divisor;
}

// Cuts the fraction short, and takes what is too small for a normal half as zero.
std::uint16_t half_bits(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const auto sign = bits >> 16 & 0x8000;
  const auto exponent = static_cast<int>(bits >> 23 & 0xff) - 127 + 15;
  if (exponent <= 0) {
    return static_cast<std::uint16_t>(sign);
  }
  if (exponent >= 31) {
    return static_cast<std::uint16_t>(sign | 0x7bff);
  }
  return static_cast<std::uint16_t>(sign | exponent << 10 | (bits >> 13 & 0x3ff));
}

double real_from(const Contents& contents, std::uint64_t random) {
  return contents.low +
         (contents.high - contents.low) *
             (static_cast<double>(static_cast<std::int64_t>(random >> 11)) * 0x1p-53);
}

// Gives the scalars of one region, by their offsets.
class ScalarSource {
 public:
  ScalarSource(const Region& region, std::span<const std::uint64_t> addresses)
      : region_(region),
        contents_(region.contents),
        addresses_(addresses),
        span_(static_cast<std::uint64_t>(contents_.most) - contents_.least + 1),
        step_(span_ / 8 * 5 + 1) {
    while (span_ != 0 && std::gcd(step_, span_) != 1) {
      ++step_;
    }
  }

  // `index` counts the run's scalars through all the elements of its slot.
  [[nodiscard]] std::uint64_t bits(const ScalarRun& run, std::int64_t offset,
                                   std::int64_t index) const {
    const auto random = scramble(region_.salt, static_cast<std::uint64_t>(offset));
    if (is_real(run.kind)) {
      return real_bits(real_from(contents_, random), run.kind, run.bytes);
    }
    if (run.kind == DeclaredKind::pointer) {
      return pointer(run, offset, index);
    }
    if (contents_.is_zero()) {
      return 0;
    }
    if (run.kind == DeclaredKind::boolean) {
      return contents_.least == contents_.most ? contents_.least & 1 : random & 1;
    }
    return integer(static_cast<std::uint64_t>(offset) >> std::countr_zero(run.bytes), random);
  }

  // Each 16 bits are a half from 0.5 to 2 in size, and so the top of a moderate float too.
  [[nodiscard]] std::uint64_t untyped(std::int64_t offset) const {
    const std::uint64_t signs = contents_.low < 0 ? 0x8000'8000'8000'8000 : 0;
    const auto random = scramble(region_.salt, static_cast<std::uint64_t>(offset));
    return contents_.is_zero() ? 0
                               : (random & (0x07ff'07ff'07ff'07ff | signs)) | 0x3800'3800'3800'3800;
  }

 private:
  [[nodiscard]] std::uint64_t integer(std::uint64_t ordinal, std::uint64_t random) const {
    const auto least = static_cast<std::uint64_t>(contents_.least);
    if (span_ == 0) {
      return random;
    }
    if (contents_.order == IntegerOrder::ascending) {
      return least + 3 * ordinal + random % 3;
    }
    const auto start = scramble(~region_.salt, ordinal / span_) % span_;
    return least + (start + ordinal % span_ * step_) % span_;
  }

  [[nodiscard]] std::uint64_t pointer(const ScalarRun& run, std::int64_t offset,
                                      std::int64_t index) const {
    if (run.target == no_region) {
      return 0;
    }
    if (const auto handle = addresses_[run.target]; handle >> 32 == 0) {
      return handle;
    }
    // An odd number, so that the lists that start in different slots stay apart.
    constexpr std::int64_t slots_between_lists = 61;
    const auto own_slot = region_.has_slots ? offset / region_slot_bytes + 1 : 0;
    const auto slot = floor_remainder(index + own_slot * slots_between_lists,
                                      region_bytes_after / region_slot_bytes);
    return addresses_[run.target] + slot * region_slot_bytes;
  }

  const Region& region_;
  const Contents& contents_;
  std::span<const std::uint64_t> addresses_;
  std::uint64_t span_;  // how many integers there are; 0 for all
  std::uint64_t step_;  // has no factor in common with it
};

// Writes the part of a scalar at `at` that lies in `memory`, which starts at 0.
[[gnu::always_inline]] inline void put_clipped(std::span<std::byte> memory, std::int64_t at,
                                               std::uint64_t bits, std::uint32_t bytes) {
  const bool is_inside = at >= 0 && at + bytes <= std::ssize(memory);
  for (const std::uint32_t width : {2, 4, 8}) {
    if (is_inside && bytes == width) {
      std::memcpy(&memory[at], &bits, width);
      return;
    }
  }
  const auto end = std::min<std::int64_t>(at + bytes, std::ssize(memory));
  for (auto byte = std::max<std::int64_t>(at, 0); byte < end; ++byte) {
    memory[byte] = static_cast<std::byte>(byte - at < 8 ? bits >> 8 * (byte - at) : 0);
  }
}

// Where the slot that holds `offset` starts.
std::int64_t slot_start(const Region& region, std::int64_t offset) {
  return region.has_slots ? offset - floor_remainder(offset, region_slot_bytes) : 0;
}

// `memory` lies in one slot.
void fill_runs(const Region& region, const ScalarSource& source, std::int64_t offset,
               std::span<std::byte> memory) {
  const auto period = static_cast<std::int64_t>(region.layout.period);
  const auto slot = slot_start(region, offset);
  const auto end = offset + std::ssize(memory);
  auto start = offset - floor_remainder(offset - slot, period);
  for (auto element = (start - slot) / period; start < end; start += period, ++element) {
    for (const auto& run : region.layout.runs) {
      const auto first = start + static_cast<std::int64_t>(run.offset);
      const auto count = static_cast<std::int64_t>(run.count);
      for (auto index = first < offset ? (offset - first) / run.bytes : 0;
           index < count && first + index * run.bytes < end; ++index) {
        const auto at = first + index * run.bytes;
        put_clipped(memory, at - offset, source.bits(run, at, element * count + index), run.bytes);
      }
    }
  }
}

// Most regions are arrays of floats.
bool fill_floats(const Region& region, std::int64_t offset, std::span<std::byte> memory) {
  const auto& runs = region.layout.runs;
  const bool is_of_floats = runs.size() == 1 && runs[0].kind == DeclaredKind::ieee &&
                            runs[0].bytes == 4 && runs[0].count * 4 == region.layout.period;
  if (!is_of_floats || offset % 4 != 0 || memory.size() % 4 != 0) {
    return false;
  }
  const auto& contents = region.contents;
  for (std::size_t at = 0; at < memory.size(); at += 4) {
    const auto value = static_cast<float>(real_from(contents, scramble(region.salt, offset + at)));
    std::memcpy(&memory[at], &value, 4);
  }
  return true;
}

bool has_gaps(const Layout& layout) {
  return layout.runs.size() != 1 || layout.runs[0].count * layout.runs[0].bytes != layout.period;
}

void fill_scalars(const Region& region, std::int64_t offset, std::span<std::byte> memory,
                  std::span<const std::uint64_t> addresses) {
  if (fill_floats(region, offset, memory)) {
    return;
  }
  const ScalarSource source(region, addresses);
  if (has_gaps(region.layout)) {
    for (auto at = -floor_remainder(offset, 8); at < std::ssize(memory); at += 8) {
      put_clipped(memory, at, source.untyped(offset + at), 8);
    }
  }
  while (!memory.empty() && !region.layout.runs.empty()) {
    const auto room = region_slot_bytes - floor_remainder(offset, region_slot_bytes);
    const auto bytes = std::min(room, std::ssize(memory));
    fill_runs(region, source, offset, memory.first(bytes));
    memory = memory.subspan(bytes);
    offset += bytes;
  }
}

}  // namespace

std::uint64_t real_bits(double value, DeclaredKind kind, std::uint32_t bytes) {
  const auto single = static_cast<float>(value);
  if (kind == DeclaredKind::bfloat) {
    return std::bit_cast<std::uint32_t>(single) >> 16;
  }
  if (bytes == 2) {
    return half_bits(single);
  }
  return bytes == 4 ? std::bit_cast<std::uint32_t>(single) : std::bit_cast<std::uint64_t>(value);
}

bool may_come_of_guess(const Finding& finding, const KernelLaunch& launch) {
  const bool is_stuck =
      finding.cause == Cause::transaction_count || finding.cause == Cause::endless_wait;
  if (launch.has_guessed_cluster && (is_stuck || finding.cause == Cause::cluster_rank)) {
    return true;
  }
  const bool may_be_of_tile =
      is_stuck || finding.cause == Cause::tensor_map || finding.cause == Cause::shared;
  return std::ranges::any_of(launch.maps, [&](const LaunchMap& map) {
    return map.is_guess && (may_be_of_tile || map.may_overrun ||
                            is_in(launch.regions[map.region].name, finding.variables));
  });
}

bool may_hold_floats(const Layout& layout) {
  return layout.runs.empty() || std::ranges::any_of(layout.runs, is_real, &ScalarRun::kind);
}

const ScalarRun* run_at(const Region& region, std::int64_t offset) {
  const auto period = static_cast<std::int64_t>(region.layout.period);
  const std::uint64_t inside = floor_remainder(offset - slot_start(region, offset), period);
  for (const auto& run : region.layout.runs) {
    if (inside - run.offset < run.count * run.bytes) {
      return &run;
    }
  }
  return nullptr;
}

bool is_padding(const Region& region, std::int64_t offset) {
  if (region.padding.empty()) {
    return false;
  }
  const auto in_slot = region.has_slots ? offset % region_slot_bytes : offset;
  return region.padding[floor_remainder(in_slot, std::ssize(region.padding))];
}

void fill_listed(const FixedBytes& listed, std::int64_t offset, std::span<std::byte> memory,
                 std::span<const std::uint64_t> addresses) {
  assert(offset >= 0 && offset % 8 == 0);
  for (std::int64_t at = 0; at < std::ssize(memory); at += 8) {
    const std::size_t word = (offset + at) / 8;
    auto bits = word < listed.words.size() ? listed.words[word] : 0;
    const auto pointer = std::ranges::lower_bound(listed.pointers, word, {}, &FixedPointer::word);
    if (pointer != listed.pointers.end() && pointer->word == word) {
      bits = addresses[pointer->buffer] + pointer->offset;
    }
    put_clipped(memory, at, bits, 8);
  }
}

void fill_region(const Region& region, std::int64_t offset, std::span<std::byte> memory,
                 std::span<const std::uint64_t> addresses) {
  assert(region.layout.period > 0);
  if (region.listed != nullptr) {
    // Past its words a variable keeps its initialiser, as it does under cudaMemcpyToSymbol.
    const auto rest = std::max<std::int64_t>(8 * std::ssize(region.listed->words) - offset, 0);
    const auto bytes = region.is_variable ? std::min(rest, std::ssize(memory)) : std::ssize(memory);
    fill_listed(*region.listed, offset, memory.first(bytes), addresses);
    return;
  }
  fill_scalars(region, offset, memory, addresses);
  for (const auto& held : region.maps) {
    fill_held_map(held, offset, memory, addresses);
  }
}

}  // namespace twinptx::launches
