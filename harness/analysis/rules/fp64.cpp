// fp64: float or integer values are widened to double, computed with, and narrowed again.
#include "analysis/measure.h"
#include "analysis/rules/checks.h"
#include "analysis/stack_slots.h"

namespace twinptx::analysis {
namespace {

constexpr std::uint8_t widened = 1;
constexpr std::uint8_t born_double = 2;  // loaded as one, from memory or a parameter

// pi/2 over 2^64, by which sinf and cosf scale their reduced argument.
constexpr std::int64_t reduction_scale = 0x3BF921FB54442D19;

bool is_widening(const ptx::Instruction& instruction) {
  return ptx::base_opcode(instruction) == "cvt" && contains(instruction.spelling, ".f64.") &&
         !instruction.spelling.ends_with(".f64");
}

Marks double_kinds(const Dataflow& flow) {
  return propagate(
      flow, [&](const ptx::Instruction& instruction, std::uint8_t read) -> std::uint8_t {
        if (const auto* address = ptx::address_operand(instruction)) {
          const bool is_result = address->terms[0].text.starts_with("retval");
          const bool is_table = (marks_of(flow.origins, *address) & from_library_table) != 0;
          return instruction.spelling.ends_with("64") && !is_result && !is_table ? born_double : 0;
        }
        if (is_widening(instruction)) {
          return widened;
        }
        const bool narrows =
            ptx::base_opcode(instruction) == "cvt" && !contains(instruction.spelling, ".f64.");
        return narrows || !instruction.spelling.ends_with("64") ||
                       ptx::base_opcode(instruction) == "setp"
                   ? 0
                   : read;
      });
}

bool is_reduction_step(const ptx::Instruction& instruction) {
  const auto* factor = ptx::single_term(instruction, 2);
  return factor != nullptr && factor->kind == ptx::Term::Kind::f64 &&
         factor->value == reduction_scale;
}

// A kernel that writes its doubles out means them.
bool stores_widened_values(const Dataflow& flow, const Marks& kinds) {
  return std::ranges::any_of(flow.instructions(), [&](const ptx::Instruction& instruction) {
    const bool writes = is_one_of(ptx::base_opcode(instruction), {"st", "atom", "red"}) &&
                        instruction.spelling.ends_with("64");
    return writes && !ptx::has_modifier(instruction, ".local") &&
           !ptx::has_modifier(instruction, ".param") &&
           (marks_of(kinds, instruction.operands.back()) & widened) != 0;
  });
}

bool asks_for_double(const source::StatementNames& names, const Location& location,
                     const SourceFiles& sources) {
  return is_in("double", names.all) || std::ranges::any_of(names.all, [&](const std::string& name) {
           const auto line =
               source::local_declaration(sources.at(location.file), name, location.line);
           return line && is_in("double", names_at(sources, {location.file, *line}).all);
         });
}

Finding fp64_finding(const Location& location, const std::vector<Site>& sites,
                     const SourceFiles& sources) {
  auto finding = finding_at(location, sites);
  if (std::ranges::all_of(sites,
                          [](const Site& site) { return is_reduction_step(site.instruction()); })) {
    finding.library = library_name("__internal_trig");
    finding.message =
        fmt::format("{} uses double precision for very large arguments", finding.library);
    return finding;
  }
  const auto names = names_at(sources, location);
  finding.variables = names.assigned;
  finding.inferred = true;
  finding.bytes = std::ssize(sites);
  finding.message = fmt::format("single-precision values are widened to double for {}",
                                count_of(std::ssize(sites), "instruction"));
  finding.hint =
      "give literals an f suffix (0.5f), and call the float function (powf, expf) so that no "
      "double overload is chosen";
  finding.accepted = asks_for_double(names, location, sources) ? "the source asks for double" : "";
  return finding;
}

}  // namespace

Findings check_fp64(const Build& build, const Subject& subject) {
  if (!build.facts.traits || !build.facts.traits->fp64) {
    return {};
  }
  std::map<const Dataflow*, Marks> kinds;
  bool has_floats = false;
  for (const auto& flow : build.flows) {
    kinds[&flow] = double_kinds(flow);
    if (stores_widened_values(flow, kinds[&flow])) {
      return {};
    }
    has_floats =
        has_floats ||
        std::ranges::any_of(flow.instructions(), [](const ptx::Instruction& instruction) {
          return contains(instruction.spelling, ".f32") || contains(instruction.spelling, "f16");
        });
  }
  auto lines = find_sites(build, [&](const Site& site) {
    return has_floats && is_fp64_arithmetic(site.instruction()) &&
           marks_read(kinds[site.flow], site.instruction()) == widened;
  });
  const auto is_guessed = [](const auto& line) {
    return std::ranges::none_of(line.second, &Site::has_own_line);
  };
  if (!std::ranges::all_of(lines, is_guessed)) {
    std::erase_if(lines, is_guessed);
  }
  Findings findings;
  for (const auto& [location, sites] : lines) {
    findings.push_back(fp64_finding(location, sites, *subject.sources));
  }
  return findings;
}

}  // namespace twinptx::analysis
