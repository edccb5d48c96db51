// Lowers the text of `nvdisasm -c -g` to one Listing per kernel:
//
//   .section .text.k,"ax",@progbits
//   //## File "0", line 12
//   .L_x_3:
//           /*0040*/   @P0 LDG.E.128 R4, desc[UR4][R2.64+0x10] ;
//
// A callee that was compiled for the kernel follows it in the same section.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/listing.h"

namespace twinptx::sass {

// By symbol. A file name that is a number is looked up in `files`.
std::map<std::string, Listing> parse_disassembly(std::string_view text,
                                                 const std::vector<std::string>& files);

}  // namespace twinptx::sass
