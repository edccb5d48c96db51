// Picks the local variables out of what `readelf --debug-dump=info --wide` prints:
//
//    <2><5e>: Abbrev Number: 4 (DW_TAG_variable)
//       <5f>   DW_AT_name        : (string) tile
//       <66>   DW_AT_type        : (ref4) <0x1a3>
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/debug_info.h"

namespace twinptx::binary {

// `files` gives the meaning of DW_AT_decl_file.
std::vector<DeclaredVariable> parse_dwarf_dump(std::string_view dump,
                                               const std::map<std::int64_t, std::string>& files);

}  // namespace twinptx::binary
