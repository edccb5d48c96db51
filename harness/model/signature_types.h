// What a kernel's mangled name says about its parameters, for when the source cannot be read.
#pragma once

#include <string_view>
#include <vector>

#include "model/declared_types.h"

namespace twinptx {

// Adds the types to `table`. Only pointers to scalars, to CUDA's vectors and to such pointers are
// known. An extern "C" kernel gives no entry at all.
std::vector<TypeId> signature_types(std::string_view kernel_symbol, DeclaredTypes& table);

// The same as the demangler spells them, such as "float const*". None for an `extern "C"` kernel.
std::vector<std::string> spelled_parameters(std::string_view kernel_symbol);

}  // namespace twinptx
