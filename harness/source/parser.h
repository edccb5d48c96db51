// One parse of a source by libclang.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/libclang.h"

namespace twinptx::source {

struct Parser {
  toolchain::Compiler clang;
  fs::path library;
};

// The same one serves every job, so that no process holds two versions of LLVM.
std::optional<Parser> find_parser(toolchain::Runner& runner);

// What is read in the place of a file.
struct UnsavedText {
  fs::path file;
  std::string text;
};

class ParsedUnit {
 public:
  ParsedUnit(const Libclang& api, const Strings& arguments, const UnsavedText* unsaved = nullptr);
  ParsedUnit(const ParsedUnit&) = delete;
  ParsedUnit& operator=(const ParsedUnit&) = delete;
  ~ParsedUnit();

  // Null if the source could not be read at all.
  [[nodiscard]] CXTranslationUnit get() const { return unit_; }

 private:
  const Libclang& api_;
  CXIndex index_;
  CXTranslationUnit unit_ = nullptr;
};

bool has_errors(const Libclang& api, CXTranslationUnit unit);
std::vector<CXCursor> children_of(const Libclang& api, CXCursor parent);
// Disposes of the string.
std::string take_text(const Libclang& api, CXString text);

}  // namespace twinptx::source
