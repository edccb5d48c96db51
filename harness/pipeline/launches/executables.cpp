#include "pipeline/launches/executables.h"

#include <atomic>

#include "binary/elf.h"
#include "pipeline/programs/link.h"
#include "source/entry_points.h"

namespace twinptx::pipeline {
namespace {

// Whether a header of the source gives it cases, tests or a main. False if it does not build.
bool has_entry_in_header(const Plan& plan, const Unit& unit, const Workspace& workspace) {
  const auto has_entry = [](const fs::path& header) {
    const source::SourceFile file(is_file(header) ? read_text(header) : "");
    return source::defines_tests(file) || source::defines_main(file);
  };
  const auto is_of_tests = [](const fs::path& header) {
    return header.filename() == "gtest.h" || header.native().ends_with("twinptx/case.cuh");
  };
  try {
    const auto evaluation = evaluate(unit, first_variant_of_tree(plan),
                                     {planned_architectures(plan).at(0)}, Stage::ptx, workspace);
    const auto& headers = evaluation.compiled.dependencies;
    return std::ranges::any_of(headers, is_of_tests) ||
           std::ranges::any_of(user_headers(evaluation), has_entry);
  } catch (const Error&) {
    return false;
  }
}

// True also if it does not build, which is then reported as for any program.
bool may_define_main(const Plan& program, const Variant& variant, const Workspace& workspace) {
  const auto& unit = program.inputs.units[0];
  if (!has_unit(variant, unit)) {
    return false;
  }
  try {
    const auto object =
        evaluate(unit, variant, planned_architectures(program), Stage::object, workspace);
    const auto symbols = binary::read_symbols(binary::parse_elf(object.compiled.output));
    return std::ranges::count(symbols, "main", &binary::ElfSymbol::name) > 0;
  } catch (const Error&) {
    return true;
  }
}

// An #if or a macro may have taken the main out. GoogleTest has one for a source with tests.
void drop_programs_without_main(std::vector<Plan>& programs, const Workspace& workspace) {
  std::erase_if(programs, [&](const Plan& program) {
    std::atomic<bool> can_run =
        source::defines_tests(source::SourceFile(read_text(program.inputs.units[0].path)));
    workspace.pool().parallel_for(program.variants.size(), [&](std::size_t at) {
      if (may_define_main(program, program.variants[at], workspace)) {
        can_run = true;
      }
    });
    return !can_run;
  });
}

}  // namespace

const Variant& first_variant_of_tree(const Plan& plan) {
  return plan.variants.at(base_of(plan.variants) != nullptr ? 1 : 0);
}

workspace::Executables own_executables(const Plan& plan, workspace::Invention invention,
                                       const Workspace& workspace) {
  using workspace::Invention;
  const auto& units = plan.inputs.units;
  if (invention == Invention::all || !std::ranges::all_of(units, &Unit::is_source)) {
    return {};
  }
  const auto has_entry = [&](const Unit& unit) { return entry_of(unit) != workspace::Entry::none; };
  const auto may_have_entry = [&](const Unit& unit) {
    return unit.is_named &&
           (invention == Invention::none || has_entry_in_header(plan, unit, workspace));
  };
  if (std::ranges::none_of(units, has_entry) && std::ranges::none_of(units, may_have_entry)) {
    return {};
  }
  auto executables = divide_sources(plan);
  if (invention == Invention::rest) {
    drop_programs_without_main(executables.programs, workspace);
  }
  return executables;
}

}  // namespace twinptx::pipeline
