// Comments that speak to twinptx. Each is about the statement or function that it ends the first
// line of, or else the one that follows it.
//
//   // twinptx: waive local-memory [under clang-22]: the traversal stack is meant to be there
//   // twinptx: assert [under nvcc:] no-local-memory, registers <= 64, widest_load_bits >= 128
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace twinptx::project {

struct Claim {
  std::string text;  // as written
  std::string fact;
  std::int64_t least = 0;
  std::int64_t most = 0;
};

struct Directive {
  int line = 0;
  int first_line = 0;  // of the code that it is about
  int last_line = 0;
  bool has_body = false;  // that code is no mere declaration
  Strings compilers;      // empty for all
  std::string rule;       // of a waiver
  std::string reason;
  std::vector<Claim> claims;  // of an assertion
};

// Throws "name:line: ..." for a directive that is not understood.
std::vector<Directive> parse_directives(std::string_view text, const std::string& name);

}  // namespace twinptx::project
