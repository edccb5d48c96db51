#include "experiments/reduce/bisection.h"

#include "experiments/reduce/recipe.h"
#include "experiments/reduce/replay.h"

namespace twinptx::experiments::reduce {
namespace {

// With this clang runs only the first `limit` of the passes that it can do without.
Variant with_limit(const Variant& clang, std::int64_t limit) {
  return with_flags(clang, {"-mllvm", fmt::format("-opt-bisect-limit={}", limit)}, "");
}

// Each comes from a line such as "BISECT: running pass (7) sroa on _Z4copyPi".
Strings passes_of(const Reduction& reduction) {
  const auto& fault = reduction.fault();
  const WrittenSpecimen written(fault, reduction.best());
  const auto no_limit = std::numeric_limits<std::int32_t>::max() - 1;
  const auto recipe = recipe_for(with_limit(fault.bad, no_limit), fault, reduction.best());
  const auto outcome = reduction.workspace().runner->check(
      command_of(recipe, recipe.to_ptx, {repro_name, "-o", "out.ptx"}, written.folder()));
  Strings passes;
  for (const auto line : split_lines(outcome.err)) {
    if (line.starts_with("BISECT: running pass")) {
      passes.emplace_back(before(after(line, ") "), " on "));
    }
  }
  return passes;
}

bool shows_with_limit(const Reduction& reduction, std::int64_t limit) {
  auto fault = reduction.fault();
  fault.bad = with_limit(fault.bad, limit);
  fault.most_steps *= 16;
  const auto& best = reduction.best();
  if (sight(fault, best, Likeness::rule, reduction.workspace())) {
    return true;
  }
  // A launch that has some other trouble says nothing of the fault.
  if (fault.method == Method::replay) {
    const WrittenSpecimen written(fault, best);
    const auto alone =
        replay(fault, {fault.bad}, written.unit(), best.launch, reduction.workspace());
    if (!alone.sides[0].is_clean()) {
      throw Error("the launch is not clean");
    }
  }
  return false;
}

}  // namespace

Bisection bisect_passes(const Reduction& reduction, Clock::time_point deadline) {
  assert(reduction.fault().bad.compiler.family == toolchain::Family::clang);
  const auto passes = passes_of(reduction);
  Bisection bisection{.passes = std::ssize(passes)};
  // Before the first passes all code is slow, so a clean limit may lie only between the ends.
  std::int64_t faulty = bisection.passes;
  std::int64_t clean = -1;
  for (const int quarters : {3, 2, 1, 0}) {
    const auto limit = bisection.passes * quarters / 4;
    if (clean < 0 && Clock::now() < deadline) {
      (shows_with_limit(reduction, limit) ? faulty : clean) = limit;
    }
  }
  while (clean >= 0 && faulty - clean > 1 && Clock::now() < deadline) {
    const auto limit = (clean + faulty) / 2;
    (shows_with_limit(reduction, limit) ? faulty : clean) = limit;
  }
  if (clean >= 0 && faulty - clean == 1) {
    bisection.outcome = Bisection::Outcome::found;
    bisection.number = faulty;
    bisection.pass = passes.at(faulty - 1);
  } else if (faulty == 0) {
    bisection.outcome = Bisection::Outcome::never_absent;
    const bool is_of_stack = reduction.fault().finding.rule == Rule::local_memory;
    for (std::int64_t at = 0; is_of_stack && at < bisection.passes; ++at) {
      if (is_one_of(passes[at], {"sroa", "SROAPass"})) {
        bisection.number = at + 1;
        bisection.pass = passes[at];
      }
    }
  }
  return bisection;
}

}  // namespace twinptx::experiments::reduce
