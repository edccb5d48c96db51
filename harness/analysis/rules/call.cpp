// call: a function was left outlined. Calls into a library are notes.
#include "analysis/rules/checks.h"
#include "analysis/stack_frame.h"
#include "analysis/stack_slots.h"
#include "model/symbol_name.h"

namespace twinptx::analysis {
namespace {

// ptxas expands these into a fast path and a call.
std::string rounded_operation(const ptx::Instruction& instruction) {
  const auto base = ptx::base_opcode(instruction);
  if (!is_one_of(base, {"div", "rcp", "sqrt"}) || !ptx::has_modifier(instruction, ".rn")) {
    return "";
  }
  return base == "sqrt" ? "IEEE square root" : "IEEE division";
}

// The symbol that is called, the name of a rounded operation, or "*" for a call through a pointer.
std::string callee_key(const ptx::Instruction& instruction) {
  const auto* target = ptx::call_target(instruction);
  if (target == nullptr) {
    return rounded_operation(instruction);
  }
  return std::string(target->kind == ptx::Term::Kind::symbol ? target->text : "*");
}

void describe_outlined(const std::string& symbol, const Build& build, const SourceFiles& sources,
                       Finding& finding) {
  const auto name = canonical_name(symbol).name;
  const auto body = std::ranges::find(
      build.ptx->bodies, symbol, [](const ptx::Body& b) { return b.function.declaration->name; });
  finding.variables = {unqualified_name(name)};
  finding.message = fmt::format("`{}` is called, not inlined", name);
  if (body == build.ptx->bodies.end()) {
    finding.cause = "external";
    finding.hint = "define it in a header, so that the compiler can inline it";
    return;
  }
  finding.cause = "outlined";
  finding.hint =
      "mark it __forceinline__; with clang, -fgpu-inline-threshold also raises the limit";
  if (!body->user_positions.empty() && body->user_positions[0] >= 0) {
    finding.location = function_location(*body);
  } else if (!body->function.positions.empty()) {
    finding.library = name;
  }
  const auto words = names_at(sources, finding.location).all;
  if (is_in("__noinline__", words) || is_in("noinline", words)) {
    finding.accepted = "it is declared __noinline__";
  } else if (is_in(&*body, recursive_functions(*build.ptx))) {
    finding.accepted = "it is recursive, which local-memory reports";
  }
}

}  // namespace

Findings check_call(const Build& build, const Subject& subject) {
  std::map<std::string, SitesByLine> by_callee;
  for (const auto& [location, sites] : find_sites(
           build, [](const Site& site) { return !callee_key(site.instruction()).empty(); })) {
    for (const auto& site : sites) {
      by_callee[callee_key(site.instruction())][location].push_back(site);
    }
  }
  Findings findings;
  for (const auto& [callee, lines] : by_callee) {
    Finding finding{.location = lines.begin()->first};
    for (const auto& [location, sites] : lines) {
      finding.related.push_back({location, "called"});
      finding.loop_depth = std::max(finding.loop_depth, finding_at(location, sites).loop_depth);
    }
    if (callee.starts_with("IEEE ") || ptx::is_library_function(callee)) {
      finding.library = library_name(callee);
      finding.message = fmt::format("{} brings a call into the library", finding.library);
    } else if (callee == "*") {
      finding.cause = "indirect";
      finding.message = "a function is called through a pointer";
      finding.hint = "make the callee a template parameter, or switch over the known ones";
    } else {
      describe_outlined(callee, build, *subject.sources, finding);
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace twinptx::analysis
