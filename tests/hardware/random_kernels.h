// Random kernels in PTX whose results are defined: they have no race, no NaN whose bits show, no
// product that ptxas may fuse, and no division by zero. So their PTX, their SASS and a GPU must
// agree.
//
// A kernel is a tree of statements over a few registers of each type: arithmetic, branches, loops,
// switches, calls, accesses to every kind of memory, atomics, barriers and warp operations.
#pragma once

#include <set>

#include "hardware/probe.h"

namespace twinptx::hardware {

inline constexpr std::size_t kernels_per_batch = 25;

struct RandomKernel {
  Batch batch;                 // with one probe
  std::size_t statements = 0;  // counting those that were left out
};

// Leaving out a statement, by its number, changes none of the others.
RandomKernel random_kernel(std::size_t seed, const std::set<std::size_t>& left_out = {});

Batch random_batch(const std::vector<std::size_t>& seeds);

// Batch n has the seeds from kernels_per_batch * n on. This is the level of ptxas for it: 3 for
// seven in ten, and each of the others for one.
int level_of_batch(std::size_t number);

std::uint64_t digest_of(const std::vector<std::uint64_t>& outputs);

}  // namespace twinptx::hardware
