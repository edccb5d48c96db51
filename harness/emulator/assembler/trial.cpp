#include "emulator/assembler/trial.h"

#include <set>

#include "emulator/checks/bounds.h"
#include "emulator/checks/races/race_detector.h"
#include "emulator/core/faults.h"
#include "emulator/core/scheduler.h"

namespace twinptx::emulator::assembler {
namespace {

// SASS has loops and calls where PTX has one instruction, as for an atomic or a division.
std::uint64_t trial_loop_limit(std::uint64_t most_loops) { return 10'000'000 + 100 * most_loops; }

// A buffer that the launch did not write is read in place. If the trial writes it, it starts again
// with a copy.
struct NeedsCopy : std::exception {
  explicit NeedsCopy(Address its_address) : address(its_address) {}
  Address address;
};

class TrialMemory final : public Listener {
 public:
  TrialMemory(const Settings& settings, const Snapshot& snapshot, const std::set<Address>& copied,
              const TrialOptions& options, Outcome& outcome)
      : snapshot_(snapshot),
        copied_(copied),
        options_(options),
        outcome_(outcome),
        memory_(settings, snapshot.heap(), [this](Address address) { return view_of(address); }) {}

  Memory& memory() { return memory_; }

  [[nodiscard]] Topics topics() const override { return {.accesses = true}; }

  // Shared memory and the heap.
  void on_allocate(Buffer& buffer) override {
    if (const auto poison = options_.perturbation.poison) {
      std::memset(buffer.data, *poison, buffer.bytes);
    }
  }

  void on_bad_access(Warp& /*warp*/, const BadAccess& access) override {
    outcome_.faulting_site = &access.site;
  }

  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* /*values*/) override {
    const auto& buffer = *access.buffer;
    outcome_.has_atomics = outcome_.has_atomics || site.is_strong();
    if (buffer.is_shared || snapshot_.is_new(buffer.address)) {
      return;
    }
    if (buffer.address != latest_.address) {
      latest_ = shadows_of(buffer.address);
    }
    if (latest_.own != nullptr) {
      latest_.own->note_access(access, site, latest_.earlier);
    } else if (site.writes) {
      throw NeedsCopy(buffer.address);
    }
    if (site.writes && options_.watched != nullptr) {
      note_stores(warp, access, site);
    }
  }

 private:
  struct Shadows {
    Address address = 0;
    ShadowBuffer* own = nullptr;
    const ShadowBuffer* earlier = nullptr;
  };

  Shadows shadows_of(Address address) {
    const auto own = outcome_.memory.find(address);
    if (own == outcome_.memory.end()) {
      return {address};
    }
    const auto earlier = snapshot_.overwritten().find(address);
    return {address, &own->second,
            earlier == snapshot_.overwritten().end() ? nullptr : &earlier->second};
  }

  std::optional<Allocation> view_of(Address address) {
    const auto* const original = snapshot_.find(address);
    if (original == nullptr) {
      return std::nullopt;
    }
    auto view = *original;
    if (snapshot_.overwritten().contains(view.address) || copied_.contains(view.address)) {
      view.data = outcome_.memory.try_emplace(view.address, *original).first->second.data();
    }
    return view;
  }

  void note_stores(const Warp& warp, const WarpAccess& access, const Site& site) {
    for_each_lane(access.lanes, [&](unsigned lane) {
      const auto first = access.buffer->address + access.offset(lane);
      for (auto word = first - first % sizeof(Word); word < first + site.bytes;
           word += sizeof(Word)) {
        if (std::ranges::binary_search(*options_.watched, word)) {
          outcome_.last_stores[word] = {++stores_, &site, thread_of(warp, lane)};
        }
      }
    });
  }

  const Snapshot& snapshot_;
  const std::set<Address>& copied_;
  const TrialOptions& options_;
  Outcome& outcome_;
  Shadows latest_;
  std::uint64_t stores_ = 0;
  Memory memory_;
};

// ptxas aligns a parameter within the constant bank, in which the first does not lie at 0. So one
// that asks for more than 16 bytes, as a tensor map does, has another offset in SASS than in PTX.
std::vector<std::byte> parameters_for(const KernelInfo& kernel, const Grid& launched) {
  const auto& given = launched.kernel.info.parameters;
  const auto bytes = launched.launch.parameters;
  std::vector<std::byte> moved(kernel.parameter_bytes);
  for (std::size_t at = 0; at < std::min(given.size(), kernel.parameters.size()); ++at) {
    const auto& [offset, size] = kernel.parameters[at];
    if (given[at].offset + size <= bytes.size() && offset + size <= moved.size()) {
      std::ranges::copy(bytes.subspan(given[at].offset, size), moved.begin() + offset);
    }
  }
  return moved;
}

Outcome run_once(const Grid& launched, const Settings& settings, const Snapshot& snapshot,
                 const std::set<Address>& copied, const TrialOptions& options) {
  Outcome outcome;
  Worker worker;
  StreamOrder streams;
  BoundsCheck bounds;
  RaceDetector races(settings, launched.program, streams, worker.findings);
  TrialMemory memory(settings, snapshot, copied, options, outcome);
  worker.perturbation = options.perturbation;
  worker.listeners.add(memory);
  worker.listeners.add(bounds);
  if (options.observer != nullptr) {
    worker.listeners.add(*options.observer);
  }
  if (options.checks_races) {
    worker.listeners.add(races);
  }
  const auto parameters = parameters_for(options.kernel->info, launched);
  auto launch = launched.launch;
  launch.parameters = parameters;
  const Grid grid{settings,        launched.program, memory.memory(),    launch,
                  *options.kernel, launched.number,  launched.workspace, options.decoding};
  streams.begin(0);
  outcome.fault = GridRun(grid, worker).proceed(false).fault;
  outcome.status = worker.status;
  outcome.findings = std::move(worker.findings);
  return outcome;
}

}  // namespace

Outcome run_trial(const Grid& grid, std::uint64_t most_loops, const Snapshot& snapshot,
                  const TrialOptions& options) {
  auto settings = grid.settings;
  settings.seed += options.seed;
  settings.loop_limit = trial_loop_limit(most_loops);
  settings.print = nullptr;
  settings.print_error = nullptr;
  for (std::set<Address> copied;;) {
    try {
      return run_once(grid, settings, snapshot, copied, options);
    } catch (const NeedsCopy& needs) {
      copied.insert(needs.address);
    }
  }
}

}  // namespace twinptx::emulator::assembler
