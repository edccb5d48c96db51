#include "project/build.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "project/device_link.h"
#include "support/error.h"
#include "support/parallel.h"

namespace twinptx::project {
namespace {

std::string hint_for(const Error& error) {
  const auto complaint = before(after(error.what(), "fatal error: "), "\n");
  const bool lacks_header =
      complaint.ends_with("No such file or directory") || complaint.ends_with("file not found");
  return lacks_header
             ? "name the header's folder behind --, as in `-- -Iinclude`, or in `flags` of "
               "twinptx.toml; or give the build folder as the input"
             : error.hint();
}

class Builder {
 public:
  Builder(const Plan& plan, Session& session, const std::function<void(const Built&)>& use)
      : plan_(plan), session_(session), use_(use), failures_(plan.targets.size()) {}

  std::vector<Failure> run() && {
    parallel_for(plan_.targets.size(), session_.runner.jobs(), [&](std::size_t target) {
      if (auto built = build(target); std::ranges::any_of(built.compilations, is_relocatable)) {
        const std::scoped_lock lock(mutex_);
        waiting_.push_back(std::move(built));
      } else {
        finish(built);
      }
    });
    link_waiting();
    parallel_for(waiting_.size(), session_.runner.jobs(),
                 [&](std::size_t at) { finish(waiting_[at]); });
    return distinct_failures();
  }

 private:
  static bool is_relocatable(const std::shared_ptr<Compilation>& compilation) {
    return compilation->job.options.relocatable && compilation->log;
  }

  template <class Work>
  void attempt(const Built& built, std::string_view variant, const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex_);
      failures_[built.target].push_back(
          {unit_name(*built.unit), std::string(variant), error.what(), hint_for(error)});
    }
  }

  std::shared_ptr<Compilation> finished(std::shared_ptr<Compilation> compilation) {
    if (plan_.needs_cubins) {
      ensure_cubin(*compilation, session_);
    }
    return compilation;
  }

  void compile(Built& built) {
    built.compilations.resize(plan_.variants.size());
    parallel_for(plan_.variants.size(), session_.runner.jobs(), [&](std::size_t at) {
      const auto& variant = plan_.variants[at];
      // A file that is newer than the base commit has no kernels there.
      if (!variant.base || variant.base->find(built.unit->path)) {
        attempt(built, variant.name, [&] {
          built.compilations[at] =
              finished(compile_source(*built.unit, variant, built.arch, session_));
        });
      }
    });
    std::erase(built.compilations, nullptr);
  }

  Built build(std::size_t target) {
    Built built{target, &plan_.unit_of(plan_.targets[target]), plan_.targets[target].arch};
    show_progress(built, 0);
    if (built.unit->is_source()) {
      compile(built);
    } else {
      attempt(built, "", [&] {
        built.compilations = {finished(open_ready_made(*built.unit, built.arch, session_))};
      });
    }
    built.is_complete = failures_[target].empty();
    return built;
  }

  void link_waiting() {
    std::ranges::sort(waiting_, {}, &Built::target);
    std::map<std::pair<std::string, std::string>, Compilations> programs;
    for (const auto& built : waiting_) {
      for (const auto& compilation : built.compilations) {
        if (is_relocatable(compilation)) {
          programs[{compilation->variant.name, built.arch}].push_back(compilation);
        }
      }
    }
    for (const auto& [key, compilations] : programs) {
      link_relocatable(compilations, session_.runner);
    }
  }

  void finish(const Built& built) {
    if (!built.compilations.empty()) {
      attempt(built, "", [&] { use_(built); });
    }
    show_progress(built, 1);
  }

  void show_progress(const Built& built, std::size_t finished) {
    if (session_.request.progress) {
      const std::scoped_lock lock(mutex_);
      session_.request.progress(done_ += finished, plan_.targets.size(), unit_name(*built.unit));
    }
  }

  // A source that does not compile fails alike for every architecture; once is enough to say so.
  std::vector<Failure> distinct_failures() {
    std::vector<Failure> distinct;
    std::set<std::pair<std::string, std::string>> seen;
    for (auto& failures : failures_) {
      std::ranges::sort(failures, {}, &Failure::variant);
      std::ranges::copy_if(failures, std::back_inserter(distinct), [&](const Failure& failure) {
        return seen.emplace(failure.source, failure.variant).second;
      });
    }
    return distinct;
  }

  const Plan& plan_;
  Session& session_;
  const std::function<void(const Built&)>& use_;
  std::vector<std::vector<Failure>> failures_;  // by target
  std::vector<Built> waiting_;                  // for the device link
  std::size_t done_ = 0;
  std::mutex mutex_;
};

}  // namespace

std::vector<Failure> build_targets(const Plan& plan, Session& session,
                                   const std::function<void(const Built&)>& use) {
  return Builder(plan, session, use).run();
}

}  // namespace twinptx::project
