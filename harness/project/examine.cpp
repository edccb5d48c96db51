#include "project/examine.h"

#include <algorithm>
#include <mutex>

#include "analysis/measure.h"
#include "analysis/rules.h"
#include "project/evidence.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/parallel.h"

namespace twinptx::project {
namespace {

// What is wanted of one compilation for the second look, and then what was fetched.
struct SideEvidence {
  std::vector<std::size_t> to_disassemble;
  bool wants_names = false;
  std::map<std::string, Listing> sass;
  std::optional<DebugInfo> debug;
  Strings not_checked;
};

class Examiner {
 public:
  Examiner(const Built& built, const Depth& depth, Session& session)
      : built_(built), depth_(depth), session_(session), sides_(built.compilations.size()) {}

  Examined run() && {
    find_pairings();
    const auto count = result_.pairings.size();
    result_.kernels.resize(count);
    findings_.resize(count);
    parallel_for(count, session_.runner.jobs(), [&](std::size_t kernel) { look_at(kernel); });
    const auto flagged = choose_evidence();
    parallel_for(2 * sides_.size(), session_.runner.jobs(), [&](std::size_t task) {
      task % 2 == 0 ? add_sass(task / 2) : add_names(task / 2);
    });
    for (std::size_t side = 0; side < sides_.size() && !flagged.empty(); ++side) {
      read_sources(*built_.compilations[side], sources_);
      append(result_.not_checked, sides_[side].not_checked);
    }
    parallel_for(flagged.size(), session_.runner.jobs(),
                 [&](std::size_t at) { look_at(flagged[at]); });
    for (std::size_t kernel = 0; kernel < count; ++kernel) {
      collect_findings(kernel);
    }
    return std::move(result_);
  }

 private:
  void find_pairings() {
    std::vector<std::vector<PairingCandidate>> candidates;
    for (const auto& compilation : built_.compilations) {
      candidates.push_back(pairing_candidates(*compilation, ""));
    }
    result_.pairings = pair_kernels(candidates);
    std::erase_if(result_.pairings, [&](const Pairing& pairing) {
      return !kernel_matches(session_.request.kernels, pairing.name);
    });
  }

  [[nodiscard]] analysis::Build make_build(std::size_t side, std::size_t index) const {
    const auto& compilation = *built_.compilations[side];
    const auto& kernel = compilation.cubin.kernels[index];
    const auto& evidence = sides_[side];
    const auto sass = evidence.sass.find(std::string(kernel.symbol));
    analysis::Build build{.variant = compilation.variant.name,
                          .cubin = &compilation.cubin,
                          .binary = &kernel,
                          .log = compilation.log ? &*compilation.log : nullptr,
                          .sass = sass == evidence.sass.end() ? nullptr : &sass->second,
                          .debug = evidence.debug ? &*evidence.debug : nullptr};
    if (const auto* entry = compilation.entry_of(kernel)) {
      std::vector<const ptx::Module*> linked;
      std::ranges::transform(compilation.linked, std::back_inserter(linked),
                             [](const Compilation* other) { return &*other->module; });
      build.set_ptx(
          ptx::load_kernel(*compilation.module, *entry, compilation.system_folders, linked));
    }
    build.facts = analysis::measure(build, built_.arch);
    return build;
  }

  // Uses whatever evidence has been fetched so far.
  void look_at(std::size_t kernel) {
    throw_if_interrupted();
    const auto& pairing = result_.pairings[kernel];
    auto& report = result_.kernels[kernel] = {pairing.name, source_, built_.arch};
    analysis::Subject subject{.sources = &sources_};
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      if (const auto index = pairing.members[side]) {
        const auto& build = subject.builds.emplace_back(make_build(side, *index));
        report.variants.push_back({build.variant, build.facts});
        // The last side is never the base commit's.
        report.location = analysis::is_library_kernel(build) ? Location{} : build.location();
      }
    }
    findings_[kernel] = depth_.rules ? analysis::run_rules(subject) : analysis::Findings{};
  }

  // Returns the kernels that get a second look.
  std::vector<std::size_t> choose_evidence() {
    std::vector<std::size_t> flagged;
    for (std::size_t kernel = 0; kernel < findings_.size(); ++kernel) {
      if (depth_.all_sass || !findings_[kernel].empty()) {
        flagged.push_back(kernel);
        choose_evidence(kernel);
      }
    }
    return flagged;
  }

  // Rules compare the variants' SASS, so all are disassembled if one is.
  void choose_evidence(std::size_t kernel) {
    const auto wants = [&](bool analysis::Evidence::* kind, const std::string* variant) {
      return std::ranges::any_of(findings_[kernel], [&](const Finding& finding) {
        return finding.severity != Severity::note &&
               analysis::find_rule(finding.rule)->wants.*kind &&
               (variant == nullptr || finding.variant == *variant);
      });
    };
    const bool wants_sass = depth_.all_sass || wants(&analysis::Evidence::sass, nullptr);
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      if (const auto index = result_.pairings[kernel].members[side]; index && wants_sass) {
        sides_[side].to_disassemble.push_back(*index);
      }
      sides_[side].wants_names |= depth_.names && wants(&analysis::Evidence::names,
                                                        &built_.compilations[side]->variant.name);
    }
  }

  void add_sass(std::size_t side) {
    const auto& compilation = *built_.compilations[side];
    auto& evidence = sides_[side];
    if (evidence.to_disassemble.empty()) {
      return;
    }
    if (const auto nvdisasm = find_nvdisasm(compilation, session_)) {
      evidence.sass = fetch_sass(compilation, evidence.to_disassemble, depth_.rules, *nvdisasm,
                                 session_.runner);
    } else {
      add_limit(side,
                "SASS, since nvdisasm was not found (scripts/setup installs it): memory "
                "operations are those of the PTX, which ptxas may still merge or remove");
    }
  }

  void add_names(std::size_t side) {
    const auto& compilation = *built_.compilations[side];
    try {
      if (sides_[side].wants_names && !compilation.job.source.empty()) {
        sides_[side].debug = fetch_names(compilation, session_.runner);
      }
    } catch (const Error& error) {
      add_limit(side, fmt::format("variable names in {} under {}, since its debug build failed: {}",
                                  source_, compilation.variant.name, before(error.what(), "\n")));
    }
  }

  void add_limit(std::size_t side, std::string text) {
    const std::scoped_lock lock(mutex_);
    sides_[side].not_checked.push_back(std::move(text));
  }

  void collect_findings(std::size_t kernel) {
    const auto& pairing = result_.pairings[kernel];
    Strings present;
    Strings missing;
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      (pairing.members[side] ? present : missing)
          .push_back(built_.compilations[side]->variant.name);
    }
    if (!missing.empty()) {
      findings_[kernel].push_back(unpaired_finding(present, missing));
    }
    for (auto& finding : findings_[kernel]) {
      finding.kernel = pairing.name;
      finding.source = source_;
      finding.arch = built_.arch;
      finding.location.file =
          finding.location.file.empty() ? built_.unit->path.string() : finding.location.file;
      result_.findings.push_back(std::move(finding));
    }
  }

  const Built& built_;
  Depth depth_;
  Session& session_;
  std::string source_ = unit_name(*built_.unit);
  std::vector<SideEvidence> sides_;
  std::vector<analysis::Findings> findings_;  // by kernel
  analysis::SourceFiles sources_;
  Examined result_;
  std::mutex mutex_;
};

}  // namespace

std::vector<PairingCandidate> pairing_candidates(const Compilation& compilation,
                                                 const std::string& unit) {
  std::vector<PairingCandidate> candidates;
  candidates.reserve(compilation.cubin.kernels.size());
  for (const auto& kernel : compilation.cubin.kernels) {
    candidates.push_back({canonical_name(kernel.symbol), unit});
  }
  return candidates;
}

Finding unpaired_finding(const Strings& present, const Strings& missing) {
  return analysis::with_severity(
      {.rule = "unpaired-kernel",
       .variant = present.front(),
       .message = fmt::format("this kernel is in {} but not in {}", prose_list(present),
                              prose_list(missing)),
       .hint = "if both should have it, look for an #if on the compiler, or for a template "
               "that only one of them instantiates"});
}

Examined examine(const Built& built, const Depth& depth, Session& session) {
  return Examiner(built, depth, session).run();
}

}  // namespace twinptx::project
