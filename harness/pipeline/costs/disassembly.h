// Disassembles the small cubins of neighbouring targets in one run of nvdisasm, whose start would
// otherwise be most of what counting costs. See sass/instruction_table.h.
#pragma once

#include <mutex>

#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

class SharedDisassembly {
 public:
  // Both must outlive this.
  SharedDisassembly(const Plan& plan, const Workspace& workspace);

  // Of all the code in a cubin of that target, or empty if it is left to nvdisasm. May be called
  // from several threads.
  std::string text_of(std::size_t target, std::string_view cubin);

 private:
  struct Batch {
    std::once_flag once;
    std::map<std::string, std::string> texts;  // by the digest of the cubin
  };

  void disassemble(std::size_t first_target, Batch& batch) const;

  const Plan& plan_;
  const Workspace& workspace_;
  std::vector<Batch> batches_;
};

}  // namespace twinptx::pipeline
