// The function of each TWINPTX_DERIVED row of facts.def. Other code calls fact_value.
#pragma once

#include "model/facts.h"

namespace twinptx {

#define TWINPTX_DERIVED(name, ...) Figure derive_##name(const KernelFacts& facts);
#include "model/facts.def"

}  // namespace twinptx
