// What a kernel's pointers lead to, given the casts in its body and its callees. A `void*` that is
// only ever cast to `float*` leads to floats, and a `float*` that is also cast to `int*` leads to
// nothing certain.
#pragma once

#include <vector>

#include "source/type_reader.h"

namespace twinptx::source {

// `kernel` is a definition.
std::vector<TypeId> parameter_types(const Libclang& api, CXCursor kernel, TypeReader& reader,
                                    DeclaredTypes& table);

}  // namespace twinptx::source
