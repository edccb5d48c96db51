// From the handles in a warp's lanes to texture and surface objects, and what can be asked of one.
#pragma once

#include "emulator/core/access.h"
#include "emulator/textures.h"

namespace twinptx::emulator::semantics {

struct HandleOperand {
  Slot slot = 0;
  bool is_wide = false;
  TextureUse use;

  [[nodiscard]] std::uint64_t of(const Word* frame, unsigned lane) const {
    return is_wide ? read_lane<std::uint64_t>(frame, slot, lane) : frame[slot + lane];
  }
  // Those of `lanes` that have the handle of the first.
  [[nodiscard]] Mask lanes_like_first(const Word* frame, Mask lanes) const;
};

// Ends the launch unless the lane's handle is that of a live object of the right kind.
const Texture& object_of(Warp& warp, const Word* frame, const HandleOperand& handle, unsigned lane);

// For an instruction that cannot reach an object of that shape. A GPU gives no error for it.
void report_other_geometry(Warp& warp, unsigned lane, Geometry asked, const Texture& object);

// Calls visit(object, lanes) for each object that some of the lanes name.
template <class Visit>
void for_each_object(Warp& warp, const Word* frame, const HandleOperand& handle, Mask lanes,
                     const Visit& visit) {
  while (lanes != 0) {
    const auto alike = handle.lanes_like_first(frame, lanes);
    visit(object_of(warp, frame, handle, first_lane(lanes)), alike);
    lanes &= ~alike;
  }
}

// An instruction's accesses have the size of a texel, which only the object tells. So it has a site
// for each size: 1, 2, 4, 8 and 16 bytes.
using SitesBySize = std::array<const Site*, 5>;

inline const Site& site_for(const SitesBySize& sites, unsigned bytes) {
  return *sites.at(std::countr_zero(bytes));
}

struct SizeQuery {
  HandleOperand handle;
  Slot level = 0;
  std::array<std::optional<Slot>, 3> results;  // the width, the height and the depth
};

Action size_query_action(const SizeQuery& query);

}  // namespace twinptx::emulator::semantics
