// What the source and the compilers' warnings say about some kernels. Nothing is read or compiled
// before it is asked for.
#pragma once

#include "pipeline/evaluate.h"
#include "source/suspect_code.h"
#include "toolchain/diagnostics.h"

namespace twinptx::experiments {

struct Warning {
  std::string compiler;  // "clang"
  toolchain::Diagnostic diagnostic;
  Cause cause = Cause::none;  // if it is about undefined behaviour that no check shows
  bool is_certain = false;    // or else the compiler only cannot rule that out

  // The line at which it goes wrong, which a note may name.
  [[nodiscard]] Location place() const;
  [[nodiscard]] std::string variable() const;
  [[nodiscard]] std::string text() const;
};

// The units that are run, and their architecture.
struct Sources {
  std::vector<workspace::Unit> units;
  std::string arch;
};

// The units and the user's headers that `variant` has read to build them as far as `stage`.
source::SourceFiles read_user_files(const Sources& sources, const workspace::Variant& variant,
                                    pipeline::Stage stage, const workspace::Workspace& workspace);

class Clues {
 public:
  // `reader` gives the flags for libclang. `kernels` are all that will be asked about. The sources
  // and the workspace must outlive this.
  Clues(const Sources& sources, workspace::Variant reader, Strings kernels,
        const workspace::Workspace& workspace)
      : sources_(sources),
        reader_(std::move(reader)),
        kernels_(std::move(kernels)),
        workspace_(workspace) {}

  // These three find nothing without libclang, or in a library's kernel. Files are real paths.
  std::set<Location> lines_of(const Strings& kernels);
  std::set<Location> lines_behind(const Strings& kernels, const Location& place,
                                  source::LinePart part);
  std::vector<source::SuspectCode> suspects(const Strings& kernels, Cause cause);

  // Throws if the variant does not build the sources.
  std::vector<Warning> warnings_of(const workspace::Variant& variant);

 private:
  const std::deque<source::CodeTree>& trees();

  const Sources& sources_;
  workspace::Variant reader_;
  Strings kernels_;
  const workspace::Workspace& workspace_;
  std::optional<std::deque<source::CodeTree>> trees_;  // by unit
};

// With the file as Clues names it.
Location real_location(const Location& location);

}  // namespace twinptx::experiments
