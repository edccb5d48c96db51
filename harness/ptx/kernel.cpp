#include "ptx/kernel.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "ptx/instruction.h"
#include "support/interner.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

using Definition = std::pair<const Module*, const Declaration*>;

// The caller's own module comes first.
std::optional<Definition> find_definition(std::string_view name, const Module* own,
                                          std::vector<const Module*> modules) {
  modules.insert(modules.begin(), own);
  for (const auto* module : modules) {
    const auto known = module->function_index.find(name);
    if (known != module->function_index.end() && !module->functions[known->second].body.empty()) {
      return Definition(module, &module->functions[known->second]);
    }
  }
  return std::nullopt;
}

}  // namespace

const Position* Body::user_position(std::size_t instruction) const {
  const int index = user_positions[instruction];
  if (index < 0) {
    return nullptr;
  }
  return &function.positions[static_cast<std::size_t>(index)];
}

Location Body::location(std::size_t instruction) const {
  const auto* position = user_position(instruction);
  if (position == nullptr) {
    return {};
  }
  return {std::filesystem::path(position->file).lexically_normal(), position->line};
}

Body load_body(const Module& module, const Declaration& function, const SystemFolders& folders) {
  return make_body(parse_function(module, function), folders);
}

Body make_body(Function function, const SystemFolders& folders) {
  Body body{.function = std::move(function)};
  body.flow = control_flow(body.function);
  UserPositions user(folders);
  int last = -1;
  for (const auto& instruction : body.function.instructions) {
    const int position = user.innermost(body.function.positions, instruction.position);
    if (position >= 0) {
      if (last < 0) {  // the instructions before the first position take that one
        std::ranges::fill(body.user_positions, position);
      }
      last = position;
    }
    body.user_positions.push_back(last);
  }
  return body;
}

Location head_location(const Module& module, const Declaration& function) {
  std::vector<Position> positions;
  PositionReader reader(module, positions);
  for (auto rest = after(function.body, ".loc"); !rest.empty() && positions.empty();
       rest = after(rest, ".loc")) {
    if (is_space(rest[0])) {
      reader.read(before(rest, "\n"));
    }
  }
  if (positions.empty()) {
    return {};
  }
  return {std::filesystem::path(positions[0].file).lexically_normal(), positions[0].line};
}

Kernel load_kernel(const Module& module, const Declaration& entry, const SystemFolders& folders,
                   const std::vector<const Module*>& linked) {
  auto program = linked;
  program.push_back(&module);
  Kernel kernel;
  Interner<Definition> reached;
  Interner<std::string_view> external;
  reached({&module, &entry});
  for (std::size_t at = 0; at < reached.values().size(); ++at) {
    const auto [home, function] = reached.values()[at];
    auto body = load_body(*home, *function, folders);
    std::set<std::string_view> called;
    for (const auto& instruction : body.function.instructions) {
      const auto* target = call_target(instruction);
      if (target == nullptr || target->kind != Term::Kind::symbol ||
          !called.insert(target->text).second) {
        continue;
      }
      if (const auto callee = find_definition(target->text, home, program)) {
        body.callees.push_back(static_cast<std::size_t>(reached(*callee)));
      } else {
        external(target->text);
      }
    }
    kernel.bodies.push_back(std::move(body));
  }
  kernel.external_calls = external.values();
  return kernel;
}

bool calls_through_pointer(const Kernel& kernel) {
  const auto is_indirect = [](const Instruction& instruction) {
    const auto* target = call_target(instruction);
    return target != nullptr && target->kind == Term::Kind::reg;
  };
  return std::ranges::any_of(kernel.bodies, [&](const Body& body) {
    return std::ranges::any_of(body.function.instructions, is_indirect);
  });
}

bool is_system_call(std::string_view name) {
  return is_one_of(name, {"vprintf", "malloc", "free", "__assertfail"}) ||
         name.starts_with("__cuda_syscall");
}

bool is_library_function(std::string_view name) {
  return is_system_call(name) || name.starts_with("__internal_") || name.starts_with("__cuda") ||
         name.starts_with("cudaGraph") ||
         (name.starts_with("__nv_") && !name.starts_with("__nv_static_"));
}

}  // namespace twinptx::ptx
