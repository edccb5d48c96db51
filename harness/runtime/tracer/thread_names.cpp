#include "runtime/tracer/thread_names.h"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <memory>
#include <tuple>

#include "results/journal.h"
#include "runtime/tracer/next_runtime.h"

namespace twinptx::runtime::tracer {
namespace {

// It has no destructor, since a thread's own destructors still call the runtime.
struct ThreadIdentity {
  std::array<char, 64> name{};  // empty in the main thread
  int children = 0;
};

thread_local ThreadIdentity identity;

struct ThreadStart {
  void* (*routine)(void*);
  void* argument;
  std::string name;
};

void* run_named_thread(void* start) {
  std::unique_ptr<ThreadStart> owned(static_cast<ThreadStart*>(start));
  owned->name.copy(identity.name.data(), identity.name.size() - 1);
  auto* const routine = owned->routine;
  auto* const argument = owned->argument;
  owned.reset();
  return routine(argument);
}

// CUDA starts threads of its own, from whichever thread happens to need one first.
bool is_called_by_cuda(const void* return_address) {
  Dl_info caller{};
  return dladdr(return_address, &caller) != 0 && caller.dli_fname != nullptr &&
         fs::path(caller.dli_fname).filename().native().starts_with("libcuda");
}

std::string name_of_next_child() {
  auto number = std::to_string(++identity.children);
  if (identity.name[0] == '\0') {
    return number;
  }
  return this_thread_name() + "." + number;
}

}  // namespace

std::string this_thread_name() {
  if (identity.name[0] == '\0') {
    return std::string(main_thread);
  }
  return identity.name.data();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*routine)(void*), void* argument) noexcept {
  auto start = std::make_unique<ThreadStart>(ThreadStart{routine, argument, "cuda"});
  if (!is_called_by_cuda(__builtin_return_address(0))) {
    start->name = name_of_next_child();
  }
  const int error = call_runtime<int>(__func__, thread, attributes, run_named_thread, start.get());
  if (error == 0) {
    std::ignore = start.release();  // the thread owns it now
  }
  return error;
}

}  // namespace twinptx::runtime::tracer
