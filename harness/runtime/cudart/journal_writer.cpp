#include "runtime/cudart/journal_writer.h"

#include <algorithm>
#include <utility>

#include "model/findings/races.h"
#include "model/symbol_name.h"
#include "runtime/common/orders.h"

namespace twinptx::runtime::cudart {

void JournalWriter::kernel_submitted() {
  ++waiting_launches_;
  mark_waiting_launches(journal_folder(), true);
}

void JournalWriter::child_submitted() {
  kernel_submitted();
  runs_child_ = true;
}

void JournalWriter::lacks_registers(const Kernel& kernel) {
  add_unique(journal_.not_checked,
             fmt::format("the size of the blocks of {}, for which a GPU lacks the registers under "
                         "some variant",
                         kernel.info.name));
}

void JournalWriter::note_what_does_not_run(const Kernel& kernel) {
  if (kernel.runs == ExecutedCode::both) {
    return;
  }
  if (kernel.runs == ExecutedCode::sass) {
    add_unique(journal_.not_checked, orders().code == ExecutedCode::sass
                                         ? "races, which are judged on PTX (--code sass)"
                                         : "races in code that comes with no PTX");
  } else if (kernel.sass_capability > kernel.ptx_capability) {
    add_unique(journal_.not_checked,
               fmt::format("the code for sm_{}, which comes with no PTX; that for compute_{} ran",
                           kernel.sass_capability, kernel.ptx_capability));
  } else if (orders().code == ExecutedCode::both) {
    journal_.unchecked_sass.emplace(kernel.info.name,
                                    "the program holds none that was made from its PTX");
  }
}

void JournalWriter::kernel_starts(const Kernel& kernel) {
  if (auto& names = journal_.kernels_by_code[kernel.code_digest]; !is_in(kernel.info.name, names)) {
    names.push_back(kernel.info.name);
    ++started_kernels_;
  }
  note_what_does_not_run(kernel);
  running_kernel_ = kernel.info.name;
  mark_running_kernel(journal_folder(), running_kernel_);
  --waiting_launches_;
  mark_waiting_launches(journal_folder(), waiting_launches_ > 0);
}

void JournalWriter::note_allocations(const Memory& memory) {
  constexpr std::uint64_t reach_of_int = std::uint64_t{1} << 31;
  if (journal_.has_huge_allocation || memory.total_bytes() - memory.free_bytes() <= reach_of_int) {
    return;
  }
  journal_.has_huge_allocation = std::ranges::any_of(
      memory.allocations(), [](const Allocation* each) { return each->bytes > reach_of_int; });
}

void JournalWriter::kernel_pauses(const Kernel& kernel) {
  add_unique(journal_.paused_kernels, kernel.info.name);
}

// Compilers number lambdas differently, so kernels of one name go by the order of their launches.
std::string JournalWriter::approximation_label(const Kernel& kernel) {
  auto name = unqualified_name(kernel.info.name);
  auto& symbols = new_namesakes_[name];
  add_unique(symbols, kernel.info.symbol);
  const auto earlier = std::ranges::find(symbols, kernel.info.symbol) - symbols.begin();
  if (earlier > 0) {
    name += fmt::format(" #{}", earlier + 1);
  }
  return name;
}

void JournalWriter::kernel_ended(const Kernel& kernel, const emulator::LaunchResult& result,
                                 std::vector<Finding> findings) {
  running_kernel_.clear();
  if (!std::exchange(runs_child_, false)) {
    ++journal_.launches;
  }
  journal_.faulted = result.fault != emulator::Fault::none;
  journal_.contracted = journal_.contracted || result.contracted;
  if (!result.unchecked_sass.empty()) {
    journal_.unchecked_sass.emplace(kernel.info.name, result.unchecked_sass);
  }
  if (result.has_run_sass || kernel.runs == ExecutedCode::sass) {
    journal_.sass_capabilities.insert(kernel.emulated_sass_capability);
  }
  if (orders().check_races && kernel.runs != ExecutedCode::sass) {
    add_unique(journal_.watched_kernels, kernel.info.name);
  }
  if (result.has_untried_order) {
    add_unique(journal_.not_checked, findings::untried_order_text(kernel.info.name));
  }
  const auto label = approximation_label(kernel);
  for (const auto& opcode : result.approximations) {
    add_unique(journal_.approximations, opcode);
    add_unique(new_approximations_[label], opcode);
  }
  // In this order, so that a process that is killed in between has not lost a finding silently.
  save_if_changed(std::move(findings));
  mark_running_kernel(journal_folder(), "");
}

void JournalWriter::keep(std::vector<Finding> findings) {
  journal_.findings = std::move(findings);
  journal_.has_race_in_own_schedule = std::ranges::any_of(journal_.findings, [](const auto& each) {
    const auto* const race = findings::race_of(each);
    return race != nullptr && !race->schedule && each.severity == Severity::error;
  });
}

void JournalWriter::save(std::vector<Finding> findings) {
  keep(std::move(findings));
  write_journal(journal_folder(), journal_);
}

void JournalWriter::save_if_changed(std::vector<Finding> findings) {
  keep(std::move(findings));
  const auto races = std::ranges::count_if(
      journal_.findings, [](const Finding& each) { return each.rule == Rule::data_race; });
  if (races != known_races_) {
    known_races_ = races;
    journal_.last_racy_launch = journal_.launches;
  }
  if (const auto now = summary(); now != saved_) {
    saved_ = now;
    write_journal(journal_folder(), journal_);
  }
}

JournalWriter::Summary JournalWriter::summary() const {
  return {.findings = journal_.findings.size(),
          .errors = std::ranges::count(journal_.findings, Severity::error, &Finding::severity),
          .approximations = journal_.approximations.size(),
          .watched_kernels = journal_.watched_kernels.size(),
          .paused_kernels = journal_.paused_kernels.size(),
          .started_kernels = started_kernels_,
          .not_checked = journal_.not_checked.size() + journal_.unchecked_sass.size() +
                         journal_.sass_capabilities.size(),
          .called_runtime = journal_.called_runtime,
          .launched = journal_.launches > 0,
          .faulted = journal_.faulted,
          .contracted = journal_.contracted,
          .has_huge_allocation = journal_.has_huge_allocation};
}

OpcodesByKernel JournalWriter::take_approximations() {
  new_namesakes_.clear();
  return std::exchange(new_approximations_, {});
}

}  // namespace twinptx::runtime::cudart
