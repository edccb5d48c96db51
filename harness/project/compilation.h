// One unit for one architecture under one variant, built and parsed.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/cubin.h"
#include "binary/ptxas_log.h"
#include "model/image.h"
#include "project/variants.h"
#include "ptx/module.h"

namespace twinptx::project {

// The parsed parts are views into `image`, so a Compilation stays where it was made.
struct Compilation {
  Variant variant;  // for ready-made code only a name, and the compiler if ptxas had to run
  std::string arch;
  toolchain::Job job;  // with no source for ready-made code
  Strings system_folders;
  std::string portability_errors;
  std::vector<fs::path> headers;  // all that the compiler read, but for those in system folders

  Image image;
  std::optional<ptx::Module> module;
  binary::Cubin cubin;
  std::optional<binary::PtxasLog> log;  // only if ptxas ran here
  // The other units that its cubin was linked with. They live until build_targets returns.
  std::vector<const Compilation*> linked;

  // The kernel's PTX, or null.
  [[nodiscard]] const ptx::Declaration* entry_of(const binary::CubinKernel& kernel) const;
};

using Compilations = std::vector<std::shared_ptr<Compilation>>;

// Both stop at the PTX. Until ptxas has run, `cubin` lists the kernels and knows nothing of them.
std::shared_ptr<Compilation> compile_source(const Unit& unit, const Variant& variant,
                                            const std::string& arch, Session& session);
std::shared_ptr<Compilation> open_ready_made(const Unit& unit, const std::string& arch,
                                             const Session& session);

// Runs ptxas, unless there is a cubin already.
void ensure_cubin(Compilation& compilation, Session& session);

}  // namespace twinptx::project
