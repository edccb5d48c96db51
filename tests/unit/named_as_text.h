// Lets tests compare typed names with the text that a user sees, and print them as that text.
#pragma once

#include <ostream>

#include "model/enum_names.h"
#include "model/fact_change.h"
#include "model/limit.h"

namespace twinptx {

template <class Enum>
bool operator==(const OpenEnum<Enum>& value, const char* name) {
  return name_of(value) == name;
}

template <class Enum>
bool operator==(const OpenEnum<Enum>& value, const std::string& name) {
  return name_of(value) == name;
}

inline void PrintTo(const Limit& limit, std::ostream* out) { *out << limit.text(); }

inline bool operator==(Fact fact, const std::string& name) { return name_of(fact) == name; }

inline bool operator==(const FactChange& change, const char* text) {
  return changes_text({change}) == text;
}

inline void PrintTo(const FactChange& change, std::ostream* out) { *out << changes_text({change}); }

template <class Enum>
void PrintTo(const OpenEnum<Enum>& value, std::ostream* out) {
  *out << name_of(value);
}

}  // namespace twinptx
