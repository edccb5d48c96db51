// evaluate: what one variant makes of one unit for one architecture. Every command that needs code
// gets it here, whether the variant is a compiler, a set of flags or a commit.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/cubin.h"
#include "binary/ptxas_log.h"
#include "ptx/module.h"
#include "workspace/plan.h"

namespace twinptx::pipeline {

using workspace::Plan;
using workspace::Unit;
using workspace::Variant;
using workspace::Workspace;

// How far a unit is built.
enum class Stage : std::uint8_t {
  ptx,     // ready-made code keeps the cubin that it has
  cubin,   // ptxas runs, unless there is a cubin already
  object,  // host and device code, to be linked into a program
};

// These two hold views into their own text, so they stay where they were made and are shared.
struct PtxCode {
  std::string text;
  ptx::Module module;
};

struct MachineCode {
  std::string bytes;                    // empty until ptxas has run
  binary::Cubin cubin;                  // until then, it has only the names of the PTX's kernels
  std::optional<binary::PtxasLog> log;  // only if ptxas ran here
};

std::shared_ptr<MachineCode> parse_machine_code(std::string bytes,
                                                std::optional<binary::PtxasLog> log);

// A value: a later stage makes a new one, which shares the code.
struct Evaluation {
  Variant variant;  // for ready-made code only a name
  std::string arch;
  toolchain::Job job;  // for ready-made code no source, and a compiler only if ptxas had to run
  Strings system_folders;
  // What the compiler said and read. Its output is kept only if it is an object.
  toolchain::Compiled compiled;
  std::shared_ptr<const PtxCode> ptx;                     // null for an object, or a cubin alone
  std::shared_ptr<const MachineCode> machine;             // null for an object
  std::vector<std::shared_ptr<const Evaluation>> linked;  // the other units in its cubin
  Limits not_checked;                                     // guesses of the link; PTX left out

  [[nodiscard]] bool is_ready_made() const { return job.source.empty(); }
  [[nodiscard]] const std::vector<binary::CubinKernel>& kernels() const {
    return machine->cubin.kernels;
  }
  // The kernel's PTX, or null.
  [[nodiscard]] const ptx::Declaration* entry_of(const binary::CubinKernel& kernel) const;
};

// `archs` is one architecture; only an object can hold several. Ready-made code takes
// ready_made_variant(). Throws if the unit does not build.
Evaluation evaluate(const Unit& unit, const Variant& variant, const Strings& archs, Stage stage,
                    const Workspace& workspace);

// Takes an evaluation from Stage::ptx to Stage::cubin.
Evaluation with_cubin(Evaluation evaluation, const Workspace& workspace);

// All that the compiler read, but for the files in system folders.
std::vector<fs::path> user_headers(const Evaluation& evaluation);
// Those that it read from the folders which the user's own -isystem names.
std::vector<fs::path> isystem_headers(const Evaluation& evaluation);

}  // namespace twinptx::pipeline
