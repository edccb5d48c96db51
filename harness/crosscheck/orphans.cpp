#include "crosscheck/orphans.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>
#include <tuple>

#include "support/files.h"
#include "support/text.h"

namespace twinptx {
namespace {

// /proc/PID/stat is "PID (NAME) STATE PARENT ...".
bool is_our_child(const fs::path& process) {
  std::string line;
  std::getline(std::ifstream(process / "stat"), line, '\0');
  const auto words = split(std::string_view(line).substr(line.rfind(')') + 1), ' ');
  return words.size() > 2 && parse_integer<pid_t>(words[2]) == getpid();
}

std::set<pid_t> children_besides(const std::set<pid_t>& others) {
  std::set<pid_t> children;
  if (siginfo_t info{}; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    return children;
  }
  for (const auto& process : list_folder("/proc")) {
    const auto pid = parse_integer<pid_t>(process.filename().native());
    if (pid && !others.contains(*pid) && is_our_child(process)) {
      children.insert(*pid);
    }
  }
  return children;
}

// Waits for the child as `wait_options` say, and returns whether SIGKILL ended it.
bool reap_if_killed(pid_t pid, int wait_options) {
  int status = 0;
  const bool has_ended = waitpid(pid, &status, wait_options) == pid;
  return has_ended && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

}  // namespace

Orphans::Orphans() : earlier_(children_besides({})) { prctl(PR_SET_CHILD_SUBREAPER, 1); }

Orphans::~Orphans() {
  std::ignore = stop({});
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

int Orphans::stop(std::chrono::milliseconds grace) const {
  const auto deadline = std::chrono::steady_clock::now() + grace;
  int killed = 0;
  auto spared = earlier_;
  // Each that ends may leave children of its own.
  for (auto left = children_besides(spared); !left.empty(); left = children_besides(spared)) {
    const bool is_late = std::chrono::steady_clock::now() >= deadline;
    for (const auto pid : left) {
      if (is_late && kill(pid, SIGKILL) != 0) {
        spared.insert(pid);  // it runs as another user
        ++killed;
      } else if (reap_if_killed(pid, is_late ? 0 : WNOHANG)) {
        ++killed;
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return killed;
}

}  // namespace twinptx
