#include "analysis/measure.h"

#include "analysis/occupancy.h"
#include "model/symbol_name.h"
#include "support/error.h"

namespace twinptx::analysis {
namespace {

void measure_instruction(const ptx::Instruction& instruction, KernelFacts& facts) {
  auto& traits = *facts.traits;
  if (const auto access = ptx::memory_access(instruction);
      access && access->space != Space::param) {
    ++(*facts.ptx_accesses)[*access];
    traits.readonly_loads = traits.readonly_loads || ptx::has_modifier(instruction, ".nc");
  }
  const auto* callee = ptx::call_target(instruction);
  traits.calls = traits.calls || (callee != nullptr && !ptx::is_library_function(callee->text));
  traits.fp64 = traits.fp64 || is_fp64_arithmetic(instruction);
  traits.wide_division = traits.wide_division || is_wide_division(instruction);
}

void measure_ptx(const ptx::Kernel& kernel, KernelFacts& facts) {
  facts.depot_bytes = 0;
  facts.ptx_accesses.emplace();
  facts.traits.emplace();
  for (const auto& body : kernel.bodies) {
    for (const auto& variable : body.function.variables) {
      *facts.depot_bytes += variable.space == ptx::StateSpace::local ? variable.bytes : 0;
    }
    for (const auto& instruction : body.function.instructions) {
      measure_instruction(instruction, facts);
    }
  }
}

// Until the link, nobody knows what a callee adds to the registers and the stack.
std::string unlinked_callees(const Build& build) {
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
  if (build.ptx && names.empty()) {
    return "";
  }
  return fmt::format("relocatable code that was not linked; its figures leave out {}",
                     names.empty() ? "any function that it calls" : prose_list(names));
}

}  // namespace

bool is_fp64_arithmetic(const ptx::Instruction& instruction) {
  return instruction.spelling.ends_with(".f64") &&
         is_one_of(ptx::base_opcode(instruction), {"add", "sub", "mul", "fma", "mad", "div", "sqrt",
                                                   "rsqrt", "rcp", "min", "max", "setp"});
}

bool is_wide_division(const ptx::Instruction& instruction) {
  const auto* divisor = ptx::single_term(instruction, 2);
  return is_one_of(instruction.spelling, {"div.s64", "div.u64", "rem.s64", "rem.u64"}) &&
         divisor != nullptr && !divisor->is_constant();
}

KernelFacts measure(const Build& build, std::string_view arch) {
  auto facts = build.binary->facts;
  const auto symbol = build.binary->symbol;
  if (build.log != nullptr) {
    const auto* usage = build.log->find(symbol, symbol);
    if (usage == nullptr) {
      throw Error("ptxas printed no figures for {}, or not in a form that is understood", symbol);
    }
    facts.spill_store_bytes = usage->spill_store_bytes;
    facts.spill_load_bytes = usage->spill_load_bytes;
  }
  if (build.ptx) {
    measure_ptx(*build.ptx, facts);
  }
  if (build.sass != nullptr) {
    facts.sass_accesses = count_accesses(*build.sass);
  }
  if (build.cubin->relocatable) {
    facts.incomplete = unlinked_callees(build);
  }
  add_occupancy(facts, arch);
  return facts;
}

}  // namespace twinptx::analysis
