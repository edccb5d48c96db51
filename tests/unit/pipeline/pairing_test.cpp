#include "pipeline/pairing.h"

#include <gmock/gmock.h>

#include "model/selector.h"

namespace twinptx::pipeline {
namespace {

using testing::ElementsAre;

// "name left right", with indices, or - for a side that lacks the kernel.
Strings pairs_of(const std::vector<SymbolName>& left, const std::vector<SymbolName>& right) {
  std::vector<std::vector<PairingCandidate>> sides;
  for (const auto* names : {&left, &right}) {
    auto& side = sides.emplace_back();
    for (const auto& name : *names) {
      side.push_back({name});
    }
  }
  Strings lines;
  for (const auto& [name, members] : pair_kernels(sides)) {
    const auto index = [](auto member) { return member ? std::to_string(*member) : "-"; };
    lines.push_back(fmt::format("{} {} {}", name, index(members[0]), index(members[1])));
  }
  return lines;
}

TEST(Pairing, OnlyOverloadsShowTheirParameters) {
  EXPECT_THAT(pairs_of({{"f", "(int)"}, {"f", "(float)"}, {"g", "(int)"}},
                       {{"g", "(long)"}, {"f", "(float)"}, {"f", "(int)"}}),
              ElementsAre("f(float) 1 1", "f(int) 0 2", "g 2 0"));
}

TEST(Pairing, OtherTemplateArgumentsAreAnotherKernel) {
  EXPECT_THAT(pairs_of({{"k<64>"}}, {{"k<128>"}}), ElementsAre("k<128> - 0", "k<64> 0 -"));
}

TEST(Pairing, LambdasPairWhateverTheirNumber) {
  EXPECT_THAT(pairs_of({{"each<main::'lambda'(int)>"}}, {{"each<main::'lambda1'(int)>"}}),
              ElementsAre("each<main::'lambda'(int)> 0 0"));
}

TEST(Pairing, GlobMayLeaveOutNamespacesArgumentsAndParameters) {
  const std::string name = "(anonymous namespace)::copy<a::b<2>>(int)";
  for (const auto* glob : {"copy", "copy<a::b<2>>", "*copy*", "(anonymous namespace)::copy"}) {
    EXPECT_TRUE(kernel_matches({glob}, name)) << glob;
  }
  EXPECT_FALSE(kernel_matches({"b", "cop"}, name));
}

}  // namespace
}  // namespace twinptx::pipeline
