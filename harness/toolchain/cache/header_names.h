// What a source's text says about the headers that it seeks. Nothing is preprocessed: a name in a
// comment or a skipped branch only adds a place for the cache to watch.
#pragma once

#include <string_view>
#include <vector>

namespace twinptx::toolchain {

struct SoughtHeader {
  std::string_view name;
  bool is_quoted = false;
  bool is_probe = false;
};

// "#include <a>", "#include_next <a>", "__has_include(<a>)" and macros such as "HAS_INCLUDE(<a>)".
std::vector<SoughtHeader> sought_headers(std::string_view text);

// Each <a> and "a" in a condition or a macro, any of which may be handed to __has_include.
std::vector<SoughtHeader> possible_probes(std::string_view text);

// "#include HEADER"
bool has_computed_include(std::string_view text);

// A probe whose name may be spelled nowhere: "#if __has_include(HEADER)", or
// "#define HAS(name) __has_include(#name)". Any __has_embed counts too.
bool probes_through_macro(std::string_view text);

// Any __has_include that is not followed by its name: "#define HAS(name) __has_include(name)", or
// "#define HAS __has_include".
bool defines_probe(std::string_view text);

// The assembler's .incbin and .include. No depfile lists what they read.
bool reads_unlisted_file(std::string_view text);

// __DATE__ and its kin.
bool names_clock(std::string_view text);

}  // namespace twinptx::toolchain
