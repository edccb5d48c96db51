// early-load: a read-only load that the source has behind griddepcontrol.wait runs before it.
//
// The PTX is held to the order of the source, and the SASS to that of the PTX. Only read-only loads
// move: to both compilers and to ptxas, the wait keeps all others in their place.
#include <set>

#include "analysis/dependency_waits.h"
#include "analysis/instruction_kinds.h"
#include "analysis/rules/checks.h"
#include "model/findings/dependent_launches.h"
#include "source/parameter_uses.h"

namespace twinptx::analysis {
namespace {

using Mover = findings::EarlyLoad::Mover;
using CallChain = std::vector<const ptx::Position*>;  // the outermost call first

// Empty unless it is sure, and starts in the instruction's own function.
CallChain call_chain_of(const Site& site) {
  const auto& positions = site.flow->body->function.positions;
  CallChain chain;
  for (int at = site.instruction().position; at >= 0; at = chain.front()->inlined_at) {
    chain.insert(chain.begin(), &positions[static_cast<std::size_t>(at)]);
    if (chain.front()->has_guessed_caller) {
      return {};
    }
  }
  const bool starts_here =
      !chain.empty() && chain[0]->file == positions[0].file && chain[0]->line >= positions[0].line;
  return starts_here && site.has_own_line() ? chain : CallChain{};
}

bool stands_after(const CallChain& a, const CallChain& b) {
  for (std::size_t depth = 0; depth < std::min(a.size(), b.size()); ++depth) {
    if (a[depth]->file != b[depth]->file) {
      return false;
    }
    const std::pair ours(a[depth]->line, a[depth]->column);
    const std::pair theirs(b[depth]->line, b[depth]->column);
    if (ours != theirs) {
      return ours > theirs;
    }
  }
  return false;
}

bool may_load_global(const std::optional<Access>& access) {
  return access && !access->is_store &&
         (access->space == Space::global || access->space == Space::generic);
}

// The kernel's parameters from which the address is computed, by their positions.
std::set<std::size_t> parameters_behind(const Site& load) {
  const auto& flow = *load.flow;
  const auto count = flow.body->function.declaration->parameters.size();
  std::set<std::size_t> parameters;
  std::set<std::size_t> seen;
  std::vector<std::size_t> pending{load.index};
  while (!pending.empty()) {
    const auto index = pending.back();
    pending.pop_back();
    const auto& instruction = flow.instructions()[index];
    const bool is_from_memory =
        index != load.index && may_load_global(ptx::memory_access(instruction));
    if (!seen.insert(index).second || is_from_memory) {
      continue;
    }
    ptx::for_each_read(instruction, [&](const ptx::Term& term) {
      if (term.kind == ptx::Term::Kind::reg) {
        append(pending, flow.writers[term.index]);
      } else if (term.kind == ptx::Term::Kind::variable && term.index < count) {
        parameters.insert(term.index);
      }
    });
  }
  return parameters;
}

// The global loads of one line of the source.
struct LoadsOfLine {
  int bits_ahead = 0;
  bool loops_ahead = false;  // then ptxas may make any number of them
  std::vector<Site> readonly_behind;
};

class EarlyLoads {
 public:
  EarlyLoads(const Build& build, const SourceFiles& sources) : build_(build) {
    const auto head = build.location();
    if (const auto file = sources.find(head.file); file != sources.end()) {
      parameters_ = source::kernel_parameters(file->second, head.line);
    }
    if (parameters_.size() != build.ptx->bodies[0].function.declaration->parameters.size()) {
      parameters_.clear();
    }
  }

  Findings find() && {
    for (const auto& flow : build_.flows) {
      hold_to_source(flow);
    }
    if (build_.sass != nullptr) {
      hold_to_ptx(*build_.sass);
    }
    return std::move(found_);
  }

 private:
  // Null unless there is one.
  [[nodiscard]] const source::KernelParameter* pointer_of(const Site& load) const {
    std::vector<const source::KernelParameter*> pointers;
    if (load.flow == build_.flows.data() && !parameters_.empty()) {
      for (const auto index : parameters_behind(load)) {
        if (parameters_[index].is_pointer || parameters_[index].is_reference) {
          pointers.push_back(&parameters_[index]);
        }
      }
    }
    return pointers.size() == 1 ? pointers[0] : nullptr;
  }

  void add(const Location& location, const Site& load, findings::EarlyLoad values) {
    if (std::ranges::find(found_, location, &Finding::location) != found_.end()) {
      return;
    }
    Finding finding{.location = location, .inferred = true, .values = values};
    if (const auto* const pointer = pointer_of(load)) {
      finding.variables = {pointer->name};
    }
    found_.push_back(std::move(finding));
  }

  // A load that is moved out of a loop loses its line: clang 22 gives it none, and nvcc 13.0 that
  // of the code before the loop. But if the source has no use for its pointer up to the wait, it is
  // the first use behind it.
  [[nodiscard]] std::optional<Location> lost_line_of(const Site& load,
                                                     const std::vector<Site>& waits) const {
    const auto* const pointer = pointer_of(load);
    if (pointer == nullptr || !pointer->first_use ||
        (load.has_own_line() && deepest_loop(waits) == 0)) {
      return std::nullopt;
    }
    const bool is_behind_all = std::ranges::all_of(waits, [&](const Site& wait) {
      const auto chain = call_chain_of(wait);
      return !chain.empty() && chain[0]->line < *pointer->first_use;
    });
    if (!is_behind_all) {
      return std::nullopt;
    }
    return Location{build_.location().file, *pointer->first_use};
  }

  // Unrolling may leave the first turn of a loop ahead of a wait that only later turns make.
  void check_load_ahead(const Site& load, const std::vector<Site>& waits) {
    const auto chain = call_chain_of(load);
    const auto follows = [&](const Site& wait) { return stands_after(chain, call_chain_of(wait)); };
    const auto is_its_copy = [&](const Site& other) {
      const auto theirs = call_chain_of(other);
      return !stands_after(chain, theirs) && !stands_after(theirs, chain);
    };
    if (std::ranges::all_of(waits, follows)) {
      if (std::ranges::none_of(lines_[load.location()].readonly_behind, is_its_copy)) {
        add(load.location(), load, {Mover::compiler});
      }
    } else if (const auto location = lost_line_of(load, waits)) {
      add(*location, load, {Mover::compiler});
    }
  }

  void hold_to_source(const Dataflow& flow) {
    const auto sides = wait_sides(build_, flow);
    std::vector<Site> waits;
    std::vector<Site> readonly_ahead;
    for (Site site{&flow}; site.index < sides.size(); ++site.index) {
      if (is_dependency_wait(build_, site)) {
        waits.push_back(site);
      }
      const auto side = sides[site.index];
      if (side == WaitSide::apart || !may_load_global(ptx::memory_access(site.instruction()))) {
        continue;
      }
      auto& line = lines_[site.location()];
      if (side == WaitSide::ahead) {
        line.bits_ahead += site.access().bits;
        line.loops_ahead |= site.loop_depth() > 0;
      }
      if (is_readonly_load(site.instruction())) {
        (side == WaitSide::ahead ? readonly_ahead : line.readonly_behind).push_back(site);
      }
    }
    for (const auto& load : readonly_ahead) {
      check_load_ahead(load, waits);
    }
  }

  // For SASS that has no lines. ptxas takes the first loads first.
  [[nodiscard]] LoadsOfLine all_lines() const {
    LoadsOfLine all;
    for (const auto& [location, line] : lines_) {
      all.bits_ahead += line.bits_ahead;
      all.loops_ahead |= line.loops_ahead;
      append(all.readonly_behind, line.readonly_behind);
    }
    std::ranges::stable_sort(all.readonly_behind, {}, &Site::index);
    return all;
  }

  // A line of a helper may have loads on both sides, so their amounts are compared.
  void hold_to_ptx(const Listing& sass) {
    const auto sides = wait_sides(sass);
    std::map<Location, int> bits_ahead;
    std::set<Location> readonly_ahead;
    for (std::size_t at = 0; at < sides.size(); ++at) {
      const auto& line = sass.lines[at];
      if (sides[at] == WaitSide::ahead && may_load_global(line.access)) {
        bits_ahead[sass.location_of(line)] += line.access->bits;
        if (line.readonly) {
          readonly_ahead.insert(sass.location_of(line));
        }
      }
    }
    for (const auto& location : readonly_ahead) {
      const bool has_lines = !sass.locations.empty();
      const auto ptx = has_lines ? lines_[location] : all_lines();
      if (!ptx.readonly_behind.empty() && !ptx.loops_ahead &&
          bits_ahead[location] > ptx.bits_ahead) {
        const auto& load = ptx.readonly_behind.front();
        const bool is_guess = !has_lines && load.location().line > 0;
        add(load.location(), load, {Mover::ptxas, is_guess});
      }
    }
  }

  const Build& build_;
  std::vector<source::KernelParameter> parameters_;
  std::map<Location, LoadsOfLine> lines_;
  Findings found_;
};

// With no PTX, only the lines of the cubin tell the order of the source, and only within the kernel
// itself, which is taken to reach from its first instruction's line to the end of the file.
Findings early_loads_by_lines(const Listing& sass) {
  const auto first = std::ranges::find_if(sass.lines, &ListingLine::is_instruction);
  const auto head = first == sass.lines.end() ? Location{} : sass.location_of(*first);
  const auto is_in_kernel = [&](const Location& location) {
    return head.line > 0 && location.file == head.file && location.line >= head.line;
  };
  std::set<Location> waits;
  std::set<Location> loads;
  const auto sides = wait_sides(sass);
  for (std::size_t at = 0; at < sides.size(); ++at) {
    const auto& line = sass.lines[at];
    if (line.opcode == "ACQBULK") {
      waits.insert(sass.location_of(line));
    } else if (sides[at] == WaitSide::ahead && line.readonly && may_load_global(line.access)) {
      loads.insert(sass.location_of(line));
    }
  }
  Findings found;
  for (const auto& load : loads) {
    if (!is_in_kernel(load) || !std::ranges::all_of(waits, is_in_kernel)) {
      found.push_back({.location = load,
                       .values = findings::EarlyLoad{Mover::nobody_known},
                       .accepted = "it may be meant"});
    } else if (load > *waits.rbegin()) {
      found.push_back({.location = load, .values = findings::EarlyLoad{Mover::unknown}});
    }
  }
  return found;
}

}  // namespace

Findings check_early_load(const Build& build, const Subject& subject) {
  if (!build.ptx) {
    return build.sass != nullptr ? early_loads_by_lines(*build.sass) : Findings{};
  }
  if (!may_load_early(build)) {
    return {};
  }
  return EarlyLoads(build, *subject.sources).find();
}

}  // namespace twinptx::analysis
