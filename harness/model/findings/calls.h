// The findings of call: a kernel calls a function that was not inlined.
#pragma once

#include <string>

#include "model/finding_values.h"

namespace twinptx::findings {

struct OutlinedCall {
  std::string function;
  bool is_external = false;  // the compiler did not see its definition
};

struct IndirectCall {};

struct LibraryCall {
  std::string library;  // a function, or an operation such as IEEE division
};

Sentences describe(const OutlinedCall& call);
Sentences describe(const IndirectCall& call);
Sentences describe(const LibraryCall& call);

}  // namespace twinptx::findings
