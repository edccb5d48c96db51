#include "experiments/fixes/formatting.h"

#include <ranges>

#include "diff/text_diff.h"

namespace twinptx::experiments {
namespace {

std::string with_new_lines_of(const std::string& formatted, const std::string& edited,
                              const std::vector<diff::LineChange>& new_lines) {
  const auto own = diff::lines_with_endings(edited);
  const auto others = diff::lines_with_endings(formatted);
  const auto is_new = [&](int line) {
    return std::ranges::any_of(new_lines, [&](const auto& change) {
      return line >= change.new_first && line < change.new_end;
    });
  };
  std::string text;
  int copied = 0;
  const auto take = [&](const auto& lines, int first, int end) {
    text += join(std::span(lines).subspan(first, end - first), "");
  };
  for (const auto& change : diff::line_changes(edited, formatted)) {
    const auto lines =
        std::views::iota(change.old_first, std::max(change.old_end, change.old_first + 1));
    if (std::ranges::all_of(lines, is_new)) {
      take(own, copied, change.old_first);
      take(others, change.new_first, change.new_end);
      copied = change.old_end;
    }
  }
  take(own, copied, static_cast<int>(own.size()));
  return text;
}

std::string formatted(const fs::path& file, const std::string& original, const std::string& edited,
                      const Workspace& workspace) {
  const auto style = style_file_of(file);
  const auto program = style ? find_clang_format(*style, workspace) : std::nullopt;
  if (!style || !program) {
    return edited;
  }
  const TempFolder folder;
  write_file(folder / "edited.cu", edited);
  Command command{
      {*program, "--style=file:" + style->string(), "--sort-includes=false", folder / "edited.cu"}};
  const auto changes = diff::line_changes(original, edited);
  const auto plain_arguments = command.arguments.size();
  for (const auto& change : changes) {
    if (change.new_end > change.new_first) {
      command.arguments.push_back(
          fmt::format("--lines={}:{}", change.new_first + 1, change.new_end));
    }
  }
  if (command.arguments.size() == plain_arguments) {
    return edited;
  }
  // The style may ask for other line endings than the file has.
  const auto text = replace_all(workspace.runner->check(command).out, "\r\n", "\n");
  return with_new_lines_of(replace_all(text, "\n", rewrites::line_ending_at(edited, 0)), edited,
                           changes);
}

}  // namespace

std::optional<fs::path> style_file_of(const fs::path& file) {
  for (auto folder = file; folder.has_relative_path();) {
    folder = folder.parent_path();
    for (const auto* const name : {".clang-format", "_clang-format"}) {
      if (is_file(folder / name)) {
        return folder / name;
      }
    }
  }
  return std::nullopt;
}

// Debian has all but one only in the folder of their clang.
std::optional<fs::path> find_clang_format(const fs::path& style, const Workspace& workspace) {
  auto folders = path_folders();
  for (const auto& clang : installed_compilers(toolchain::Family::clang, *workspace.runner)) {
    folders.push_back((clang.own_headers / "../../../bin").lexically_normal());
  }
  for (const auto& folder : folders) {
    auto program = find_program("clang-format", {folder});
    const auto option = "--style=file:" + style.string();
    if (program && workspace.runner->run({{*program, option, "--dump-config"}}).status == 0) {
      return program;
    }
  }
  return std::nullopt;
}

Texts edited_texts(const Texts& texts, const rewrites::Edits& edits, const Workspace& workspace) {
  Texts edited;
  for (const auto& edit : edits) {
    if (!edited.contains(edit.file)) {
      const auto& text = texts.at(edit.file);
      edited[edit.file] =
          formatted(edit.file, text, apply_edits(edits, edit.file, text), workspace);
    }
  }
  return edited;
}

}  // namespace twinptx::experiments
