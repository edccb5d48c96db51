#include "workspace/executables.h"

#include "crosscheck/test_run.h"
#include "source/entry_points.h"
#include "support/error.h"

namespace twinptx::workspace {
namespace {

bool is_ready_test(const std::string& input) {
  if (is_folder(input)) {
    return is_results_folder(input);
  }
  if (!is_file(input)) {
    throw Error("{}: no such file or folder", input);
  }
  // An object or a cubin holds kernels, and cannot be run itself.
  const fs::path path(input);
  const bool is_code = is_one_of(path.extension().native(), {".o", ".cubin", ".so"});
  return !is_code && MappedFile(path).bytes().starts_with("\177ELF");
}

Plan with_units(Plan plan, std::vector<Unit> units) {
  plan.inputs.units = std::move(units);
  std::erase_if(plan.targets,
                [&](auto& target) { return target.unit >= plan.inputs.units.size(); });
  return plan;
}

// Sources with one main and no case are one program. Any others may be unrelated.
bool are_one_program(const std::vector<Entry>& entries) {
  return std::ranges::count(entries, Entry::main) == 1 && !is_in(Entry::cases, entries);
}

}  // namespace

bool are_ready_tests(const Strings& inputs) {
  const auto ready = std::ranges::count_if(inputs, is_ready_test);
  if (ready > 0 && ready < std::ssize(inputs)) {
    throw Error("sources cannot be mixed with test binaries or results folders");
  }
  return ready > 0;
}

Entry entry_of(const Unit& unit) {
  const source::SourceFile file(read_text(unit.path));
  if (source::defines_cases(file)) {
    return Entry::cases;
  }
  if (source::defines_main(file)) {
    return Entry::main;
  }
  return source::defines_tests(file) ? Entry::plain_tests : Entry::none;
}

Executables divide_sources(const Plan& plan) {
  std::vector<Entry> entries;
  std::vector<Unit> cases;
  std::vector<Unit> mains;
  std::vector<Unit> others;
  for (const auto& unit : plan.inputs.units) {
    const auto entry = entries.emplace_back(entry_of(unit));
    if (entry == Entry::cases) {
      cases.push_back(unit);
    } else if (entry == Entry::main) {
      mains.push_back(unit);
    } else {
      others.push_back(unit);
    }
  }
  Executables executables;
  if (!are_one_program(entries)) {
    if (const auto count = std::erase_if(others, [](const Unit& unit) { return !unit.is_named; })) {
      executables.not_checked.emplace_back(
          fmt::format("{} with no case", count_of(static_cast<std::int64_t>(count), "source")));
    }
  }
  for (const auto& main : mains) {
    std::vector units{main};
    append(units, others);
    executables.programs.push_back(with_units(plan, units));
  }
  if (!cases.empty() || (mains.empty() && !others.empty())) {
    append(cases, others);
    executables.tests = with_units(plan, cases);
  }
  return executables;
}

}  // namespace twinptx::workspace
