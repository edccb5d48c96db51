#include "crosscheck/approximations.h"

namespace twinptx {

Strings only_in(Strings opcodes, const Strings& others) {
  std::erase_if(opcodes, [&](const std::string& opcode) { return is_in(opcode, others); });
  return opcodes;
}

void add_approximations(CaseResult& result, const Strings& opcodes) {
  for (const auto& opcode : opcodes) {
    add_unique(result.approximations, opcode);
  }
  std::ranges::sort(result.approximations);
}

Finding needs_gpu_finding(const std::string& variant, const std::string& other,
                          const Strings& opcodes) {
  return {.rule = "needs-gpu",
          .severity = Severity::warning,
          .variant = variant,
          .message = fmt::format("this comparison needs a GPU: {} uses {} and {} does not", variant,
                                 prose_list(opcodes), other),
          .details = {"the results agree on the emulator, whose approximations are not a GPU's"},
          .hint = "run it with `--on gpu`, call an exact function such as __fsqrt_rn, or waive it"};
}

}  // namespace twinptx
