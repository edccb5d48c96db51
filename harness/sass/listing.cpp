#include "sass/listing.h"

#include "model/control_flow.h"
#include "model/symbol_name.h"
#include "sass/opcodes.h"
#include "support/error.h"
#include "support/interner.h"
#include "support/text.h"

namespace twinptx::sass {
namespace {

// "R" for "R12"; empty for anything that is no numbered register.
std::string_view register_class(std::string_view word) {
  const auto prefix = word.substr(0, word.find_first_of("0123456789"));
  const bool numbered = parse_integer<std::uint16_t>(word.substr(prefix.size())).has_value();
  return numbered && is_one_of(prefix, {"R", "UR", "P", "UP", "B"}) ? prefix : "";
}

// A callee's symbol is "$kernel$callee".
std::string callee_text(std::string_view symbol) {
  const auto name = symbol.starts_with('$') ? after(symbol.substr(1), "$") : symbol;
  return canonical_name(name.empty() ? symbol : name).name;
}

// `places` gives the line of each label.
Jump jump_of(const ListingLine& line, const std::map<int, std::size_t>& places) {
  const auto base = before(line.opcode, ".");
  Jump jump;
  if (is_one_of(base, {"BRA", "BRX", "BRXU"})) {
    for (const auto& name : line.names) {
      if (name.is_label && places.contains(name.id)) {
        jump.targets.push_back(places.at(name.id));
      }
    }
  }
  if (base == "BRA") {
    // "BRA P0, target" and "BRA.DIV" are conditional too.
    jump.falls_through = line.guarded || line.names.size() > 1 || line.opcode != "BRA";
  } else if (is_one_of(base, {"EXIT", "RET", "BRX", "BRXU"})) {
    jump.falls_through = line.guarded;
  }
  return jump;
}

class KernelBuilder {
 public:
  explicit KernelBuilder(std::string_view symbol) : symbol_(symbol) {}

  void set_location(const Location& location) { location_ = locations_(location); }

  void add_label(std::string_view name) {
    if (name.starts_with(".L")) {
      listing_.lines.emplace_back();
      write_label(name, true);
      write(":", ":");
    } else if (name.starts_with('$')) {
      const auto text = ".func " + callee_text(name);
      listing_.lines.push_back({.text = text, .shape = text});
    }
  }

  void add_instruction(std::string_view text) {
    listing_.lines.push_back({.guarded = text.starts_with('@'), .location = location_});
    auto& line = listing_.lines.back();
    if (line.guarded) {
      write_operand(before(text, " "), false, 1);
      write(" ", " ");
      text = trim(after(text, " "));
    }
    line.opcode = before(text, " ");
    // "@!PT" never runs; ptxas pads with such loads.
    line.access = line.text.starts_with("@!PT") ? std::nullopt : memory_access(line.opcode);
    line.readonly = contains(line.opcode, ".CONSTANT");
    line.is_strong = contains(line.opcode, ".STRONG");
    write(line.opcode, line.opcode);
    if (const auto operands = trim(after(text, " ")); !operands.empty()) {
      write_operands(split(operands, ','));
    }
  }

  // The labels of an indirect branch, which nvdisasm lists in an annotation.
  void add_branch_targets(std::string_view list) {
    for (const auto label : split(list, ',')) {
      write(" ", " ");
      write_label(trim(label), false);
    }
  }

  Listing finish() && {
    auto& lines = listing_.lines;
    // A section ends in a branch to itself, padding, and the label that its size refers to.
    while (!lines.empty() && is_one_of(lines.back().opcode, {"", "NOP"})) {
      lines.pop_back();
    }
    if (lines.size() > 1 && lines.back().text + ":" == "BRA " + lines[lines.size() - 2].text) {
      lines.resize(lines.size() - 2);
    }
    mark_blocks();
    listing_.locations = locations_.values();
    listing_.name_count = names_.size();
    return std::move(listing_);
  }

 private:
  void write(std::string_view text, std::string_view shape) {
    listing_.lines.back().text += text;
    listing_.lines.back().shape += shape;
  }

  void write_operands(const std::vector<std::string_view>& operands) {
    const auto opcode = listing_.lines.back().opcode;
    auto destinations = static_cast<std::size_t>(destination_count(opcode));
    for (std::size_t at = 0; at < operands.size(); ++at) {
      const auto operand = trim(operands[at]);
      const bool is_address = contains(operand, "[");
      // Carry predicates follow the destination; LOP3 puts its predicate first.
      const bool is_predicate = operand.starts_with('P') || operand.starts_with("UP");
      destinations +=
          is_predicate && at == destinations && at > 0 && at + 2 < operands.size() ? 1 : 0;
      destinations += is_predicate && at == 0 && opcode.starts_with("LOP3") ? 1 : 0;
      const bool written = at < destinations && !is_address;
      const bool is_data = written || opcode.starts_with("ST") || is_double_precision(opcode) ||
                           (contains(opcode, ".WIDE") && at + 1 == operands.size());
      write(at == 0 ? " " : ", ", at == 0 ? " " : ", ");
      write_operand(replace_all(operand, ".reuse", ""), written,
                    is_data && !is_address ? data_registers(opcode) : 1);
    }
  }

  void write_operand(std::string_view text, bool written, int registers) {
    while (!text.empty()) {
      if (text.starts_with("`(")) {
        write_target(before(text.substr(2), ")"));
        text = after(text, ")");
        continue;
      }
      const auto length = std::ranges::find_if_not(text, is_word) - text.begin();
      const auto word =
          text.substr(0, static_cast<std::size_t>(std::max<std::ptrdiff_t>(length, 1)));
      text.remove_prefix(word.size());
      write_word(word, written, text.starts_with(".64") ? 2 : registers);
    }
  }

  void write_word(std::string_view word, bool written, int registers) {
    const auto prefix = register_class(word);
    write(word, prefix.empty() ? word : prefix);
    for (int part = 0; !prefix.empty() && part < (prefix.ends_with('R') ? registers : 1); ++part) {
      const int number = *parse_integer<int>(word.substr(prefix.size())) + part;
      listing_.lines.back().names.push_back({names_({std::string(prefix), number}), written});
    }
  }

  void write_target(std::string_view name) {
    if (name.starts_with(".L")) {
      write_label(name, false);
    } else {
      const auto text = name == symbol_ ? "kernel" : callee_text(name);
      write(text, text);
    }
  }

  // nvdisasm numbers labels through the whole cubin.
  void write_label(std::string_view name, bool written) {
    const int number = labels_(std::string(name));
    listing_.lines.back().names.push_back({names_({"L", number}), written, true});
    write(fmt::format(".L{}", number), ".L");
  }

  void mark_blocks() {
    auto& lines = listing_.lines;
    std::map<int, std::size_t> places;
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (lines[at].opcode.empty() && !lines[at].names.empty()) {
        places[lines[at].names[0].id] = at;
      }
    }
    std::vector<Jump> jumps;
    jumps.reserve(lines.size());
    for (const auto& line : lines) {
      jumps.push_back(jump_of(line, places));
    }
    const auto flow = control_flow(jumps);
    for (std::size_t at = 0; at < lines.size(); ++at) {
      lines[at].block = static_cast<int>(flow.block_of[at]);
      lines[at].loop_depth = flow.block_at(at).loop_depth;
    }
  }

  std::string_view symbol_;
  Listing listing_{.is_sass = true};
  int location_ = -1;
  Interner<Location> locations_;
  Interner<std::pair<std::string, int>> names_;
  Interner<std::string> labels_;
};

Location parse_location(std::string_view line, const std::vector<std::string>& files) {
  const auto file = before(after(line, "File \""), "\", line ");
  const auto index = parse_integer<std::size_t>(file.substr(file.rfind('/') + 1));
  return {index && *index < files.size() ? files[*index] : std::string(file),
          leading_integer<int>(after(line, "\", line ")).value_or(0)};
}

Listing parse_section(std::string_view symbol, std::string_view text,
                      const std::vector<std::string>& files) {
  KernelBuilder builder(symbol);
  for (const auto raw : split_lines(text)) {
    const auto line = trim(raw);
    if (line.starts_with("//## File")) {
      builder.set_location(parse_location(line, files));
    } else if (line.starts_with("/*") && contains(line, ";")) {
      builder.add_instruction(trim(before(before(after(line, "*/"), ";"), "(*")));
      if (const auto targets = after(line, "(*\"BRANCH_TARGETS "); !targets.empty()) {
        builder.add_branch_targets(before(targets, "\""));
      }
    } else if (line.ends_with(':')) {
      builder.add_label(line.substr(0, line.size() - 1));
    }
  }
  auto listing = std::move(builder).finish();
  if (listing.lines.empty()) {
    throw Error("nvdisasm printed {} in a form that is not understood", symbol);
  }
  return listing;
}

}  // namespace

std::map<std::string, Listing> parse_disassembly(std::string_view text,
                                                 const std::vector<std::string>& files) {
  constexpr std::string_view marker = ".section\t.text.";
  std::map<std::string, Listing> listings;
  for (text = after(text, marker); !text.empty(); text = after(text, marker)) {
    const auto symbol = before(text, ",");
    listings.emplace(symbol, parse_section(symbol, before(text, marker), files));
  }
  return listings;
}

}  // namespace twinptx::sass
