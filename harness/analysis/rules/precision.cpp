// precision: this variant rounds differently from another, so their results can differ.
// The finding goes to the variant that strays further from plain IEEE arithmetic.
#include "analysis/rules/checks.h"
#include "model/findings/arithmetic.h"

namespace twinptx::analysis {
namespace {

bool is_float_operation(const ptx::Instruction& instruction,
                        std::initializer_list<ptx::Opcode> opcodes) {
  const auto type = instruction.last_type();
  return (type == ptx::Type::f32 || type == ptx::Type::f64) && instruction.is_any(opcodes);
}

bool is_float_sum(const ptx::Instruction& instruction) {
  return is_float_operation(instruction, {ptx::Opcode::add, ptx::Opcode::sub});
}

bool is_approximate(const Site& site) {
  const auto& instruction = site.instruction();
  return instruction.last_type() == ptx::Type::f32 &&
         (instruction.has(ptx::Modifier::approx) || instruction.has(ptx::Modifier::full));
}

SitesByLine sites_of(const Build& build, ptx::Opcode opcode, bool approximate) {
  return find_sites(build, [&](const Site& site) {
    return is_float_operation(site.instruction(), {opcode}) && is_approximate(site) == approximate;
  });
}

// A line gets one finding for each cause, against the first rival that differs.
void add_once(Findings& found, Finding finding) {
  const bool is_repeated = std::ranges::any_of(found, [&](const Finding& earlier) {
    return earlier.location == finding.location && earlier.cause == finding.cause;
  });
  if (!is_repeated) {
    found.push_back(std::move(finding));
  }
}

// Empty unless the statement calls exactly one.
std::string only_math_function(const source::StatementNames& names) {
  Strings functions;
  for (const auto& name : names.all) {
    const auto stem = name.ends_with('f') ? name.substr(0, name.size() - 1) : name;
    if (is_one_of(stem, {"pow", "exp", "exp10", "log", "log2", "log10", "sin", "cos", "tan",
                         "sincos", "tanh", "sqrt"})) {
      functions.push_back(name);
    }
  }
  return functions.size() == 1 ? functions[0] : "";
}

// It has the exact operation on that line, or it has the approximate one nowhere.
bool rival_is_exact_at(const Build& rival, ptx::Opcode opcode, const Location& location) {
  const auto approximate = sites_of(rival, opcode, true);
  if (approximate.contains(location)) {
    return false;
  }
  return approximate.empty() || sites_of(rival, opcode, false).contains(location);
}

void compare_approximations(const Build& build, const Build& rival, const SourceFiles& sources,
                            Findings& found) {
  // An instruction with no line may be the counterpart of any of the rival's.
  const bool is_rival_exact = find_sites(rival, is_approximate).empty();
  const auto lines = find_sites(build, [&](const Site& site) {
    return is_approximate(site) && (is_rival_exact || site.has_own_line());
  });
  for (const auto& [location, sites] : lines) {
    std::map<std::string_view, ptx::Opcode> by_spelling;
    for (const auto& site : sites) {
      by_spelling.emplace(site.instruction().spelling, site.instruction().opcode);
    }
    for (const auto& [spelling, opcode] : by_spelling) {
      if (!rival_is_exact_at(rival, opcode, location)) {
        continue;
      }
      auto finding = finding_at(location, sites);
      finding.cause = Cause::approximation;
      finding.values = findings::ApproximateInstruction{
          .instruction = std::string(spelling),
          .is_square_root = opcode == ptx::Opcode::sqrt || opcode == ptx::Opcode::rsqrt,
          .math_function = only_math_function(names_at(sources, location)),
          .rival = rival.variant};
      add_once(found, std::move(finding));
    }
  }
}

std::size_t count_float_lines(const Build& build, bool with_ftz) {
  const auto is_counted = [&](const Site& site) {
    using enum ptx::Opcode;
    const auto& instruction = site.instruction();
    return instruction.is_any({add, sub, mul, fma}) && instruction.last_type() == ptx::Type::f32 &&
           instruction.has(ptx::Modifier::ftz) == with_ftz;
  };
  return find_sites(build, is_counted).size();
}

// Intrinsics and libdevice choose for themselves, so a build goes by most of its lines.
bool flushes_subnormals(const Build& build) {
  return count_float_lines(build, true) > 2 * count_float_lines(build, false);
}

bool keeps_subnormals(const Build& build) {
  return count_float_lines(build, false) > 2 * count_float_lines(build, true);
}

bool has_rounding_mode(const ptx::Instruction& instruction) {
  using enum ptx::Modifier;
  return instruction.has(rn) || instruction.has(rz) || instruction.has(rm) || instruction.has(rp);
}

// ptxas fuses a product with no rounding mode into its uses if all of them are such additions.
bool ptxas_fuses(const Dataflow& flow, const ptx::Instruction& product) {
  const auto takes_fused_product = [&](std::size_t reader) {
    const auto& use = flow.instructions()[reader];
    return is_float_sum(use) && !has_rounding_mode(use);
  };
  return !has_rounding_mode(product) &&
         std::ranges::all_of(flow.readers_of_result(product), takes_fused_product);
}

enum class ProductSum : std::uint8_t { none, fused, separate };

// Whether the instruction adds a product, and if so whether that rounds once or twice.
ProductSum product_sum_of(const Site& site) {
  const auto& instruction = site.instruction();
  if (is_float_operation(instruction, {ptx::Opcode::fma})) {
    return ProductSum::fused;
  }
  if (!is_float_sum(instruction)) {
    return ProductSum::none;
  }
  auto result = ProductSum::none;
  for (std::size_t operand = 1; operand <= 2; ++operand) {
    const auto* product = site.flow->only_writer(ptx::single_term(instruction, operand));
    if (product == nullptr || !is_float_operation(*product, {ptx::Opcode::mul})) {
      continue;
    }
    if (ptxas_fuses(*site.flow, *product)) {
      return ProductSum::fused;
    }
    result = ProductSum::separate;
  }
  return result;
}

SitesByLine product_sums(const Build& build, ProductSum kind) {
  return find_sites(build, [&](const Site& site) { return product_sum_of(site) == kind; });
}

// A statement with no sum of its own has those of a math function, which are the library's.
bool may_have_own_sum(const Location& location, const SourceFiles& sources) {
  const auto names = names_at(sources, location);
  return names.all.empty() || names.may_add;
}

void compare_contraction(const Build& build, const Build& rival, const Subject& subject,
                         Findings& found) {
  const auto rival_separate = product_sums(rival, ProductSum::separate);
  if (rival_separate.empty()) {
    return;
  }
  const auto separate = product_sums(build, ProductSum::separate);
  for (const auto& [location, sites] : product_sums(build, ProductSum::fused)) {
    if (rival_separate.contains(location) && !separate.contains(location) &&
        may_have_own_sum(location, *subject.sources)) {
      auto finding = finding_at(location, sites);
      finding.cause = Cause::contraction;
      finding.values = findings::ContractedProduct{rival.variant};
      add_once(found, std::move(finding));
    }
  }
}

}  // namespace

Findings check_precision(const Build& build, const Subject& subject) {
  Findings found;
  for (const auto& rival : subject.builds) {
    if (&rival == &build || !rival.ptx) {
      continue;
    }
    compare_approximations(build, rival, *subject.sources, found);
    compare_contraction(build, rival, subject, found);
    if (flushes_subnormals(build) && keeps_subnormals(rival)) {
      add_once(found, {.cause = Cause::flush_to_zero,
                       .values = findings::FlushedSubnormals{rival.variant}});
    }
  }
  for (auto& finding : found) {
    finding.variables = names_at(*subject.sources, finding.location).assigned;
    finding.inferred = true;
  }
  if (!found.empty() && std::ranges::any_of(subject.builds, flushes_subnormals) &&
      std::ranges::none_of(subject.builds, keeps_subnormals)) {
    for (auto& finding : found) {
      finding.accepted = "every variant is built with fast math";
    }
  }
  return found;
}

}  // namespace twinptx::analysis
