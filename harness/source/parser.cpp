#include "source/parser.h"

#include "support/error.h"

namespace twinptx::source {

std::optional<Parser> find_parser(toolchain::Runner& runner) {
  try {
    for (auto& clang : toolchain::installed_compilers(toolchain::Family::clang, runner)) {
      if (auto library = find_libclang(clang)) {
        return Parser{std::move(clang), std::move(*library)};
      }
    }
  } catch (const Error&) {
    // A broken clang must not fail a run that asked only for nvcc.
    return std::nullopt;
  }
  return std::nullopt;
}

ParsedUnit::ParsedUnit(const Libclang& api, const Strings& arguments, const UnsavedText* unsaved)
    : api_(api), index_(api.create_index(0, 0)) {
  std::vector<const char*> words;
  for (const auto& argument : arguments) {
    words.push_back(argument.c_str());
  }
  std::vector<CXUnsavedFile> files;
  if (unsaved != nullptr) {
    files.push_back({unsaved->file.c_str(), unsaved->text.data(), unsaved->text.size()});
  }
  unit_ = api.parse_unit(index_, nullptr, words.data(), static_cast<int>(words.size()),
                         files.data(), files.size(), CXTranslationUnit_None);
}

ParsedUnit::~ParsedUnit() {
  api_.dispose_unit(unit_);
  api_.dispose_index(index_);
}

bool has_errors(const Libclang& api, CXTranslationUnit unit) {
  for (unsigned at = 0; at < api.diagnostic_count(unit); ++at) {
    auto* const diagnostic = api.diagnostic(unit, at);
    const auto severity = api.diagnostic_severity(diagnostic);
    api.dispose_diagnostic(diagnostic);
    if (severity >= CXDiagnostic_Error) {
      return true;
    }
  }
  return false;
}

std::vector<CXCursor> children_of(const Libclang& api, CXCursor parent) {
  std::vector<CXCursor> children;
  const auto visit = [](CXCursor cursor, CXCursor /*parent*/, CXClientData found) {
    static_cast<std::vector<CXCursor>*>(found)->push_back(cursor);
    return CXChildVisit_Continue;
  };
  api.visit_children(parent, visit, &children);
  return children;
}

std::string take_text(const Libclang& api, CXString text) {
  const char* const characters = api.string_text(text);
  std::string copy = characters == nullptr ? "" : characters;
  api.dispose_string(text);
  return copy;
}

}  // namespace twinptx::source
