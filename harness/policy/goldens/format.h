// The two files that a golden consists of. Neither holds a path, date or line number.
//
// <source>.facts gates. It is sorted, with one fact a line:
//
//   # twinptx facts 2
//   # compiler: clang 22.1.8
//   copy<int> | frame_bytes 192
//   copy<int> | work.counts resident_warps=48 warp_instructions=9216 global_sectors=4096
//   copy<int> | work.launch.0 grid=4,1,1 block=256,1,1 shared=auto seed=0 ; to from n=8192 ;
//   copy<int> | work.results 5d41402abc4b2a76b9719d911017c592
//
// Format 1 has no lines of work, and is otherwise the same. Counts that are 0 are left out.
//
// <source>.ptx is for reviewers: "// twinptx listing 1", then each kernel's normalised PTX behind
// "// kernel: <name>". Lines of "// digest of <what>: <hash>" stand for what the PTX does not show.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "model/counts.h"
#include "model/listing.h"
#include "support/text.h"

namespace twinptx::golden {

using FactValues = std::map<std::string, std::int64_t, std::less<>>;

using Digests = std::map<std::string, std::string>;  // by what they are of

inline constexpr int format_with_costs = 2;

// The launches on which a kernel was counted, and what came of them.
struct KeptWork {
  Strings launches;
  Counts counts;  // those of the work alone
  std::int64_t resident_warps = 0;
  std::string results;  // a digest; empty if they are not well defined
};

struct Golden {
  Strings header;                               // "compiler: clang 22.1.8" and the like
  std::map<std::string, FactValues> facts;      // by kernel
  std::map<std::string, std::string> listings;  // by kernel
  std::map<std::string, Digests> digests;       // by kernel
  std::map<std::string, KeptWork> work;         // by kernel, of those that ran
  int format = format_with_costs;               // in which it was read
};

std::string format_facts(const Golden& golden);
std::string format_listings(const Golden& golden);
// Both throw "line N: ..." for a text that is damaged, in conflict, or of a later version.
void parse_facts(std::string_view text, Golden& golden);
void parse_listings(std::string_view text, Golden& golden);

// That of a text of facts; 0 if it names none.
int format_of(std::string_view facts);

// Whether the text starts as one of these files does.
bool is_golden_text(std::string_view text);

std::string listing_text(const Listing& listing);

}  // namespace twinptx::golden
