// Lets tests compare typed names with the text that a user sees, and print them as that text.
#pragma once

#include <ostream>

#include "model/enum_names.h"
#include "model/limit.h"

namespace twinptx {

template <class Enum>
bool operator==(const OpenEnum<Enum>& value, const char* name) {
  return name_of(value) == name;
}

template <class Enum>
void PrintTo(const OpenEnum<Enum>& value, std::ostream* out) {
  *out << name_of(value);
}

}  // namespace twinptx
