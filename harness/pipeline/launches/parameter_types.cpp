#include "pipeline/launches/parameter_types.h"

#include "model/signature_types.h"
#include "model/symbol_name.h"
#include "source/declarations.h"
#include "support/hash.h"
#include "toolchain/cache/compile_key.h"

namespace twinptx::pipeline {
namespace {

bool is_spelled_out(const DeclaredTypes& table, TypeId type) {
  while (table.types[type].kind == DeclaredKind::pointer) {
    type = table.types[type].element;
  }
  return type != unknown_type;
}

bool has_spelled_parameters(const std::string& symbol) {
  DeclaredTypes table;
  const auto types = signature_types(symbol, table);
  const auto texts = spelled_parameters(symbol);
  for (std::size_t at = 0; at < types.size(); ++at) {
    // The source could say no more about a void*.
    if (!is_spelled_out(table, types[at]) && !texts[at].starts_with("void") && !texts[at].empty()) {
      return false;
    }
  }
  return !types.empty();
}

}  // namespace

bool needs_declarations(const launches::KernelOrder& kernel) {
  const auto lacks_types = [&](const launches::KernelSource& source) {
    return !source.symbol.empty() && !has_spelled_parameters(source.symbol);
  };
  return !kernel.statements.empty() ||
         (!is_library_name(kernel.name) && std::ranges::any_of(kernel.sides, lacks_types));
}

DeclaredTypes read_parameter_types(const EvaluatedTarget& target, bool of_base,
                                   const Workspace& workspace) {
  auto& runner = *workspace.runner;
  const Evaluation* chosen = nullptr;
  for (const auto& side : target.sides) {
    const bool is_better =
        chosen == nullptr || side.variant.compiler.family == toolchain::Family::clang;
    if (!side.is_ready_made() && !side.variant.is_experiment &&
        side.variant.base.has_value() == of_base && is_better) {
      chosen = &side;
    }
  }
  const auto library = chosen != nullptr ? source::libclang_in_use(runner) : std::nullopt;
  if (!library) {
    return {};
  }
  // The compile has just found which headers count.
  const auto roots = toolchain::roots_of(chosen->job, toolchain::Goal::ptx);
  Strings key{"parameter types", runner.cache().fingerprint(*library),
              digest(roots.hide(chosen->ptx->text)),
              runner.cache().fingerprint(chosen->job.source)};
  for (const auto& header : user_headers(*chosen)) {
    key.push_back(runner.cache().fingerprint(header));
  }
  const auto parse = [&] {
    return toolchain::Product{
        {launches::types_text(source::read_declarations({chosen->job}, runner))}};
  };
  return launches::parse_types(runner.cache().get(key, parse).at(0));
}

}  // namespace twinptx::pipeline
