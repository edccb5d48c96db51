#include "pipeline/launches/launcher.h"

#include <mutex>

#include "support/hash.h"
#include "toolchain/cache/compile_key.h"
#include "toolchain/resources.h"

namespace twinptx::pipeline {
namespace {

// It is a part of the cache's key, so it does not follow -j.
constexpr std::size_t kernels_of_process = 16;

using Outcomes = std::vector<launches::KernelOutcome>;
using KernelOrders = std::span<const launches::KernelOrder>;

toolchain::Roots roots_of_target(const EvaluatedTarget& target) {
  std::vector<fs::path> folders;
  for (const auto& side : target.sides) {
    if (!side.is_ready_made()) {
      const auto roots = toolchain::roots_of(side.job, toolchain::Goal::ptx);
      folders.insert(folders.end(), roots.folders().begin(), roots.folders().end());
    }
  }
  return toolchain::Roots(folders);
}

launches::KernelOutcome crashed(const launches::KernelOrder& kernel, const Error& error) {
  if (kernel.statements.empty()) {
    return {.name = kernel.name, .not_run = error.what()};
  }
  return {.name = kernel.name, .failures = {{kernel.statements[0].location, error.what()}}};
}

class Launcher {
 public:
  Launcher(const TargetOrders& orders, const EvaluatedTarget& target, toolchain::Runner& runner)
      : orders_(orders),
        runner_(runner),
        program_(toolchain::guest_libraries_folder() / "launcher"),
        roots_(roots_of_target(target)) {
    if (!is_file(program_)) {
      throw Error("{} is missing", program_)
          .hint("build the target `twinptx`, and keep its lib folder beside its bin folder");
    }
    key_ = {"launches", runner.cache().fingerprint(program_)};
    for (const auto& file : orders.files) {
      key_.push_back(digest(roots_.hide(file->text)));
    }
    std::ranges::transform(orders.cubins, std::back_inserter(key_),
                           [](const std::string& cubin) { return digest(cubin); });
  }

  // On the emulator, a kernel that takes the launcher down costs the others nothing. On a GPU it is
  // the driver that has failed.
  Outcomes run(KernelOrders kernels) {
    if (needs_gpu(orders_.orders.settings.goal)) {
      return run_together(kernels);
    }
    try {
      return run_together(kernels);
    } catch (const Error& error) {
      if (kernels.size() == 1) {
        return {crashed(kernels[0], error)};
      }
    }
    Outcomes outcomes;
    for (std::size_t at = 0; at < kernels.size(); ++at) {
      append(outcomes, run(kernels.subspan(at, 1)));
    }
    return outcomes;
  }

 private:
  Outcomes run_together(KernelOrders kernels) {
    const auto& all = orders_.orders;
    launches::LaunchOrders orders{.settings = all.settings,
                                  .sides = all.sides,
                                  .types = all.types,
                                  .base_types = all.base_types};
    orders.kernels.assign(kernels.begin(), kernels.end());
    const auto text = launches::orders_text(orders);
    if (needs_gpu(all.settings.goal)) {
      // Two at once would disturb each other's timings, and might not both fit the card.
      static std::mutex gpu;
      const std::scoped_lock lock(gpu);
      return launches::parse_outcomes(start(text));
    }
    auto key = key_;
    key.push_back(digest(roots_.hide(text)));
    const auto make = [&] { return toolchain::Product{{roots_.hide(start(text))}}; };
    return launches::parse_outcomes(roots_.restore(runner_.cache().get(key, make).at(0)));
  }

  void write_code() {
    folder_.emplace();
    for (std::size_t at = 0; at < orders_.files.size(); ++at) {
      write_file(*folder_ / fmt::format("{}.ptx", at), orders_.files[at]->text);
    }
    for (std::size_t side = 0; side < orders_.cubins.size(); ++side) {
      write_file(*folder_ / launches::cubin_file(side), orders_.cubins[side]);
      const auto text = orders_.disassembly_of ? orders_.disassembly_of(orders_.cubins[side]) : "";
      if (!text.empty()) {
        write_file(*folder_ / launches::disassembly_file(side), text);
      }
    }
  }

  std::string start(const std::string& orders) {
    std::unique_lock lock(mutex_);
    if (!folder_) {
      write_code();
    }
    const auto directory = folder_->path();
    lock.unlock();
    const TempFolder messages;
    write_file(messages / "orders.json", orders);
    const auto outcome =
        runner_.run({{program_, messages / "orders.json", messages / "outcomes.json"}, directory});
    if (outcome.status != 0) {
      throw Error("the process that ran it {}{}", describe_ending(outcome),
                  outcome.err.empty() ? "" : ": " + std::string(trim(outcome.err)));
    }
    return read_file(messages / "outcomes.json");
  }

  const TargetOrders& orders_;
  toolchain::Runner& runner_;
  fs::path program_;
  toolchain::Roots roots_;
  Strings key_;
  std::mutex mutex_;
  std::optional<TempFolder> folder_;  // holds the code, once the cache has missed
};

}  // namespace

std::vector<launches::KernelOutcome> run_launcher(const TargetOrders& orders,
                                                  const EvaluatedTarget& target,
                                                  const Workspace& workspace) {
  const KernelOrders kernels(orders.orders.kernels);
  Launcher launcher(orders, target, *workspace.runner);
  std::vector<Outcomes> batches((kernels.size() + kernels_of_process - 1) / kernels_of_process);
  workspace.pool().parallel_for(batches.size(), [&](std::size_t batch) {
    const auto rest = kernels.subspan(batch * kernels_of_process);
    batches[batch] = launcher.run(rest.first(std::min(rest.size(), kernels_of_process)));
  });
  Outcomes outcomes;
  for (auto& batch : batches) {
    append(outcomes, std::move(batch));
  }
  return outcomes;
}

}  // namespace twinptx::pipeline
