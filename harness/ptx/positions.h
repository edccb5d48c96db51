// Reads .loc directives into chains of inlined calls.
//
//   nvcc, clang 23:  .loc 2 311 41, function_name $L__info_string0, inlined_at 1 5 67
//   clang 22:        .loc 2 311 41  // math.h:311:41 @[ helper.h:9:3 @[ k.cu:5:67 ] ]
//
// inlined_at names the latest .loc with those three numbers, which may be inlined in turn. That is
// written only before the first instruction of each inlined call, so in the further copies that
// unrolling makes, the latest may be another call's.
#pragma once

#include <array>
#include <map>
#include <set>
#include <vector>

#include "ptx/module.h"

namespace twinptx::ptx {

class PositionReader {
 public:
  PositionReader(const Module& module, std::vector<Position>& positions)
      : module_(module), positions_(positions) {}

  // Takes what follows ".loc" on its line.
  void read(std::string_view arguments);
  // The position of the instructions that follow, or -1.
  [[nodiscard]] int current() const { return current_; }
  // Whether they have line 0, and so that position is the previous one.
  [[nodiscard]] bool is_borrowed() const { return is_borrowed_; }

 private:
  using Point = std::array<std::int64_t, 3>;  // file, line and column

  int add(std::string_view file, std::int64_t line, std::int64_t column, int inlined_at);
  int add(const Point& point, int inlined_at);
  [[nodiscard]] bool have_same_callers(int a, int b) const;
  int read_comment_chain(std::string_view comment);

  const Module& module_;
  std::vector<Position>& positions_;
  std::map<Point, int> latest_;
  std::set<Point> with_several_callers_;
  int current_ = -1;
  bool is_borrowed_ = false;
};

// Folders whose files belong to a compiler, toolkit or system, and not to the user.
using SystemFolders = std::vector<std::string>;

// Tells the user's positions from those in system headers.
class UserPositions {
 public:
  explicit UserPositions(const SystemFolders& folders) : folders_(folders) {}

  bool is_users(const Position& position);
  // positions[from] or its nearest caller in the user's code; -1 if there is none. Every call takes
  // the same list, which may have grown.
  int innermost(const std::vector<Position>& positions, int from);

 private:
  const SystemFolders& folders_;
  std::unordered_map<std::string_view, bool> users_files_;
  std::vector<int> innermost_;  // by position
};

}  // namespace twinptx::ptx
