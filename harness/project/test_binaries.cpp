#include "project/test_binaries.h"

#include <mutex>

#include "project/pairing.h"
#include "project/shown_path.h"
#include "support/parallel.h"
#include "toolchain/link.h"

namespace twinptx::project {
namespace {

bool is_ready_test(const std::string& input) {
  if (is_folder(input)) {
    return holds_results(input);
  }
  if (!is_file(input)) {
    throw Error("{}: no such file or folder", input);
  }
  return MappedFile(input).bytes().starts_with("\177ELF");
}

bool is_without_cases(const Unit& unit) {
  if (unit.is_named) {
    return false;
  }
  const auto text = read_text(unit.path);
  return !contains(text, "TWINPTX_CASE") && !contains(text, "TWINPTX_BENCHMARK") &&
         !contains(text, "twinptx::Case");
}

void leave_out_sources_without_cases(Plan& plan) {
  const auto count = std::erase_if(plan.inputs.units, is_without_cases);
  if (plan.inputs.units.empty()) {
    throw Error("no source has a test case").hint("add a TWINPTX_CASE: see docs/cases.md");
  }
  if (count > 0) {
    plan.not_checked.push_back(
        fmt::format("{} with no case", count_of(static_cast<std::int64_t>(count), "source")));
  }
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

Plan plan_tests(const std::string& card_arch, Session& session) {
  Plan plan{read_inputs(session.request.inputs)};
  if (!plan.inputs.failures.empty()) {
    const auto& failure = plan.inputs.failures.front();
    throw Error("{}: {}", failure.source, failure.message).hint(failure.hint);
  }
  if (const auto other = std::ranges::find_if_not(plan.inputs.units, &Unit::is_source);
      other != plan.inputs.units.end()) {
    throw Error("{} is not a source, a test binary or a results folder", shown_path(other->path));
  }
  leave_out_sources_without_cases(plan);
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
    binaries[i] = {folder / fmt::format("test_{}", i), plan.variants[i].name};
    link_variant(plan, plan.variants[i], objects[i], binaries[i].path, session);
  });
  return binaries;
}

void select_cases(RunRecord& record, const Request& request) {
  std::erase_if(record.cases, [&](const CaseRecord& entry) {
    return !kernel_matches(request.kernels, entry.name);
  });
}

}  // namespace twinptx::project
