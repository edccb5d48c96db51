#include "pipeline/launches/outline.h"

#include <numeric>

#include "binary/cubin_image.h"
#include "pipeline/evidence.h"
#include "sass/section.h"
#include "toolchain/device_tools.h"

namespace twinptx::pipeline {
namespace {

using binary::KernelLayout;

// How the SASS uses 4 bytes of the parameters. A later one says more.
enum class WordUse : std::uint8_t { none, integer, real, part_of_pair };

WordUse use_by(const sass::Instruction& instruction) {
  const auto name = before(instruction.spelling, ".");
  const auto gives_carry = instruction.operands.size() > 1 && instruction.operands[1].reg &&
                           instruction.operands[1].reg->is_predicate();
  const bool adds_pairs = (name == "IADD3" || name == "LEA") && gives_carry;
  if (adds_pairs || instruction.width_bits == 64) {
    return WordUse::part_of_pair;
  }
  return name.starts_with('F') ? WordUse::real : WordUse::integer;
}

// By offset in constant bank 0.
std::map<std::int64_t, WordUse> uses_of_constants(const sass::Section& section) {
  std::map<std::int64_t, WordUse> uses;
  for (const auto& instruction : section.instructions) {
    for (const auto& operand : instruction.operands) {
      if (operand.kind == sass::Operand::Kind::constant && operand.bank == 0) {
        const bool is_wide_addend =
            contains(instruction.spelling, ".WIDE") && &operand == &instruction.operands.back();
        auto& use = uses[operand.address.offset];
        use = std::max(use, is_wide_addend ? WordUse::part_of_pair : use_by(instruction));
      }
    }
  }
  return uses;
}

bool is_tensor_copy(const sass::Instruction& instruction) {
  return is_one_of(before(instruction.spelling, "."), {"UTMALDG", "UTMASTG", "UTMAREDG"});
}

bool may_be_tensor_map(const KernelLayout::Parameter& parameter, const sass::Section& section) {
  return parameter.bytes == 128 && std::ranges::any_of(section.instructions, is_tensor_copy);
}

// One instruction for each thing that it asks of its launch. "UTMALDG.2D" has two coordinates.
std::string launch_demands(const sass::Section& section) {
  Strings lines;
  for (const auto& instruction : section.instructions) {
    const auto name = before(instruction.spelling, ".");
    if (is_tensor_copy(instruction)) {
      const auto rank = leading_integer<std::size_t>(after(instruction.spelling, ".")).value_or(1);
      add_unique(lines, fmt::format("cp.async.bulk.prefetch.tensor.{}d.L2.global [%m, {{{}}}];\n",
                                    rank, join(Strings(rank, "%r"), ", ")));
    } else if (name == "UCGABAR_ARV") {
      add_unique(lines, "mapa.u64 %m, %m, 0;\n");
    } else if (name.ends_with("GMMA")) {
      add_unique(lines, "wgmma.fence.sync.aligned;\n");
    }
  }
  return join(lines, "");
}

// A parameter of 8 bytes is taken for a pointer, and so is such a part of a struct that is used as
// one number. The kernel's mangled name overrules that, where it tells.
std::string parameter_loads(const KernelLayout& kernel, const sass::Section& section) {
  auto uses = uses_of_constants(section);
  std::string text;
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    const auto [offset, bytes] = kernel.parameters[index];
    if (may_be_tensor_map(kernel.parameters[index], section)) {
      continue;
    }
    for (std::uint32_t at = 0; at < bytes;) {
      const auto use = uses[kernel.first_parameter + offset + at];
      const bool is_pair =
          (bytes == 8 || use == WordUse::part_of_pair) && at % 8 == 0 && at + 8 <= bytes;
      const auto width = is_pair ? 8 : std::bit_floor(std::min(bytes - at, 4U));
      const auto place = fmt::format("[p{}+{}]", index, at);
      if (is_pair) {
        text += fmt::format("ld.param.u64 %p{0}_{1}, {2}; prefetch.global.L2 [%p{0}_{1}];\n", index,
                            at, place);
        text.insert(0, fmt::format(".reg .b64 %p{}_{};\n", index, at));
      } else {
        const auto* const step = use == WordUse::real ? "add.f32" : "add.s32";
        text += fmt::format("{{ .reg .b32 %v; ld.param.u{} %v, {}; {} %v, %v, %v; }}\n", 8 * width,
                            place, step);
      }
      at += width;
    }
  }
  return text;
}

std::string index_reads(std::string_view disassembly) {
  constexpr std::pair<std::string_view, std::string_view> indices[] = {
      {"SR_TID.X", "%tid.x"},    {"SR_TID.Y", "%tid.y"},     {"SR_TID.Z", "%tid.z"},
      {"SR_LANEID", "%laneid"},  {"SR_CTAID.X", "%ctaid.x"}, {"SR_CTAID.Y", "%ctaid.y"},
      {"SR_CTAID.Z", "%ctaid.z"}};
  std::string text;
  for (const auto& [in_sass, in_ptx] : indices) {
    if (contains(disassembly, in_sass)) {
      text += fmt::format("mov.u32 %r, {};\n", in_ptx);
    }
  }
  return text;
}

// Empty unless the emulator tells its listeners of the instruction.
std::string access_like(const sass::Instruction& instruction, std::ptrdiff_t index) {
  const auto name = before(instruction.spelling, ".");
  const auto& info = sass::info_of(instruction.opcode);
  const bool is_shared =
      info.space == Space::shared || name == "ATOMS" || name == "LDSM" || name == "STSM";
  const auto* const space = is_shared ? "shared" : "global";
  if (sass::never_runs(instruction) || info.space == Space::local) {
    return "";
  }
  if (info.opcode_class == sass::OpcodeClass::atomic) {
    return fmt::format("atom.{}.add.u32 %r, [%a+{}], 1;", space, index);
  }
  if (info.opcode_class == sass::OpcodeClass::store ||
      is_one_of(name, {"STSM", "UTMASTG", "UTMAREDG"})) {
    return fmt::format("st.{}.u32 [%a+{}], %r;", space, index);
  }
  const bool loads = (info.opcode_class == sass::OpcodeClass::load && info.space) ||
                     name == "LDSM" || name == "LDGSTS";
  return loads ? fmt::format("ld.{}.u32 %r, [%a+{}];", space, index) : "";
}

std::string kernel_outline(const KernelLayout& kernel, const sass::Section& section,
                           std::string_view disassembly) {
  Strings parameters;
  for (const auto& parameter : kernel.parameters) {
    auto alignment = std::gcd(std::gcd(parameter.offset, parameter.bytes), 16U);
    if (may_be_tensor_map(parameter, section)) {
      alignment = 64;
    }
    parameters.push_back(
        fmt::format(".param .align {} .b8 p{}[{}]", alignment, parameters.size(), parameter.bytes));
  }
  auto text = fmt::format(".visible .entry {}({})\n", section.symbol, join(parameters, ", "));
  if (const auto& block = kernel.required_block) {
    text += fmt::format(".reqntid {}, {}, {}\n", (*block)[0], (*block)[1], (*block)[2]);
  } else if (const auto threads = kernel.facts.launch_bound_threads) {
    text += fmt::format(".maxntid {}\n", *threads);
  }
  if (kernel.cluster) {
    text += fmt::format(".reqnctapercluster {}\n", join(*kernel.cluster, ", "));
  }
  text += "{\n.reg .b32 %r; .reg .b64 %a, %m;\n" + parameter_loads(kernel, section) +
          launch_demands(section) + index_reads(disassembly);
  std::string blocks;
  for (const auto& instruction : section.instructions) {
    if (const auto access = access_like(instruction, &instruction - section.instructions.data());
        !access.empty()) {
      blocks += fmt::format("bra.uni at{0}; at{0}: {1}\n", instruction.address, access);
    }
  }
  if (contains(blocks, ".shared") && kernel.facts.shared_bytes.value_or(0) == 0) {
    text += "mov.u64 %a, dynamic; mov.u32 %r, %dynamic_smem_size;\n";
  }
  return text + blocks + "ret;\n}\n";
}

}  // namespace

std::shared_ptr<const PtxCode> outline_of(const Evaluation& evaluation,
                                          const Workspace& workspace) {
  const auto nvdisasm = find_nvdisasm(evaluation, workspace);
  if (!nvdisasm) {
    throw Error("nvdisasm was not found, and SASS cannot be read without it")
        .hint("install cuda-nvdisasm, or run scripts/setup");
  }
  const auto& cubin = evaluation.machine->bytes;
  const auto image = binary::parse_cubin_image(cubin);
  std::vector<std::size_t> symbols;
  std::ranges::transform(evaluation.kernels(), std::back_inserter(symbols),
                         &binary::CubinKernel::symbol_index);
  const auto disassembly =
      symbols.empty() ? "" : toolchain::disassemble(cubin, symbols, *nvdisasm, *workspace.runner);
  const auto code = std::make_shared<PtxCode>();
  code->text = fmt::format(
      ".version 8.0\n.target {}\n.address_size 64\n.extern .shared .align 16 .b8 dynamic[];\n",
      image.arch);
  for (const auto text : sass::split_sections(disassembly)) {
    const auto section = sass::parse_section(text, {});
    if (const auto kernel = image.kernels.find(section.symbol); kernel != image.kernels.end()) {
      code->text += kernel_outline(kernel->second, section, text);
    }
  }
  code->module = ptx::parse_module(code->text);
  return code;
}

}  // namespace twinptx::pipeline
