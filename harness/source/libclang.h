// The functions of libclang's C API that are used. The library is loaded at run time, since
// twinptx also serves machines that have only nvcc, and since loading it takes longer than most
// runs.
#pragma once

#include <clang-c/Index.h>

#include <optional>

#include "support/files.h"
#include "toolchain/compiler.h"

namespace twinptx::source {

struct Libclang {
  decltype(&clang_createIndex) create_index = nullptr;
  decltype(&clang_disposeIndex) dispose_index = nullptr;
  decltype(&clang_parseTranslationUnit) parse_unit = nullptr;
  decltype(&clang_disposeTranslationUnit) dispose_unit = nullptr;
  decltype(&clang_getTranslationUnitCursor) unit_cursor = nullptr;
  decltype(&clang_getInclusions) visit_inclusions = nullptr;
  decltype(&clang_visitChildren) visit_children = nullptr;
  decltype(&clang_isDeclaration) is_declaration = nullptr;
  decltype(&clang_isStatement) is_statement = nullptr;
  decltype(&clang_getCursorExtent) cursor_extent = nullptr;
  decltype(&clang_getCursorLocation) cursor_location = nullptr;
  decltype(&clang_getRangeStart) range_start = nullptr;
  decltype(&clang_getRangeEnd) range_end = nullptr;
  decltype(&clang_getExpansionLocation) expansion_location = nullptr;
  decltype(&clang_getFileLocation) file_location = nullptr;
  decltype(&clang_getFile) find_file = nullptr;
  decltype(&clang_File_isEqual) is_same_file = nullptr;
  decltype(&clang_getFileName) file_name = nullptr;
  decltype(&clang_getCString) string_text = nullptr;
  decltype(&clang_disposeString) dispose_string = nullptr;
  decltype(&clang_getNumDiagnostics) diagnostic_count = nullptr;
  decltype(&clang_getDiagnostic) diagnostic = nullptr;
  decltype(&clang_getDiagnosticSeverity) diagnostic_severity = nullptr;
  decltype(&clang_getDiagnosticLocation) diagnostic_location = nullptr;
  decltype(&clang_disposeDiagnostic) dispose_diagnostic = nullptr;

  decltype(&clang_Cursor_getArgument) argument = nullptr;
  decltype(&clang_Cursor_getNumArguments) argument_count = nullptr;
  decltype(&clang_getArgType) argument_type = nullptr;
  decltype(&clang_getFieldDeclBitWidth) bit_field_width = nullptr;
  decltype(&clang_getCanonicalType) canonical_type = nullptr;
  decltype(&clang_getCursorSpelling) cursor_spelling = nullptr;
  decltype(&clang_getCursorType) cursor_type = nullptr;
  decltype(&clang_getCursorDefinition) definition = nullptr;
  decltype(&clang_getNumElements) element_count = nullptr;
  decltype(&clang_getElementType) element_type = nullptr;
  decltype(&clang_Cursor_getOffsetOfField) field_offset = nullptr;
  decltype(&clang_Cursor_hasAttrs) has_attributes = nullptr;
  decltype(&clang_isConstQualifiedType) is_const = nullptr;
  decltype(&clang_Location_isInSystemHeader) is_in_system_header = nullptr;
  decltype(&clang_equalCursors) is_same_cursor = nullptr;
  decltype(&clang_Cursor_getMangling) mangling = nullptr;
  decltype(&clang_getPointeeType) pointee_type = nullptr;
  decltype(&clang_getCursorReferenced) referenced_cursor = nullptr;
  decltype(&clang_getCursorSemanticParent) semantic_parent = nullptr;
  decltype(&clang_Type_getSizeOf) size_of = nullptr;
  decltype(&clang_getTypeDeclaration) type_declaration = nullptr;
  decltype(&clang_Type_visitFields) visit_fields = nullptr;

  decltype(&clang_Type_getAlignOf) align_of = nullptr;
  decltype(&clang_getCursorBinaryOperatorKind) binary_kind = nullptr;
  decltype(&clang_getBinaryOperatorKindSpelling) binary_spelling = nullptr;
  decltype(&clang_getCanonicalCursor) canonical_cursor = nullptr;
  decltype(&clang_EvalResult_dispose) dispose_result = nullptr;
  decltype(&clang_Cursor_Evaluate) evaluate = nullptr;
  decltype(&clang_Cursor_hasVarDeclGlobalStorage) has_global_storage = nullptr;
  decltype(&clang_Cursor_getVarDeclInitializer) initialiser = nullptr;
  decltype(&clang_isExpression) is_expression = nullptr;
  decltype(&clang_isRestrictQualifiedType) is_restrict = nullptr;
  decltype(&clang_isVolatileQualifiedType) is_volatile = nullptr;
  decltype(&clang_getCursorLexicalParent) lexical_parent = nullptr;
  decltype(&clang_EvalResult_getAsLongLong) result_integer = nullptr;
  decltype(&clang_EvalResult_getKind) result_kind = nullptr;
  decltype(&clang_getSpecializedCursorTemplate) specialized_template = nullptr;
  decltype(&clang_getSpellingLocation) spelling_location = nullptr;
  decltype(&clang_getTypeSpelling) type_spelling = nullptr;
  decltype(&clang_getCursorUnaryOperatorKind) unary_kind = nullptr;
  decltype(&clang_getUnaryOperatorKindSpelling) unary_spelling = nullptr;
  decltype(&clang_getUnqualifiedType) unqualified_type = nullptr;

  // These two may be null, as clang 19 lacks them.
  unsigned (*visit_bases)(CXType, CXFieldVisitor, CXClientData) = nullptr;
  long long (*base_offset)(CXCursor record, CXCursor base) = nullptr;
};

// The library that was installed with this clang, if any.
std::optional<fs::path> find_libclang(const toolchain::Compiler& clang);

// Nothing if it cannot be loaded, or lacks a function. It is never unloaded.
std::optional<Libclang> load_libclang(const fs::path& library);

}  // namespace twinptx::source
