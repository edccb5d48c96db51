// Makes one text of a source and its own headers. Macros stay as they are written, so the result
// means to each compiler what the source meant.
#pragma once

#include <functional>
#include <optional>

#include "support/files.h"
#include "support/text.h"

namespace twinptx::rewrites::cuts {

struct Header {
  fs::path path;  // the same for every name of the file
  std::string text;
};

// `name` has its quotes or angle brackets. Nothing for a header whose #include is to stay.
using FindHeader =
    std::function<std::optional<Header>(std::string_view name, const fs::path& includer)>;

// The result has no comments.
std::string with_headers_inlined(const Header& source, const FindHeader& find);

// These two are for a text with no comments. Each line is listed once.
Strings include_lines(const std::string& text);
std::string without_includes(const std::string& text, const Strings& lines);

}  // namespace twinptx::rewrites::cuts
