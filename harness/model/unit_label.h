// A report's `source` is a file, and then a label if the file has several translation units:
// "k.cu#2", "libk.so(scan)", "libk.a(scan.o)", "libk.a(util.o)(sum)#2".
#pragma once

#include <string>
#include <string_view>

namespace twinptx {

std::string without_unit_label(std::string_view source);

}  // namespace twinptx
