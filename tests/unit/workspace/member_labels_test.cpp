#include "workspace/member_labels.h"

#include <gmock/gmock.h>

#include <deque>

#include "model/unit_label.h"
#include "support/text.h"

namespace twinptx::workspace {
namespace {

using testing::ElementsAre;
using testing::MatchesRegex;

struct Member {
  Strings kernels;
  std::string source;
  std::string member;
};

Strings labels_of(const std::vector<Member>& members) {
  std::deque<std::string> texts;
  std::vector<binary::EmbeddedUnit> units;
  for (const auto& [kernels, source, member] : members) {
    auto& text = texts.emplace_back(".version 8.0\n.target sm_90\n.address_size 64\n");
    for (const auto& kernel : kernels) {
      text += fmt::format(".entry {}() {{ ret; }}\n", kernel);
    }
    units.push_back({member, source, {{binary::CodeKind::ptx, "sm_90", text}}});
  }
  Strings labels;
  for (const auto& each : label_members(units)) {
    labels.push_back(each.label);
    EXPECT_EQ(without_unit_label("a(1)/lib.so" + each.label), "a(1)/lib.so");
  }
  return labels;
}

TEST(MemberLabels, AreTheSourceOrElseTheFirstKernel) {
  EXPECT_THAT(labels_of({{{"k"}, "scan"}, {{"z", "a"}}, {{"_ZN2ns1kEv"}}, {}}),
              ElementsAre("(scan)", "(z)", "(ns-k)", "(unnamed)"));
  EXPECT_THAT(labels_of({{{"k"}, "scan"}}), ElementsAre(""));
}

TEST(MemberLabels, PassOverKernelsThatOthersHaveToo) {
  EXPECT_THAT(labels_of({{{"common", "a"}}, {{"common", "b"}}, {{"_ZN3cub5EmptyEv", "c"}}}),
              ElementsAre("(a)", "(b)", "(c)"));
}

TEST(MemberLabels, TellInstancesOfATemplateApartInAnyOrder) {
  const auto labels = labels_of({{{"_Z1kIiEvv"}}, {{"_Z1kIfEvv"}}});
  EXPECT_THAT(labels[0], MatchesRegex(R"(\(k-[0-9a-f]{8}\))"));
  EXPECT_THAT(labels_of({{{"_Z1kIfEvv"}}, {{"_Z1kIiEvv"}}}), ElementsAre(labels[1], labels[0]));
}

TEST(MemberLabels, AreNumberedOnlyWhereNothingElseDiffers) {
  EXPECT_THAT(labels_of({{{"a"}, "util", "util.o"},
                         {{"b"}, "util", "util.o"},
                         {{"b"}, "util", "util.o"},
                         {{"c"}, "x", "x(1).o"}}),
              ElementsAre("(util.o)(a)", "(util.o)(b)", "(util.o)(b)#2", "(x(1).o)"));
}

}  // namespace
}  // namespace twinptx::workspace
