#include "crosscheck/approximations.h"

#include "model/findings/cases.h"

namespace twinptx {

Strings only_in(Strings opcodes, const Strings& others) {
  std::erase_if(opcodes, [&](const std::string& opcode) { return is_in(opcode, others); });
  return opcodes;
}

Strings unknown_among(Strings opcodes, bool are_exact) {
  std::erase_if(opcodes,
                [&](const std::string& opcode) { return are_exact && opcode != "%clock"; });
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
  return make_finding({.rule = Rule::needs_gpu,
                       .variant = variant,
                       .values = findings::NeedsGpu{variant, other, opcodes}});
}

}  // namespace twinptx
