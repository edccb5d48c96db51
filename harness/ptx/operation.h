// Says what a PTX instruction does, in the terms of model/operation.h.
#pragma once

#include "model/operation.h"
#include "ptx/module.h"

namespace twinptx::ptx {

Operation operation_of(const Instruction& instruction);

// Zeros if it names none. wgmma has hundreds such as ".m64n248k16", which share one Modifier.
MatrixShape spelled_shape(const Mnemonic& mnemonic);

}  // namespace twinptx::ptx
