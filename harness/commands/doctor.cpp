#include "commands/doctor.h"

#include "crosscheck/backend.h"
#include "pipeline/evaluate.h"
#include "support/error.h"
#include "workspace/plan.h"

namespace twinptx::commands {
namespace {

using toolchain::Family;

// Its frame is known, so the trial also shows whether the cubin and ptxas's log are understood.
constexpr std::string_view trial_source = R"(
__device__ __noinline__ void fill(int* table, const int* in) { table[in[0]] = in[1]; }
__global__ void trial(int* data) {
  int table[256];
  fill(table, data);
  *data = table[data[2]];
}
)";

template <class Probe>
Diagnosis probe(std::string topic, Health if_it_fails, const Probe& describe) {
  try {
    return {topic, Health::good, describe()};
  } catch (const Error& error) {
    return {std::move(topic), if_it_fails, error.what(), error.hint()};
  }
}

std::string describe_compiler(const toolchain::Compiler& compiler) {
  auto text = fmt::format("{} {} at {}", name_of(compiler.family), compiler.version.text(),
                          compiler.program);
  if (compiler.family == Family::clang) {
    text += ", with CUDA " + compiler.toolkit.version.text();
  }
  return text;
}

std::string run_trial_compile(const std::string& with, const Workspace& workspace) {
  const workspace::Variant variant{
      .name = with,
      .compiler = toolchain::find_compiler(workspace::compiler_spec(with), *workspace.runner)};
  const auto arch = requested_or_default_architectures(workspace).front();
  const TempFolder scratch;
  write_file(scratch / "trial.cu", trial_source);
  const auto evaluation = pipeline::evaluate({.path = scratch / "trial.cu"}, variant, {arch},
                                             pipeline::Stage::cubin, workspace);
  const auto& kernel = evaluation.kernels().at(0);
  const auto* usage = evaluation.machine->log->find(kernel.symbol, kernel.symbol);
  if (usage == nullptr || usage->frame_bytes == 0 ||
      usage->frame_bytes != kernel.facts.frame_bytes) {
    throw Error("{}: the output of its ptxas is not understood",
                describe_compiler(variant.compiler));
  }
  return fmt::format("{}; a trial compile for {} works", describe_compiler(variant.compiler), arch);
}

void add_installed(Family family, const Workspace& workspace, std::vector<Diagnosis>& diagnoses) {
  std::vector<toolchain::Compiler> compilers;
  probe("", Health::limited, [&] {
    compilers = toolchain::installed_compilers(family, *workspace.runner);
    return "";  // a broken default compiler was reported by its trial
  });
  Strings seen;
  for (const auto& compiler : compilers) {
    if (is_in(compiler.label(), seen)) {
      continue;
    }
    seen.push_back(compiler.label());
    diagnoses.push_back(probe("--with " + compiler.label(), Health::limited, [&] {
      if (family == Family::clang) {
        return describe_compiler(toolchain::with_toolkit(compiler, "", *workspace.runner));
      }
      return describe_compiler(compiler);
    }));
  }
}

std::string describe_tool(const std::string& name, std::string_view without,
                          const Workspace& workspace) {
  std::optional tool = workspace.config.nvdisasm;
  if (name != "nvdisasm" || tool->empty()) {
    tool = toolchain::find_tool(name, nullptr);
  }
  if (!tool || !is_file(*tool)) {
    throw Error("not found; without it {}", without).hint("run scripts/setup");
  }
  return *tool;
}

std::string describe_gpu() {
  const auto backend = first_gpu();
  return fmt::format("{} ({})", backend.device, backend.arch);
}

}  // namespace

std::vector<Diagnosis> diagnose(const Workspace& workspace) {
  const auto with = requested_variants(workspace.request);
  std::vector<Diagnosis> diagnoses(with.size());
  workspace.pool().parallel_for(with.size(), [&](std::size_t at) {
    diagnoses[at] =
        probe(with[at], Health::broken, [&] { return run_trial_compile(with[at], workspace); });
  });
  for (const auto& tool :
       {std::pair("nvdisasm", "there is no SASS"), std::pair("readelf", "variables have no names"),
        std::pair("cvise", "`reduce` makes only the cheap cuts")}) {
    diagnoses.push_back(probe(tool.first, Health::limited,
                              [&] { return describe_tool(tool.first, tool.second, workspace); }));
  }
  auto gpu = probe("GPU", Health::limited, describe_gpu);
  if (gpu.health != Health::good) {
    gpu.text = fmt::format("none ({})", gpu.text);
    gpu.hint = "results are checked on the emulator instead; only `twinptx bench` needs a GPU";
  }
  diagnoses.push_back(gpu);
  diagnoses.push_back({"cache", Health::good, workspace.runner->cache().folder()});
  diagnoses.push_back({"config", Health::good,
                       workspace.config.file.empty() ? "none" : workspace.config.file.string()});
  add_installed(Family::nvcc, workspace, diagnoses);
  add_installed(Family::clang, workspace, diagnoses);
  return diagnoses;
}

bool machine_has(const std::string& what, const Workspace& workspace) {
  const auto describe = [&] {
    if (what == "gpu") {
      return describe_gpu();
    }
    if (is_one_of(what, {"nvdisasm", "readelf", "cuobjdump", "cvise"})) {
      return describe_tool(what, "", workspace);
    }
    return toolchain::find_compiler(what, *workspace.runner).label();
  };
  return probe(what, Health::broken, describe).health == Health::good;
}

}  // namespace twinptx::commands
