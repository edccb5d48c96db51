// The listings that diffs and goldens are made of.
#pragma once

#include <utility>
#include <vector>

#include "model/listing.h"
#include "project/compilation.h"
#include "ptx/listing.h"

namespace twinptx::project {

// `kernel` is an index in cubin.kernels. Throws if the compilation has no PTX for it.
Listing ptx_listing(const Compilation& compilation, std::size_t kernel, ptx::Numbering numbering);

// Which compilations to compare: each with its twin of the base commit if there is one, and else
// each with the first, or with the first of its own compiler.
std::vector<std::pair<std::size_t, std::size_t>> sides_to_diff(const Compilations& compilations,
                                                               bool same_family_only);

}  // namespace twinptx::project
