// Follows a kernel's parameters through its body and the user's functions that it calls, and lists
// the casts of the pointers that come from them. The order of statements is not regarded.
#pragma once

#include <vector>

#include "source/type_reader.h"

namespace twinptx::source {

// A type through which the body can write to what a parameter leads to.
struct PointerView {
  TypeId element = unknown_type;
  TypeId source = unknown_type;  // what the pointer led to before the cast
  bool is_const = false;
  bool is_at_start = true;  // no offset was added before the cast
  // It was taken from a struct or an array, and so may be another of the pointers there.
  bool was_held = false;
};

struct ParameterUses {
  std::vector<PointerView> views;
  bool has_plain_use = false;
};

// One for each of `parameters`. `reader` adds its types to `table`.
std::vector<ParameterUses> parameter_uses(const Libclang& api, CXCursor kernel,
                                          const std::vector<CXCursor>& parameters,
                                          TypeReader& reader, const DeclaredTypes& table);

}  // namespace twinptx::source
