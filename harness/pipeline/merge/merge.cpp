#include "pipeline/merge/merge.h"

#include <algorithm>
#include <set>

#include "pipeline/merge/across_jobs.h"
#include "pipeline/merge/sharded_jobs.h"
#include "policy/policy.h"

namespace twinptx::pipeline {
namespace {

void rename_variants(Report& report, const std::map<std::string, std::string>& names) {
  const auto rename = [&](std::string& name) {
    if (names.contains(name)) {
      name = names.at(name);
    }
  };
  const auto rename_in = [&](auto& items, auto member) {
    for (auto& item : items) {
      rename(std::invoke(member, item));
    }
  };
  rename_in(report.variants, &VariantInfo::name);
  rename_in(report.findings, &Finding::variant);
  rename_in(report.variants, &VariantInfo::base_of);
  rename_in(report.costs, &KernelCost::variant);
  rename_in(report.failures, &Failure::variant);
  rename_in(report.listings, &KernelCode::variant);
  rename_in(report.diffs, &KernelDiff::left);
  rename_in(report.diffs, &KernelDiff::right);
  for (auto& kernel : report.kernels) {
    rename_in(kernel.variants, &VariantFacts::variant);
  }
  for (auto& finding : report.findings) {
    std::ranges::for_each(finding.avoided_by, rename);
  }
  for (auto& timing : report.timings) {
    rename_in(timing.variants, &VariantTiming::variant);
  }
}

// Two jobs of a matrix may each call their own compiler "nvcc". Those become "nvcc-12.6.85" and
// "nvcc-13.0.88"; where the versions are equal too, a number tells them apart.
void tell_variants_apart(std::vector<SavedReport>& pieces) {
  using Identity = std::tuple<std::string, std::string, std::string, Strings>;
  const auto identity = [](const VariantInfo& v) {
    return Identity{v.version, name_of(v.compiler), v.ptxas_version, v.flags};
  };
  std::map<std::string, std::set<Identity>> meanings;
  for (const auto& piece : pieces) {
    for (const auto& variant : piece.report.variants) {
      if (!name_of(variant.compiler).empty()) {
        meanings[variant.name].insert(identity(variant));
      }
    }
  }
  for (auto& piece : pieces) {
    std::map<std::string, std::string> names;
    for (const auto& variant : piece.report.variants) {
      const auto& all = meanings[variant.name];
      const auto rank = std::ranges::count_if(all, [&](const Identity& other) {
        return std::get<0>(other) == variant.version && other <= identity(variant);
      });
      if (all.size() == 1 || rank == 0) {
        continue;
      }
      auto& name = names[variant.name] = fmt::format("{}-{}", variant.name, variant.version);
      if (rank > 1) {
        name += fmt::format("#{}", rank);
      }
    }
    rename_variants(piece.report, names);
  }
}

// Moves one list of every piece into `merged`, less the items that an earlier piece had.
template <class Item, class KeyOf>
void unite(std::vector<SavedReport>& pieces, Report& merged, std::vector<Item> Report::* list,
           const KeyOf& key_of) {
  std::map<std::string, const SavedReport*> owners;
  for (auto& piece : pieces) {
    for (auto& item : piece.report.*list) {
      if (owners.try_emplace(key_of(item), &piece).first->second == &piece) {
        (merged.*list).push_back(std::move(item));
      }
    }
  }
}

template <class... Parts>
std::string key_from(const Parts&... parts) {
  return ((fmt::to_string(parts) + '\0') + ...);
}

void unite_lists(std::vector<SavedReport>& pieces, Report& merged) {
  unite(pieces, merged, &Report::findings, [](const Finding& f) {
    return key_from(name_of(f.rule), name_of(f.severity), f.kernel, f.source, f.arch, f.variant,
                    f.location.file, f.location.line, f.message);
  });
  unite(pieces, merged, &Report::diffs, [](const KernelDiff& d) {
    return key_from(d.kernel, d.source, d.arch, d.left, d.right, name_of(d.level), d.hunks.size());
  });
  unite(pieces, merged, &Report::costs,
        [](const KernelCost& c) { return key_from(c.kernel, c.source, c.arch, c.variant); });
  std::ranges::stable_sort(
      merged.costs, {}, [](const KernelCost& c) { return std::tie(c.source, c.arch, c.kernel); });
  unite(pieces, merged, &Report::listings,
        [](const KernelCode& c) { return key_from(c.kernel, c.source, c.arch, c.variant); });
  unite(pieces, merged, &Report::fixes, [](const Fix& f) {
    return key_from(name_of(f.rule), f.location.file, f.location.line, patch_text(f.patches));
  });
  unite(pieces, merged, &Report::excerpts,
        [](const Excerpt& e) { return key_from(e.start.file, e.start.line, e.lines.size()); });
  unite(pieces, merged, &Report::failures,
        [](const Failure& f) { return key_from(f.source, f.variant, f.message); });
  unite(pieces, merged, &Report::variants, [](const VariantInfo& v) { return v.name; });
  unite(pieces, merged, &Report::not_checked, [](const Limit& limit) { return limit.text(); });
  unite(pieces, merged, &Report::remarks, std::identity{});
  for (auto& [name, report] : pieces) {
    append(merged.cases, report.cases);
    append(merged.launches, report.launches);
    append(merged.timings, report.timings);
    merged.repository_paths.merge(report.repository_paths);
  }
}

// Only some runs disassemble a kernel, which is no disagreement.
bool have_same_figures(KernelFacts a, KernelFacts b) {
  a.sass_accesses = b.sass_accesses = std::nullopt;
  if (!a.code_bytes || !b.code_bytes) {  // in a report of an earlier version
    a.code_bytes = b.code_bytes;
  }
  return a == b;
}

void unite_kernels(const std::vector<SavedReport>& pieces, Report& merged) {
  std::map<std::string, std::size_t> index;
  for (const auto& [file, report] : pieces) {
    for (const auto& [name, source, arch, variants, location] : report.kernels) {
      const auto [entry, added] = index.try_emplace(key_from(name, source, arch), index.size());
      if (added) {
        merged.kernels.push_back({name, source, arch, {}, location});
      }
      auto& known = merged.kernels[entry->second].variants;
      for (const auto& own : variants) {
        const auto twin = std::ranges::find(known, own.variant, &VariantFacts::variant);
        if (twin == known.end()) {
          known.push_back(own);
        } else if (!have_same_figures(twin->facts, own.facts)) {
          merged.failures.push_back(
              {source, own.variant,
               fmt::format("{} has other figures for {} than an earlier report", file, name),
               "give builds that differ names of their own, with --with NAME=COMPILER"});
        }
      }
    }
  }
  std::ranges::stable_sort(merged.kernels, {}, &KernelReport::source);
}

}  // namespace

Report merge_reports(std::vector<SavedReport> pieces, const policy::Scope& scope) {
  if (pieces.size() == 1 && !pieces[0].report.shard) {
    return std::move(pieces[0].report);
  }
  auto whole = judge_sharded_jobs(pieces);
  Report merged{.command = Subcommand::report, .failures = std::move(whole.failures)};
  if (!pieces.empty()) {
    merged.command = pieces[0].report.command;
  }
  tell_variants_apart(pieces);
  JobCoverage coverage;
  for (auto& [name, report] : pieces) {
    if (report.command != merged.command) {
      merged.command = Subcommand::report;
    }
    std::erase_if(report.not_checked,
                  [](const Limit& limit) { return limit.kind() == Limit::Kind::other_shards; });
    coverage.add(report);
  }
  unite_kernels(pieces, merged);
  unite_lists(pieces, merged);
  Report found{.variants = merged.variants, .findings = compare_across_jobs(coverage, merged)};
  if (scope.config_file.empty() && !found.findings.empty()) {
    merged.remarks.emplace_back(
        "No twinptx.toml is here, so what only the merge finds has its default severity.");
  }
  append(found.findings, whole.findings);
  policy::apply_judgements(scope, found);
  append(merged.findings, found.findings);
  std::ranges::stable_sort(merged.findings, is_worse);
  return merged;
}

}  // namespace twinptx::pipeline
