// Changes of a file's text. Their lines end in LF, whatever those of the file do.
#pragma once

#include <set>

#include "rewrites/words.h"

namespace twinptx::rewrites {

struct Edit {
  fs::path file;  // empty if it was made from a word that was not found
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;

  auto operator<=>(const Edit&) const = default;
};

// The instances of a template and the uses of a macro give the same edit many times.
using Edits = std::set<Edit>;

Edit replace(const Span& span, std::string text);
Edit insert_before(const Word* word, std::string text);
Edit insert_after(const Word* word, std::string text);
// With its lines, if nothing else stands on them.
Edit remove(const Span& span);

// What stands between two statements, of which one starts with `word`.
std::string statement_break(const Word* word);
// Each is whole, with its semicolon. Braces are added where one statement was a body.
Edit replace_statement(const Span& statement, const Strings& statements);
// `#pragma unroll`, with `factor` if that is not empty, in the place of any that the loop has.
Edit unroll_pragma(const Word* loop, std::string_view factor = "");
// Before the declaration in which `word` stands first, and before its comment. Each definition
// is indented by two blanks a level. One that the file has is left out, or moved up from further
// down.
Edits define_before(const Word* word, const Strings& definitions);

// Whether each has a place, and no two overlap.
bool are_compatible(const Edits& edits);
// `text` with those of the edits that are for `file`.
std::string apply_edits(const Edits& edits, const fs::path& file, std::string_view text);
// "\r\n" or "\n", as the line at `offset` has it.
std::string_view line_ending_at(std::string_view text, std::size_t offset);

}  // namespace twinptx::rewrites
