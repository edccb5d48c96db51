#include "source/libclang.h"

#include <dlfcn.h>

namespace twinptx::source {

std::optional<fs::path> find_libclang(const toolchain::Compiler& clang) {
  // Its own headers are in PREFIX/lib/clang/VERSION. Debian names the library libclang-22.so.1, and
  // conda-forge libclang.so.13.
  const auto folder = clang.own_headers.parent_path().parent_path();
  const auto debian_name = fmt::format("libclang-{}.so", clang.version.major);
  for (const auto& file : list_folder(folder)) {
    const auto name = file.filename().string();
    if ((name.starts_with("libclang.so") || name.starts_with(debian_name)) && is_file(file)) {
      return real_path(file);
    }
  }
  return std::nullopt;
}

std::optional<Libclang> load_libclang(const fs::path& library) {
  void* const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) {
    return std::nullopt;
  }
  bool is_complete = true;
  const auto bind = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    is_complete = is_complete && function != nullptr;
  };
  Libclang api;
  bind(api.create_index, "clang_createIndex");
  bind(api.dispose_index, "clang_disposeIndex");
  bind(api.parse_unit, "clang_parseTranslationUnit");
  bind(api.dispose_unit, "clang_disposeTranslationUnit");
  bind(api.unit_cursor, "clang_getTranslationUnitCursor");
  bind(api.visit_inclusions, "clang_getInclusions");
  bind(api.visit_children, "clang_visitChildren");
  bind(api.is_declaration, "clang_isDeclaration");
  bind(api.is_statement, "clang_isStatement");
  bind(api.cursor_extent, "clang_getCursorExtent");
  bind(api.cursor_location, "clang_getCursorLocation");
  bind(api.range_start, "clang_getRangeStart");
  bind(api.range_end, "clang_getRangeEnd");
  bind(api.expansion_location, "clang_getExpansionLocation");
  bind(api.file_location, "clang_getFileLocation");
  bind(api.find_file, "clang_getFile");
  bind(api.is_same_file, "clang_File_isEqual");
  bind(api.file_name, "clang_getFileName");
  bind(api.string_text, "clang_getCString");
  bind(api.dispose_string, "clang_disposeString");
  bind(api.diagnostic_count, "clang_getNumDiagnostics");
  bind(api.diagnostic, "clang_getDiagnostic");
  bind(api.diagnostic_severity, "clang_getDiagnosticSeverity");
  bind(api.diagnostic_location, "clang_getDiagnosticLocation");
  bind(api.dispose_diagnostic, "clang_disposeDiagnostic");
  bind(api.argument, "clang_Cursor_getArgument");
  bind(api.argument_count, "clang_Cursor_getNumArguments");
  bind(api.argument_type, "clang_getArgType");
  bind(api.bit_field_width, "clang_getFieldDeclBitWidth");
  bind(api.canonical_type, "clang_getCanonicalType");
  bind(api.cursor_spelling, "clang_getCursorSpelling");
  bind(api.cursor_type, "clang_getCursorType");
  bind(api.definition, "clang_getCursorDefinition");
  bind(api.element_count, "clang_getNumElements");
  bind(api.element_type, "clang_getElementType");
  bind(api.field_offset, "clang_Cursor_getOffsetOfField");
  bind(api.has_attributes, "clang_Cursor_hasAttrs");
  bind(api.is_const, "clang_isConstQualifiedType");
  bind(api.is_in_system_header, "clang_Location_isInSystemHeader");
  bind(api.is_same_cursor, "clang_equalCursors");
  bind(api.mangling, "clang_Cursor_getMangling");
  bind(api.pointee_type, "clang_getPointeeType");
  bind(api.referenced_cursor, "clang_getCursorReferenced");
  bind(api.semantic_parent, "clang_getCursorSemanticParent");
  bind(api.size_of, "clang_Type_getSizeOf");
  bind(api.type_declaration, "clang_getTypeDeclaration");
  bind(api.visit_fields, "clang_Type_visitFields");
  bind(api.align_of, "clang_Type_getAlignOf");
  bind(api.binary_kind, "clang_getCursorBinaryOperatorKind");
  bind(api.binary_spelling, "clang_getBinaryOperatorKindSpelling");
  bind(api.canonical_cursor, "clang_getCanonicalCursor");
  bind(api.dispose_result, "clang_EvalResult_dispose");
  bind(api.evaluate, "clang_Cursor_Evaluate");
  bind(api.has_global_storage, "clang_Cursor_hasVarDeclGlobalStorage");
  bind(api.initialiser, "clang_Cursor_getVarDeclInitializer");
  bind(api.is_expression, "clang_isExpression");
  bind(api.is_restrict, "clang_isRestrictQualifiedType");
  bind(api.is_volatile, "clang_isVolatileQualifiedType");
  bind(api.lexical_parent, "clang_getCursorLexicalParent");
  bind(api.result_integer, "clang_EvalResult_getAsLongLong");
  bind(api.result_kind, "clang_EvalResult_getKind");
  bind(api.specialized_template, "clang_getSpecializedCursorTemplate");
  bind(api.spelling_location, "clang_getSpellingLocation");
  bind(api.type_spelling, "clang_getTypeSpelling");
  bind(api.unary_kind, "clang_getCursorUnaryOperatorKind");
  bind(api.unary_spelling, "clang_getUnaryOperatorKindSpelling");
  bind(api.unqualified_type, "clang_getUnqualifiedType");
  if (!is_complete) {
    return std::nullopt;
  }
  bind(api.visit_bases, "clang_visitCXXBaseClasses");
  bind(api.base_offset, "clang_getOffsetOfBase");
  return api;
}

}  // namespace twinptx::source
