// The little C++ that blame needs to read: which names a statement assigns, reads and writes.
// It works on tokens, so macros and aliases can mislead it; what it finds is called inferred.
#pragma once

#include "model/location.h"
#include "source/source_file.h"
#include "support/text.h"

namespace twinptx::source {

struct StatementNames {
  Strings assigned;  // "a" of "a[i] += ..." and of "float a = ..."
  Strings stored;    // those of `assigned` that are subscripted or dereferenced
  Strings loaded;
  Strings passed;  // whole, or by address: "a" and "b" of "f(a, &b, &c[i])"
  Strings all;     // every identifier and keyword
  bool divides = false;
  bool may_add = false;  // it has a plus or minus sign, so a sum cannot be ruled out
};

// Empty if the file is not among `files`.
StatementNames names_at(const SourceFiles& files, const Location& location);

}  // namespace twinptx::source
