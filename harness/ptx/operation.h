// Says what a PTX instruction does, in the terms of model/operation.h.
#pragma once

#include "model/operation.h"
#include "ptx/module.h"

namespace twinptx::ptx {

Operation operation_of(const Instruction& instruction);

}  // namespace twinptx::ptx
