#include "project/doctor.h"

#include "crosscheck/backend.h"
#include "project/compilation.h"
#include "project/plan.h"
#include "support/error.h"
#include "support/parallel.h"

namespace twinptx::project {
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
  const auto text = fmt::format("{} {} at {}", family_name(compiler.family),
                                compiler.version.text(), compiler.program);
  return compiler.family == Family::nvcc
             ? text
             : fmt::format("{}, with CUDA {}", text, compiler.toolkit.version.text());
}

std::string run_trial_compile(const std::string& with, Session& session) {
  const Variant variant{.name = with,
                        .compiler = toolchain::find_compiler(compiler_spec(with), session.runner)};
  const auto archs = requested_architectures(session);
  const auto arch = archs.empty() ? std::string(default_architecture) : archs.front();
  const TempFolder scratch;
  write_file(scratch / "trial.cu", trial_source);
  const auto compilation = compile_source({.path = scratch / "trial.cu"}, variant, arch, session);
  ensure_cubin(*compilation, session);
  const auto& kernel = compilation->cubin.kernels.at(0);
  const auto* usage = compilation->log->find(kernel.symbol, kernel.symbol);
  if (usage == nullptr || usage->frame_bytes == 0 ||
      usage->frame_bytes != kernel.facts.frame_bytes) {
    throw Error("{}: the output of its ptxas is not understood",
                describe_compiler(variant.compiler));
  }
  return fmt::format("{}; a trial compile for {} works", describe_compiler(variant.compiler), arch);
}

void add_installed(Family family, Session& session, std::vector<Diagnosis>& diagnoses) {
  std::vector<toolchain::Compiler> compilers;
  probe("", Health::limited, [&] {
    compilers = toolchain::installed_compilers(family, session.runner);
    return "";  // a broken default compiler was reported by its trial
  });
  Strings seen;
  for (const auto& compiler : compilers) {
    if (is_in(compiler.label(), seen)) {
      continue;
    }
    seen.push_back(compiler.label());
    diagnoses.push_back(probe("--with " + compiler.label(), Health::limited, [&] {
      return describe_compiler(family == Family::nvcc
                                   ? compiler
                                   : toolchain::with_toolkit(compiler, "", session.runner));
    }));
  }
}

std::string describe_tool(const std::string& name, std::string_view without,
                          const Session& session) {
  const auto& configured = session.config.nvdisasm;
  const auto tool =
      name == "nvdisasm" && !configured.empty() ? configured : toolchain::find_tool(name, nullptr);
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

std::vector<Diagnosis> diagnose(Session& session) {
  const auto with = requested_variants(session.request);
  std::vector<Diagnosis> diagnoses(with.size());
  parallel_for(with.size(), session.runner.jobs(), [&](std::size_t at) {
    diagnoses[at] =
        probe(with[at], Health::broken, [&] { return run_trial_compile(with[at], session); });
  });
  for (const auto& tool : {std::pair("nvdisasm", "there is no SASS"),
                           std::pair("readelf", "variables have no names")}) {
    diagnoses.push_back(probe(tool.first, Health::limited,
                              [&] { return describe_tool(tool.first, tool.second, session); }));
  }
  auto gpu = probe("GPU", Health::limited, describe_gpu);
  if (gpu.health != Health::good) {
    gpu.text = fmt::format("none ({})", gpu.text);
    gpu.hint = "results are checked on the emulator instead; only `twinptx bench` needs a GPU";
  }
  diagnoses.push_back(gpu);
  diagnoses.push_back({"cache", Health::good, session.runner.cache().folder()});
  diagnoses.push_back({"config", Health::good,
                       session.config.file.empty() ? "none" : session.config.file.string()});
  add_installed(Family::nvcc, session, diagnoses);
  add_installed(Family::clang, session, diagnoses);
  return diagnoses;
}

bool machine_has(const std::string& what, Session& session) {
  return probe(what, Health::broken, [&] {
           if (what == "gpu") {
             return describe_gpu();
           }
           return is_one_of(what, {"nvdisasm", "readelf", "cuobjdump"})
                      ? describe_tool(what, "", session)
                      : toolchain::find_compiler(what, session.runner).label();
         }).health == Health::good;
}

}  // namespace twinptx::project
