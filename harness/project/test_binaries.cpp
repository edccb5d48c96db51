#include "project/test_binaries.h"

#include <mutex>

#include "analysis/source_file.h"
#include "project/shown_path.h"
#include "support/parallel.h"
#include "toolchain/link.h"

namespace twinptx::project {
namespace {

bool is_ready_test(const std::string& input) {
  if (is_folder(input)) {
    return is_results_folder(input);
  }
  if (!is_file(input)) {
    throw Error("{}: no such file or folder", input);
  }
  return MappedFile(input).bytes().starts_with("\177ELF");
}

bool has_cases(const Unit& unit) {
  const auto text = read_text(unit.path);
  return contains(text, "TWINPTX_CASE") || contains(text, "TWINPTX_BENCHMARK") ||
         contains(text, "twinptx::Case");
}

bool defines_main(const Unit& unit) {
  const analysis::SourceFile source(read_text(unit.path));
  const auto is_head = [](std::span<const analysis::SourceToken> words) {
    return is_one_of(words[0].text, {"int", "auto"}) && words[1].text == "main" &&
           words[2].text == "(";
  };
  for (auto rest = source.tokens(); rest.size() >= 3; rest = rest.subspan(1)) {
    if (is_head(rest)) {
      return true;
    }
  }
  return false;
}

Plan with_units(Plan plan, std::vector<Unit> units) {
  plan.inputs.units = std::move(units);
  std::erase_if(plan.targets,
                [&](auto& target) { return target.unit >= plan.inputs.units.size(); });
  return plan;
}

Strings planned_architectures(const Plan& plan) {
  Strings archs;
  for (const auto& target : plan.targets) {
    add_unique(archs, target.arch);
  }
  return archs;
}

void link_variant(const Plan& plan, const Variant& variant, std::vector<fs::path> objects,
                  const fs::path& output, Session& session) {
  const auto archs = planned_architectures(plan);
  const bool relocatable = std::ranges::any_of(plan.inputs.units, [&](const Unit& unit) {
    return make_job(unit, variant, archs).options.relocatable;
  });
  toolchain::LinkJob link{variant.name, variant.compiler, std::move(objects), variant.shared_flags,
                          relocatable ? archs : Strings{}};
  append(link.flags, variant.own_flags);
  toolchain::link_test_binary(link, output, session.runner);
}

}  // namespace

bool are_ready_tests(const Strings& inputs) {
  const auto ready = std::ranges::count_if(inputs, is_ready_test);
  if (ready > 0 && ready < std::ssize(inputs)) {
    throw Error("sources cannot be mixed with test binaries or results folders");
  }
  return ready > 0;
}

Plan plan_sources(const std::string& card_arch, Session& session) {
  Plan plan{read_inputs(session.request.inputs)};
  if (!plan.inputs.failures.empty()) {
    const auto& failure = plan.inputs.failures.front();
    throw Error("{}: {}", failure.source, failure.message).hint(failure.hint);
  }
  if (const auto other = std::ranges::find_if_not(plan.inputs.units, &Unit::is_source);
      other != plan.inputs.units.end()) {
    throw Error("{} is not a source, a test binary or a results folder", shown_path(other->path));
  }
  plan.variants = find_variants(session);
  // The config's architectures are those of its goldens, and need not run here.
  const bool is_chosen = !session.request.archs.empty();
  for (const auto& arch : is_chosen ? requested_architectures(session) : Strings{card_arch}) {
    for (const auto& variant : plan.variants) {
      require_architecture(arch, variant.compiler.toolkit, session.runner);
    }
    for (std::size_t unit = 0; unit < plan.inputs.units.size(); ++unit) {
      plan.targets.push_back({unit, arch});
    }
  }
  return plan;
}

Executables divide_sources(const Plan& plan) {
  std::vector<Unit> cases;
  std::vector<Unit> mains;
  std::vector<Unit> others;
  for (const auto& unit : plan.inputs.units) {
    auto& kind = has_cases(unit) ? cases : others;
    (&kind == &others && defines_main(unit) ? mains : kind).push_back(unit);
  }
  Executables executables;
  // A folder with one main and no case is one program. In any other, the files may be unrelated.
  if (mains.size() != 1 || !cases.empty()) {
    if (const auto count = std::erase_if(others, [](const Unit& unit) { return !unit.is_named; })) {
      executables.not_checked.push_back(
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

Plan plan_tests(const std::string& card_arch, Session& session) {
  auto executables = divide_sources(plan_sources(card_arch, session));
  if (!executables.tests) {
    throw Error("no source has a test case").hint("add a TWINPTX_CASE: see docs/cases.md");
  }
  append(executables.tests->not_checked, executables.not_checked);
  for (const auto& program : executables.programs) {
    executables.tests->not_checked.push_back(unit_name(program.inputs.units[0]) +
                                             ", which has no case");
  }
  return *executables.tests;
}

std::vector<TestBinary> build_test_binaries(const Plan& plan, const fs::path& folder,
                                            Session& session) {
  const auto& units = plan.inputs.units;
  const auto archs = planned_architectures(plan);
  const std::size_t total = plan.variants.size() * units.size();
  std::vector<std::vector<fs::path>> objects(plan.variants.size(),
                                             std::vector<fs::path>(units.size()));
  std::mutex mutex;
  std::size_t done = 0;
  parallel_for(total, session.request.jobs, [&](std::size_t index) {
    const std::size_t variant = index % plan.variants.size();
    const std::size_t unit = index / plan.variants.size();
    const auto job = make_job(units[unit], plan.variants[variant], archs);
    objects[variant][unit] = folder / fmt::format("{}.o", index);
    write_file(objects[variant][unit], toolchain::compile_object(job, session.runner).output);
    if (const std::scoped_lock lock(mutex); session.request.progress) {
      session.request.progress(++done, total, unit_name(units[unit]));
    }
  });
  std::vector<TestBinary> binaries(plan.variants.size());
  parallel_for(binaries.size(), session.request.jobs, [&](std::size_t i) {
    binaries[i] = {folder / fmt::format("test_{}", i), plan.variants[i].name,
                   plan.variants[i].name};
    link_variant(plan, plan.variants[i], objects[i], binaries[i].path, session);
  });
  return binaries;
}

}  // namespace twinptx::project
