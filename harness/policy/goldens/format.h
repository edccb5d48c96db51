// The two files that a golden consists of. Neither holds a path, date or line number.
//
// <source>.facts gates. It is sorted, with one fact a line:
//
//   # twinptx facts 1
//   # compiler: clang 22.1.8
//   copy<int> | frame_bytes 192
//
// <source>.ptx is for reviewers: "// twinptx listing 1", then each kernel's normalised PTX behind
// "// kernel: <name>". Lines of "// digest of <what>: <hash>" stand for what the PTX does not show.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "model/listing.h"
#include "support/text.h"

namespace twinptx::golden {

using FactValues = std::map<std::string, std::int64_t, std::less<>>;

using Digests = std::map<std::string, std::string>;  // by what they are of

struct Golden {
  Strings header;                               // "compiler: clang 22.1.8" and the like
  std::map<std::string, FactValues> facts;      // by kernel
  std::map<std::string, std::string> listings;  // by kernel
  std::map<std::string, Digests> digests;       // by kernel
};

std::string format_facts(const Golden& golden);
std::string format_listings(const Golden& golden);
// Both throw "line N: ..." for a text that is damaged, in conflict, or of a later version.
void parse_facts(std::string_view text, Golden& golden);
void parse_listings(std::string_view text, Golden& golden);

// Whether the text starts as one of these files does.
bool is_golden_text(std::string_view text);

std::string listing_text(const Listing& listing);

}  // namespace twinptx::golden
