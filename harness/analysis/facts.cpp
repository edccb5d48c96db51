#include "analysis/facts.h"

#include "analysis/instruction_kinds.h"
#include "analysis/source_places.h"
#include "analysis/stack_frame.h"
#include "ptx/operation.h"
#include "support/error.h"

namespace twinptx::analysis {
namespace {

// In the PTX of the kernel and of all that it calls. Unknown if there is no PTX.
Figure count_instructions(const Build& build, bool (*counts)(const ptx::Instruction&)) {
  if (!build.ptx) {
    return std::nullopt;
  }
  std::int64_t count = 0;
  for (const auto& body : build.ptx->bodies) {
    count += std::ranges::count_if(body.function.instructions, counts);
  }
  return count;
}

// Unknown for ready-made code, since ptxas printed it when that was built.
Figure figure_in_ptxas_log(const Build& build, std::int64_t binary::FunctionUsage::* figure) {
  if (build.log == nullptr) {
    return std::nullopt;
  }
  const auto symbol = build.binary->symbol;
  const auto* usage = build.log->find(symbol, symbol);
  if (usage == nullptr) {
    throw Error("ptxas printed no figures for {}, or not in a form that is understood", symbol);
  }
  return usage->*figure;
}

// R1 is the stack pointer. A kernel loads it and, if it has a frame, lowers and perhaps aligns it.
// Only a recursive callee or alloca moves it further.
bool has_dynamic_stack(const Listing& sass, const KernelFacts& facts) {
  const auto moves = std::ranges::count_if(sass.lines, [](const ListingLine& line) {
    return line.is_instruction() && after(line.text, line.opcode).starts_with(" R1,");
  });
  const bool uses_stack = std::ranges::any_of(sass.lines, [](const ListingLine& line) {
    return line.access && line.access->space == Space::local;
  });
  return uses_stack && moves > (facts.frame_bytes > 0 ? 3 : 1);
}

const KernelFacts& in_cubin(const FactInputs& inputs) { return inputs.build.binary->facts; }

}  // namespace

Figure measure_registers(const FactInputs& inputs) { return in_cubin(inputs).registers; }

Figure measure_frame_bytes(const FactInputs& inputs) { return in_cubin(inputs).frame_bytes; }

// ptxas gives a figure even so, unless the code is relocatable.
Figure measure_stack_bytes(const FactInputs& inputs) {
  if (!recursive_functions(inputs.build).empty() ||
      count_instructions(inputs.build, is_alloca) > 0) {
    return std::nullopt;
  }
  const auto& build = inputs.build;
  if (!build.ptx && build.sass != nullptr && has_dynamic_stack(*build.sass, in_cubin(inputs))) {
    return std::nullopt;
  }
  return in_cubin(inputs).stack_bytes;
}

Figure measure_shared_bytes(const FactInputs& inputs) { return in_cubin(inputs).shared_bytes; }

Figure measure_launch_bound_threads(const FactInputs& inputs) {
  return in_cubin(inputs).launch_bound_threads;
}

Figure measure_register_cap(const FactInputs& inputs) { return in_cubin(inputs).register_cap; }

Figure measure_named_barriers(const FactInputs& inputs) { return in_cubin(inputs).named_barriers; }

Figure measure_spill_store_bytes(const FactInputs& inputs) {
  return figure_in_ptxas_log(inputs.build, &binary::FunctionUsage::spill_store_bytes);
}

Figure measure_spill_load_bytes(const FactInputs& inputs) {
  return figure_in_ptxas_log(inputs.build, &binary::FunctionUsage::spill_load_bytes);
}

Figure measure_depot_bytes(const FactInputs& inputs) {
  if (!inputs.build.ptx) {
    return std::nullopt;
  }
  std::int64_t bytes = 0;
  for (const auto& body : inputs.build.ptx->bodies) {
    for (const auto& variable : body.function.variables) {
      if (variable.space == ptx::StateSpace::local) {
        bytes += variable.bytes;
      }
    }
  }
  return bytes;
}

Figure measure_synchronizing_instructions(const FactInputs& inputs) {
  return count_instructions(inputs.build, [](const ptx::Instruction& instruction) {
    const auto operation = ptx::operation_of(instruction);
    return is_counted(operation) && operation.kind != OperationKind::call;
  });
}

Figure measure_recursive_frame_bytes(const FactInputs& inputs) {
  const auto& build = inputs.build;
  if (!build.ptx || build.log == nullptr) {
    return std::nullopt;
  }
  std::int64_t bytes = 0;
  for (const auto* body : recursive_functions(build)) {
    const auto* usage = build.log->find(build.binary->symbol, body->function.declaration->name);
    if (usage == nullptr) {
      return std::nullopt;
    }
    bytes += usage->frame_bytes;
  }
  return bytes;
}

bool measure_has_fp64(const FactInputs& inputs) {
  return count_instructions(inputs.build, is_fp64_arithmetic) > 0;
}

bool measure_has_calls(const FactInputs& inputs) {
  return count_instructions(inputs.build, calls_user_function) > 0;
}

bool measure_has_64_bit_division(const FactInputs& inputs) {
  return count_instructions(inputs.build, is_wide_division) > 0;
}

bool measure_has_readonly_loads(const FactInputs& inputs) {
  return count_instructions(inputs.build, is_readonly_load) > 0;
}

Figure measure_code_bytes(const FactInputs& inputs) {
  return std::ssize(inputs.build.binary->code);
}

}  // namespace twinptx::analysis
