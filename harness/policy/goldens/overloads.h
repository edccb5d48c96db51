// A kernel goes by its parameters too once it has an overload, so `k` may have become `k(float*)`.
#pragma once

#include "policy/goldens/store.h"

namespace twinptx::policy {

// Renames such kernels in `golden`, which was read from `key`. One is known by having its listing.
void follow_overloads(const fs::path& folder, const golden::Key& key, const golden::Golden& now,
                      golden::Golden& golden);

}  // namespace twinptx::policy
