// What the decoder needs to know about a function as a whole.
#pragma once

#include <vector>

#include "model/control_flow.h"
#include "ptx/module.h"

namespace twinptx::emulator {

// The reachable blocks, each after those that lead to it except by a loop's back edge, and with
// every loop in one piece. Compilers often move a block to the end of the function instead.
std::vector<std::size_t> reconvergent_order(const ControlFlow& flow);

// By register: whether its value can reach a guard, a call or the function's result.
std::vector<bool> tested_registers(const ptx::Function& function);

}  // namespace twinptx::emulator
