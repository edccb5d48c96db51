#include "pipeline/examine.h"

#include <algorithm>
#include <atomic>
#include <cassert>
#include <mutex>

#include "analysis/dependency_waits.h"
#include "analysis/measure.h"
#include "analysis/rules.h"
#include "binary/elf.h"
#include "model/selector.h"
#include "pipeline/evidence.h"
#include "pipeline/launches/orders.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace twinptx::pipeline {
namespace {

// What is wanted of one evaluation for the second look, and then what was fetched.
struct SideEvidence {
  std::vector<std::size_t> to_disassemble;
  bool wants_names = false;
  std::map<std::string, Listing> sass;
  std::optional<DebugInfo> debug;
  Limits not_checked;
};

// As after a device link. Only kernels are disassembled, and these functions are no part of them.
bool has_separate_sass(const Evaluation& evaluation) {
  if (evaluation.ptx != nullptr || evaluation.kernels().empty()) {
    return false;
  }
  const auto is_code = [](const binary::ElfSection& section) {
    return section.name.starts_with(".text.");
  };
  return std::ranges::count_if(binary::parse_elf(evaluation.machine->bytes).sections, is_code) >
         std::ssize(evaluation.kernels());
}

// Nothing in SASS tells the loads from the library's tables from a kernel's own.
bool has_trigonometry_without_ptx(const Evaluation& evaluation) {
  return evaluation.ptx == nullptr && !evaluation.kernels().empty() &&
         evaluation.machine->cubin.has_trigonometry;
}

class Examiner {
 public:
  Examiner(const EvaluatedTarget& target, const Depth& depth, const Workspace& workspace)
      : target_(target), depth_(depth), workspace_(workspace), evidence_(target.sides.size()) {}

  Examined run() && {
    find_pairings();
    for (const auto& side : target_.sides) {
      blocks_.push_back(known_blocks(side, workspace_));
    }
    const auto count = result_.pairings.size();
    result_.kernels.resize(count);
    result_.locations.resize(count);
    findings_.resize(count);
    may_load_early_.resize(count);
    workspace_.pool().parallel_for(count, [&](std::size_t kernel) { run_rules_on(kernel); });
    const auto flagged = choose_evidence();
    workspace_.pool().parallel_for(2 * target_.sides.size(), [&](std::size_t task) {
      const auto side = task / 2;
      if (task % 2 == 0) {
        add_sass(side);
      } else {
        add_names(side);
      }
    });
    for (std::size_t side = 0; side < target_.sides.size() && !flagged.empty(); ++side) {
      read_sources(target_.sides[side], sources_);
      append(result_.not_checked, evidence_[side].not_checked);
    }
    workspace_.pool().parallel_for(flagged.size(),
                                   [&](std::size_t at) { run_rules_on(flagged[at]); });
    for (std::size_t kernel = 0; kernel < count; ++kernel) {
      collect_findings(kernel);
      report_unknown_figures(result_.kernels[kernel]);
    }
    if (has_indirect_calls_) {
      result_.not_checked.emplace_back(fmt::format(
          "the facts of functions that the kernels of {} call through pointers", source_));
    }
    if (depth_.sass_for_missing_ptx && std::ranges::any_of(target_.sides, has_separate_sass)) {
      result_.not_checked.emplace_back(fmt::format(
          "the facts of the separately compiled functions of {}, which has no PTX", source_));
    }
    if (depth_.sass_for_missing_ptx &&
        std::ranges::any_of(target_.sides, has_trigonometry_without_ptx)) {
      result_.not_checked.emplace_back(fmt::format(
          "the loads of those kernels of {} that call sin, cos or their kin, as it has no PTX",
          source_));
    }
    return std::move(result_);
  }

 private:
  void find_pairings() {
    result_.pairings = pairings_of(target_);
    std::erase_if(result_.pairings, [&](const Pairing& pairing) {
      return !kernel_matches(workspace_.request.kernels, pairing.name);
    });
  }

  [[nodiscard]] analysis::Build make_build(std::size_t side, std::size_t index) const {
    const auto& evaluation = target_.sides[side];
    const auto& kernel = evaluation.kernels()[index];
    const auto& log = evaluation.machine->log;
    const auto& evidence = evidence_[side];
    const auto sass = evidence.sass.find(std::string(kernel.symbol));
    analysis::Build build{.variant = evaluation.variant.name,
                          .cubin = &evaluation.machine->cubin,
                          .binary = &kernel,
                          .log = log ? &*log : nullptr,
                          .sass = sass == evidence.sass.end() ? nullptr : &sass->second,
                          .debug = evidence.debug ? &*evidence.debug : nullptr};
    build.compiler_messages = evaluation.compiled.messages;
    if (const auto block = blocks_[side].find(kernel.symbol); block != blocks_[side].end()) {
      build.launched_threads = block->second.threads;
      build.knows_every_block = block->second.is_certain;
    }
    if (const auto* entry = evaluation.entry_of(kernel)) {
      std::vector<const ptx::Module*> linked;
      linked.reserve(evaluation.linked.size());
      for (const auto& other : evaluation.linked) {
        linked.push_back(&other->ptx->module);
      }
      build.set_ptx(
          ptx::load_kernel(evaluation.ptx->module, *entry, evaluation.system_folders, linked));
    }
    build.facts = analysis::measure(build, target_.arch);
    return build;
  }

  // Uses whatever evidence has been fetched so far.
  void run_rules_on(std::size_t kernel) {
    throw_if_interrupted();
    const auto& pairing = result_.pairings[kernel];
    auto& report = result_.kernels[kernel] = {pairing.name, source_, target_.arch};
    result_.locations[kernel].clear();
    analysis::Subject subject{.sources = &sources_};
    for (std::size_t side = 0; side < target_.sides.size(); ++side) {
      if (const auto index = pairing.members[side]) {
        const auto& build = subject.builds.emplace_back(make_build(side, *index));
        report.variants.push_back({build.variant, build.facts});
        if (build.ptx && ptx::calls_through_pointer(*build.ptx)) {
          has_indirect_calls_ = true;
        }
        if (depth_.rules && analysis::may_load_early(build)) {
          may_load_early_[kernel] = 1;
        }
        // The last side is never the base commit's.
        report.location = analysis::is_library_kernel(build) ? Location{} : build.location();
        result_.locations[kernel].push_back(report.location);
      }
    }
    if (depth_.rules) {
      findings_[kernel] = analysis::run_rules(subject);
    }
  }

  [[nodiscard]] bool needs_sass_anyway(std::size_t kernel) const {
    const auto lacks_ptx = [](const VariantFacts& own) { return !own.facts.ptx_accesses; };
    return depth_.all_sass || may_load_early_[kernel] != 0 ||
           (depth_.sass_for_missing_ptx &&
            std::ranges::any_of(result_.kernels[kernel].variants, lacks_ptx));
  }

  // Returns the kernels that get a second look.
  std::vector<std::size_t> choose_evidence() {
    std::vector<std::size_t> flagged;
    for (std::size_t kernel = 0; kernel < findings_.size(); ++kernel) {
      if (needs_sass_anyway(kernel) || !findings_[kernel].empty()) {
        flagged.push_back(kernel);
        choose_evidence(kernel);
      }
    }
    return flagged;
  }

  void choose_evidence(std::size_t kernel) {
    bool wants_sass = needs_sass_anyway(kernel);
    Strings wanting_names;  // variants
    for (const auto& finding : findings_[kernel]) {
      if (finding.severity == Severity::note) {
        continue;
      }
      const auto& wants = rule_info(finding.rule).wants;
      wants_sass |= wants.sass;
      if (wants.names && depth_.names) {
        add_unique(wanting_names, finding.variant);
      }
    }
    // Rules compare the variants' SASS, so all are disassembled if one is.
    for (std::size_t side = 0; side < target_.sides.size(); ++side) {
      if (const auto index = result_.pairings[kernel].members[side]; index && wants_sass) {
        evidence_[side].to_disassemble.push_back(*index);
      }
      evidence_[side].wants_names |= is_in(target_.sides[side].variant.name, wanting_names);
    }
  }

  void add_sass(std::size_t side) {
    const auto& evaluation = target_.sides[side];
    auto& evidence = evidence_[side];
    if (evidence.to_disassemble.empty()) {
      return;
    }
    if (const auto nvdisasm = find_nvdisasm(evaluation, workspace_)) {
      evidence.sass = fetch_sass(evaluation, evidence.to_disassemble, depth_.rules, *nvdisasm,
                                 *workspace_.runner);
    } else {
      add_limit(side,
                "SASS, since nvdisasm was not found (scripts/setup installs it): memory "
                "operations are those of the PTX, which ptxas may still merge or remove");
    }
  }

  void add_names(std::size_t side) {
    const auto& evaluation = target_.sides[side];
    try {
      if (evidence_[side].wants_names && !evaluation.is_ready_made()) {
        evidence_[side].debug = fetch_names(evaluation, *workspace_.runner);
      }
    } catch (const Error& error) {
      add_limit(side, fmt::format("variable names in {} under {}, since its debug build failed: {}",
                                  source_, evaluation.variant.name, before(error.what(), "\n")));
    }
  }

  void add_limit(std::size_t side, std::string text) {
    const std::scoped_lock lock(mutex_);
    evidence_[side].not_checked.emplace_back(std::move(text));
  }

  // Where a figure is unknown the rules and the goldens stay silent, which is no pass.
  void report_unknown_figures(const KernelReport& kernel) {
    const auto is_lacking = [](const VariantFacts& own) {
      return !own.facts.registers || !own.facts.frame_bytes;
    };
    if (std::ranges::any_of(kernel.variants, is_lacking)) {
      add_unique(result_.not_checked,
                 fmt::format("the registers or the frame of those kernels in {} whose cubin does "
                             "not state them",
                             shown_path(target_.unit->path)));
    }
  }

  void collect_findings(std::size_t kernel) {
    const auto& pairing = result_.pairings[kernel];
    Strings present;
    Strings missing;
    for (std::size_t side = 0; side < target_.sides.size(); ++side) {
      auto& names = pairing.members[side] ? present : missing;
      names.push_back(target_.sides[side].variant.name);
    }
    if (!missing.empty()) {
      findings_[kernel].push_back(unpaired_finding({present, missing}));
    }
    for (auto& finding : findings_[kernel]) {
      finding.kernel = pairing.name;
      finding.source = source_;
      finding.arch = target_.arch;
      if (finding.location.file.empty()) {
        finding.location.file = target_.unit->path;
      }
      result_.findings.push_back(std::move(finding));
    }
  }

  const EvaluatedTarget& target_;
  Depth depth_;
  const Workspace& workspace_;
  std::string source_ = unit_name(*target_.unit);
  std::vector<SideEvidence> evidence_;                          // by side
  std::vector<std::map<std::string_view, KnownBlock>> blocks_;  // likewise
  std::vector<analysis::Findings> findings_;                    // by kernel
  std::vector<std::uint8_t> may_load_early_;                    // likewise
  source::SourceFiles sources_;
  Examined result_;
  std::atomic<bool> has_indirect_calls_ = false;
  std::mutex mutex_;
};

}  // namespace

std::vector<PairingCandidate> pairing_candidates(const Evaluation& evaluation,
                                                 const std::string& unit) {
  std::vector<PairingCandidate> candidates;
  candidates.reserve(evaluation.kernels().size());
  for (const auto& kernel : evaluation.kernels()) {
    candidates.push_back({canonical_name(kernel.symbol), unit});
  }
  return candidates;
}

Finding unpaired_finding(findings::UnpairedKernel kernel) {
  assert(!kernel.present.empty() && !kernel.missing.empty());
  auto variant = kernel.present.front();
  return make_finding(
      {.rule = Rule::unpaired_kernel, .variant = std::move(variant), .values = std::move(kernel)});
}

Examined examine(const EvaluatedTarget& target, const Depth& depth, const Workspace& workspace) {
  return Examiner(target, depth, workspace).run();
}

std::vector<Pairing> pairings_of(const EvaluatedTarget& target) {
  std::vector<std::vector<PairingCandidate>> candidates;
  candidates.reserve(target.sides.size());
  for (const auto& side : target.sides) {
    candidates.push_back(pairing_candidates(side, ""));
  }
  return pair_kernels(candidates);
}

}  // namespace twinptx::pipeline
