// Names of kernels and functions that are the same under every compiler, version and folder.
#pragma once

#include <string>
#include <string_view>

namespace twinptx {

struct SymbolName {
  std::string name;        // qualified, with template arguments
  std::string parameters;  // "(int, float*)"; empty for data and for extern "C" functions
};

// Demangles, and drops the hashes and version namespaces that compilers and CCCL add.
SymbolName canonical_name(std::string_view symbol);

// Whether a compiler made the symbol for a string, __func__ or __PRETTY_FUNCTION__.
bool is_string_literal(std::string_view symbol);

// Whether the canonical name is one of CUB's or Thrust's.
bool is_library_name(std::string_view name);

// Compilers count a function's lambdas differently: "f()::'lambda0'(int)", or "f()::$_1".
std::string without_lambda_numbers(std::string_view name);

// "ns::f<int>" gives "f".
std::string unqualified_name(std::string_view name);

}  // namespace twinptx
