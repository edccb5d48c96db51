// The listings that diffs and goldens are made of.
#pragma once

#include <utility>
#include <vector>

#include "model/listing.h"
#include "pipeline/pairing.h"
#include "pipeline/targets.h"
#include "ptx/listing.h"

namespace twinptx::pipeline {

// `kernel` is an index in kernels(). Throws if the evaluation has no PTX for it.
Listing ptx_listing(const Evaluation& evaluation, std::size_t kernel, ptx::Numbering numbering);

// Between two builds by one compiler, the verdict says whether anything changed at all. Across
// compilers it would always be "changed".
std::vector<KernelDiff> same_family_verdicts(const EvaluatedTarget& target,
                                             const std::vector<Pairing>& pairings);

// Which sides to compare: each with its twin of the base commit if there is one, and else
// each with the first, or with the first of its own compiler.
std::vector<std::pair<std::size_t, std::size_t>> sides_to_diff(const std::vector<Evaluation>& sides,
                                                               bool same_family_only);

}  // namespace twinptx::pipeline
