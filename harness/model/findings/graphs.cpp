#include "model/findings/graphs.h"

#include <fmt/format.h>

namespace twinptx::findings {

Sentences describe(const FreedGraphOperand& use) {
  return {.message = fmt::format("a {} node of a graph {} memory that is not allocated",
                                 use.is_fill ? "memset" : "copy", use.writes ? "writes" : "reads"),
          .hint =
              "a graph keeps the addresses that it was made with: free that memory after the "
              "graph's last launch, or update the node"};
}

Finding finding_of(const FreedGraphOperand& use) {
  Finding finding{.rule = Rule::out_of_bounds,
                  .severity = Severity::error,
                  .cause = Cause::use_after_free,
                  .values = use};
  write_sentences(finding);
  return finding;
}

Sentences describe(const UnknownCondition& call) {
  return {.message = fmt::format("{} sets conditional handle {}, and runs in no graph that has it",
                                 phrase(call.thread), call.handle),
          .hint =
              "call cudaGraphSetConditional only in a node of the graph that the handle was "
              "created for"};
}

}  // namespace twinptx::findings
