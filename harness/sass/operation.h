// Says what a SASS instruction does, in the terms of model/operation.h.
//
// SASS keeps less than PTX. A memory order has become a fence and a volatile access, a cluster's
// fence one of the device, and ptxas adds and drops warp barriers as it likes, so none is counted.
#pragma once

#include "model/operation.h"
#include "sass/mnemonic.h"

namespace twinptx::sass {

Operation operation_of(const Mnemonic& mnemonic);

// Zeros if it names none.
MatrixShape spelled_shape(const Mnemonic& mnemonic);
// What a wgmma becomes.
bool is_warpgroup_product(const Mnemonic& mnemonic);

}  // namespace twinptx::sass
