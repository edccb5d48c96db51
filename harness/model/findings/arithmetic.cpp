#include "model/findings/arithmetic.h"

#include <fmt/format.h>

namespace twinptx::findings {

Sentences describe(const ApproximateInstruction& approximate) {
  Sentences sentences;
  if (!approximate.math_function.empty()) {
    sentences.message = fmt::format("`{}` ", approximate.math_function);
  }
  sentences.message +=
      fmt::format("uses {}, which {} does not", approximate.instruction, approximate.rival);
  if (approximate.is_square_root) {
    sentences.hint =
        "call __fsqrt_rn where the result must be correctly rounded, or build with -prec-sqrt=true";
  } else {
    sentences.hint =
        "call the intrinsic that says what you mean (__fdiv_rn or __fdividef, __expf, __powf): "
        "fast math does not replace the same functions under both compilers";
  }
  return sentences;
}

Sentences describe(const ContractedProduct& product) {
  return {.message = fmt::format(
              "fuses a product into a sum and rounds once, where {} rounds twice", product.rival),
          .hint =
              "write fmaf, or __fmul_rn and __fadd_rn, where the rounding matters; or build "
              "with -fmad=false"};
}

Sentences describe(const FlushedSubnormals& flushed) {
  return {
      .message = fmt::format("flushes subnormal floats to zero, which {} does not", flushed.rival),
      .hint = "give both variants the same -ftz or --use_fast_math"};
}

Sentences describe(const LibraryFp64& use) {
  return {.message = use.library + " uses double precision for very large arguments"};
}

}  // namespace twinptx::findings
