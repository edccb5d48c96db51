// Which source each fatbin of a linked file came from.
//
// Every translation unit adds its fatbin to .nv_fatbin, and a wrapper of 24 bytes to
// .nvFatBinSegment, so both are in the same order. The wrapper has a local symbol, and a unit's
// local symbols follow one of type STT_FILE that names it.
#pragma once

#include <string>
#include <string_view>

#include "binary/elf.h"
#include "support/text.h"

namespace twinptx::binary {

// "scan" for "src/scan.cu", and for nvcc's
// "tmpxft_0000058c_00000000-6_scan.compute_90.cudafe1.cpp".
std::string source_stem(std::string_view file);

// A stem for each fatbin, which is empty if the file does not tell, as when it is stripped.
Strings fatbin_sources(const Elf& elf, std::size_t fatbin_count);

}  // namespace twinptx::binary
