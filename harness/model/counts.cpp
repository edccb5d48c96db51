// The text has a line for the sizes, and one for each instruction. A file stands on a line of its
// own, and holds until the next. Each count follows its number in the table:
//
//   256 0 32
//   @copy.cu
//   LDG.E.128 12 0:24 1:384
#include "model/counts.h"

#include <cassert>

#include "model/symbol_name.h"
#include "support/error.h"
#include "support/text.h"

namespace twinptx {
namespace {

std::int64_t counted_number(std::string_view text) {
  const auto number = parse_integer(text);
  if (!number || *number < 0) {
    throw Error("the counts of a launch are damaged at \"{:.40}\"", text);
  }
  return *number;
}

InstructionCounts parse_instruction_counts(std::string_view line, const std::string& file) {
  InstructionCounts instruction{.opcode = std::string(before(line, " "))};
  line = after(line, " ");
  instruction.location = {file, static_cast<int>(counted_number(before(line, " ")))};
  for (line = after(line, " "); !line.empty(); line = after(line, " ")) {
    const auto word = before(line, " ");
    const auto index = counted_number(before(word, ":"));
    if (index >= std::ssize(count_table)) {
      throw Error("there is no count number {}", index);
    }
    instruction.counts.*count_table[index].member = counted_number(after(word, ":"));
  }
  return instruction;
}

}  // namespace

std::string counted_name(std::string_view symbol) {
  const auto [name, parameters] = canonical_name(symbol);
  return fmt::format("{}\t{}", name, parameters);
}

Counts total_of(std::span<const InstructionCounts> instructions) {
  Counts total;
  for (const auto& instruction : instructions) {
    total += instruction.counts;
  }
  return total;
}

void add_launch(LaunchCounts launch, std::vector<LaunchCounts>& launches) {
  const auto like = std::ranges::find_if(launches, [&](const LaunchCounts& other) {
    return other.block_threads == launch.block_threads &&
           other.shared_bytes == launch.shared_bytes &&
           other.instructions.size() == launch.instructions.size();
  });
  if (like == launches.end()) {
    launches.push_back(std::move(launch));
    return;
  }
  for (std::size_t at = 0; at < launch.instructions.size(); ++at) {
    like->instructions[at].counts += launch.instructions[at].counts;
  }
}

std::string counts_text(const LaunchCounts& launch) {
  auto text =
      fmt::format("{} {} {}\n", launch.block_threads, launch.shared_bytes, launch.registers);
  auto out = std::back_inserter(text);
  std::string_view file;
  for (const auto& [opcode, location, counts] : launch.instructions) {
    assert(!opcode.empty() && !contains(opcode, " "));
    if (location.file != file) {
      file = location.file;
      fmt::format_to(out, "@{}\n", replace_all(std::string(file), "\n", " "));
    }
    fmt::format_to(out, "{} {}", opcode, location.line);
    for (std::size_t at = 0; at < std::size(count_table); ++at) {
      if (const auto value = counts.*count_table[at].member; value != 0) {
        fmt::format_to(out, " {}:{}", at, value);
      }
    }
    text += '\n';
  }
  return text;
}

LaunchCounts parse_counts(std::string_view text) {
  const auto sizes = before(text, "\n");
  LaunchCounts launch{counted_number(before(sizes, " ")),
                      counted_number(before(after(sizes, " "), " ")),
                      counted_number(after(after(sizes, " "), " "))};
  std::string file;
  for (const auto line : split_lines(after(text, "\n"))) {
    if (line.starts_with('@')) {
      file = line.substr(1);
    } else {
      launch.instructions.push_back(parse_instruction_counts(line, file));
    }
  }
  return launch;
}

}  // namespace twinptx
