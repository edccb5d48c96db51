// Which findings have one cause. A struct that is copied through memory, for one, gives local
// memory, narrow accesses and generic addresses at once.
#pragma once

#include <span>

#include "model/finding.h"

namespace twinptx::cost {

// The findings are those of one kernel under one variant. Gives each that is about speed its
// `group`, which is the same wherever the cause is: in other instances, variants and architectures.
void assign_groups(std::span<Finding* const> findings);

}  // namespace twinptx::cost
