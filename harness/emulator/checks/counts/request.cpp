#include "emulator/checks/counts/request.h"

#include <algorithm>
#include <cassert>

namespace twinptx::emulator::counting {
namespace {

constexpr unsigned word_bytes = 4;
constexpr unsigned bank_count = line_bytes / word_bytes;

// How many different values the lanes have.
template <class ValueOf>
unsigned count_distinct(Mask lanes, const ValueOf& value_of) {
  std::array<std::uint64_t, warp_size> values;
  auto* end = values.data();
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint64_t value = value_of(lane);
    if (end == values.data() || (end[-1] != value && std::find(values.data(), end, value) == end)) {
      *end++ = value;
    }
  });
  return static_cast<unsigned>(end - values.data());
}

// A wavefront carries 128 bytes, so the lanes of a wide access take turns in phases.
unsigned phase_lanes(const Request& request) {
  return line_bytes / std::max(request.bytes, word_bytes);
}

template <class Count>
unsigned sum_over_phases(Mask lanes, unsigned size, const Count& count) {
  unsigned sum = 0;
  for (unsigned first = 0; first < warp_size; first += size) {
    if (const Mask phase = lanes & (all_lanes >> (warp_size - size) << first); phase != 0) {
      sum += count(phase);
    }
  }
  return sum;
}

// The most words that the lanes want of one bank. With `shares`, lanes with one word count once.
unsigned conflict_degree(const Request& request, Mask lanes, bool shares) {
  const int unit_bits = std::countr_zero(std::max(request.bytes, word_bytes));
  const unsigned last_bank = (line_bytes >> unit_bits) - 1;
  std::array<Mask, bank_count> users{};
  for_each_lane(lanes, [&](unsigned lane) {
    users[request.addresses[lane] >> unit_bits & last_bank] |= lane_bit(lane);
  });
  const auto unit_of = [&](unsigned lane) { return request.addresses[lane] >> unit_bits; };
  unsigned degree = 1;
  for (const Mask of_bank : users) {
    if ((of_bank & (of_bank - 1)) != 0) {
      const unsigned turns = shares ? count_distinct(of_bank, unit_of) : std::popcount(of_bank);
      degree = std::max(degree, turns);
    }
  }
  return degree;
}

// Whether each lane has the address of the lane that is 1 away, or each that of the lane 2 away.
bool has_paired_lanes(const Request& request) {
  return std::ranges::any_of(std::array{1U, 2U}, [&](unsigned distance) {
    bool is_paired = true;
    for_each_lane(request.lanes, [&](unsigned lane) {
      const auto partner = lane ^ distance;
      is_paired &= (request.lanes & lane_bit(partner)) == 0 ||
                   request.addresses[partner] == request.addresses[lane];
    });
    return is_paired;
  });
}

// Two phases of a wide load become one if its lanes are paired and that gives no conflict.
unsigned load_wavefronts(const Request& request) {
  const auto degree = [&](Mask lanes) { return conflict_degree(request, lanes, true); };
  const auto size = phase_lanes(request);
  if (size == warp_size || !has_paired_lanes(request)) {
    return sum_over_phases(request.lanes, size, degree);
  }
  return sum_over_phases(request.lanes, 2 * size, [&](Mask lanes) {
    return degree(lanes) == 1 ? 1 : sum_over_phases(lanes, size, degree);
  });
}

unsigned passes_of(InstructionKind kind) {
  return kind == InstructionKind::swap || kind == InstructionKind::spinning_swap ? 2 : 1;
}

}  // namespace

bool Request::is_uniform() const { return distinct_addresses(*this) == 1; }

unsigned LinePart::sectors() const {
  return line_sectors - static_cast<unsigned>(std::ranges::count(bytes, 0U));
}

LineParts::LineParts(const Request& request) {
  assert(request.bytes >= 1 && request.bytes <= sector_bytes);
  const std::uint32_t lane_bytes = ~0U >> (sector_bytes - request.bytes);
  LinePart* part = nullptr;
  for_each_lane(request.lanes, [&](unsigned lane) {
    const auto address = request.addresses[lane];
    const auto line = address / line_bytes;
    if (part == nullptr || part->line != line) {
      part = std::ranges::find(parts_.data(), parts_.data() + size_, line, &LinePart::line);
      if (part == end()) {
        parts_[size_++] = {line};
      }
    }
    part->bytes[address / sector_bytes % line_sectors] |= lane_bytes << address % sector_bytes;
  });
}

LocalTraffic local_traffic(const Request& request) {
  const auto word_of = [&](unsigned lane) { return request.addresses[lane] / word_bytes; };
  const auto words_in = [&](Mask lanes) { return count_distinct(lanes, word_of); };
  const auto words = std::max(request.bytes / word_bytes, 1U);
  return {words * sum_over_phases(request.lanes, sector_bytes / word_bytes, words_in),
          words * words_in(request.lanes)};
}

unsigned shared_wavefronts(const Request& request, InstructionKind kind) {
  if (kind == InstructionKind::load) {
    return load_wavefronts(request);
  }
  if (kind == InstructionKind::spinning_swap) {
    return least_shared_wavefronts(request, kind);
  }
  const bool shares = kind == InstructionKind::store || kind == InstructionKind::matrix_move ||
                      kind == InstructionKind::count_of_lanes;
  return passes_of(kind) * sum_over_phases(request.lanes, phase_lanes(request), [&](Mask lanes) {
           return conflict_degree(request, lanes, shares);
         });
}

unsigned least_shared_wavefronts(const Request& request, InstructionKind kind) {
  return passes_of(kind) *
         sum_over_phases(request.lanes, phase_lanes(request), [](Mask /*lanes*/) { return 1U; });
}

unsigned cache_wavefronts(const Request& request, const LineParts& parts) {
  constexpr unsigned lines_at_once = 4;
  if (parts.size() == 1 && request.bytes <= word_bytes) {
    return 1;
  }
  return std::max(load_wavefronts(request), (parts.size() + lines_at_once - 1) / lines_at_once);
}

// Lanes go together if they copy from one line to one line, and swap their places in it alike.
CopyTraffic bypassing_traffic(const Request& from, const Request& to) {
  const auto way_of = [&](unsigned lane) {
    const auto source = from.addresses[lane];
    const auto target = to.addresses[lane];
    return std::tuple(source / line_bytes, target / line_bytes, (source ^ target) % line_bytes,
                      lane / phase_lanes(to));
  };
  const auto sector_of = [&](unsigned lane) { return from.addresses[lane] / sector_bytes; };
  CopyTraffic traffic;
  for (Mask rest = from.lanes & to.lanes; rest != 0; ++traffic.wavefronts) {
    Mask together = 0;
    for_each_lane(rest, [&](unsigned lane) {
      together |= way_of(lane) == way_of(first_lane(rest)) ? lane_bit(lane) : 0;
    });
    traffic.sectors += count_distinct(together, sector_of);
    rest &= ~together;
  }
  return traffic;
}

unsigned distinct_addresses(const Request& request) {
  return count_distinct(request.lanes, [&](unsigned lane) { return request.addresses[lane]; });
}

unsigned most_colliding_lanes(const Request& request, Address start, unsigned bytes) {
  assert(bytes <= line_bytes);
  std::array<std::uint8_t, line_bytes> lanes_at{};
  unsigned most = 0;
  for_each_lane(request.lanes, [&](unsigned lane) {
    if (const auto offset = request.addresses[lane] - start; offset < bytes) {
      most = std::max<unsigned>(most, ++lanes_at[offset]);
    }
  });
  return most;
}

}  // namespace twinptx::emulator::counting
