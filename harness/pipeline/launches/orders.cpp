#include "pipeline/launches/orders.h"

#include "model/selector.h"
#include "model/stated_launch.h"
#include "pipeline/device_link.h"
#include "pipeline/launches/outline.h"
#include "pipeline/launches/parameter_types.h"
#include "pipeline/launches/statements.h"
#include "pipeline/pairing.h"
#include "pipeline/programs/launch.h"
#include "ptx/kernel.h"
#include "source/kernel_uses.h"

namespace twinptx::pipeline {
namespace {

// The user's files of the working tree or of the base, and what they say about launches.
struct RevisionSources {
  source::SourceFiles files;
  std::map<std::string, std::vector<LaunchSite>> sites;
};

RevisionSources read_sources(const Evaluation& evaluation) {
  RevisionSources sources;
  if (evaluation.is_ready_made()) {
    return sources;
  }
  auto paths = user_headers(evaluation);
  paths.push_back(evaluation.job.source);
  for (const auto& path : paths) {
    if (is_file(path)) {
      sources.files.try_emplace(path.lexically_normal(), read_text(path));
    }
  }
  Strings names;
  for (const auto& kernel : evaluation.kernels()) {
    names.push_back(unqualified_name(canonical_name(kernel.symbol).name));
  }
  sources.sites = source::launch_sites(sources.files, names);
  return sources;
}

bool uses_other_units(const ptx::Module& module) {
  const auto is_missing = [](const ptx::Declaration& function) {
    return function.body.empty() && !ptx::is_system_call(function.name);
  };
  const auto is_elsewhere = [](const ptx::Variable& variable) {
    return variable.is_extern && variable.space != ptx::StateSpace::shared;
  };
  return std::ranges::any_of(module.functions, is_missing) ||
         std::ranges::any_of(module.variables, is_elsewhere);
}

class OrderMaker {
 public:
  OrderMaker(const Plan& plan, EvaluatedTarget target, const launches::LaunchSettings& settings,
             const LaunchChoice& choice, const Workspace& workspace)
      : plan_(plan), target_(std::move(target)), choice_(choice), workspace_(workspace) {
    result_.orders.settings = settings;
  }

  TargetOrders run() && {
    std::vector<std::vector<PairingCandidate>> candidates;
    for (auto& side : target_.sides) {
      add_side(side);
      auto& kernels = candidates.emplace_back();
      for (const auto& kernel : side.kernels()) {
        kernels.push_back({canonical_name(kernel.symbol)});
      }
    }
    const auto* const lead = first_side(false);
    if (lead == nullptr) {
      return std::move(result_);
    }
    Statements statements(*lead, sources_[0].files, workspace_, result_.failures);
    for (const auto& pairing : pair_kernels(candidates)) {
      add_kernel(pairing, statements);
    }
    append(result_.unmet_comments, statements.unmet_comments());
    if (choice_.revise) {
      choice_.revise(result_.orders.kernels);
    }
    add_types();
    for (std::size_t side = 0; side < target_.sides.size() && !result_.orders.kernels.empty();
         ++side) {
      add_cubin(side);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] const Evaluation* first_side(bool is_base) const {
    const auto found = std::ranges::find(target_.sides, is_base, [](const Evaluation& side) {
      return side.variant.base.has_value();
    });
    return found == target_.sides.end() ? nullptr : &*found;
  }

  std::string add_file(std::shared_ptr<const PtxCode> code) {
    result_.files.push_back(std::move(code));
    return fmt::format("{}.ptx", result_.files.size() - 1);
  }

  // A unit that does not build has its own failure, and a kernel that needs it is not run.
  std::vector<Evaluation> units_linked_with(const Evaluation& side) {
    std::vector<Evaluation> units;
    for (const auto& unit : plan_.inputs.units) {
      if (&unit == target_.unit || !unit.is_source() || !has_unit(side.variant, unit) ||
          !make_job(unit, side.variant, {side.arch}).options.relocatable) {
        continue;
      }
      try {
        units.push_back(evaluate(unit, side.variant, {side.arch}, Stage::ptx, workspace_));
      } catch (const Error&) {
        continue;
      }
    }
    return units;
  }

  Evaluation assembled(std::size_t index) {
    auto side = with_cubin(target_.sides[index], workspace_);
    if (side.machine->cubin.relocatable && !side.is_ready_made()) {
      std::vector<Evaluation*> units{&side};
      for (auto& other : linked_[index]) {
        other = with_cubin(other, workspace_);
        units.push_back(&other);
      }
      link_relocatable(units, *workspace_.runner);
    }
    return side;
  }

  void add_cubin(std::size_t index) {
    auto& order = result_.orders.sides[index];
    const auto& settings = result_.orders.settings;
    const bool counts = settings.goal == launches::Goal::count;
    if (needs_gpu(settings.goal)) {
      result_.cubins.push_back(with_cubin(target_.sides[index], workspace_).machine->bytes);
    } else if (counts || settings.code != ExecutedCode::ptx) {
      auto& cubin = result_.cubins.emplace_back();
      try {
        const auto side = assembled(index);
        cubin = side.machine->bytes;
        const auto* const toolkit = side.machine->log ? &side.job.compiler.toolkit : nullptr;
        order.tools =
            counts ? disassembler_of(toolkit, workspace_) : code_tools_of(toolkit, workspace_);
      } catch (const Error& error) {
        order.missing_sass =
            fmt::format("it could not be assembled: {}", before(error.what(), "\n"));
      }
    }
  }

  void add_side(Evaluation& side) {
    const bool has_ptx = side.ptx != nullptr;
    if (!has_ptx) {
      side.ptx = outline_of(side, workspace_);
    }
    auto& sides = result_.orders.sides;
    const bool is_base = side.variant.base.has_value();
    launches::SideOrder order{.variant = side.variant.name,
                              .ptx_files = {add_file(side.ptx)},
                              .system_folders = side.system_folders,
                              .contracts = toolchain::ptxas_contracts(side.job.options),
                              .is_base = is_base,
                              .has_ptx = has_ptx,
                              .is_experiment = side.variant.is_experiment};
    auto& linked = linked_.emplace_back();
    if (side.job.options.relocatable && uses_other_units(side.ptx->module)) {
      linked = units_linked_with(side);
    }
    for (const auto& other : linked) {
      order.ptx_files.push_back(add_file(other.ptx));
    }
    // A base variant comes just before its twin.
    if (!is_base && !sides.empty() && sides.back().is_base &&
        sides.back().variant.starts_with(order.variant + "@")) {
      order.base_side = static_cast<int>(sides.size() - 1);
    }
    if (&side == first_side(is_base)) {
      sources_[is_base ? 1 : 0] = read_sources(side);
    }
    sides.push_back(std::move(order));
  }

  [[nodiscard]] launches::KernelSource source_of(const Evaluation& side,
                                                 const binary::CubinKernel& kernel,
                                                 const Location& head) const {
    const auto& [files, sites] = sources_[side.variant.base ? 1 : 0];
    const auto name = unqualified_name(canonical_name(kernel.symbol).name);
    launches::KernelSource source{std::string(kernel.symbol)};
    if (const auto file = files.find(head.file); file != files.end()) {
      source.parameter_names = source::parameter_names(file->second, head.line, name);
    }
    if (const auto found = sites.find(name); found != sites.end()) {
      source.sites = found->second;
    }
    return source;
  }

  [[nodiscard]] bool wants_invented_launch(const launches::KernelSource& source) const {
    const auto name = canonical_name(source.symbol).name;
    // A library's host code makes many kernels, and chooses among them.
    if (is_library_name(name)) {
      return !choice_.is_linked && unqualified_name(name) != "EmptyKernel";
    }
    if (choice_.is_linked && !choice_.knows_launched) {
      return source.sites.empty();
    }
    return !choice_.is_linked || !is_in(name, choice_.launched);
  }

  void add_kernel(const Pairing& pairing, Statements& statements) {
    launches::KernelOrder order{pairing.name,
                                std::vector<launches::KernelSource>(target_.sides.size())};
    Strings absent;
    const launches::KernelSource* lead = nullptr;
    for (std::size_t at = 0; at < target_.sides.size(); ++at) {
      const auto& side = target_.sides[at];
      const auto member = pairing.members[at];
      const auto* const entry = member ? side.entry_of(side.kernels()[*member]) : nullptr;
      if (!member || entry == nullptr) {
        absent.push_back(side.variant.name);
        continue;
      }
      const auto head = ptx::head_location(side.ptx->module, *entry);
      order.sides[at] = source_of(side, side.kernels()[*member], head);
      if (lead == nullptr && !side.variant.base) {
        lead = &order.sides[at];
        order.statements = statements.about(pairing.name, head);
      }
    }
    if (lead != nullptr) {
      result_.kernel_names.push_back(pairing.name);
    }
    if (!kernel_matches(workspace_.request.kernels, pairing.name) ||
        (lead != nullptr && order.statements.empty() && !wants_invented_launch(*lead))) {
      return;
    }
    if (!absent.empty() && !is_library_name(pairing.name)) {
      result_.absent_kernels.emplace_back(fmt::format("{} under {}, where there is no such kernel",
                                                      pairing.name, prose_list(absent)));
    }
    if (lead != nullptr) {
      result_.orders.kernels.push_back(std::move(order));
    }
  }

  void add_types() {
    auto& orders = result_.orders;
    if (orders.settings.goal == launches::Goal::replay ||
        std::ranges::none_of(orders.kernels, needs_declarations)) {
      return;
    }
    orders.types = read_parameter_types(target_, false, workspace_);
    orders.base_types = read_parameter_types(target_, true, workspace_);
  }

  const Plan& plan_;
  EvaluatedTarget target_;                       // with outlines for the PTX that it lacks
  std::vector<std::vector<Evaluation>> linked_;  // by side
  const LaunchChoice& choice_;
  const Workspace& workspace_;
  std::array<RevisionSources, 2> sources_;  // of the working tree, and of the base
  TargetOrders result_;
};

}  // namespace

TargetOrders make_orders(const Plan& plan, const EvaluatedTarget& target,
                         const launches::LaunchSettings& settings, const LaunchChoice& choice,
                         const Workspace& workspace) {
  return OrderMaker(plan, target, settings, choice, workspace).run();
}

std::map<std::string_view, KnownBlock> known_blocks(const Evaluation& evaluation,
                                                    const Workspace& workspace) {
  std::map<std::string_view, KnownBlock> blocks;
  if (evaluation.is_ready_made()) {
    return blocks;
  }
  auto paths = user_headers(evaluation);
  paths.push_back(evaluation.job.source);
  const auto may_launch = [](const fs::path& path) {
    return is_file(path) && (contains(read_text(path), "<<<") || may_state_launch(path));
  };
  if (workspace.config.launches.empty() && std::ranges::none_of(paths, may_launch)) {
    return blocks;
  }
  auto [files, sites] = read_sources(evaluation);
  std::vector<Failure> reported_later;
  Statements statements(evaluation, files, workspace, reported_later);
  for (const auto& kernel : evaluation.kernels()) {
    const auto name = canonical_name(kernel.symbol).name;
    std::vector<LaunchShape> shapes;
    if (const auto* const entry = evaluation.entry_of(kernel)) {
      for (const auto& statement :
           statements.about(name, ptx::head_location(evaluation.ptx->module, *entry))) {
        if (const auto block = parse_stated_launch(statement.text).block) {
          shapes.push_back(*block);
        }
      }
    }
    for (const auto& site : sites[unqualified_name(name)]) {
      shapes.push_back(site.block);
    }
    KnownBlock known{.is_certain = true};
    for (const auto& shape : shapes) {
      const auto threads = std::int64_t{shape[0]} * shape[1] * shape[2];
      known = {std::max(known.threads, threads), known.is_certain && threads > 0};
    }
    if (known.threads > 0) {
      blocks[kernel.symbol] = known;
    }
  }
  return blocks;
}

}  // namespace twinptx::pipeline
