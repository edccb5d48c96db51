#include "pipeline/costs/disassembly.h"

#include "binary/cubin_image.h"
#include "pipeline/evidence.h"
#include "sass/instruction_table.h"
#include "support/hash.h"
#include "toolchain/device_tools.h"

namespace twinptx::pipeline {
namespace {

constexpr std::size_t targets_of_batch = 16;
// nvdisasm takes longer to print one of this size than to start.
constexpr std::size_t largest_shared_cubin = 256 << 10;

struct SmallCubin {
  std::shared_ptr<const MachineCode> machine;
  std::vector<std::pair<std::string_view, std::string_view>> sections;  // symbol and code
};

// Nothing if it is large, or has code that a relocation completes.
std::optional<SmallCubin> as_small_cubin(const Evaluation& evaluation) {
  constexpr std::string_view prefix = ".text.";
  if (evaluation.machine->bytes.size() > largest_shared_cubin ||
      evaluation.machine->cubin.relocatable) {
    return std::nullopt;
  }
  SmallCubin cubin{evaluation.machine};
  const auto image = binary::parse_cubin_image(evaluation.machine->bytes);
  for (const auto& section : image.elf.sections) {
    if (!section.name.starts_with(prefix)) {
      continue;
    }
    if (!image.relocations_of(section).empty()) {
      return std::nullopt;
    }
    cubin.sections.emplace_back(after(section.name, prefix), section.bytes);
  }
  return cubin;
}

std::string text_of_cubin(const SmallCubin& cubin, const sass::InstructionTable& table) {
  std::string text;
  for (const auto& [symbol, code] : cubin.sections) {
    const auto section = table.section_text(symbol, code);
    if (!section) {
      return "";
    }
    text += *section;
  }
  return text;
}

}  // namespace

SharedDisassembly::SharedDisassembly(const Plan& plan, const Workspace& workspace)
    : plan_(plan),
      workspace_(workspace),
      batches_((plan.targets.size() + targets_of_batch - 1) / targets_of_batch) {}

// Each has been built by the survey, so the cache has it.
void SharedDisassembly::disassemble(std::size_t first_target, Batch& batch) const {
  const auto rest = std::span(plan_.targets).subspan(first_target);
  std::map<std::pair<std::string, fs::path>, std::vector<SmallCubin>>
      cubins;  // by arch and nvdisasm
  for (const auto& target : rest.first(std::min(rest.size(), targets_of_batch))) {
    const auto& unit = plan_.unit_of(target);
    for (const auto& variant : plan_.variants) {
      if (!unit.is_source() || !has_unit(variant, unit)) {
        continue;
      }
      const auto evaluation = evaluate(unit, variant, {target.arch}, Stage::cubin, workspace_);
      const auto nvdisasm = find_nvdisasm(evaluation, workspace_);
      if (auto cubin = as_small_cubin(evaluation); cubin && nvdisasm) {
        cubins[{target.arch, *nvdisasm}].push_back(std::move(*cubin));
      }
    }
  }
  for (const auto& [key, alike] : cubins) {
    sass::InstructionTable table;
    for (const auto& cubin : alike) {
      for (const auto& [symbol, code] : cubin.sections) {
        table.add(code);
      }
    }
    table.read(toolchain::disassemble_raw(table.distinct_code(), key.first, key.second,
                                          *workspace_.runner));
    for (const auto& cubin : alike) {
      batch.texts[digest(cubin.machine->bytes)] = text_of_cubin(cubin, table);
    }
  }
}

std::string SharedDisassembly::text_of(std::size_t target, std::string_view cubin) {
  if (cubin.size() > largest_shared_cubin) {
    return "";
  }
  auto& batch = batches_.at(target / targets_of_batch);
  std::call_once(batch.once, [&] {
    try {
      disassemble(target - target % targets_of_batch, batch);
    } catch (const Error&) {
      return;  // the target that is at fault meets it again by itself
    }
  });
  const auto text = batch.texts.find(digest(cubin));
  return text == batch.texts.end() ? "" : text->second;
}

}  // namespace twinptx::pipeline
