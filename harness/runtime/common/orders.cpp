#include "runtime/common/orders.h"

#include <unistd.h>

#include <cstdio>

#include "support/process.h"

namespace twinptx::runtime {

// These statics are never destroyed: a program's own destructors still call the runtime.

const fs::path& journal_folder() {
  static const auto* const folder = new fs::path(environment_value(journal_variable));
  if (folder->empty()) {
    std::fputs("This CUDA library is a part of twinptx: start the program with `twinptx run`.\n",
               stderr);
    _exit(2);
  }
  return *folder;
}

const Orders& orders() {
  static const auto* const given = new Orders(read_orders(journal_folder()));
  return *given;
}

}  // namespace twinptx::runtime
