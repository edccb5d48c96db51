// call: a function was left outlined. Calls into a library are notes.
#include "analysis/rules/checks.h"
#include "analysis/stack_frame.h"
#include "model/findings/calls.h"
#include "model/symbol_name.h"

namespace twinptx::analysis {
namespace {

enum class CalleeKind : std::uint8_t { pointer, library, user_function };

struct Callee {
  std::string_view name;  // a symbol, or an operation; empty for a pointer
  CalleeKind kind = CalleeKind::pointer;

  auto operator<=>(const Callee&) const = default;
};

// ptxas expands these into a fast path and a call.
std::optional<Callee> callee_of_arithmetic(const ptx::Instruction& instruction) {
  if (!instruction.has(ptx::Modifier::rn)) {
    return std::nullopt;
  }
  if (instruction.opcode == ptx::Opcode::sqrt) {
    return Callee{"IEEE square root", CalleeKind::library};
  }
  if (instruction.is_any({ptx::Opcode::div, ptx::Opcode::rcp})) {
    return Callee{"IEEE division", CalleeKind::library};
  }
  return std::nullopt;
}

std::optional<Callee> callee_of(const Site& site) {
  const auto* target = ptx::call_target(site.instruction());
  if (target == nullptr) {
    return callee_of_arithmetic(site.instruction());
  }
  if (target->kind != ptx::Term::Kind::symbol) {
    return Callee{.kind = CalleeKind::pointer};
  }
  const bool is_library = ptx::is_library_function(target->text);
  return Callee{target->text, is_library ? CalleeKind::library : CalleeKind::user_function};
}

std::map<Callee, SitesByLine> calls_by_callee(const Build& build) {
  const auto is_call = [](const Site& site) { return callee_of(site).has_value(); };
  std::map<Callee, SitesByLine> calls;
  for (const auto& [location, sites] : find_sites(build, is_call)) {
    for (const auto& site : sites) {
      calls[*callee_of(site)][location].push_back(site);
    }
  }
  return calls;
}

void blame_user_function(std::string_view symbol, const Build& build, const SourceFiles& sources,
                         Finding& finding) {
  const auto name = canonical_name(symbol).name;
  const auto& bodies = build.ptx->bodies;
  const auto body = std::ranges::find(
      bodies, symbol, [](const ptx::Body& each) { return each.function.declaration->name; });
  const bool is_external = body == bodies.end();
  finding.variables = {unqualified_name(name)};
  finding.cause = is_external ? Cause::external : Cause::outlined;
  finding.values = findings::OutlinedCall{name, is_external};
  if (is_external) {
    return;
  }
  if (has_user_lines(*body)) {
    finding.location = function_location(*body);
  } else if (!body->function.positions.empty()) {
    finding.library = name;
  }
  const auto words = names_at(sources, finding.location).all;
  if (is_in("__noinline__", words) || is_in("noinline", words)) {
    finding.accepted = "it is declared __noinline__";
  } else if (is_in(&*body, recursive_functions(build))) {
    finding.accepted = "it is recursive, which local-memory reports";
  }
}

}  // namespace

Findings check_call(const Build& build, const Subject& subject) {
  Findings found;
  for (const auto& [callee, lines] : calls_by_callee(build)) {
    Finding finding{.location = lines.begin()->first};
    for (const auto& [location, sites] : lines) {
      finding.related.push_back({location, "called"});
      finding.loop_depth = std::max(finding.loop_depth, deepest_loop(sites));
    }
    switch (callee.kind) {
      case CalleeKind::pointer:
        finding.cause = Cause::indirect;
        finding.values = findings::IndirectCall{};
        break;
      case CalleeKind::library:
        finding.library = library_name(callee.name);
        finding.values = findings::LibraryCall{finding.library};
        break;
      case CalleeKind::user_function:
        blame_user_function(callee.name, build, *subject.sources, finding);
        break;
    }
    found.push_back(std::move(finding));
  }
  return found;
}

}  // namespace twinptx::analysis
