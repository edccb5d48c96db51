// One instruction, from its line in nvdisasm's text:
//
//   /*0040*/   @P0 LDG.E.128 R4, desc[UR4][R2.64+0x10] ;
//   /*00c0*/       BRX R4 -0xd0   (*"BRANCH_TARGETS .L_x_1,.L_x_2"*);
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sass/mnemonic.h"
#include "sass/operand.h"

namespace twinptx::sass {

struct Instruction : Mnemonic {
  std::uint64_t address = 0;  // in bytes, from the start of its section
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::vector<std::string_view> branch_targets;  // the labels of an indirect branch
  int location = -1;                             // in Section::locations
};

// The result views `line`.
Instruction parse_instruction(std::string_view line);

// Whether its guard is "@!PT". ptxas pads with such loads.
bool never_runs(const Instruction& instruction);

}  // namespace twinptx::sass
