#include "emulator/semantics/textures/fetch.h"

#include "emulator/semantics/number_format.h"
#include "support/error.h"

namespace twinptx::emulator::semantics {
namespace {

FetchPoint point_of(const Fetch& fetch, const Word* frame, unsigned lane) {
  FetchPoint point{.layer = fetch.layer.of(frame, lane)};
  const auto count = coordinates_of(fetch.form.geometry);
  for (unsigned axis = 0; axis < count; ++axis) {
    point.coordinates[axis] = frame[fetch.coordinates[axis] + lane];
  }
  for (unsigned axis = 0; axis < point.offsets.size(); ++axis) {
    point.offsets[axis] = fetch.offsets[axis].signed_of(frame, lane);
  }
  if (fetch.form.level == LevelChoice::given) {
    point.level = frame[fetch.level + lane];
  }
  for (unsigned axis = 0; fetch.form.level == LevelChoice::gradients && axis < count; ++axis) {
    point.gradients[0][axis] = frame[fetch.gradients[0][axis] + lane];
    point.gradients[1][axis] = frame[fetch.gradients[1][axis] + lane];
  }
  if (fetch.scales_direction) {
    scale_direction(point);
  }
  return point;
}

// Each lane's first texel, then each lane's second, and so on.
void load_texels(Warp& warp, const Site& site, Mask lanes,
                 std::array<Footprint, warp_size>& footprints) {
  for (unsigned tap = 0; lanes != 0; ++tap) {
    Mask inside = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      if (tap >= footprints[lane].count) {
        lanes &= ~lane_bit(lane);
      } else if (footprints[lane].taps[tap].is_in_memory()) {
        inside |= lane_bit(lane);
      }
    });
    if (inside != 0) {
      const LaneAddresses addresses(
          inside, [&](unsigned lane) { return footprints[lane].taps[tap].address; });
      LaneBytes(footprints[0].taps[tap].bytes.data(), sizeof(Footprint), site)
          .move(warp, inside, addresses);
    }
  }
}

void write_results(const Fetch& fetch, Word* frame, unsigned lane, const Channels& channels) {
  for (unsigned channel = 0; channel < channels.size(); ++channel) {
    const auto slot = fetch.results[channel];
    if (!slot) {
      continue;
    }
    auto value = channels[channel];
    if (fetch.results_are != Fetch::Results::words) {
      value = static_cast<Word>(encode(f16_format, std::bit_cast<float>(value)));
    }
    const bool is_upper_half = fetch.results_are == Fetch::Results::packed_halves && channel > 0 &&
                               std::count(fetch.results.data(), &fetch.results[channel], slot) > 0;
    frame[*slot + lane] = is_upper_half ? frame[*slot + lane] | value << 16 : value;
  }
}

void fetch_from(const Fetch& fetch, const Texture& texture, Warp& warp, Word* frame, Mask lanes) {
  if (!suits(texture, fetch.form)) {
    report_other_geometry(warp, first_lane(lanes), fetch.form.geometry, texture);
    for_each_lane(lanes, [&](unsigned lane) { write_results(fetch, frame, lane, {}); });
    return;
  }
  if (fetch.form.level == LevelChoice::gradients && texture.sampler.anisotropy > 1) {
    throw Error("the emulator does not support anisotropic filtering")
        .hint("set maxAnisotropy to 1, or run this kernel on a GPU");
  }
  std::array<Footprint, warp_size> footprints;
  for_each_lane(lanes, [&](unsigned lane) {
    find_footprint(texture, fetch.form, point_of(fetch, frame, lane), footprints[lane]);
  });
  load_texels(warp, site_for(fetch.sites, texture.format.bytes()), lanes, footprints);
  for_each_lane(lanes, [&](unsigned lane) {
    auto channels = result_of(texture, fetch.form, footprints[lane]);
    if (!footprints[lane].is_exact) {
      warp.worker->status |= fetch.approximation;
      // A trial asks which results depend on this one.
      for (auto& channel : channels) {
        channel ^= warp.worker->perturbation.nudge << 12;
      }
    }
    write_results(fetch, frame, lane, channels);
  });
}

}  // namespace

Action fetch_action(const Fetch& fetch) {
  return [fetch](Warp& warp, Word* frame, Mask mask) {
    for_each_object(warp, frame, fetch.handle, mask, [&](const Texture& texture, Mask lanes) {
      fetch_from(fetch, texture, warp, frame, lanes);
    });
    if (fetch.is_resident) {
      write_predicate(frame, *fetch.is_resident, mask, all_lanes);
    }
  };
}

}  // namespace twinptx::emulator::semantics
