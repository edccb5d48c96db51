// Comments that speak to twinptx. Each is about the statement or function that it ends the first
// line of, or else the one that follows it.
//
//   // twinptx: waive local-memory [under clang-22]: the traversal stack is meant to be there
//   // twinptx: assert [under nvcc:] no-local-memory, registers <= 64, widest_load_bits >= 128
//   // twinptx: launch grid=64 block=256 n=16384
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/facts.h"
#include "model/rule.h"
#include "source/extent.h"
#include "support/text.h"

namespace twinptx::source {

struct Claim {
  std::string text;  // as written
  Fact fact{};
  std::int64_t least = 0;
  std::int64_t most = 0;
};

// A waiver, an assertion or a launch, with the extent of the code that it is about.
struct Directive : Extent {
  int line = 0;
  Strings compilers;       // empty for all
  Rule rule = Rule::none;  // of a waiver
  std::string reason;
  std::vector<Claim> claims;          // of an assertion
  std::optional<std::string> launch;  // as parse_stated_launch takes it
  bool is_misplaced = false;          // plainly above something other than a kernel

  [[nodiscard]] bool is_waiver() const { return rule != Rule::none; }
};

// `path` is that of the text. Throws "path:line: ..." for a directive that is not understood. The
// context is used only if there is a directive.
std::vector<Directive> parse_directives(std::string_view text, const std::string& path,
                                        const BuildContext& context = {});

// The lines of comments that read like an assertion but are none of `directives`, being misspelt or
// behind other words.
std::vector<int> stray_assertions(std::string_view text, const std::vector<Directive>& directives);

// Whether a #line gives the code of the text another file's name.
bool renames_its_lines(std::string_view text);

}  // namespace twinptx::source
