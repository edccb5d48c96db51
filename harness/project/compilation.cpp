#include "project/compilation.h"

#include <algorithm>

#include "project/plan.h"
#include "project/ready_made.h"
#include "ptx/kernel.h"
#include "ptx/line_info.h"
#include "support/error.h"
#include "toolchain/device_tools.h"

namespace twinptx::project {
namespace {

void adopt_ptx(Compilation& compilation, std::string ptx) {
  compilation.image.ptx = std::move(ptx);
  compilation.module = ptx::parse_module(compilation.image.ptx);
  for (const auto& function : compilation.module->functions) {
    if (function.is_kernel && !function.body.empty()) {
      compilation.cubin.kernels.push_back({.symbol = function.name});
    }
  }
}

void run_ptxas(Compilation& compilation, toolchain::Runner& runner) {
  auto& image = compilation.image;
  auto made =
      toolchain::assemble(ptx::without_line_info(image.ptx), compilation.job.compiler.toolkit,
                          compilation.arch, compilation.job.options.ptxas, runner);
  image.cubin = std::move(made.cubin);
  image.ptxas_log = std::move(made.ptxas_log);
  const auto entries = std::exchange(compilation.cubin, binary::parse_cubin(image.cubin)).kernels;
  compilation.log = binary::parse_ptxas_log(image.ptxas_log);
  // A kernel that ptxas dropped, or that we misread, must not vanish from the report.
  if (entries.size() != compilation.cubin.kernels.size()) {
    throw Error("the PTX has {}, but the cubin that ptxas made of it has {}",
                count_of(std::ssize(entries), "kernel"), compilation.cubin.kernels.size());
  }
}

bool calls_other_units(const ptx::Module& module) {
  return std::ranges::any_of(module.functions, [](const ptx::Declaration& function) {
    return function.body.empty() && !ptx::is_system_call(function.name);
  });
}

// The ptxas of the first variant stands in for the driver's.
void choose_ptxas(Compilation& compilation, Session& session) {
  const auto with = requested_variants(session.request).front();
  auto& job = compilation.job;
  job.compiler = toolchain::find_compiler(compiler_spec(with), session.runner);
  require_architecture(compilation.arch, job.compiler.toolkit, session.runner);
  job.options =
      toolchain::make_options(shared_flags(session), toolchain::Family::nvcc, job.compiler);
  if (calls_other_units(*compilation.module)) {
    add_unique(job.options.ptxas, "--compile-only");
  }
}

// Where the file was built is unknown, so these are the usual places.
Strings usual_system_folders(const ptx::Module& module) {
  Strings folders{"/usr/include", "/usr/lib"};
  for (const auto& [number, file] : module.files) {
    const auto normal = fs::path(file).lexically_normal().string();
    for (const std::string_view mark : {"/targets/", "/lib/clang/", "/cuda/include/"}) {
      if (contains(normal, mark) && (mark != "/targets/" || contains(normal, "-linux/include/"))) {
        add_unique(folders, fs::path(normal).parent_path().string());
      }
    }
  }
  return folders;
}

}  // namespace

const ptx::Declaration* Compilation::entry_of(const binary::CubinKernel& kernel) const {
  if (!module || !module->function_index.contains(kernel.symbol)) {
    return nullptr;
  }
  const auto& entry = module->functions[module->function_index.at(kernel.symbol)];
  return entry.body.empty() ? nullptr : &entry;
}

std::shared_ptr<Compilation> compile_source(const Unit& unit, const Variant& variant,
                                            const std::string& arch, Session& session) {
  require_architecture(arch, variant.compiler.toolkit, session.runner);
  auto compilation = std::make_shared<Compilation>(
      Compilation{.variant = variant, .arch = arch, .job = make_job(unit, variant, {arch})});
  auto compiled = toolchain::compile_ptx(compilation->job, session.runner);
  compilation->system_folders = toolchain::system_folders(compilation->job);
  std::ranges::copy_if(
      compiled.dependencies, std::back_inserter(compilation->headers), [&](const fs::path& file) {
        return std::ranges::none_of(compilation->system_folders, [&](const std::string& folder) {
          return path_within(file.lexically_normal(), folder).has_value();
        });
      });
  compilation->portability_errors = std::move(compiled.portability_errors);
  adopt_ptx(*compilation, std::move(compiled.output));
  return compilation;
}

std::shared_ptr<Compilation> open_ready_made(const Unit& unit, const std::string& arch,
                                             const Session& session) {
  auto compilation = std::make_shared<Compilation>(
      Compilation{.variant = {.name = std::string(prebuilt_variant)}, .arch = arch});
  auto& image = compilation->image;
  const auto code = choose_code(unit.code, arch);
  if (code.ptx != nullptr && (code.cubin == nullptr || !session.request.facts_only)) {
    adopt_ptx(*compilation, binary::unpack(*code.ptx));
    compilation->system_folders = usual_system_folders(*compilation->module);
  }
  if (code.cubin != nullptr) {
    image.cubin = binary::unpack(*code.cubin);
    compilation->cubin = binary::parse_cubin(image.cubin);
  }
  return compilation;
}

void ensure_cubin(Compilation& compilation, Session& session) {
  if (compilation.image.cubin.empty()) {
    if (compilation.job.source.empty()) {
      choose_ptxas(compilation, session);
    }
    run_ptxas(compilation, session.runner);
  }
}

}  // namespace twinptx::project
