// What the rules look at: one kernel under every variant that has it.
//
// Rules run twice. First they screen every kernel with no SASS, debug information or source text.
// Only for kernels with findings are those fetched, and the rules run again.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/dataflow.h"
#include "binary/cubin.h"
#include "binary/ptxas_log.h"
#include "model/debug_info.h"
#include "model/finding.h"
#include "model/listing.h"
#include "ptx/kernel.h"
#include "source/navigation.h"
#include "source/statement_names.h"

namespace twinptx::analysis {

using source::SourceFiles;

// The pointers are null where that evidence is missing, and their targets outlive the Build.
struct Build {
  std::string variant;
  KernelFacts facts;
  const binary::Cubin* cubin = nullptr;
  const binary::CubinKernel* binary = nullptr;
  const binary::PtxasLog* log = nullptr;
  const Listing* sass = nullptr;
  const DebugInfo* debug = nullptr;
  std::string_view compiler_messages;
  Figure launched_threads;         // in the largest block that the source is known to give it
  bool knows_every_block = false;  // and no other block is larger
  std::unique_ptr<const ptx::Kernel> ptx;
  std::vector<Dataflow> flows;  // one for each of ptx->bodies

  void set_ptx(ptx::Kernel kernel);
  // The line of the kernel's own head.
  [[nodiscard]] Location location() const;
};

struct Subject {
  std::vector<Build> builds;
  const SourceFiles* sources = nullptr;  // empty on the first run
};

// An instruction of a Build.
struct Site {
  const Dataflow* flow = nullptr;
  std::size_t index = 0;

  [[nodiscard]] const ptx::Instruction& instruction() const { return flow->instructions()[index]; }
  [[nodiscard]] Location location() const { return flow->body->location(index); }
  // Code that was merged or moved has line 0, and location() is then that of its predecessor.
  [[nodiscard]] bool has_own_line() const { return !instruction().borrows_position; }
  [[nodiscard]] int loop_depth() const { return flow->body->flow.block_at(index).loop_depth; }
  // These two are only for a load or a store.
  [[nodiscard]] Access access() const;
  [[nodiscard]] const ptx::Operand& address() const;
};

using SitesByLine = std::map<Location, std::vector<Site>>;

// The chosen instructions of the kernel and of the user's functions that it calls.
SitesByLine find_sites(const Build& build, const std::function<bool(const Site&)>& chosen);

int deepest_loop(const std::vector<Site>& sites);

// A finding at these instructions, with their deepest loop.
Finding finding_at(const Location& location, const std::vector<Site>& sites);

bool has_user_lines(const ptx::Body& body);

// A kernel with no line of the user's, such as one of CUB's.
bool is_library_kernel(const Build& build);

Location location_of(const ptx::Position& position);

// The line on which a function starts.
Location function_location(const ptx::Body& body);

// The build's SASS loads and stores for that line, or all of them if the SASS has no lines.
// Nothing if there is no SASS to ask.
std::optional<std::vector<const ListingLine*>> sass_accesses_at(const Build& build,
                                                                const Location& location);

}  // namespace twinptx::analysis
