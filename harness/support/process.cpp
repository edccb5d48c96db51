#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "support/command_log.h"
#include "support/descriptor.h"
#include "support/interrupt.h"
#include "support/shell_words.h"

namespace twinptx {
namespace {

using Clock = std::chrono::steady_clock;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw Error("cannot create a pipe: {}", errno_text());
    }
    reader.reset(ends[0]);
    writer.reset(ends[1]);
  }
  Descriptor reader;
  Descriptor writer;
};

std::vector<char*> c_strings(Strings& strings) {
  std::vector<char*> pointers;
  for (auto& text : strings) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

Strings child_environment(const Command& command) {
  Strings entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    if (!command.environment.contains(std::string(before(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : command.environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

// A running program. With captured streams it leads a process group, so that the stages a compiler
// driver starts are stopped with it.
class Child {
 public:
  explicit Child(const Command& command) : leads_group_(!command.inherit_streams) {
    auto arguments = command.arguments;
    auto environment = child_environment(command);
    const auto argv = c_strings(arguments);
    const auto envp = c_strings(environment);
    Pipe failure;
    pid_ = fork();
    if (pid_ == 0) {
      become(command, argv, envp, failure.writer.get());
    }
    int code = errno;
    for (auto* pipe : {&failure, &out_, &err_}) {
      pipe->writer.reset();
    }
    if (pid_ < 0 || read(failure.reader.get(), &code, sizeof code) > 0) {
      stop();
      throw Error("cannot start {}: {}", arguments.front(), errno_text(code));
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { stop(); }

  // Waits briefly for output. Returns whether there was any.
  bool collect(Outcome& outcome) {
    std::array<pollfd, 2> streams{{{out_.reader.get(), POLLIN, 0}, {err_.reader.get(), POLLIN, 0}}};
    const bool open = streams[0].fd >= 0 || streams[1].fd >= 0;
    if (poll(streams.data(), streams.size(), open ? 50 : 1) <= 0) {
      return false;
    }
    drain(streams[0], out_, outcome.out);
    drain(streams[1], err_, outcome.err);
    return true;
  }

  // Leaves the zombie in place, so that stop() cannot hit a reused process id.
  [[nodiscard]] bool has_exited() const {
    siginfo_t info{};
    return waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
  }

  // Returns the wait status.
  int stop() {
    int status = SIGKILL;
    if (pid_ > 0) {
      kill(leads_group_ ? -pid_ : pid_, SIGKILL);
      waitpid(pid_, &status, 0);
      pid_ = -1;
    }
    return status;
  }

 private:
  // Runs between fork and exec, so it must not allocate.
  [[noreturn]] void become(const Command& command, const std::vector<char*>& argv,
                           const std::vector<char*>& envp, int failure) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    if (leads_group_) {
      setpgid(0, 0);
      die_with_parent();
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(out_.writer.get(), STDOUT_FILENO);
      dup2(err_.writer.get(), STDERR_FILENO);
    }
    if (command.directory.empty() || chdir(command.directory.c_str()) == 0) {
      execvpe(argv[0], argv.data(), envp.data());
    }
    const int code = errno;
    _exit(write(failure, &code, sizeof code) > 0 ? 127 : 126);
  }

  // PR_SET_PDEATHSIG reaches only the child. The whole group inherits the reading end of a pipe,
  // whose closing, when even SIGKILL ends us, makes the kernel send that group SIGKILL.
  void die_with_parent() const {
    const int reader = lifeline_.reader.get();
    fcntl(reader, F_SETOWN, -getpid());
    fcntl(reader, F_SETSIG, SIGKILL);
    fcntl(reader, F_SETFL, O_ASYNC);
    fcntl(reader, F_SETFD, 0);
  }

  static void drain(const pollfd& stream, Pipe& pipe, std::string& text) {
    if (stream.revents == 0) {
      return;
    }
    std::array<char, 65536> buffer{};
    const auto count = read(stream.fd, buffer.data(), buffer.size());
    if (count <= 0) {
      pipe.reader.reset();
      return;
    }
    text.append(buffer.data(), static_cast<std::size_t>(count));
    if (text.size() > max_file_bytes) {
      throw Error("a program printed more than {} MiB", max_file_bytes >> 20);
    }
  }

  bool leads_group_;
  pid_t pid_ = -1;
  Pipe out_;
  Pipe err_;
  Pipe lifeline_;
};

}  // namespace

Outcome run_process(const Command& command) {
  throw_if_interrupted();
  if (!command.directory.empty() && !is_folder(command.directory)) {
    throw Error("cannot start {}: there is no folder {}", command.arguments.front(),
                command.directory);
  }
  log_command(command);
  Child child(command);
  const auto deadline = Clock::now() + command.timeout;
  Outcome outcome;
  for (bool done = false; !done && !outcome.timed_out;) {
    // Asked first, so that everything written before the exit is still collected.
    const bool exited = child.has_exited();
    done = !child.collect(outcome) && exited;
    throw_if_interrupted();
    outcome.timed_out = !done && command.timeout.count() > 0 && Clock::now() > deadline;
  }
  const int status = child.stop();
  if (WIFSIGNALED(status)) {
    outcome.signal = WTERMSIG(status);
    outcome.status = 128 + outcome.signal;
  } else {
    outcome.status = WEXITSTATUS(status);
  }
  return outcome;
}

Outcome run_checked(const Command& command) {
  auto outcome = run_process(command);
  if (outcome.status != 0) {
    throw process_error(command, outcome);
  }
  return outcome;
}

std::string describe_ending(const Outcome& outcome) {
  if (outcome.timed_out) {
    return "ran out of time";
  }
  if (outcome.signal != 0) {
    return fmt::format("was killed by signal {} ({})", outcome.signal, strsignal(outcome.signal));
  }
  return fmt::format("exited with status {}", outcome.status);
}

Error process_error(const Command& command, const Outcome& outcome) {
  constexpr std::size_t shown_bytes = 8000;
  std::string words(trim(outcome.err));
  if (words.empty()) {
    words = trim(outcome.out);
  }
  if (words.empty()) {
    words = "(it printed nothing)";
  } else if (words.size() > shown_bytes) {
    words = words.substr(0, shown_bytes) + "\n...";
  }
  return Error("{} {}\n$ {}\n{}", fs::path(command.arguments.front()).filename(),
               describe_ending(outcome), quote_command(command.arguments), words);
}

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<fs::path> path_folders() {
  const auto path = environment_value("PATH");
  const auto folders = split(path, ':');
  return {folders.begin(), folders.end()};
}

std::optional<fs::path> find_program(const std::string& name,
                                     const std::vector<fs::path>& folders) {
  for (const auto& folder : folders) {
    if (const auto path = folder / name; is_file(path) && access(path.c_str(), X_OK) == 0) {
      return fs::absolute(path);
    }
  }
  return std::nullopt;
}

}  // namespace twinptx
