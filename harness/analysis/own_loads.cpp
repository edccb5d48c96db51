// The facts of a kernel's loads, less those from the tables of the math library.
#include <algorithm>
#include <set>

#include "analysis/facts.h"
#include "analysis/instruction_kinds.h"
#include "ptx/operation.h"

namespace twinptx::analysis {
namespace {

bool uses_library_table(const Dataflow& flow) {
  return std::ranges::any_of(
      flow.origins, [](std::uint8_t origins) { return (origins & from_library_table) != 0; });
}

bool names_library_table(const ptx::Instruction& instruction) {
  bool is_named = false;
  ptx::for_each_read(instruction,
                     [&](const ptx::Term& term) { is_named = is_named || is_library_table(term); });
  return is_named;
}

// Unlike Dataflow::origins, these end at a load: a sine may be an index of the kernel's own array.
Marks table_addresses(const Dataflow& flow) {
  return propagate(flow, [](const ptx::Instruction& instruction, std::uint8_t read) {
    const bool is_load = ptx::address_operand(instruction) != nullptr;
    return static_cast<std::uint8_t>(!is_load && (read != 0 || names_library_table(instruction)));
  });
}

struct OwnLoads {
  std::set<int> bits;  // of global and generic loads
  std::set<int> async_bits;
  bool has_readonly = false;

  void add(const ptx::Instruction& instruction) {
    const auto access = ptx::memory_access(instruction);
    const auto operation = ptx::operation_of(instruction);
    if (access && operation.reads_memory && access->space != Space::constant) {
      bits.insert(access->bits);
      has_readonly = has_readonly || is_readonly_load(instruction);
    } else if (operation.reads_memory && operation.size > 0) {
      async_bits.insert(operation.size);
    }
  }
};

// None if the kernel uses no table.
std::optional<OwnLoads> own_loads(const Build& build) {
  if (std::ranges::none_of(build.flows, uses_library_table)) {
    return std::nullopt;
  }
  OwnLoads loads;
  for (const auto& flow : build.flows) {
    if (ptx::is_library_function(flow.body->function.declaration->name)) {
      continue;
    }
    const auto addresses = table_addresses(flow);
    for (const auto& instruction : flow.instructions()) {
      if (marks_read(addresses, instruction) == 0 && !names_library_table(instruction)) {
        loads.add(instruction);
      }
    }
  }
  // To copy asynchronously in place of the last load is no loss.
  if (loads.bits.empty()) {
    loads.bits = loads.async_bits;
  }
  if (loads.bits.empty()) {
    loads.bits = {0};
  }
  return loads;
}

}  // namespace

Figure measure_narrowest_own_load_bits(const FactInputs& inputs) {
  const auto loads = own_loads(inputs.build);
  return loads ? Figure(*loads->bits.begin()) : std::nullopt;
}

Figure measure_widest_own_load_bits(const FactInputs& inputs) {
  const auto loads = own_loads(inputs.build);
  return loads ? Figure(*loads->bits.rbegin()) : std::nullopt;
}

Figure measure_has_own_readonly_loads(const FactInputs& inputs) {
  const auto loads = own_loads(inputs.build);
  return loads ? Figure(loads->has_readonly) : std::nullopt;
}

}  // namespace twinptx::analysis
