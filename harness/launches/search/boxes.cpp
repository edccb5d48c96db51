#include "launches/search/boxes.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace twinptx::launches {
namespace {

using emulator::TensorType;

class BoxChooser {
 public:
  BoxChooser(const StatedMap& stated, const TileUse& use) : stated_(stated), use_(use) {}

  // `doubt` is how unlikely the map's type is.
  void try_type(emulator::TensorMap map, std::uint64_t bytes, double doubt) {
    if (bytes % element_bytes(map.type) == 0) {
      try_sizes(map, 0, bytes / element_bytes(map.type), doubt);
    }
  }

  std::optional<emulator::TensorMap> best;

 private:
  // With no step to go by, rows have 256 bytes and the second dimension takes the rest.
  [[nodiscard]] double doubt_of(const emulator::TensorMap& map, unsigned dimension) const {
    const double size = map.box[dimension];
    if (const auto step = static_cast<double>(use_.steps[dimension]); step != 0) {
      return 2 * std::fabs(std::log2(size / step));
    }
    if (dimension == 0) {
      return std::fabs(std::log2(size * element_bytes(map.type) / 256)) / 16;
    }
    return dimension == 1 ? 0 : std::log2(size) / 4;
  }

  [[nodiscard]] bool is_allowed(unsigned dimension, std::int64_t size) const {
    if (!stated_.box.empty()) {
      return std::cmp_equal(size, stated_.box[dimension]);
    }
    return use_.is_loaded || use_.steps[dimension] == 0 || size <= use_.steps[dimension];
  }

  void try_sizes(emulator::TensorMap& map, unsigned dimension, std::uint64_t elements,
                 double doubt) {
    if (best && doubt >= least_doubt_) {
      return;
    }
    if (dimension == map.rank) {
      if (elements == 1 && encode_tensor_map(map)) {
        best = map;
        least_doubt_ = doubt;
      }
      return;
    }
    for (std::uint32_t size = 1; size <= std::min<std::uint64_t>(elements, 256); ++size) {
      if (elements % size == 0 && is_allowed(dimension, size)) {
        map.box[dimension] = size;
        try_sizes(map, dimension + 1, elements / size, doubt + doubt_of(map, dimension));
      }
    }
  }

  const StatedMap& stated_;
  const TileUse& use_;
  double least_doubt_ = 0;
};

// Empty unless each has its room, and gets whole pieces of 16 bytes.
std::vector<std::uint64_t> share_by_room(std::uint64_t bytes, const std::vector<TileUse>& uses) {
  std::uint64_t all_room = 0;
  for (const auto& use : uses) {
    if (!use.room_bytes) {
      return {};
    }
    all_room += *use.room_bytes * use.miscounted_copies;
  }
  std::vector<std::uint64_t> shares;
  for (const auto& use : uses) {
    const auto scaled = bytes * use.room_bytes.value_or(0);
    if (scaled % (16 * all_room) != 0) {
      return {};
    }
    shares.push_back(scaled / all_room);
  }
  return shares;
}

// The largest part of the room that leaves something for the others.
std::uint64_t stage_of_room(std::uint64_t room, std::uint64_t copies, std::uint64_t bytes) {
  constexpr std::uint64_t most_stages = 16;
  for (std::uint64_t stages = 1; stages <= most_stages; ++stages) {
    if (room % (16 * stages) == 0 && room / stages * copies < bytes) {
      return room / stages;
    }
  }
  return 0;
}

}  // namespace

std::optional<emulator::TensorMap> with_box_of(std::uint64_t bytes, emulator::TensorMap map,
                                               const StatedMap& stated, const TileUse& use) {
  constexpr double doubt_of_other_type = 0.5;
  BoxChooser chooser(stated, use);
  chooser.try_type(map, bytes, 0);
  for (const auto other : {TensorType::f32, TensorType::f16, TensorType::f64, TensorType::u8}) {
    if (!stated.type) {
      map.type = other;
      chooser.try_type(map, bytes, doubt_of_other_type);
    }
  }
  return chooser.best;
}

std::vector<std::uint64_t> share_bytes(std::uint64_t bytes, const std::vector<TileUse>& uses) {
  if (auto shares = share_by_room(bytes, uses); !shares.empty()) {
    return shares;
  }
  std::vector<std::size_t> order(uses.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t at) { return uses[at].room_bytes.value_or(~0ULL); });
  std::vector<std::uint64_t> shares(uses.size());
  for (std::size_t done = 0; done < order.size(); ++done) {
    const auto& use = uses[order[done]];
    const auto copies = static_cast<std::uint64_t>(use.miscounted_copies);
    auto& share = shares[order[done]];
    share = bytes / copies / (order.size() - done);
    if (use.room_bytes && done + 1 < order.size()) {
      share = stage_of_room(*use.room_bytes, copies, bytes);
    }
    bytes -= share * copies;
  }
  return shares;
}

}  // namespace twinptx::launches
