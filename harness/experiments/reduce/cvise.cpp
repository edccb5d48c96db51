#include "experiments/reduce/cvise.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <atomic>
#include <mutex>

#include "model/bug_report.h"
#include "source/lexer.h"
#include "support/descriptor.h"
#include "support/hash.h"
#include "support/interrupt.h"

namespace twinptx::experiments::reduce {
namespace {

// Its clang_delta passes cannot read CUDA, and renaming would only make the result harder to read.
// Tests are dear, so the passes that remove most with one come first.
constexpr std::string_view pass_group = R"({
"first": [
  {"pass": "lines", "arg": "0"}, {"pass": "lines", "arg": "1"}, {"pass": "lines", "arg": "2"},
  {"pass": "lines", "arg": "3"}, {"pass": "lines", "arg": "10"}
],
"main": [
  {"pass": "peep", "arg": "c"}, {"pass": "balanced", "arg": "curly-only"},
  {"pass": "lines", "arg": "10"},
  {"pass": "ternary", "arg": "b"}, {"pass": "ternary", "arg": "c"},
  {"pass": "balanced", "arg": "parens-to-zero"}, {"pass": "clex", "arg": "define"},
  {"pass": "clex", "arg": "rm-toks-4"}, {"pass": "clex", "arg": "rm-toks-2"},
  {"pass": "lines", "arg": "10"}, {"pass": "clex", "arg": "rm-toks-3"},
  {"pass": "clex", "arg": "rm-toks-6"}, {"pass": "clex", "arg": "rm-toks-5"},
  {"pass": "balanced", "arg": "parens-only"}
],
"last": []
})";

// Opened for both directions, a named pipe does not wait for its other end.
constexpr std::string_view test_script = R"(#!/bin/sh
mkfifo verdict && exec 3<>verdict && pwd >"$TWINPTX_QUEUE" && read -r status <&3 && exit "$status"
)";

// What tells a candidate from another, whatever its layout.
struct Tokens {
  std::string digest;
  std::int64_t count = 0;
};

Tokens tokens_of(const std::string& text) {
  Tokens tokens;
  std::string spelled;
  bool is_in_directive = false;
  for (const auto& token : source::lex(text)) {
    if (token.starts_line) {
      spelled += is_in_directive || token.text == "#" ? "\n" : "";
      is_in_directive = token.text == "#";
    }
    spelled.append(token.text).push_back(' ');
    ++tokens.count;
  }
  tokens.digest = digest(spelled);
  return tokens;
}

class Referee {
 public:
  Referee(Reduction& reduction, const fs::path& queue)
      : reduction_(reduction), model_(reduction.best()), best_(tokens_of(model_.text)) {
    if (mkfifo(queue.c_str(), S_IRUSR | S_IWUSR) != 0) {
      throw Error("cannot create {}: {}", queue, errno_text());
    }
    queue_.reset(open(queue.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    verdicts_[best_.digest] = true;
  }

  void stop() { is_stopped_ = true; }

  void serve() {
    const auto workspace = reduction_.new_workspace(1);
    while (!is_stopped_) {
      throw_if_interrupted();
      if (const auto folder = next_folder(); !folder.empty()) {
        answer(folder, workspace);
      }
    }
  }

 private:
  // A line is written whole, so the rest is there once its first byte is.
  fs::path next_folder() {
    constexpr int wait_ms = 100;
    const std::scoped_lock lock(queue_mutex_);
    pollfd request{queue_.get(), POLLIN, 0};
    std::string line;
    if (!is_stopped_ && poll(&request, 1, wait_ms) > 0) {
      for (char c = 0; read(queue_.get(), &c, 1) == 1 && c != '\n';) {
        line += c;
      }
    }
    return line;
  }

  // C-Vise ends the tests that it no longer needs, and removes their folders.
  void answer(const fs::path& folder, const Workspace& workspace) {
    Descriptor verdict;
    verdict.reset(open((folder / "verdict").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    auto specimen = model_;
    try {
      specimen.text = read_file(folder / repro_name);
    } catch (const Error&) {
      return;
    }
    const std::string_view line = shows_fault(std::move(specimen), workspace) ? "0\n" : "1\n";
    [[maybe_unused]] const auto written = write(verdict.get(), line.data(), line.size());
  }

  bool shows_fault(Specimen specimen, const Workspace& workspace) {
    specimen.text += specimen.text.ends_with('\n') ? "" : "\n";
    auto tokens = tokens_of(specimen.text);
    std::unique_lock lock(mutex_);
    if (const auto known = verdicts_.find(tokens.digest); known != verdicts_.end()) {
      return known->second;
    }
    lock.unlock();
    auto sighting = reduction_.test(specimen, workspace);
    lock.lock();
    verdicts_[tokens.digest] = sighting.has_value();
    const bool is_shown = sighting.has_value();
    if (sighting && tokens.count < best_.count) {
      best_ = std::move(tokens);
      reduction_.accept(std::move(specimen), std::move(*sighting));
    }
    report_progress();
    return is_shown;
  }

  void report_progress() {
    constexpr std::chrono::seconds interval{10};
    if (Clock::now() > last_report_ + interval) {
      last_report_ = Clock::now();
      reduction_.say(fmt::format("C-Vise: {}, after {}", count_of(best_.count, "token"),
                                 count_of(std::ssize(verdicts_), "candidate")));
    }
  }

  Reduction& reduction_;
  Specimen model_;
  Descriptor queue_;
  std::mutex queue_mutex_;
  std::atomic<bool> is_stopped_ = false;
  std::mutex mutex_;  // for the rest, and for the reduction's best
  Tokens best_;
  std::map<std::string, bool> verdicts_;
  Clock::time_point last_report_ = Clock::now();
};

Command cvise_command(const fs::path& program, int jobs, const TempFolder& folder) {
  write_file(folder / "passes.json", pass_group);
  write_file(folder / "test.sh", test_script);
  fs::permissions(folder / "test.sh", fs::perms::owner_all);
  return {{program, "--n", std::to_string(jobs), "--tidy", "--shaddap", "--skip-key-off",
           "--pass-group-file", "passes.json", "./test.sh", repro_name},
          folder.path(),
          {{"TMPDIR", folder.path()}, {"TWINPTX_QUEUE", folder / "queue"}, {"PYTHONUTF8", "1"}}};
}

}  // namespace

bool run_cvise(const fs::path& program, Reduction& reduction, Clock::time_point deadline) {
  const int jobs = reduction.workspace().request.jobs;
  const TempFolder folder;
  write_file(folder / repro_name, reduction.best().text);
  auto command = cvise_command(program, jobs, folder);
  command.timeout = std::chrono::duration_cast<std::chrono::seconds>(deadline - Clock::now());
  if (command.timeout.count() <= 0) {
    return false;
  }
  Referee referee(reduction, folder / "queue");
  Outcome outcome;
  ThreadPool(jobs + 1).parallel_for(jobs + 1, [&](std::size_t at) {
    if (at > 0) {
      referee.serve();
      return;
    }
    const std::unique_ptr<Referee, void (*)(Referee*)> stopper(&referee,
                                                               [](Referee* own) { own->stop(); });
    outcome = run_process(command);
  });
  if (outcome.status != 0 && !outcome.timed_out) {
    throw process_error(command, outcome);
  }
  return !outcome.timed_out;
}

}  // namespace twinptx::experiments::reduce
