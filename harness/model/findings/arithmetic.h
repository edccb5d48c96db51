// The findings of precision, where one variant rounds differently from its rival, and fp64's note.
#pragma once

#include <string>

#include "model/finding_values.h"

namespace twinptx::findings {

struct ApproximateInstruction {
  std::string instruction;  // "sqrt.approx.f32"
  bool is_square_root = false;
  std::string math_function;  // that the statement calls, if it calls just one
  std::string rival;
};

struct ContractedProduct {
  std::string rival;
};

struct FlushedSubnormals {
  std::string rival;
};

// Trigonometric functions reduce their arguments in double precision.
struct LibraryFp64 {
  std::string library;
};

Sentences describe(const ApproximateInstruction& approximate);
Sentences describe(const ContractedProduct& product);
Sentences describe(const FlushedSubnormals& flushed);
Sentences describe(const LibraryFp64& use);

}  // namespace twinptx::findings
