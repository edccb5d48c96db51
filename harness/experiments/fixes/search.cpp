#include "experiments/fixes/search.h"

#include <numeric>

#include "experiments/fixes/formatting.h"
#include "experiments/fixes/own_files.h"
#include "rewrites/bounds_checks.h"
#include "rewrites/rewrites.h"

namespace twinptx::experiments {
namespace {

using rewrites::Risk;

// What floats give in the place of doubles.
constexpr std::string_view usual_tolerance = "ulps=16,relative=1e-5,absolute=1e-6";
// The instances of a template are much alike.
constexpr std::size_t most_read_kernels = 8;

// One part of one proposal.
struct Piece {
  const rewrites::Rewrite* rewrite = nullptr;
  std::string title;
  rewrites::Edits edits;
  rewrites::Edits preconditions;
};

using Candidate = std::vector<Piece>;

rewrites::Edits edits_of(const Candidate& candidate) {
  rewrites::Edits edits;
  for (const auto& piece : candidate) {
    edits.insert(piece.edits.begin(), piece.edits.end());
  }
  return edits;
}

std::string title_of(const Candidate& candidate) {
  Strings titles;
  for (const auto& piece : candidate) {
    add_unique(titles, piece.title);
  }
  return join(titles, ", and ");
}

// Less the pieces of `more` that clash.
Candidate joined(Candidate candidate, const Candidate& more) {
  for (const auto& piece : more) {
    candidate.push_back(piece);
    if (!are_compatible(edits_of(candidate))) {
      candidate.pop_back();
    }
  }
  return candidate;
}

class Search {
 public:
  Search(Project& project, const State& state, const Problem& problem, const FixOptions& options)
      : project_(project),
        state_(state),
        problem_(problem),
        options_(options),
        budget_(options.budget),
        result_{{problem.first().rule, problem.first().location, problem.kernels()}} {}

  SearchResult run() && {
    const auto candidates = propose();
    for (const bool takes_last_resorts : {false, true}) {
      for (const auto& candidate : candidates) {
        const auto* const rewrite = candidate[0].rewrite;
        const bool has_partner = !partners_.empty() && partners_.back()[0].rewrite == rewrite;
        if (rewrite->is_last_resort == takes_last_resorts && attempt(candidate) && !has_partner) {
          partners_.push_back(candidate);
        }
      }
      attempt_together();
    }
    for (const auto& [count, candidate] : partial_cures_) {
      if (!is_done()) {
        finish(candidate, count);
      }
    }
    if (!is_done()) {
      append(result_.fix.in_vain, unsafe_titles_);
    }
    if (!is_done() && is_over_budget_) {
      result_.fix.in_vain.emplace_back("further edits were left untried: --budget allows more");
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_done() const { return !result_.edited.empty(); }

  [[nodiscard]] source::CodeTree read_tree(const ProjectSources& sources) const {
    const TreeCopy copy(project_, sources, state_.edited);
    const auto& first = problem_.first();
    const auto variant =
        std::ranges::find(copy.plan().variants, first.variant, &workspace::Variant::name);
    auto kernels = problem_.kernels();
    kernels.resize(std::min(kernels.size(), most_read_kernels));
    auto tree =
        source::read_code_tree(make_job(copy.plan().inputs.units[0], *variant, {first.arch}),
                               kernels, *project_.workspace().runner);
    for (auto& file : tree.files) {
      file = copy.original_of(file);
    }
    return tree;
  }

  // Says why not.
  bool may_edit(const rewrites::Edits& edits, const std::string& title) {
    return std::ranges::all_of(edits, [&](const rewrites::Edit& edit) {
      const auto reason = why_untouchable(edit.file, texts_.at(edit.file));
      if (!reason.empty()) {
        add_unique(result_.fix.in_vain,
                   fmt::format("{}: {} {}", title, shown_path(edit.file), reason));
      }
      return reason.empty();
    });
  }

  std::vector<Candidate> propose() {
    const auto sources = project_.input_named(problem_.first().source);
    texts_ = project_.texts_with(state_.edited);
    const auto tree = read_tree(sources);
    if (tree.functions.empty()) {
      result_.fix.in_vain.emplace_back("libclang does not find the kernel in the user's files");
    }
    const rewrites::Site site(tree, texts_, problem_.findings, sources[0]->is_relocatable);
    bounds_checks_ = bounds_checks(site);
    std::vector<Candidate> candidates;
    for (const auto& rewrite : rewrites::rewrite_table()) {
      const auto is_for_it = [&](const Finding& each) {
        return is_in(static_cast<Rule>(each.rule), rewrite.rules);
      };
      for (const auto& [title, parts, preconditions] :
           std::ranges::any_of(problem_.findings, is_for_it) ? proposals_of(rewrite, site)
                                                             : rewrites::Proposals{}) {
        if (rewrite.risk != Risk::none && !options_.is_unsafe) {
          unsafe_titles_.push_back(title + ": only --unsafe tries that");
          continue;
        }
        auto& candidate = candidates.emplace_back();
        for (const auto& part : parts) {
          if (may_edit(part, title)) {
            candidate.push_back({&rewrite, title, part, preconditions});
          }
        }
      }
    }
    std::erase_if(candidates, [](const Candidate& candidate) { return candidate.empty(); });
    return candidates;
  }

  [[nodiscard]] Texts texts_of(const Candidate& candidate) const {
    return edited_texts(texts_, edits_of(candidate), project_.workspace());
  }

  std::optional<TrialResult> screen_within_budget(const Candidate& candidate) {
    if (budget_ <= 0) {
      is_over_budget_ = true;
      return std::nullopt;
    }
    --budget_;
    project_.workspace().request.progress(options_.budget - budget_, options_.budget,
                                          title_of(candidate));
    return screen(project_, state_, problem_, texts_of(candidate));
  }

  // Gives whether it builds, and leaves a finding.
  bool attempt(const Candidate& candidate) {
    if (is_done() || candidate.empty() || !attempted_.insert(edits_of(candidate)).second) {
      return false;
    }
    const auto screened = screen_within_budget(candidate);
    if (!screened) {
      return false;
    }
    if (!screened->obstacle.empty()) {
      add_unique(result_.fix.in_vain,
                 fmt::format("{}: {}", title_of(candidate), screened->obstacle));
    } else if (screened->cured.size() < problem_.findings.size()) {
      partial_cures_.emplace(screened->cured.size(), candidate);
    } else {
      finish(candidate, screened->cured.size());
      return false;
    }
    return screened->builds;
  }

  void attempt_together() {
    const auto all = std::accumulate(partners_.begin(), partners_.end(), Candidate{}, joined);
    // Pairs are worth their builds only if all together have come near, or have done harm.
    if (attempt(all) && partial_cures_.empty()) {
      return;
    }
    for (std::size_t later = 1; later < partners_.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        attempt(joined(partners_[earlier], partners_[later]));
      }
    }
  }

  Candidate cut_down(Candidate candidate, std::size_t cured) {
    for (auto at = candidate.size(); at-- > 0 && candidate.size() > 1;) {
      auto smaller = candidate;
      smaller.erase(smaller.begin() + static_cast<std::ptrdiff_t>(at));
      if (const auto screened = screen_within_budget(smaller);
          screened && screened->cured.size() >= cured) {
        candidate = std::move(smaller);
      }
    }
    return candidate;
  }

  // What has been cut away may have been needed for the speed.
  void finish(const Candidate& whole, std::size_t cured) {
    const auto least = cut_down(whole, cured);
    auto trial = try_wholly(least);
    if (!is_done() && trial.builds && least.size() < whole.size()) {
      trial = try_wholly(whole);
    }
    if (!is_done()) {
      add_unique(result_.fix.in_vain, fmt::format("{}: {}", title_of(whole), trial.obstacle));
    }
  }

  [[nodiscard]] Texts with_checks(const Candidate& candidate) const {
    auto checks = bounds_checks_;
    for (const auto& piece : candidate) {
      checks.insert(piece.preconditions.begin(), piece.preconditions.end());
    }
    Texts checked;
    for (const auto& check : are_compatible(checks) ? checks : rewrites::Edits{}) {
      checked[check.file] = apply_edits(checks, check.file, texts_.at(check.file));
    }
    return checked;
  }

  TrialResult try_wholly(const Candidate& candidate) {
    auto risk = Risk::none;
    Strings ids;
    for (const auto& piece : candidate) {
      risk = std::max(risk, piece.rewrite->risk);
      add_unique(ids, std::string(piece.rewrite->id));
    }
    const auto tolerance =
        options_.tolerance.empty() ? std::string(usual_tolerance) : options_.tolerance;
    auto edited = texts_of(candidate);
    auto trial = run_trial(project_, state_, problem_, edited,
                           {risk == Risk::rounding ? tolerance : "", with_checks(candidate)});
    if (trial.obstacle.empty()) {
      auto& fix = result_.fix;
      fix.title = title_of(candidate);
      fix.rewrites = std::move(ids);
      fix.is_unsafe = risk != Risk::none;
      fix.evidence = trial.evidence;
      result_.edited = std::move(edited);
      result_.trial = trial;
    }
    return trial;
  }

  Project& project_;
  const State& state_;
  const Problem& problem_;
  const FixOptions& options_;
  int budget_;
  bool is_over_budget_ = false;
  Strings unsafe_titles_;
  std::vector<Candidate> partners_;  // of each rewrite, the first that may need one
  Texts texts_;
  rewrites::Edits bounds_checks_;
  std::set<rewrites::Edits> attempted_;
  std::multimap<std::size_t, Candidate, std::greater<>> partial_cures_;  // by the findings that go
  SearchResult result_;
};

}  // namespace

SearchResult seek_fix(Project& project, const State& state, const Problem& problem,
                      const FixOptions& options) {
  return Search(project, state, problem, options).run();
}

}  // namespace twinptx::experiments
