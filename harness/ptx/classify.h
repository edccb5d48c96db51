// What a listing says of an instruction, so that its readers need know no opcode.
#pragma once

#include <string>

#include "model/listing.h"
#include "ptx/module.h"

namespace twinptx::ptx {

// A line with no text, shape, names or place yet. `spelling` is the instruction's, less blanks.
ListingLine classify(const Instruction& instruction, const std::string& spelling);

}  // namespace twinptx::ptx
