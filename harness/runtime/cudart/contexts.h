// The contexts of the driver API. The runtime API works in whichever is current, and makes the
// primary one current if there is none.
//
// All contexts share the one Device, with its default stream and its limits. A context owns memory
// and modules, which end with it.
#pragma once

#include <driver_types.h>

#include <deque>
#include <map>
#include <vector>

#include "runtime/core/device.h"

namespace twinptx::runtime::cudart {

// Its address is its handle.
struct Context {
  bool is_live = false;
  unsigned flags = 0;
  std::uint64_t number = 0;
};

class Contexts {
 public:
  Context& primary() { return all_.front(); }
  Context& create(unsigned flags);
  // Null if the handle never was a context's.
  Context* find(const void* handle);

  // The calling thread's, with the current one last.
  static std::vector<Context*>& stack();
  static Context* current() { return stack().empty() ? nullptr : stack().back(); }
  // Null takes the current one away.
  static void set_current(Context* context);

  // False if the current context has been destroyed.
  bool enter_runtime();
  void retain_primary();
  cudaError_t release_primary();
  // Waits for the device, and frees what the context owns.
  cudaError_t end(Context& context);

  // The memory that starts there, or the stream with that handle, belongs to the current context.
  void own(Address start);
  Context& owner_of(Address start);

 private:
  void free_memory_of(const Context& context, Device& device);

  std::deque<Context> all_{Context{.number = 1}};
  int primary_retains_ = 0;
  bool runtime_retains_primary_ = false;
  std::map<Address, Context*> owners_;  // unless it is the primary one
};

}  // namespace twinptx::runtime::cudart
