#include "pipeline/evidence.h"

#include <algorithm>
#include <mutex>

#include "binary/dwarf_dump.h"
#include "binary/frame_remarks.h"
#include "ptx/line_info.h"
#include "sass/listing.h"
#include "support/error.h"
#include "toolchain/device_tools.h"

namespace twinptx::pipeline {
namespace {

using SassListings = std::map<std::string, Listing>;
using CubinKernels = std::vector<const binary::CubinKernel*>;

// nvdisasm takes a quarter of a second to start, so it gets kernels by the batch.
std::vector<std::vector<std::size_t>> disassembly_batches(const CubinKernels& kernels) {
  constexpr std::size_t batch_bytes = 512 << 10;
  std::vector<std::vector<std::size_t>> batches;
  std::size_t bytes = batch_bytes;
  for (const auto* kernel : kernels) {
    if (bytes >= batch_bytes) {
      batches.emplace_back();
      bytes = 0;
    }
    batches.back().push_back(kernel->symbol_index);
    bytes += kernel->code.size();
  }
  return batches;
}

SassListings disassemble_kernels(std::string_view cubin, const CubinKernels& kernels,
                                 const Strings& files, const fs::path& nvdisasm,
                                 toolchain::Runner& runner, bool with_calls = false) {
  const auto batches = disassembly_batches(kernels);
  SassListings listings;
  std::mutex mutex;
  runner.pool().parallel_for(batches.size(), [&](std::size_t at) {
    auto batch = sass::parse_disassembly(
        toolchain::disassemble(cubin, batches[at], nvdisasm, runner, with_calls), files);
    const std::scoped_lock lock(mutex);
    listings.merge(batch);
  });
  return listings;
}

// Removes from `kernels` those that it could disassemble with lines.
SassListings sass_with_lines(const Evaluation& evaluation, CubinKernels& kernels,
                             const fs::path& nvdisasm, toolchain::Runner& runner) {
  constexpr std::size_t most_named_entries = 200;  // keeps the command line short
  const auto lines = ptx::with_user_lines(evaluation.ptx->module, evaluation.system_folders);
  auto flags = evaluation.job.options.ptxas;
  flags.emplace_back("-lineinfo");
  if (kernels.size() <= most_named_entries) {
    for (const auto* kernel : kernels) {
      flags.push_back(fmt::format("--entry={}", kernel->symbol));
    }
  }
  const auto image = toolchain::assemble(lines.text, evaluation.job.compiler.toolkit,
                                         evaluation.arch, flags, runner);
  const auto cubin = binary::parse_cubin(image.cubin);
  std::map<std::string_view, const binary::CubinKernel*> twins;
  for (const auto& kernel : cubin.kernels) {
    twins[kernel.symbol] = &kernel;
  }
  CubinKernels same;
  CubinKernels different;
  for (const auto* kernel : kernels) {
    const auto* twin = twins[kernel->symbol];
    if (twin != nullptr && twin->code == kernel->code) {
      same.push_back(twin);
    } else {
      different.push_back(kernel);
    }
  }
  kernels = std::move(different);
  return disassemble_kernels(image.cubin, same, lines.files, nvdisasm, runner);
}

// Since sm_70 an instruction has 16 bytes. A listing leaves out only the padding at the end.
bool accounts_for(const Listing& listing, const binary::CubinKernel& kernel) {
  constexpr std::int64_t most_padding_bytes = 512;
  const auto instructions = std::ranges::count_if(
      listing.lines, [](const ListingLine& line) { return line.is_instruction(); });
  return instructions > 0 && 16 * instructions + most_padding_bytes >= std::ssize(kernel.code);
}

DebugInfo names_in(const Evaluation& evaluation, toolchain::Runner& runner) {
  const auto compiled = toolchain::compile_debug_ptx(evaluation.job, runner);
  const auto module = ptx::parse_module(compiled.output);
  const auto dump = toolchain::dump_dwarf(ptx::debug_assembly(module), runner);
  return {binary::parse_dwarf_dump(dump, module.files),
          binary::parse_frame_remarks(compiled.messages)};
}

std::vector<fs::path> own_user_files(const Evaluation& evaluation) {
  std::vector<fs::path> files;
  if (evaluation.ptx != nullptr) {
    ptx::UserPositions user(evaluation.system_folders);
    for (const auto& [number, file] : evaluation.ptx->module.files) {
      if (user.is_users({.file = file, .line = 1}) && is_file(file)) {
        files.push_back(fs::path(file).lexically_normal());
      }
    }
  }
  return files;
}

}  // namespace

std::optional<fs::path> find_nvdisasm(const toolchain::Toolkit* toolkit,
                                      const Workspace& workspace) {
  if (!workspace.config.nvdisasm.empty()) {
    return workspace.config.nvdisasm;
  }
  return toolchain::find_tool("nvdisasm", toolkit);
}

std::optional<fs::path> find_nvdisasm(const Evaluation& evaluation, const Workspace& workspace) {
  const bool has_toolkit = evaluation.machine->log.has_value();
  return find_nvdisasm(has_toolkit ? &evaluation.job.compiler.toolkit : nullptr, workspace);
}

SassListings fetch_sass(const Evaluation& evaluation, const std::vector<std::size_t>& kernels,
                        bool with_lines, const fs::path& nvdisasm, toolchain::Runner& runner) {
  CubinKernels rest;
  for (const auto index : kernels) {
    rest.push_back(&evaluation.kernels()[index]);
  }
  SassListings listings;
  if (with_lines && !rest.empty() && evaluation.machine->log &&
      !evaluation.ptx->module.files.empty()) {
    listings = sass_with_lines(evaluation, rest, nvdisasm, runner);
  }
  Strings files;
  if (!rest.empty() && evaluation.machine->log && ptx::is_debug_build(evaluation.ptx->text)) {
    files = ptx::with_user_lines(evaluation.ptx->module, evaluation.system_folders).files;
  }
  const bool has_own_lines = !evaluation.machine->log;  // which may be those of headers
  listings.merge(
      disassemble_kernels(evaluation.machine->bytes, rest, files, nvdisasm, runner, has_own_lines));
  for (const auto index : kernels) {
    const auto& kernel = evaluation.kernels()[index];
    if (!accounts_for(listings[std::string(kernel.symbol)], kernel)) {
      throw Error("{} did not print all of {}, or not in a form that is understood", nvdisasm,
                  kernel.symbol);
    }
  }
  return listings;
}

DebugInfo fetch_names(const Evaluation& evaluation, toolchain::Runner& runner) {
  auto names = names_in(evaluation, runner);
  for (const auto& other : evaluation.linked) {
    auto more = names_in(*other, runner);
    append(names.variables, more.variables);
    names.layouts.merge(more.layouts);
  }
  return names;
}

std::vector<fs::path> user_files(const Evaluation& evaluation) {
  auto files = own_user_files(evaluation);
  for (const auto& other : evaluation.linked) {
    append(files, own_user_files(*other));
  }
  return files;
}

void read_sources(const Evaluation& evaluation, source::SourceFiles& sources) {
  for (const auto& path : user_files(evaluation)) {
    if (!sources.contains(path)) {
      sources.try_emplace(path, read_text(path));
    }
  }
}

}  // namespace twinptx::pipeline
