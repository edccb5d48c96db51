// Traces with no marks, as a GPU gives them.

#include <gmock/gmock.h>

#include "crosscheck/traces/trace_compare.h"

namespace twinptx {
namespace {

using namespace std::string_literals;
using Kind = DeclaredKind;

class GpuTrace : public testing::Test {
 protected:
  // Of one launch of `extern "C" k(Struct*)`, which leaves these 8 bytes.
  fs::path trace(const std::string& name, const std::string& bytes) const {
    fs::create_directory(folder / name);
    TraceWriter writer(folder / name);
    writer.set_opaque_ranges({});
    writer.add_page(bytes);
    const ThreadOrdinal first{"main", 1};
    writer.add_launch({.symbol = "k",
                       .id = first,
                       .arguments = {{0, 0, 0, 0, 0, 1, 0, 0}},
                       .added = {{{std::uint64_t{1} << 40, 8}, first, "", poison_byte}},
                       .changed_by_kernel = {{1, 0, 1}}});
    return folder / name;
  }

  // The struct has a member at offset 0 and one at 4.
  void declare(const DeclaredType& first, const DeclaredType& second) {
    DeclaredType record{.kind = Kind::record, .bytes = 8};
    record.members = {{0, table.add(first)}, {4, table.add(second)}};
    table.kernels["k"] = {table.add({Kind::pointer, 8, table.add(record)})};
  }

  std::string verdict(const std::string& left, const std::string& right) {
    ProgramTypes types([&] { return table; });
    const auto number = std::to_string(++count);
    TraceComparison comparison(trace("left" + number, left), trace("right" + number, right),
                               {.tolerance = ulps(2), .types = {&types}});
    if (const auto difference = comparison.next_difference()) {
      return fmt::format("differs at {}", difference->memory.value().offset);
    }
    return comparison.not_checked.empty() ? "agrees" : "not checked";
  }

  TempFolder folder;
  DeclaredTypes table;
  int count = 0;
  const std::string one = "\0\0\x80\x3f"s;
  const std::string next_to_one = "\1\0\x80\x3f"s;
};

TEST_F(GpuTrace, OnlyDeclaredFloatsGetTheTolerance) {
  EXPECT_EQ(verdict(one + one, next_to_one + one), "differs at 0");
  declare({Kind::ieee, 4}, {Kind::signed_integer, 4});
  EXPECT_EQ(verdict(one + one, next_to_one + one), "agrees");
  EXPECT_EQ(verdict(one + one, next_to_one + next_to_one), "differs at 4");
}

TEST_F(GpuTrace, AByteThatHoldsTheFillIsPaddingOnlyIfDeclaredSo) {
  const auto filled = "abc\xfb" + one;
  EXPECT_EQ(verdict(filled, "abcd" + one), "not checked");
  declare({Kind::signed_integer, 2}, {Kind::ieee, 4});
  EXPECT_EQ(verdict("ab\xfb\xfb" + one, std::string("ab\0\0", 4) + one), "agrees");
  EXPECT_EQ(verdict(filled, "abcd" + one), "not checked");
  declare({Kind::array, 4, table.add({Kind::unsigned_integer, 1})}, {Kind::ieee, 4});
  EXPECT_EQ(verdict(filled, "abcd" + one), "differs at 3");
}

}  // namespace
}  // namespace twinptx
