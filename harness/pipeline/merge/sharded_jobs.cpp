#include "pipeline/merge/sharded_jobs.h"

#include <algorithm>
#include <set>

#include "model/selector.h"

namespace twinptx::pipeline {
namespace {

struct ShardedJob {
  std::string first_file;
  int count = 0;
  std::set<int> indices;
  Strings commits;
  Strings globs;
  Strings kernels;
  bool has_failures = false;
  std::optional<std::vector<Finding>> unmatched;  // in every shard that has kernels
};

// Without the file, since each machine may have the config in another folder.
using EntryKey = std::tuple<int, OpenEnum<Rule>, std::string>;

EntryKey entry_key(const Finding& finding) {
  return {finding.location.line, finding.rule, finding.message};
}

// Each with the worse of its two severities.
std::vector<Finding> in_both(const std::vector<Finding>& some, const std::vector<Finding>& others) {
  std::vector<Finding> common;
  for (const auto& finding : some) {
    const auto other = std::ranges::find(others, entry_key(finding), entry_key);
    if (other != others.end()) {
      common.push_back(other->severity > finding.severity ? *other : finding);
    }
  }
  return common;
}

void add_shard(const Report& report, const Shard& shard, ShardedJob& job) {
  job.indices.insert(shard.index);
  if (!shard.commit.empty()) {
    add_unique(job.commits, shard.commit.substr(0, 12));
  }
  job.globs = shard.kernel_globs;
  job.has_failures = job.has_failures || !report.failures.empty();
  std::ranges::transform(report.kernels, std::back_inserter(job.kernels), &KernelReport::name);
  if (!report.kernels.empty()) {
    job.unmatched = in_both(job.unmatched.value_or(shard.unmatched), shard.unmatched);
  }
}

// "2", "2 and 5", "2, 3, 4 and 90 more"
std::string missing_indices(const std::set<int>& present, int count) {
  constexpr std::size_t most_named = 10;
  Strings names;
  for (std::int64_t index = 1; index <= count && names.size() < most_named; ++index) {
    if (!present.contains(static_cast<int>(index))) {
      names.push_back(std::to_string(index));
    }
  }
  if (const auto more = count - std::ssize(present) - std::ssize(names); more > 0) {
    names.push_back(fmt::format("{} more", more));
  }
  return prose_list(names);
}

void judge_job(const ShardedJob& job, Report& whole) {
  if (const auto missing = job.count - std::ssize(job.indices); missing > 0) {
    const auto* noun = missing == 1 ? "shard" : "shards";
    const auto* verb = missing == 1 ? "is" : "are";
    whole.failures.push_back(
        {.message =
             fmt::format("{} {} of {} {} missing from the job of {}", noun,
                         missing_indices(job.indices, job.count), job.count, verb, job.first_file),
         .hint = "give the report of every shard; all must have had the same inputs, "
                 "options, compilers and architectures"});
  } else if (job.commits.size() > 1) {
    whole.failures.push_back(
        {.message = fmt::format("the shards of the job of {} are of different commits: {}",
                                job.first_file, prose_list(job.commits)),
         .hint = "is one of the files left from an earlier run?"});
  } else if (job.has_failures) {
    return;  // what did not build may hold what the others lack
  } else if (job.kernels.empty()) {
    whole.failures.push_back(
        {.message = fmt::format("no shard of the job of {} found a kernel", job.first_file)});
  } else if (const auto unmet = unmet_globs(job.globs, job.kernels); !unmet.empty()) {
    whole.failures.push_back({.message = "no kernel of any shard matches " + prose_list(unmet)});
  } else if (job.unmatched) {
    append(whole.findings, *job.unmatched);
  }
}

}  // namespace

Report judge_sharded_jobs(const std::vector<SavedReport>& pieces) {
  std::map<std::tuple<std::string, std::string, int>, ShardedJob> jobs;
  for (const auto& [name, report] : pieces) {
    if (const auto& shard = report.shard) {
      const auto entry =
          jobs.try_emplace({std::string(name_of(report.command)), shard->job, shard->count}, name,
                           shard->count)
              .first;
      add_shard(report, *shard, entry->second);
    }
  }
  Report whole;
  for (const auto& [key, job] : jobs) {
    judge_job(job, whole);
  }
  // The jobs of a matrix share a config.
  std::ranges::stable_sort(whole.findings, std::greater{}, &Finding::severity);
  std::set<EntryKey> seen;
  std::erase_if(whole.findings,
                [&](const Finding& finding) { return !seen.insert(entry_key(finding)).second; });
  return whole;
}

}  // namespace twinptx::pipeline
