#include "sass/listing.h"

#include <cassert>

#include "model/control_flow.h"
#include "model/symbol_name.h"
#include "sass/operation.h"
#include "sass/section.h"
#include "support/error.h"
#include "support/interner.h"
#include "support/text.h"

namespace twinptx::sass {
namespace {

bool is_local_label(std::string_view name) { return name.starts_with(".L"); }

// A callee's symbol is "$kernel$callee".
std::string callee_text(std::string_view symbol) {
  if (symbol.starts_with('$')) {
    if (const auto callee = after(symbol.substr(1), "$"); !callee.empty()) {
      return canonical_name(callee).name;
    }
  }
  return canonical_name(symbol).name;
}

// "LDG.128" for LDG.E.128, and "IMAD" for IMAD.WIDE.U32.
std::string operation_name(const Instruction& instruction, const ListingLine& line) {
  const auto opcode = before(instruction.spelling, ".");
  if (line.access) {
    return fmt::format("{}.{}{}", opcode, line.access->bits, line.readonly ? ".CONSTANT" : "");
  }
  if (instruction.opcode == Opcode::imad && instruction.has(Modifier::mov)) {
    return "MOV";
  }
  // Its modifier says which function it computes.
  if (instruction.opcode == Opcode::mufu) {
    return std::string(instruction.spelling);
  }
  return std::string(opcode);
}

// All of a line but its text, shape and names.
ListingLine classify(const Instruction& instruction) {
  const auto opcode_class = class_of(instruction.opcode);
  ListingLine line{
      .opcode = std::string(instruction.spelling),
      .readonly = instruction.has(Modifier::constant),
      .is_strong = instruction.has(Modifier::strong),
      .is_call = instruction.opcode == Opcode::call,
      .synchronizes = opcode_class == OpcodeClass::atomic || opcode_class == OpcodeClass::barrier ||
                      opcode_class == OpcodeClass::fence,
      .guarded = instruction.guard.has_value(),
      .location = instruction.location,
  };
  if (!never_runs(instruction)) {
    line.access = memory_access(instruction);
    line.performs = operation_of(instruction);
  }
  line.operation = operation_name(instruction, line);
  return line;
}

// `label_lines` gives the line of each label, by its id among the names.
Jump jump_of(const Instruction& instruction, const ListingLine& line,
             const std::map<int, std::size_t>& label_lines) {
  const auto opcode_class = class_of(instruction.opcode);
  if (opcode_class == OpcodeClass::leave) {
    return {.falls_through = line.guarded};
  }
  if (opcode_class != OpcodeClass::branch) {
    return {};
  }
  // "BRA P0, target" and "BRA.DIV" are conditional too.
  const bool has_condition =
      instruction.opcode == Opcode::bra && (line.names.size() > 1 || instruction.modifiers != 0);
  Jump jump{.falls_through = line.guarded || has_condition};
  for (const auto& name : line.names) {
    if (name.is_label && label_lines.contains(name.id)) {
      jump.targets.push_back(label_lines.at(name.id));
    }
  }
  return jump;
}

class Lowering {
 public:
  explicit Lowering(const Section& section) : section_(section) {}

  Listing lower() && {
    auto label = section_.labels.begin();
    listing_.lines.reserve(section_.instructions.size() + section_.labels.size());
    for (std::size_t at = 0; at < section_.instructions.size(); ++at) {
      for (; label != section_.labels.end() && label->instruction == at; ++label) {
        add_label(label->name);
      }
      add_instruction(section_.instructions[at]);
    }
    drop_padding();
    mark_blocks();
    listing_.locations = section_.locations;
    return std::move(listing_);
  }

 private:
  void add_line(ListingLine line, const Instruction* instruction) {
    listing_.lines.push_back(std::move(line));
    instructions_.push_back(instruction);
  }

  void add_label(std::string_view name) {
    if (is_local_label(name)) {
      add_line({}, nullptr);
      write_label(name, true);
      write(":");
    } else if (name.starts_with('$')) {
      add_line({}, nullptr);
      write(".func " + callee_text(name));
    }
  }

  void add_instruction(const Instruction& instruction) {
    add_line(classify(instruction), &instruction);
    listing_.lines.back().names.reserve(instruction.operands.size() + 1);
    if (instruction.guard) {
      write("@");
      write_operand(*instruction.guard);
      write(" ");
    }
    write(instruction.spelling);
    for (const auto& operand : instruction.operands) {
      const bool is_first = &operand == instruction.operands.data();
      write(is_first || operand.follows_blank ? " " : ", ");
      write_operand(operand);
    }
    for (const auto label : instruction.branch_targets) {
      write(" ");
      write_label(label, false);
    }
  }

  // Names get their ids as they are first mentioned. `ids` is by number, with -1 for the others.
  int name_id(std::vector<int>& ids, int number) {
    assert(number >= 0);
    const auto index = static_cast<std::size_t>(number);
    if (index >= ids.size()) {
      ids.resize(index + 1, -1);
    }
    if (ids[index] < 0) {
      ids[index] = listing_.name_count++;
    }
    return ids[index];
  }

  void write(std::string_view text) { write(text, text); }
  void write(std::string_view text, std::string_view shape) {
    listing_.lines.back().text += text;
    listing_.lines.back().shape += shape;
  }

  // A reuse flag follows from the neighbouring instructions, and would make them differ too.
  void write_without_reuse(std::string_view text) {
    constexpr std::string_view flag = ".reuse";
    while (!text.empty()) {
      const auto kept = text.substr(0, text.find(flag));
      write(kept);
      text.remove_prefix(std::min(kept.size() + flag.size(), text.size()));
    }
  }

  void write_operand(const Operand& operand) {
    const auto* written_up_to = operand.text.begin();
    for (const auto& mention : operand.mentions) {
      assert(written_up_to <= mention.text.begin() && mention.text.end() <= operand.text.end());
      write_without_reuse({written_up_to, mention.text.begin()});
      if (mention.reg) {
        write_register(mention, operand);
      } else {
        write_target(mention.target);
      }
      written_up_to = mention.text.end();
    }
    write_without_reuse({written_up_to, operand.text.end()});
  }

  void write_register(const Mention& mention, const Operand& operand) {
    const auto [file, first] = *mention.reg;
    write(mention.text, prefix_of(file));
    int count = 1;
    if (file == RegisterFile::general || file == RegisterFile::uniform) {
      count = mention.is_pair ? 2 : operand.register_count;
    }
    for (int number = first; number < first + count; ++number) {
      listing_.lines.back().names.push_back(
          {name_id(register_ids_[file], number), operand.is_written});
    }
  }

  void write_target(std::string_view name) {
    if (is_local_label(name)) {
      write_label(name, false);
    } else if (name == section_.symbol) {
      write("kernel");
    } else {
      write(callee_text(name));
    }
  }

  // nvdisasm numbers labels through the whole cubin.
  void write_label(std::string_view name, bool written) {
    const int number = labels_(name);
    listing_.lines.back().names.push_back({name_id(label_ids_, number), written, true});
    write(fmt::format(".L{}", number), ".L");
  }

  [[nodiscard]] bool is_padding(std::size_t line) const {
    return !listing_.lines[line].is_instruction() || instructions_[line]->opcode == Opcode::nop;
  }

  // A section ends in a branch to itself, and padding.
  void drop_padding() {
    auto& lines = listing_.lines;
    auto count = lines.size();
    while (count > 0 && is_padding(count - 1)) {
      --count;
    }
    if (count > 1 && lines[count - 1].text + ":" == "BRA " + lines[count - 2].text) {
      count -= 2;
    }
    lines.resize(count);
  }

  void mark_blocks() {
    auto& lines = listing_.lines;
    std::map<int, std::size_t> label_lines;
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (instructions_[at] == nullptr && !lines[at].names.empty()) {
        label_lines[lines[at].names[0].id] = at;
      }
    }
    std::vector<Jump> jumps(lines.size());
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (instructions_[at] != nullptr) {
        jumps[at] = jump_of(*instructions_[at], lines[at], label_lines);
      }
    }
    const auto flow = control_flow(jumps);
    for (std::size_t at = 0; at < lines.size(); ++at) {
      lines[at].block = static_cast<int>(flow.block_of[at]);
      lines[at].loop_depth = flow.block_at(at).loop_depth;
    }
  }

  const Section& section_;
  Listing listing_{.is_sass = true};
  std::vector<const Instruction*> instructions_;  // by line; null for a label
  std::map<RegisterFile, std::vector<int>> register_ids_;
  std::vector<int> label_ids_;
  Interner<std::string_view> labels_;
};

}  // namespace

std::map<std::string, Listing> parse_disassembly(std::string_view text,
                                                 const std::vector<std::string>& files) {
  std::map<std::string, Listing> listings;
  for (const auto part : split_sections(text)) {
    const auto section = parse_section(part, files, {""});  // the root holds every file
    auto listing = Lowering(section).lower();
    if (listing.lines.empty()) {
      throw Error("nvdisasm printed {} in a form that is not understood", section.symbol);
    }
    listings.emplace(section.symbol, std::move(listing));
  }
  return listings;
}

}  // namespace twinptx::sass
