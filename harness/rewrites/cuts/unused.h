// Takes out the declarations and macros that one kernel does not need. Texts have no comments.
#pragma once

#include <cstdint>
#include <string>

namespace twinptx::rewrites::cuts {

// Each keeps more than the one before.
enum class Keep : std::uint8_t {
  named,    // what the kernel names, and what that names in turn
  unclear,  // and what has no name of its own, such as the use of a macro
  callers,  // and the code that launches the kernel, which may be what instantiates it
  all,
};

// `roots` is code that will follow the text, or just the kernel's name. `main` stays if it is among
// the roots, and else only as a caller, if `may_keep_main`.
std::string without_unused(const std::string& text, const std::string& roots, Keep keep,
                           bool may_keep_main);

// `comment` is whole lines.
std::string with_comment_above(const std::string& text, std::string_view kernel,
                               std::string_view comment);

}  // namespace twinptx::rewrites::cuts
