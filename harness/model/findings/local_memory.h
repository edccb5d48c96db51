// The findings of local-memory and param-copy: what lies in a thread's stack frame, and why.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/finding_values.h"

namespace twinptx::findings {

// The finding's slots, which its cause keeps out of registers.
struct StackVariables {
  std::string callee;  // that gets their address, if one does
  int line = 0;        // of the access that is to blame, if that is known
};

// The finding's slot.
struct ParameterCopy {
  bool address_escapes = false;
};

struct LibraryStack {
  std::string library;
  std::int64_t bytes = 0;
};

struct RecursiveFunction {
  std::string function;
  std::optional<std::int64_t> frame_bytes;
};

struct DynamicStack {};

struct UnexplainedStack {
  std::int64_t bytes = 0;
  std::string likely_library;
  bool has_ptx = false;
};

struct RemovedDepot {
  std::int64_t bytes = 0;
};

Sentences describe(const StackVariables& variables, const Finding& finding);
Sentences describe(const ParameterCopy& copy, const Finding& finding);
Sentences describe(const LibraryStack& stack);
Sentences describe(const RecursiveFunction& recursive);
Sentences describe(const DynamicStack& stack);
Sentences describe(const UnexplainedStack& stack);
Sentences describe(const RemovedDepot& depot);

}  // namespace twinptx::findings
