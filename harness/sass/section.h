// The text of `nvdisasm -c -g`, which has a section for each kernel:
//
//   .section .text.k,"ax",@progbits
//   //## File "0", line 12
//   .L_x_3:
//           /*0040*/   @P0 LDG.E.128 R4, desc[UR4][R2.64+0x10] ;
//
// A callee that was compiled for the kernel follows it in the same section, after a label
// "$kernel$callee". Every string_view points into the text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/location.h"
#include "sass/instruction.h"

namespace twinptx::sass {

struct Label {
  std::string_view name;
  std::size_t instruction = 0;  // the next one, or the count
};

struct Section {
  std::string_view symbol;
  std::vector<Instruction> instructions;
  std::vector<Label> labels;  // in the order of the text
  std::vector<Location> locations;
};

// The text of each section, for parse_section. One at a time, a large cubin takes little memory.
std::vector<std::string_view> split_sections(std::string_view text);
// A file name that is a number is looked up in `files`. Under `-gi` an instruction has a line for
// each inlined call, and gets the innermost that lies outside the `system_folders`.
Section parse_section(std::string_view text, const std::vector<std::string>& files,
                      const std::vector<std::string>& system_folders = {});

}  // namespace twinptx::sass
