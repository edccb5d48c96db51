#include "emulator/semantics/textures/surfaces.h"

#include "emulator/core/faults.h"
#include "emulator/semantics/atomic.h"
#include "emulator/semantics/memory/atomic_access.h"
#include "emulator/semantics/textures/sampling.h"
#include "model/findings/textures.h"

namespace twinptx::emulator::semantics {
namespace {

using SurfacePlace = std::array<S64, 3>;  // x in bytes, y, and the slice or the layer

// An instruction for planes also reaches the slices of a volume and the faces of a cube.
bool reaches_surface(Geometry asked, Geometry held) {
  const auto axes = axes_of(asked);
  return axes == axes_of(held) || (axes == 2 && held == Geometry::volume);
}

// The lanes of one instruction that name one surface.
class SurfaceLanes {
 public:
  SurfaceLanes(const SurfaceAccess& access, const Texture& surface, Warp& warp, const Word* frame,
               Mask lanes)
      : access_(access),
        surface_(surface),
        level_(surface.levels.front()),
        warp_(warp),
        site_(site_for(access.sites, bytes_of_lane())) {
    if (!reaches_surface(access.geometry, surface.geometry)) {
      report_other_geometry(warp, first_lane(lanes), access.geometry, surface);
      return;
    }
    for_each_lane(lanes, [&](unsigned lane) { locate_lane(place_of(frame, lane), lane); });
  }

  // Those whose access is made.
  [[nodiscard]] Mask inside() const { return inside_; }
  [[nodiscard]] Address address(unsigned lane) const { return addresses_[lane]; }

  void move(std::array<TexelBytes, warp_size>& bytes) const {
    if (inside_ != 0) {
      const LaneAddresses addresses(inside_, [&](unsigned lane) { return addresses_[lane]; });
      LaneBytes(bytes.data(), sizeof(TexelBytes), site_).move(warp_, inside_, addresses);
    }
  }

 private:
  [[nodiscard]] unsigned bytes_of_lane() const {
    if (access_.is_formatted && !access_.sites.front()->reads) {
      return surface_.format.bytes();
    }
    return static_cast<unsigned>(access_.values.size()) * access_.value_bytes;
  }

  [[nodiscard]] SurfacePlace size() const {
    return {S64{level_.size[0]} * surface_.format.bytes(), level_.size[1], level_.size[2]};
  }

  // Only 16 bits of a layer count.
  [[nodiscard]] SurfacePlace place_of(const Word* frame, unsigned lane) const {
    SurfacePlace place{};
    for (unsigned axis = 0; axis < axes_of(access_.geometry); ++axis) {
      place[axis] = static_cast<S32>(frame[access_.coordinates[axis] + lane]);
    }
    if (is_layered(access_.geometry)) {
      place[2] = frame[access_.layer + lane] & 0xffff;
    }
    if (access_.is_formatted) {
      place[0] *= site_.bytes;
    }
    return place;
  }

  // An access may be wider or narrower than a texel, and must end within its row.
  void locate_lane(const SurfacePlace& place, unsigned lane) {
    const S64 bytes = site_.bytes;
    if (place[0] % bytes != 0) {
      stop_at(place, lane, true);
    }
    const auto [row_bytes, height, depth] = size();
    const SurfacePlace last{(row_bytes / bytes - 1) * bytes, height - 1, depth - 1};
    SurfacePlace nearest{};
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      nearest[axis] = std::max<S64>(std::min(place[axis], last[axis]), 0);
    }
    if (last[0] >= 0 && (nearest == place || access_.boundary == Boundary::clamp)) {
      addresses_[lane] = level_.row(nearest[1], nearest[2]) + nearest[0];
      inside_ |= lane_bit(lane);
    } else if (access_.boundary == Boundary::trap) {
      stop_at(place, lane, false);
    }
  }

  [[noreturn]] void stop_at(const SurfacePlace& place, unsigned lane, bool is_misaligned) const {
    findings::InvalidSurfaceAccess invalid{.access = access_of(warp_, lane, site_),
                                           .is_misaligned = is_misaligned};
    for (unsigned axis = 0; axis < place.size(); ++axis) {
      if (axis < axes_of(access_.geometry) || (axis == 2 && is_layered(access_.geometry))) {
        invalid.place.push_back(place[axis]);
        invalid.size.push_back(size()[axis]);
      }
    }
    stop_launch(warp_, is_misaligned ? Fault::misaligned_address : Fault::illegal_address,
                {.rule = is_misaligned ? Rule::misaligned : Rule::out_of_bounds,
                 .cause = Cause::surface,
                 .values = std::move(invalid)});
  }

  const SurfaceAccess& access_;
  const Texture& surface_;
  const TextureLevel& level_;
  Warp& warp_;
  const Site& site_;
  Mask inside_ = 0;
  std::array<Address, warp_size> addresses_{};
};

TexelBytes stored_bytes(const SurfaceAccess& access, const Texture& surface, const Word* frame,
                        unsigned lane) {
  if (access.is_formatted) {
    Channels channels{};
    std::ranges::transform(access.values, channels.begin(),
                           [&](Slot slot) { return frame[slot + lane]; });
    return formatted_texel(surface.format, channels);
  }
  TexelBytes bytes{};
  const auto each = access.value_bytes;
  for (std::size_t at = 0; at < access.values.size(); ++at) {
    const U64 value = each == 8 ? read_lane<U64>(frame, access.values[at], lane)
                                : frame[access.values[at] + lane];
    std::memcpy(&bytes[at * each], &value, each);
  }
  return bytes;
}

template <class Unsigned>
AtomicFunction reduction_function(SurfaceReduction reduction, bool is_signed) {
  using Signed = std::make_signed_t<Unsigned>;
  switch (reduction) {
    case SurfaceReduction::add:
      return atomic::add<Unsigned>;
    case SurfaceReduction::min:
      return is_signed ? atomic::min<Signed> : atomic::min<Unsigned>;
    case SurfaceReduction::max:
      return is_signed ? atomic::max<Signed> : atomic::max<Unsigned>;
    case SurfaceReduction::bit_and:
      return atomic::bit_and;
    case SurfaceReduction::bit_or:
      break;
  }
  return atomic::bit_or;
}

Action reduction_at(const SurfaceAccess& access, Slot addresses, bool is_signed) {
  const auto function = access.value_bytes == 8 ? reduction_function<U64> : reduction_function<U32>;
  return atomic_action({.pointer = {.base = AddressOperand::Base::row64, .slot = addresses},
                        .site = &site_for(access.sites, access.value_bytes),
                        .function = function(access.reduction, is_signed),
                        .bytes = access.value_bytes,
                        .elements = {{.b = access.values.front(), .c = access.values.front()}}});
}

}  // namespace

Action surface_load_action(const SurfaceAccess& access) {
  return [access](Warp& warp, Word* frame, Mask mask) {
    std::array<TexelBytes, warp_size> bytes{};
    for_each_object(warp, frame, access.handle, mask, [&](const Texture& surface, Mask lanes) {
      SurfaceLanes(access, surface, warp, frame, lanes).move(bytes);
    });
    const auto each = access.value_bytes;
    for (std::size_t at = 0; at < access.values.size(); ++at) {
      for_each_lane(mask, [&](unsigned lane) {
        U64 value = 0;
        std::memcpy(&value, &bytes[lane][at * each], each);
        fill_row(frame, access.values[at], lane_bit(lane), value, each == 8);
      });
    }
  };
}

Action surface_store_action(const SurfaceAccess& access) {
  return [access](Warp& warp, Word* frame, Mask mask) {
    for_each_object(warp, frame, access.handle, mask, [&](const Texture& surface, Mask lanes) {
      std::array<TexelBytes, warp_size> bytes{};
      for_each_lane(
          lanes, [&](unsigned lane) { bytes[lane] = stored_bytes(access, surface, frame, lane); });
      SurfaceLanes(access, surface, warp, frame, lanes).move(bytes);
    });
  };
}

Action surface_reduction_action(const SurfaceAccess& access, Slot addresses) {
  const std::array by_sign{reduction_at(access, addresses, false),
                           reduction_at(access, addresses, true)};
  return [access, addresses, by_sign](Warp& warp, Word* frame, Mask mask) {
    for_each_object(warp, frame, access.handle, mask, [&](const Texture& surface, Mask lanes) {
      const SurfaceLanes located(access, surface, warp, frame, lanes);
      write_row<Address>(frame, addresses, located.inside(),
                         [&](unsigned lane) { return located.address(lane); });
      const bool is_signed = access.is_formatted
                                 ? surface.format.kind == ChannelKind::signed_integer
                                 : access.is_signed;
      by_sign[is_signed ? 1 : 0](warp, frame, located.inside());
    });
  };
}

}  // namespace twinptx::emulator::semantics
