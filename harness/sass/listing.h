// Lowers SASS to one Listing per kernel: no addresses, padding or reuse flags, and no label whose
// number depends on other kernels.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/listing.h"

namespace twinptx::sass {

// Takes the text that sass/section.h describes, and gives the listings by symbol. A file name that
// is a number is looked up in `files`. Of the lines of inlined calls, an instruction gets the
// outermost.
std::map<std::string, Listing> parse_disassembly(std::string_view text,
                                                 const std::vector<std::string>& files);

}  // namespace twinptx::sass
