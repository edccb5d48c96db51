// precision: this variant rounds differently from another, so their results can differ.
// The finding goes to the variant that strays further from plain IEEE arithmetic.
#include <set>

#include "analysis/rules/checks.h"

namespace twinptx::analysis {
namespace {

bool is_float_operation(const ptx::Instruction& instruction,
                        std::initializer_list<std::string_view> bases) {
  return (instruction.spelling.ends_with(".f32") || instruction.spelling.ends_with(".f64")) &&
         is_one_of(ptx::base_opcode(instruction), bases);
}

bool is_approximate(const ptx::Instruction& instruction) {
  return instruction.spelling.ends_with(".f32") &&
         (ptx::has_modifier(instruction, ".approx") || ptx::has_modifier(instruction, ".full"));
}

SitesByLine sites_of(const Build& build, std::string_view base, bool approximate) {
  return find_sites(build, [&](const Site& site) {
    return is_float_operation(site.instruction(), {base}) &&
           is_approximate(site.instruction()) == approximate;
  });
}

void add_precision_finding(Findings& findings, const SitesByLine::value_type& line,
                           std::string cause, std::string message, std::string hint) {
  if (std::ranges::none_of(findings, [&](const Finding& f) {
        return f.location == line.first && f.cause == cause;
      })) {
    findings.push_back(finding_at(line.first, line.second));
    findings.back().cause = std::move(cause);
    findings.back().message = std::move(message);
    findings.back().hint = std::move(hint);
  }
}

std::optional<std::string> only_math_function(const source::StatementNames& names) {
  Strings functions;
  std::ranges::copy_if(names.all, std::back_inserter(functions), [](const std::string& name) {
    return is_one_of(name.ends_with('f') ? name.substr(0, name.size() - 1) : name,
                     {"pow", "exp", "exp10", "log", "log2", "log10", "sin", "cos", "tan", "sincos",
                      "tanh", "sqrt"});
  });
  return functions.size() == 1 ? std::optional(functions[0]) : std::nullopt;
}

void compare_approximations(const Build& build, const Build& rival, Findings& findings) {
  // An instruction with no line may be the counterpart of any of the rival's.
  const bool is_rival_exact = find_sites(rival, [](const Site& site) {
                                return is_approximate(site.instruction());
                              }).empty();
  for (const auto& line : find_sites(build, [&](const Site& site) {
         return is_approximate(site.instruction()) && (is_rival_exact || site.has_own_line());
       })) {
    std::set<std::string_view> opcodes;
    for (const auto& site : line.second) {
      opcodes.insert(site.instruction().spelling);
    }
    for (const auto opcode : opcodes) {
      const auto base = before(opcode, ".");
      const auto rival_lines = sites_of(rival, base, true);
      const bool is_exact_there = sites_of(rival, base, false).contains(line.first);
      if (!rival_lines.contains(line.first) && (rival_lines.empty() || is_exact_there)) {
        add_precision_finding(
            findings, line, "approximation",
            fmt::format("uses {}, which {} does not", opcode, rival.variant),
            contains(base, "sqrt")
                ? "call __fsqrt_rn where the result must be correctly rounded, "
                  "or build with -prec-sqrt=true"
                : "call the intrinsic that says what you mean (__fdiv_rn or __fdividef, __expf, "
                  "__powf): fast math does not replace the same functions under both compilers");
      }
    }
  }
}

bool flushes_to_zero(const Build& build, bool flushes) {
  const auto of_kind = [&](bool kind) {
    return find_sites(build,
                      [&](const Site& site) {
                        const auto& instruction = site.instruction();
                        return is_float_operation(instruction, {"add", "sub", "mul", "fma"}) &&
                               instruction.spelling.ends_with(".f32") &&
                               ptx::has_modifier(instruction, ".ftz") == kind;
                      })
        .size();
  };
  return of_kind(flushes) > 2 * of_kind(!flushes);
}

bool may_be_fused(const ptx::Instruction& instruction) {
  return std::ranges::none_of(std::array{".rn", ".rz", ".rm", ".rp"}, [&](const char* mode) {
    return ptx::has_modifier(instruction, mode);
  });
}

// ptxas fuses a product with no rounding mode into its uses if all of them are such additions.
bool ptxas_fuses(const Dataflow& flow, const ptx::Instruction& product) {
  return may_be_fused(product) &&
         std::ranges::all_of(
             flow.readers[product.operands[0].terms[0].index], [&](std::size_t reader) {
               return is_float_operation(flow.instructions()[reader], {"add", "sub"}) &&
                      may_be_fused(flow.instructions()[reader]);
             });
}

// Whether the instruction adds a product: nothing if not, and else whether it rounds only once.
std::optional<bool> is_fused(const Site& site) {
  if (is_float_operation(site.instruction(), {"fma"})) {
    return true;
  }
  std::optional<bool> fused;
  for (std::size_t at = 1; at <= 2 && is_float_operation(site.instruction(), {"add", "sub"});
       ++at) {
    const auto* product = site.flow->only_writer(ptx::single_term(site.instruction(), at));
    if (product != nullptr && is_float_operation(*product, {"mul"})) {
      fused = fused.value_or(false) || ptxas_fuses(*site.flow, *product);
    }
  }
  return fused;
}

void compare_contraction(const Build& build, const Build& rival, Findings& findings) {
  const auto sums = [](const Build& of, bool fused) {
    return find_sites(of, [&](const Site& site) { return is_fused(site) == fused; });
  };
  const auto rival_separate = sums(rival, false);
  if (rival_separate.empty()) {
    return;
  }
  const auto separate = sums(build, false);
  for (const auto& line : sums(build, true)) {
    if (rival_separate.contains(line.first) && !separate.contains(line.first)) {
      add_precision_finding(
          findings, line, "contraction",
          fmt::format("fuses a product into a sum and rounds once, where {} rounds twice",
                      rival.variant),
          "write fmaf, or __fmul_rn and __fadd_rn, where the rounding matters; or build with "
          "-fmad=false");
    }
  }
}

}  // namespace

Findings check_precision(const Build& build, const Subject& subject) {
  Findings findings;
  for (const auto& rival : subject.builds) {
    if (&rival == &build || !rival.ptx) {
      continue;
    }
    compare_approximations(build, rival, findings);
    compare_contraction(build, rival, findings);
    if (flushes_to_zero(build, true) && flushes_to_zero(rival, false)) {
      add_precision_finding(
          findings, {}, "flush-to-zero",
          fmt::format("flushes subnormal floats to zero, which {} does not", rival.variant),
          "give both variants the same -ftz or --use_fast_math");
    }
  }
  // A statement with no sum of its own has those of a math function, which are the library's.
  std::erase_if(findings, [&](const Finding& finding) {
    const auto names = names_at(*subject.sources, finding.location);
    return finding.cause == "contraction" && !names.all.empty() && !names.may_add;
  });
  for (auto& finding : findings) {
    if (finding.cause == "contraction" &&
        std::ranges::all_of(subject.builds,
                            [](const Build& each) { return flushes_to_zero(each, true); })) {
      finding.accepted = "every variant is built with fast math";
    }
    const auto names = names_at(*subject.sources, finding.location);
    if (const auto function = only_math_function(names);
        function && finding.cause == "approximation") {
      finding.message = fmt::format("`{}` {}", *function, finding.message);
    }
    finding.variables = names.assigned;
    finding.inferred = true;
  }
  return findings;
}

}  // namespace twinptx::analysis
