// Globs that choose kernels, sources and compilers, as options, the config and comments give them.
#pragma once

#include <string>

#include "model/report.h"
#include "support/text.h"

namespace twinptx {

// Which kernels and variants an entry of the config is about. An empty list takes all.
struct Selector {
  Strings kernels;
  Strings sources;  // relative to the config's folder
  Strings variants;
  Strings compilers;  // "clang", "clang-22", "clang-22.1"
  Strings archs;
  int line = 0;  // in the config
};

// Whether a glob matches the name, or the name less its parameters, template arguments or
// namespaces, or is its short name or its symbol. An empty list matches every kernel.
bool kernel_matches(const Strings& globs, const std::string& name);

// Those that match none of the kernels' names.
Strings unmet_globs(Strings globs, const Strings& names);

// By family, or by family and version to any length: "clang", "clang-22", "nvcc-13.*".
bool compiler_matches(const Strings& globs, const VariantInfo& variant);

// Throws for a misspelt family, under which a limit would never be checked.
void require_known_compilers(const Strings& globs);

}  // namespace twinptx
