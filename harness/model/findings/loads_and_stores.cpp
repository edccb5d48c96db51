#include "model/findings/loads_and_stores.h"

#include "support/text.h"

namespace twinptx::findings {
namespace {

std::string narrow_access_text(const NarrowAccess& narrow) {
  const auto& access = narrow.access;
  const auto what = fmt::format("{}-bit {} {}", access.bits, name_of(access.space),
                                access.is_store ? "stores" : "loads");
  if (narrow.rival.empty()) {
    return fmt::format("adjacent {} could be {}-bit ones", what, narrow.possible_bits);
  }
  return fmt::format("{} where {} has {}-bit ones", what, narrow.rival, narrow.possible_bits);
}

// " through `p`", or nothing if the pointer has no name.
std::string through_pointers_text(const Strings& pointers) {
  if (pointers.empty()) {
    return "";
  }
  return fmt::format(" through `{}`", join(pointers, "` or `"));
}

}  // namespace

Sentences describe(const NarrowAccesses& accesses) {
  Strings parts;
  for (const auto& narrow : accesses.kinds) {
    parts.push_back(narrow_access_text(narrow));
  }
  return {.message = join(parts, "; "),
          .hint =
              "load the whole value once into a local of an aligned vector type (float4, "
              "int4), work on that, and store it member by member with make_float4 or the like"};
}

Sentences describe(const GenericAccesses& accesses) {
  return {.message = fmt::format(
              "accesses{} are generic: the compiler cannot tell global from shared memory",
              through_pointers_text(accesses.pointers)),
          .hint =
              "derive the pointer from a kernel parameter or a __shared__ array by pointer "
              "arithmetic, not through an integer or a table of pointers"};
}

Sentences describe(const LostReadonlyLoads& loads) {
  return {.message = fmt::format("loads{} miss the read-only path that {} takes",
                                 through_pointers_text(loads.pointers), loads.rival),
          .hint =
              "put const and __restrict__ on the kernel's own pointer parameter and load into "
              "a value, or call __ldg"};
}

}  // namespace twinptx::findings
