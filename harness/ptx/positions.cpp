#include "ptx/positions.h"

#include <cassert>
#include <filesystem>

#include "ptx/lexer.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

// Removes a final ":123" from `text`, and returns the number.
std::optional<std::int64_t> pop_number(std::string_view& text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) {
    return std::nullopt;
  }
  const auto number = parse_integer(text.substr(colon + 1));
  if (number) {
    text = text.substr(0, colon);
  }
  return number;
}

// clang's comments may give a path relative to a folder that they do not name.
std::string_view full_path(const Module& module, std::string_view file) {
  if (!file.starts_with('/')) {
    const auto name = file.substr(file.rfind('/') + 1);
    for (auto [entry, end] = module.files_by_name.equal_range(name); entry != end; ++entry) {
      if (const auto& path = module.files.at(entry->second);
          path.ends_with(fmt::format("/{}", file))) {
        return path;
      }
    }
  }
  return file;
}

}  // namespace

int PositionReader::add(std::string_view file, std::int64_t line, std::int64_t column,
                        int inlined_at) {
  positions_.push_back({file, static_cast<int>(line), static_cast<int>(column), inlined_at});
  return static_cast<int>(positions_.size()) - 1;
}

int PositionReader::add(const Point& point, int inlined_at) {
  const auto [file_number, line, column] = point;
  std::string_view file;
  if (const auto known = module_.files.find(file_number); known != module_.files.end()) {
    file = known->second;
  }
  const int position = add(file, line, column, inlined_at);
  auto& latest = latest_.try_emplace(point, position).first->second;
  if (!have_same_callers(latest, position)) {
    with_several_callers_.insert(point);
  }
  latest = position;
  return position;
}

// Chains that are longer than any real one count as different, which bounds the time.
bool PositionReader::have_same_callers(int a, int b) const {
  constexpr int longest_chain = 256;
  const auto at = [&](int index) { return positions_[static_cast<std::size_t>(index)]; };
  for (int depth = 0; depth < longest_chain; ++depth) {
    a = at(a).inlined_at;
    b = at(b).inlined_at;
    if (a == b || a < 0 || b < 0) {
      return a == b;
    }
    if (at(a).file != at(b).file || at(a).line != at(b).line || at(a).column != at(b).column) {
      return false;
    }
  }
  return false;
}

int PositionReader::read_comment_chain(std::string_view comment) {
  int caller = -1;
  for (auto at = comment.rfind("@[ "); at != std::string_view::npos; at = comment.rfind("@[ ")) {
    auto place = trim(before(comment.substr(at + 3), " ]"));
    comment = comment.substr(0, at);
    // A column of 0 is left out.
    const auto last = pop_number(place);
    const auto line = pop_number(place);
    if (line) {
      caller = add(full_path(module_, place), *line, *last, caller);
    } else if (last) {
      caller = add(full_path(module_, place), *last, 0, caller);
    }
  }
  return caller;
}

void PositionReader::read(std::string_view arguments) {
  Lexer lexer(module_.text, arguments);
  const auto read_point = [&] { return Point{lexer.integer(), lexer.integer(), lexer.integer()}; };
  const auto point = read_point();
  std::optional<Point> call;
  while (lexer.accept(",")) {
    if (lexer.accept("inlined_at")) {
      call = read_point();
    } else {
      lexer.up_to({",", ";", ""});
    }
  }
  lexer.accept(";");
  if (!lexer.peek().empty()) {
    throw lexer.error("a .loc must have its line to itself");
  }
  is_borrowed_ = point[1] == 0;
  if (is_borrowed_) {
    return;  // Code of no line in particular stays with the line before it.
  }
  int caller = read_comment_chain(after(arguments, "//"));
  bool is_guess = false;
  if (call && latest_.contains(*call)) {
    caller = latest_.at(*call);
    is_guess = caller != current_ && with_several_callers_.contains(*call);
  } else if (call) {
    caller = add(*call, -1);
  }
  current_ = add(point, caller);
  positions_.back().has_guessed_caller = is_guess;
}

bool UserPositions::is_users(const Position& position) {
  const auto [known, added] = users_files_.try_emplace(position.file);
  if (added) {
    const auto path = std::filesystem::path(position.file).lexically_normal().string();
    known->second = !path.empty() && std::ranges::none_of(folders_, [&](const std::string& folder) {
      return path.starts_with(folder + "/");
    });
  }
  return known->second && position.line > 0;
}

int UserPositions::innermost(const std::vector<Position>& positions, int from) {
  if (from < 0) {
    return -1;
  }
  for (auto at = innermost_.size(); std::cmp_less_equal(at, from); ++at) {
    const int caller = positions[at].inlined_at;
    assert(std::cmp_less(caller, at));
    int found = -1;
    if (is_users(positions[at])) {
      found = static_cast<int>(at);
    } else if (caller >= 0) {
      found = innermost_[static_cast<std::size_t>(caller)];
    }
    innermost_.push_back(found);
  }
  return innermost_[static_cast<std::size_t>(from)];
}

}  // namespace twinptx::ptx
