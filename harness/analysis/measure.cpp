#include "analysis/measure.h"

#include <cassert>

#include "analysis/facts.h"
#include "analysis/operations.h"
#include "model/symbol_name.h"

namespace twinptx::analysis {
namespace {

Traits measure_traits(const FactInputs& inputs) {
  assert(inputs.build.ptx);
  Traits traits;
#define TWINPTX_TRAIT(name, member, ...) traits.member = measure_##name(inputs);
#include "model/facts.def"
  return traits;
}

AccessCounts count_ptx_accesses(const ptx::Kernel& kernel) {
  AccessCounts counts;
  for (const auto& body : kernel.bodies) {
    for (const auto& instruction : body.function.instructions) {
      const auto access = ptx::memory_access(instruction);
      if (access && access->space != Space::param) {
        ++counts[*access];
      }
    }
  }
  return counts;
}

// Until the link, nobody knows what a callee adds to the registers and the stack.
Strings unlinked_callees(const Build& build) {
  auto callees = build.binary->external_calls;
  if (build.ptx) {
    append(callees, build.ptx->external_calls);
    for (const auto& body : std::span(build.ptx->bodies).subspan(1)) {
      callees.push_back(body.function.declaration->name);
    }
  }
  Strings names;
  for (const auto callee : callees) {
    if (!ptx::is_system_call(callee)) {
      add_unique(names, canonical_name(callee).name);
    }
  }
  return names;
}

// Empty if the figures are complete.
std::string why_incomplete(const Build& build) {
  if (!build.cubin->relocatable) {
    return "";
  }
  const auto callees = unlinked_callees(build);
  if (build.ptx && callees.empty()) {
    return build.binary->facts.incomplete;
  }
  const auto left_out = callees.empty() ? "any function that it calls" : prose_list(callees);
  return "relocatable code that was not linked; its figures leave out " + left_out;
}

}  // namespace

KernelFacts measure(const Build& build, std::string_view arch) {
  assert(build.cubin != nullptr && build.binary != nullptr);
  KernelFacts facts;
  const FactInputs inputs{build, arch, facts};
#define TWINPTX_FIGURE(name, ...) facts.name = measure_##name(inputs);
#include "model/facts.def"
  if (build.ptx) {
    facts.traits = measure_traits(inputs);
    facts.ptx_accesses = count_ptx_accesses(*build.ptx);
  }
  if (build.sass != nullptr) {
    facts.sass_accesses = count_accesses(*build.sass);
  }
  facts.operations = measure_operations(build);
  facts.incomplete = why_incomplete(build);
  return facts;
}

}  // namespace twinptx::analysis
