// Turns the lines of probes/*.txt into kernels. probes/README.md describes the lines.
#include "hardware/probe.h"

#include <map>

#include "support/error.h"
#include "support/text.h"

namespace twinptx::hardware {
namespace {

constexpr std::size_t output_bytes_per_probe = 2048;

using Definitions = std::map<std::string, std::string, std::less<>>;

std::string name_at(const std::string& line, std::size_t at) {
  return line.substr(at, line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", at + 1) - at);
}

std::string substituted(std::string line, const std::string& name, std::string_view choice) {
  for (auto at = line.find(name); at != std::string::npos; at = line.find(name, at + 1)) {
    if (name_at(line, at) == name) {
      line.replace(at, name.size(), choice);
    }
  }
  return line;
}

// One line for each choice in "(a|b)", and for each choice of "$NAME" at all its places at once.
void expand(const std::string& line, const Definitions& definitions, Strings& lines) {
  const auto at = line.find_first_of("($");
  if (at == std::string::npos) {
    lines.push_back(line);
    return;
  }
  if (line[at] == '(') {
    const auto choices = before(std::string_view(line).substr(at + 1), ")");
    for (const auto choice : split(choices, '|')) {
      expand(std::string(line).replace(at, choices.size() + 2, choice), definitions, lines);
    }
    return;
  }
  const auto name = name_at(line, at);
  const auto definition = definitions.find(name);
  if (definition == definitions.end()) {
    throw Error("{} is not defined in: {}", name, line);
  }
  for (const auto choice : split(definition->second, '|')) {
    expand(substituted(line, name, choice), definitions, lines);
  }
}

// Reads the words before the first instruction.
std::string_view take_options(std::string_view line, Probe& probe) {
  for (;; line = after(line, " ")) {
    const auto word = before(line, " ");
    if (word == "marked") {
      probe.approximate = true;
    } else if (word == "warpgroup") {
      probe.block = warpgroup_threads;
    } else if (word == "folded") {
      probe.is_folded = true;
    } else if (word.starts_with("sass=")) {
      probe.sass = replace_all(after(word, "="), "+", " ");
    } else {
      return line;
    }
  }
}

// Replaces "<f32", ">f32*2" and "~f32" with new registers.
std::string take_operands(std::string_view line, Probe& probe) {
  std::string first_values;
  std::string body;
  for (auto at = line.find_first_of("<>~"); at != std::string_view::npos;
       at = line.find_first_of("<>~")) {
    const auto end = std::min(line.find_first_of(" ,;}]|.", at), line.size());
    const auto operand = line.substr(at + 1, end - at - 1);
    auto& columns = line[at] == '<' ? probe.inputs : probe.outputs;
    body += line.substr(0, at);
    for (auto left = parse_integer(after(operand, "*")).value_or(1); left > 0; --left) {
      body +=
          fmt::format("%{}{}{}", line[at] == '<' ? 'i' : 'o', columns.size(), left > 1 ? ", " : "");
      if (line[at] == '~') {
        first_values += fmt::format("mov.b32 %o{}, %i{}; ", columns.size(), probe.inputs.size());
        probe.inputs.emplace_back(before(operand, "*"));
      }
      columns.emplace_back(before(operand, "*"));
    }
    line.remove_prefix(end);
  }
  return first_values + body + std::string(line);
}

// Bytes live in 16-bit registers, as the compilers have it.
std::string register_type(const Column& column) {
  return column.bits == 1 ? ".pred" : fmt::format(".b{}", std::max(16U, 8 * column.bytes()));
}

std::string load_input(const Column& column, std::size_t index) {
  const auto* load = column.bits == 1 ? "ld.global.b32 %t0, [%in+{2}]; setp.ne.b32 %i{1}, %t0, 0;"
                                      : "ld.global{0} %i{1}, [%in+{2}];";
  return fmt::format(fmt::runtime(std::string(".reg {0} %i{1}; ") + load + "\n"),
                     register_type(column), index, 8 * index);
}

std::string store_output(const Column& column, std::size_t index) {
  const auto* store = column.bits == 1
                          ? "selp.b32 %t0, 1, 0, %o{1}; st.global.b32 [%out+{2}], %t0;\n"
                          : "st.global{0} [%out+{2}], %o{1};\n";
  return fmt::format(fmt::runtime(store), register_type(column), index, 8 * index);
}

std::string store_outputs(const Probe& probe) {
  std::string text;
  for (std::size_t at = 0; at < probe.outputs.size(); ++at) {
    if (!probe.is_folded) {
      text += store_output(probe.outputs[at], at);
    } else if (at > 0) {
      text +=
          fmt::format("shf.l.wrap.b32 %o0, %o0, %o0, 7; mad.lo.u32 %o0, %o0, 69069, %o{};\n", at);
    }
  }
  return probe.is_folded ? text + store_output(probe.outputs[0], 0) : text;
}

std::string kernel_of(const Probe& probe, std::string_view body) {
  auto text = fmt::format(R"(
.visible .entry {}(.param .u64 in, .param .u64 out, .param .u64 scratch, .param .f32 single, .param .f64 twice) {{
.reg .b16 %h<4>; .reg .b32 %t<20>, %lane, %thread; .reg .b64 %w<4>, %in, %out, %own, %common; .reg .pred %p<2>;
mov.u32 %lane, %tid.x; mov.u32 %thread, %ctaid.x; mad.lo.u32 %thread, %thread, {}, %lane;
ld.param.u64 %in, [in]; mad.wide.u32 %in, %thread, {}, %in;
ld.param.u64 %out, [out]; mad.wide.u32 %out, %thread, {}, %out;
)",
                          probe.kernel, probe.block, 8 * probe.inputs.size(),
                          probe.is_folded ? 8 : 8 * probe.outputs.size());
  if (contains(body, "%own") || contains(body, "%common")) {
    text += fmt::format(
        "ld.param.u64 %own, [scratch]; sub.u32 %t0, %thread, %lane;\n"
        "mad.wide.u32 %common, %t0, {0}, %own; mad.wide.u32 %own, %thread, {0}, %own;\n",
        scratch_bytes_per_thread);
  }
  if (contains(body, "%row") || contains(body, "tile")) {
    text += probe.block == warpgroup_threads ? ".shared .align 1024 .b8 tile[32768];"
                                             : ".shared .align 128 .b8 tile[2048];";
    text += " .reg .b32 %row; mov.u32 %row, tile; mad.lo.u32 %row, %lane, 16, %row;\n";
  }
  for (std::size_t at = 0; at < probe.inputs.size(); ++at) {
    text += load_input(probe.inputs[at], at);
  }
  for (std::size_t at = 0; at < probe.outputs.size(); ++at) {
    text += fmt::format(".reg {0} %o{1}; mov{0} %o{1}, 0;\n", register_type(probe.outputs[at]), at);
  }
  text += fmt::format("{};\n", body);
  return text + store_outputs(probe) + "ret;\n}\n";
}

std::size_t threads_for(const Probe& probe) {
  std::size_t bytes = 0;
  for (const auto& column : probe.outputs) {
    bytes += column.bytes();
  }
  return probe.block *
         std::max<std::size_t>(
             output_bytes_per_probe / std::max<std::size_t>(bytes, 4) / probe.block, 1);
}

Strings expanded_lines(std::string_view text) {
  Definitions definitions;
  Strings lines;
  const auto joined = replace_all(text, "\n  ", " ");
  for (const auto line : split_lines(joined)) {
    if (const auto name = before(line, " ");
        line.starts_with('$') && line.substr(name.size()).starts_with(" = ")) {
      definitions[std::string(name)] = after(line, " = ");
    } else if (!line.empty() && !line.starts_with('#')) {
      expand(std::string(line), definitions, lines);
    }
  }
  return lines;
}

}  // namespace

std::vector<Batch> instruction_probes(std::string_view text, unsigned depth,
                                      std::size_t probes_per_batch) {
  const auto* const target = contains(text, "warpgroup") ? "sm_90a" : "sm_90";
  std::vector<Batch> batches;
  for (const auto& line : expanded_lines(text)) {
    if (batches.empty() || batches.back().probes.size() == probes_per_batch) {
      batches.push_back(
          {.ptx = fmt::format(".version 8.7\n.target {}\n.address_size 64\n", target)});
    }
    auto& [ptx, probes] = batches.back();
    Probe probe{.kernel = fmt::format("probe{}", probes.size())};
    probe.text = take_options(line, probe);
    const auto body = take_operands(probe.text, probe);
    ptx += kernel_of(probe, body);
    if (probe.is_folded) {
      probe.outputs = {Column("b32")};
    }
    probe.threads = depth * threads_for(probe);
    probes.push_back(std::move(probe));
  }
  return batches;
}

}  // namespace twinptx::hardware
