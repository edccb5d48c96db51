#include "toolchain/code_tools.h"

#include "toolchain/device_tools.h"

namespace twinptx::toolchain {
namespace {

constexpr std::chrono::seconds code_tool_timeout{600};

Strings reassembly_flags(const Reassembly& job) {
  Strings flags{"-w"};
  if (!job.kernel.empty()) {
    flags.push_back(fmt::format("--entry={}", job.kernel));
  }
  if (job.level) {
    flags.push_back(fmt::format("-O{}", *job.level));
  }
  if (!job.fuses) {
    flags.emplace_back("--fmad=false");
  }
  return flags;
}

// An older ptxas refuses a newer `.version`, though most kernels use nothing that it lacks.
std::string assemble_as_its_version(const Reassembly& job, const Toolkit& toolkit) {
  const auto cubin_of = [&](std::string_view ptx) {
    return assemble(ptx, toolkit, std::string(job.arch), reassembly_flags(job),
                    *runner_for_code_tools())
        .cubin;
  };
  try {
    return cubin_of(job.ptx);
  } catch (const Error& error) {
    const auto newest = before(after(error.what(), "; current version is '"), "'");
    if (newest.empty()) {
      throw;
    }
    return cubin_of(
        fmt::format(".version {}\n{}", newest, after(after(job.ptx, ".version"), "\n")));
  }
}

}  // namespace

std::unique_ptr<Runner> runner_for_code_tools() {
  auto runner = std::make_unique<Runner>(1, code_tool_timeout);
  runner->set_variable("LD_PRELOAD", "");
  return runner;
}

CodeToolPaths find_code_tools(const Toolkit* toolkit, Runner& runner) {
  CodeToolPaths paths{.nvdisasm = find_tool("nvdisasm", toolkit).value_or("")};
  const auto add = [&](const Toolkit& each) {
    const auto name = fmt::format("ptxas {}", each.version.text());
    if (is_file(each.bin / "ptxas") && !is_in(name, paths.assembler_names)) {
      paths.assembler_names.push_back(name);
      paths.assembler_folders.push_back(each.bin);
    }
  };
  if (toolkit != nullptr) {
    add(*toolkit);
  }
  for (const auto& nvcc : installed_compilers(Family::nvcc, runner)) {
    add(nvcc.toolkit);
  }
  return paths;
}

CodeTools make_code_tools(const CodeToolPaths& paths) {
  CodeTools tools{.assemblers = paths.assembler_names};
  tools.disassemble = [paths](std::string_view cubin, const std::vector<std::size_t>& symbols) {
    if (paths.nvdisasm.empty()) {
      throw Error("nvdisasm was not found, and SASS cannot be read without it")
          .hint("install cuda-nvdisasm, or run scripts/setup");
    }
    const auto runner = runner_for_code_tools();
    auto text = disassemble_to_run(cubin, symbols, paths.nvdisasm, *runner);
    runner->cache().trim();
    return text;
  };
  tools.assemble = [paths](const Reassembly& job) {
    return assemble_as_its_version(job, {.bin = paths.assembler_folders.at(job.assembler)});
  };
  return tools;
}

}  // namespace twinptx::toolchain
