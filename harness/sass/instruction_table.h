// The text of instructions by their bytes, from `nvdisasm -b` on nothing but instructions.
//
// nvdisasm takes as long to start as a compiler takes for a small file, and reads one cubin at a
// time. But it reads raw code too, so one run can print the distinct instructions of many cubins.
// An instruction's text does not depend on its place, except for the address of a relative target.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace twinptx::sass {

class InstructionTable {
 public:
  // `code` is that of a section, and must outlive this.
  void add(std::string_view code);
  // The instructions that were added, each once.
  [[nodiscard]] const std::string& distinct_code() const { return distinct_; }
  // Takes what nvdisasm prints for that.
  void read(std::string_view text);

  // In the form of section.h, with no source lines. Nothing if an instruction was not printed, or
  // has a target that only the cubin's own tables give.
  [[nodiscard]] std::optional<std::string> section_text(std::string_view symbol,
                                                        std::string_view code) const;

 private:
  struct Entry {
    std::string text;                      // less its target
    std::optional<std::int64_t> distance;  // to its target
  };

  std::string distinct_;
  std::unordered_map<std::string_view, Entry> entries_;
};

}  // namespace twinptx::sass
