// fp64: floats are widened to double, computed with, and narrowed again. Integers count if a float
// is made of them in that way.
#include "analysis/instruction_kinds.h"
#include "analysis/rules/checks.h"
#include "analysis/stack_slots.h"
#include "model/findings/arithmetic.h"

namespace twinptx::analysis {
namespace {

constexpr std::uint8_t widened = 1;
constexpr std::uint8_t born_double = 2;  // loaded as one, from memory or a parameter
constexpr std::uint8_t from_integer = 4;

// pi/2 over 2^64, by which sinf and cosf scale their reduced argument.
constexpr std::int64_t reduction_scale = 0x3BF921FB54442D19;

bool has_64_bit_type(const ptx::Instruction& instruction) {
  return ptx::element_bits(instruction.last_type()) == 64;
}

bool has_narrower_float(const ptx::Instruction& instruction) {
  return std::ranges::any_of(instruction.types, [](ptx::Type type) {
    return ptx::is_float(type) && (ptx::element_bits(type) == 16 || ptx::element_bits(type) == 32);
  });
}

// What a callee returns, and libdevice's coefficients, say nothing of what the user meant.
bool loads_users_double(const Dataflow& flow, const ptx::Instruction& instruction,
                        const ptx::Operand& address) {
  const bool is_result = address.terms[0].text.starts_with("retval");
  const bool is_table = (marks_of(flow.origins, address) & from_library_table) != 0;
  return has_64_bit_type(instruction) && !is_result && !is_table;
}

// Marks each 64-bit value with what it has been made of.
Marks double_kinds(const Dataflow& flow) {
  const auto transfer = [&](const ptx::Instruction& instruction,
                            std::uint8_t read) -> std::uint8_t {
    if (const auto* address = ptx::address_operand(instruction)) {
      return loads_users_double(flow, instruction, *address) ? born_double : 0;
    }
    if (instruction.opcode == ptx::Opcode::cvt) {
      if (instruction.types[0] != ptx::Type::f64) {
        return 0;
      }
      if (instruction.last_type() == ptx::Type::f64) {
        return read;
      }
      return has_narrower_float(instruction) ? widened : from_integer;
    }
    if (instruction.opcode == ptx::Opcode::setp || !has_64_bit_type(instruction)) {
      return 0;
    }
    return read;
  };
  return propagate(flow, transfer);
}

bool is_reduction_step(const ptx::Instruction& instruction) {
  const auto* factor = ptx::single_term(instruction, 2);
  return factor != nullptr && factor->kind == ptx::Term::Kind::f64 &&
         factor->value == reduction_scale;
}

// A kernel that writes its doubles out means them.
bool stores_widened_values(const Dataflow& flow, const Marks& kinds) {
  return std::ranges::any_of(flow.instructions(), [&](const ptx::Instruction& instruction) {
    const bool writes = instruction.is_any({ptx::Opcode::st, ptx::Opcode::atom, ptx::Opcode::red});
    const bool stays_in_thread =
        instruction.space == ptx::StateSpace::local || instruction.space == ptx::StateSpace::param;
    return writes && has_64_bit_type(instruction) && !stays_in_thread &&
           !instruction.operands.empty() &&
           (marks_of(kinds, instruction.operands.back()) & (widened | from_integer)) != 0;
  });
}

// As in `float x = i * 0.1`.
bool narrows_integers(const Dataflow& flow, const Marks& kinds) {
  return std::ranges::any_of(flow.instructions(), [&](const ptx::Instruction& instruction) {
    return instruction.opcode == ptx::Opcode::cvt && has_narrower_float(instruction) &&
           marks_read(kinds, instruction) == from_integer;
  });
}

// Whether the statement has a `double`, or uses a variable that was declared as one. A line that is
// only borrowed may be any line of its function.
bool asks_for_double(const Location& location, bool is_borrowed, const SourceFiles& sources) {
  const auto file = sources.find(location.file);
  if (file == sources.end()) {
    return false;
  }
  const auto doubles = source::names_declared_as(file->second, "double", location.line);
  const auto names = names_at(sources, location).all;
  return is_in("double", names) || (is_borrowed && !doubles.empty()) ||
         std::ranges::find_first_of(names, doubles) != names.end();
}

Finding fp64_finding(const Location& location, const std::vector<Site>& sites,
                     const SourceFiles& sources) {
  auto finding = finding_at(location, sites);
  if (std::ranges::all_of(sites, is_reduction_step, &Site::instruction)) {
    finding.library = trigonometry_library;
    finding.values = findings::LibraryFp64{finding.library};
    return finding;
  }
  finding.variables = names_at(sources, location).assigned;
  finding.inferred = true;
  finding.bytes = std::ssize(sites);
  return finding;
}

// Arithmetic on widened values alone, in a kernel that has floats and writes no such double out.
SitesByLine needless_doubles(const Build& build) {
  std::map<const Dataflow*, Marks> kinds;
  bool has_floats = false;
  std::uint8_t needless = widened;
  for (const auto& flow : build.flows) {
    kinds[&flow] = double_kinds(flow);
    if (stores_widened_values(flow, kinds[&flow])) {
      return {};
    }
    has_floats = has_floats || std::ranges::any_of(flow.instructions(), has_narrower_float);
    needless |= narrows_integers(flow, kinds[&flow]) ? from_integer : 0;
  }
  return find_sites(build, [&](const Site& site) {
    if (!has_floats || !is_fp64_arithmetic(site.instruction())) {
      return false;
    }
    const auto read = marks_read(kinds[site.flow], site.instruction());
    return (read & needless) != 0 && (read & born_double) == 0;
  });
}

}  // namespace

Findings check_fp64(const Build& build, const Subject& subject) {
  if (!build.facts.traits || !build.facts.traits->fp64) {
    return {};
  }
  auto lines = needless_doubles(build);
  // A line that was only borrowed from a neighbour is shown for want of any better.
  const auto is_guessed = [](const auto& line) {
    return std::ranges::none_of(line.second, &Site::has_own_line);
  };
  if (!std::ranges::all_of(lines, is_guessed)) {
    std::erase_if(lines, is_guessed);
  }
  Findings found;
  for (const auto& line : lines) {
    if (!asks_for_double(line.first, is_guessed(line), *subject.sources)) {
      found.push_back(fp64_finding(line.first, line.second, *subject.sources));
    }
  }
  return found;
}

}  // namespace twinptx::analysis
