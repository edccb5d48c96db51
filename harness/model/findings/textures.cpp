#include "model/findings/textures.h"

#include "support/text.h"

namespace twinptx::findings {

Sentences describe(const InvalidTextureHandle& invalid) {
  const auto* const wanted = invalid.wants_surface ? "surface" : "texture";
  const auto* const name = invalid.wants_surface ? "Surface" : "Texture";
  const auto thread = phrase(invalid.thread);
  switch (invalid.problem) {
    case InvalidTextureHandle::Problem::destroyed:
      return {.message = fmt::format("{} uses a {} object that has been destroyed", thread, wanted),
              .hint = fmt::format("call cudaDestroy{}Object only after its last use", name)};
    case InvalidTextureHandle::Problem::other_kind:
      return {.message = fmt::format("{} uses a {} object as a {}", thread,
                                     invalid.wants_surface ? "texture" : "surface", wanted),
              .hint = fmt::format("pass a handle from cudaCreate{}Object", name)};
    case InvalidTextureHandle::Problem::unknown:
      break;
  }
  return {.message = fmt::format("{} uses {:#x} as a {} object, and there is no such object",
                                 thread, invalid.handle, wanted),
          .hint = fmt::format("check the status of cudaCreate{}Object, and pass its handle", name)};
}

Sentences describe(const OtherGeometry& other) {
  constexpr std::array names{
      "1D", "2D", "3D", "layered 1D", "layered 2D", "cubemap", "layered cubemap"};
  const auto* const asked = names.at(static_cast<std::size_t>(other.asked));
  const auto* const held = names.at(static_cast<std::size_t>(other.held));
  if (other.is_buffer) {
    return {.message =
                phrase(other.thread) + " samples a texture over linear memory, which gives zeros",
            .hint = "use tex1Dfetch, or put the data in an array"};
  }
  if (other.asked == other.held) {
    return {.message = phrase(other.thread) + " uses tex1Dfetch on an array, which gives zeros",
            .hint = "use tex1D, or make the texture over linear memory"};
  }
  return {.message = fmt::format("{} takes a {} {} for a {} one, and so reaches nothing",
                                 phrase(other.thread), held,
                                 other.is_surface ? "surface" : "texture", asked),
          .hint = "use the function for the shape of the array"};
}

Sentences describe(const InvalidSurfaceAccess& invalid) {
  const auto access =
      fmt::format("{} at ({}) of a surface", phrase(invalid.access), join(invalid.place, ", "));
  if (invalid.is_misaligned) {
    return {.message = fmt::format("{}, and x is no multiple of {}", access, invalid.access.bytes),
            .hint = "x counts bytes: multiply it by the size of the element"};
  }
  return {.message = fmt::format("{} whose size is ({}), with x in bytes", access,
                                 join(invalid.size, ", ")),
          .hint =
              "check the coordinates against the size of the array, or pass "
              "cudaBoundaryModeZero or cudaBoundaryModeClamp"};
}

}  // namespace twinptx::findings
