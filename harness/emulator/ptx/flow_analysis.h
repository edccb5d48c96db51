// What the decoder needs to know about a function as a whole.
#pragma once

#include <vector>

#include "emulator/ptx/names.h"
#include "model/control_flow.h"
#include "ptx/module.h"

namespace twinptx::emulator {

// The reachable blocks, each after those that lead to it except by a loop's back edge, and with
// every loop in one piece. Compilers often move a block to the end of the function instead.
std::vector<std::size_t> reconvergent_order(const ControlFlow& flow);

struct RegisterUse {
  bool is_read = false;
  bool is_tested = false;  // its value can reach a guard, a barrier, a call or a result
  bool is_polled = false;  // it can decide whether a loop that computes it goes on, or is returned
  // It, or a copy, is what an atom.cas expects whose result is used. See swap_guesses.h.
  bool is_compared = false;
  // False only if no branch can depend on it, except through a store to global or shared memory.
  bool affects_control = false;
};

std::vector<RegisterUse> register_uses(const ptx::Function& function, const ControlFlow& flow);

}  // namespace twinptx::emulator
