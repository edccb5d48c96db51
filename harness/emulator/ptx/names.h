// The front end speaks of these on most lines.
#pragma once

#include "ptx/mnemonic.h"

namespace twinptx::emulator {

using ptx::Modifier;
using ptx::Modifiers;
using ptx::Opcode;
using ptx::StateSpace;
using ptx::Type;

}  // namespace twinptx::emulator
