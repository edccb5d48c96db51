// What a runtime must know about a kernel before it can launch it.
#include "emulator/ptx/loader.h"
#include "model/symbol_name.h"
#include "ptx/instruction.h"
#include "ptx/kernel.h"

namespace twinptx::emulator {
namespace {

std::uint32_t place_after(std::uint32_t used, const ptx::Variable& variable) {
  return static_cast<std::uint32_t>(
      round_up(used, static_cast<std::uint64_t>(std::max<std::int64_t>(variable.alignment, 1))));
}

std::uint32_t bytes_in_space(const std::vector<ptx::Variable>& variables, StateSpace space) {
  std::uint32_t used = 0;
  for (const auto& variable : variables) {
    if (variable.space == space && variable.bytes > 0) {
      used = place_after(used, variable) + static_cast<std::uint32_t>(variable.bytes);
    }
  }
  return used;
}

// Those of the kernel and its callees, and those at file scope that any of them names.
std::vector<ptx::Variable> variables_used(const ptx::Module& module, const ptx::Kernel& kernel) {
  std::vector<ptx::Variable> variables;
  std::set<std::string_view> symbols;
  for (const auto& body : kernel.bodies) {
    variables.insert(variables.end(), body.function.variables.begin(),
                     body.function.variables.end());
    for (const auto& instruction : body.function.instructions) {
      ptx::for_each_read(instruction, [&](const ptx::Term& term) {
        if (term.kind == ptx::Term::Kind::symbol) {
          symbols.insert(term.text);
        }
      });
    }
  }
  std::ranges::copy_if(module.variables, std::back_inserter(variables),
                       [&](const auto& variable) { return symbols.contains(variable.name); });
  return variables;
}

Dim3 dimensions_of(const ptx::Directive& directive) {
  Dim3 dimensions{1, 1, 1};
  for (std::size_t axis = 0; axis < std::min(directive.values.size(), dimensions.size()); ++axis) {
    dimensions[axis] = static_cast<std::uint32_t>(directive.values[axis]);
  }
  return dimensions;
}

std::vector<KernelInfo::Parameter> parameter_layout(const ptx::Declaration& kernel) {
  std::vector<KernelInfo::Parameter> layout;
  std::uint32_t used = 0;
  for (const auto& parameter : kernel.parameters) {
    layout.push_back({place_after(used, parameter), static_cast<std::uint32_t>(parameter.bytes)});
    used = layout.back().offset + layout.back().bytes;
  }
  return layout;
}

}  // namespace

KernelInfo describe_kernel(const ptx::Module& module, const ptx::Declaration& kernel) {
  const auto loaded = ptx::load_kernel(module, kernel, {});
  KernelInfo info{
      .symbol = std::string(kernel.name),
      .name = canonical_name(kernel.name).name,
      .parameters = parameter_layout(kernel),
      .parameter_bytes = bytes_in_space(kernel.parameters, StateSpace::param),
      .shared_bytes = bytes_in_space(variables_used(module, loaded), StateSpace::shared),
      .local_bytes = bytes_in_space(loaded.bodies[0].function.variables, StateSpace::local)};
  for (const auto& directive : kernel.directives) {
    const auto size = dimensions_of(directive);
    if (directive.name == ".maxntid") {
      info.max_threads = size[0] * size[1] * size[2];
    } else if (directive.name == ".reqntid") {
      info.required_block = size;
    } else if (directive.name == ".reqnctapercluster") {
      info.cluster = size;
    } else if (directive.name == ".maxclusterrank") {
      info.max_cluster_blocks = size[0];
    } else if (directive.name == ".explicitcluster") {
      info.needs_cluster = true;
    }
  }
  return info;
}

}  // namespace twinptx::emulator
