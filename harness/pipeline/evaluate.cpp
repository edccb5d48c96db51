#include "pipeline/evaluate.h"

#include <algorithm>
#include <cassert>

#include "ptx/kernel.h"
#include "ptx/line_info.h"
#include "support/error.h"
#include "toolchain/device_tools.h"
#include "workspace/ready_made.h"

namespace twinptx::pipeline {
namespace {

void set_ptx(Evaluation& evaluation, std::string text) {
  const auto code = std::make_shared<PtxCode>();
  code->text = std::move(text);
  code->module = ptx::parse_module(code->text);
  const auto names = std::make_shared<MachineCode>();
  for (const auto& function : code->module.functions) {
    if (function.is_kernel && !function.body.empty()) {
      names->cubin.kernels.push_back({.symbol = function.name});
    }
  }
  evaluation.ptx = code;
  evaluation.machine = names;
}

bool is_header_of_compiler(const std::string& file) {
  if (contains(file, "/lib/clang/") ||
      (contains(file, "/targets/") && contains(file, "-linux/include/"))) {
    return true;
  }
  // A project may have such a folder too.
  constexpr std::string_view mark = "/cuda/include/";
  const auto folder = fmt::format("{}{}", before(file, mark), mark);
  return contains(file, mark) && (!is_file(file) || is_file(folder + "cuda_runtime.h"));
}

// Where the file was built is unknown, so these are the usual places.
Strings usual_system_folders(const ptx::Module& module) {
  Strings folders{"/usr/include", "/usr/lib"};
  for (const auto& [number, file] : module.files) {
    if (const auto normal = fs::path(file).lexically_normal(); is_header_of_compiler(normal)) {
      add_unique(folders, normal.parent_path().string());
    }
  }
  return folders;
}

// Not so with arch=compute_80,code=sm_90.
bool is_made_of_ptx_for(const binary::Cubin& cubin, const std::string& arch) {
  return !cubin.ptx_arch || cubin.ptx_arch == leading_integer<int>(after(arch, "_"));
}

Evaluation open_ready_made(const Unit& unit, const Variant& variant, const std::string& arch,
                           bool facts_only) {
  Evaluation evaluation{.variant = variant, .arch = arch};
  const auto code = workspace::choose_code(unit.code, arch);
  assert(code.ptx != nullptr || code.cubin != nullptr);
  std::shared_ptr<MachineCode> shipped;
  if (code.cubin != nullptr) {
    shipped = parse_machine_code(binary::unpack(*code.cubin), std::nullopt);
  }
  if (code.ptx != nullptr && shipped && !is_made_of_ptx_for(shipped->cubin, arch)) {
    evaluation.not_checked.emplace_back(fmt::format(
        "the PTX for {} in {}, which is not what its cubin was made of", arch, unit_name(unit)));
  } else if (code.ptx != nullptr && !(shipped && facts_only)) {
    set_ptx(evaluation, binary::unpack(*code.ptx));
    evaluation.system_folders = usual_system_folders(evaluation.ptx->module);
  }
  if (shipped) {
    evaluation.machine = shipped;
  }
  return evaluation;
}

Evaluation compile_source(const Unit& unit, const Variant& variant, const Strings& archs,
                          Stage stage, toolchain::Runner& runner) {
  for (const auto& arch : archs) {
    workspace::require_architecture(arch, variant.compiler.toolkit, runner);
  }
  Evaluation evaluation{
      .variant = variant, .arch = archs.front(), .job = make_job(unit, variant, archs)};
  auto& virtual_archs = evaluation.job.options.virtual_archs;
  for (const auto& name : std::exchange(virtual_archs, {})) {
    append(virtual_archs,
           toolchain::architectures_meant_by(name, variant.compiler.toolkit, runner));
  }
  if (stage == Stage::object) {
    evaluation.compiled = toolchain::compile_object(evaluation.job, runner);
    return evaluation;
  }
  evaluation.compiled = toolchain::compile_ptx(evaluation.job, runner);
  evaluation.system_folders = toolchain::system_folders(evaluation.job);
  set_ptx(evaluation, std::exchange(evaluation.compiled.output, {}));
  return evaluation;
}

bool calls_other_units(const ptx::Module& module) {
  return std::ranges::any_of(module.functions, [](const ptx::Declaration& function) {
    return function.body.empty() && !ptx::is_system_call(function.name);
  });
}

// For ready-made PTX, the ptxas of the first variant stands in for the driver's.
toolchain::Job ready_made_job(const Evaluation& evaluation, const Workspace& workspace) {
  auto& runner = *workspace.runner;
  const auto with = requested_variants(workspace.request).front();
  toolchain::Job job{.compiler = toolchain::find_compiler(workspace::compiler_spec(with), runner)};
  workspace::require_architecture(evaluation.arch, job.compiler.toolkit, runner);
  job.options =
      toolchain::make_options(shared_flags(workspace), toolchain::Family::nvcc, job.compiler);
  if (calls_other_units(evaluation.ptx->module)) {
    add_unique(job.options.ptxas, "--compile-only");
  }
  return job;
}

}  // namespace

std::shared_ptr<MachineCode> parse_machine_code(std::string bytes,
                                                std::optional<binary::PtxasLog> log) {
  auto code = std::make_shared<MachineCode>();
  code->bytes = std::move(bytes);
  code->cubin = binary::parse_cubin(code->bytes);
  code->log = std::move(log);
  return code;
}

const ptx::Declaration* Evaluation::entry_of(const binary::CubinKernel& kernel) const {
  if (ptx == nullptr) {
    return nullptr;
  }
  const auto& module = ptx->module;
  const auto index = module.function_index.find(kernel.symbol);
  if (index == module.function_index.end() || module.functions[index->second].body.empty()) {
    return nullptr;
  }
  return &module.functions[index->second];
}

Evaluation evaluate(const Unit& unit, const Variant& variant, const Strings& archs, Stage stage,
                    const Workspace& workspace) {
  assert(archs.size() == 1 || (stage == Stage::object && !archs.empty()));
  assert(unit.is_source() || stage != Stage::object);
  Evaluation evaluation;
  if (unit.is_source()) {
    evaluation = compile_source(unit, variant, archs, stage, *workspace.runner);
  } else {
    evaluation = open_ready_made(unit, variant, archs.front(), workspace.request.facts_only);
  }
  if (stage == Stage::cubin) {
    return with_cubin(std::move(evaluation), workspace);
  }
  return evaluation;
}

Evaluation with_cubin(Evaluation evaluation, const Workspace& workspace) {
  assert(evaluation.machine != nullptr);
  if (!evaluation.machine->bytes.empty()) {
    return evaluation;
  }
  if (evaluation.is_ready_made()) {
    evaluation.job = ready_made_job(evaluation, workspace);
  }
  const auto& job = evaluation.job;
  auto image =
      toolchain::assemble(ptx::without_line_info(evaluation.ptx->text), job.compiler.toolkit,
                          evaluation.arch, job.options.ptxas, *workspace.runner);
  const auto entries = std::ssize(evaluation.kernels());
  evaluation.machine =
      parse_machine_code(std::move(image.cubin), binary::parse_ptxas_log(image.ptxas_log));
  // A kernel that ptxas dropped, or that we misread, must not vanish from the report.
  if (entries != std::ssize(evaluation.kernels())) {
    throw Error("the PTX has {}, but the cubin that ptxas made of it has {}",
                count_of(entries, "kernel"), evaluation.kernels().size());
  }
  return evaluation;
}

std::vector<fs::path> user_headers(const Evaluation& evaluation) {
  auto headers = evaluation.compiled.dependencies;
  std::erase_if(headers, [&](const fs::path& file) {
    const auto normal = file.lexically_normal();
    return std::ranges::any_of(evaluation.system_folders, [&](const std::string& folder) {
      return path_within(normal, folder).has_value();
    });
  });
  return headers;
}

std::vector<fs::path> isystem_headers(const Evaluation& evaluation) {
  std::vector<fs::path> headers;
  for (const auto& file : evaluation.compiled.dependencies) {
    const auto normal = file.lexically_normal();
    const auto holds_it = [&](const fs::path& folder) {
      return path_within(normal, folder).has_value();
    };
    if (std::ranges::any_of(evaluation.job.options.system_folders, holds_it)) {
      headers.push_back(normal);
    }
  }
  return headers;
}

}  // namespace twinptx::pipeline
