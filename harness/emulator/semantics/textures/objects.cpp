#include "emulator/semantics/textures/objects.h"

#include "emulator/core/faults.h"
#include "emulator/semantics/textures/sampling.h"
#include "model/findings/textures.h"

namespace twinptx::emulator::semantics {
namespace {

using HandleProblem = findings::InvalidTextureHandle::Problem;

[[noreturn]] void stop_at_bad_handle(Warp& warp, unsigned lane, std::uint64_t handle,
                                     const TextureUse& use, HandleProblem problem) {
  const bool wants_surface = use.surface_bytes != 0;
  stop_launch(warp, Fault::illegal_address,
              {.rule = Rule::out_of_bounds,
               .cause = wants_surface ? Cause::surface : Cause::texture,
               .values = findings::InvalidTextureHandle{
                   thread_of(warp, lane), static_cast<Word>(handle), wants_surface, problem}});
}

}  // namespace

Mask HandleOperand::lanes_like_first(const Word* frame, Mask lanes) const {
  const auto first = of(frame, first_lane(lanes));
  if (is_wide) {
    return lanes_holding<std::uint64_t>(frame, slot, lanes, first);
  }
  return lanes_holding<Word>(frame, slot, lanes, static_cast<Word>(first));
}

const Texture& object_of(Warp& warp, const Word* frame, const HandleOperand& handle,
                         unsigned lane) {
  static const Textures none;
  const auto* const given = warp.grid->launch.textures;
  const auto& textures = given != nullptr ? *given : none;
  const auto value = handle.of(frame, lane);
  const auto& use = handle.use;
  const auto found = textures.objects.find(static_cast<Word>(value));
  if (found == textures.objects.end()) {
    if (textures.on_unknown) {
      textures.on_unknown(value, use);
    }
    stop_at_bad_handle(warp, lane, value, use, HandleProblem::unknown);
  }
  const auto& object = found->second;
  if (object.is_destroyed) {
    stop_at_bad_handle(warp, lane, value, use, HandleProblem::destroyed);
  }
  if (!use.is_query && object.is_surface != (use.surface_bytes != 0)) {
    stop_at_bad_handle(warp, lane, value, use, HandleProblem::other_kind);
  }
  return object;
}

void report_other_geometry(Warp& warp, unsigned lane, Geometry asked, const Texture& object) {
  report(warp, Rule::out_of_bounds, Severity::warning, *warp.pc->site, [&] {
    return Finding{.cause = object.is_surface ? Cause::surface : Cause::texture,
                   .values = findings::OtherGeometry{thread_of(warp, lane), asked, object.geometry,
                                                     object.is_surface, object.is_buffer}};
  });
}

Action size_query_action(const SizeQuery& query) {
  return [query](Warp& warp, Word* frame, Mask mask) {
    for_each_lane(mask, [&](unsigned lane) {
      const auto size =
          queried_size(object_of(warp, frame, query.handle, lane), frame[query.level + lane]);
      for (std::size_t axis = 0; axis < size.size(); ++axis) {
        if (const auto result = query.results[axis]) {
          frame[*result + lane] = size[axis];
        }
      }
    });
  };
}

}  // namespace twinptx::emulator::semantics
