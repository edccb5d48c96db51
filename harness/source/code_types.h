// From libclang's types to those of a CodeTree.
#pragma once

#include "source/code_tree.h"
#include "source/libclang.h"

namespace twinptx::source {

// Adds it to `types` unless it is there, with all that it refers to.
const CodeType* read_code_type(const Libclang& api, CXType type,
                               std::map<std::string, CodeType>& types);

}  // namespace twinptx::source
