#include "model/selector.h"

#include <gmock/gmock.h>

#include "model/short_name.h"

namespace twinptx {
namespace {

const std::string long_word(90, 'x');

TEST(Selector, ShortNameSelectsItsKernel) {
  for (const auto& name :
       {fmt::format("k<A<B<{}>>, float*>", long_word), fmt::format("k<A<{}>, int[2]>", long_word),
        fmt::format("k<{}>(int*)", long_word), long_word}) {
    ASSERT_NE(short_name(name), name);
    EXPECT_TRUE(kernel_matches({short_name(name)}, name)) << name;
    EXPECT_FALSE(kernel_matches({short_name(name)}, "k<int>")) << name;
  }
}

TEST(Selector, TagSelectsOneOfThoseThatShareAShortName) {
  const auto first = fmt::format("k<{}, 1>", long_word);
  const auto second = fmt::format("k<{}, 2>", long_word);
  EXPECT_TRUE(kernel_matches({tagged_name(first, 4)}, first));
  EXPECT_TRUE(kernel_matches({tagged_name(first, 6)}, first));
  EXPECT_FALSE(kernel_matches({tagged_name(first, 4)}, second));
}

TEST(Selector, SymbolSelectsItsKernel) {
  EXPECT_TRUE(kernel_matches({"_ZN2ns1kEPi"}, "ns::k"));
  EXPECT_TRUE(kernel_matches({"_ZN2ns1kEPi"}, "ns::k(int*)"));
  EXPECT_FALSE(kernel_matches({"_ZN2ns1kEPi"}, "ns::k(float*)"));
}

}  // namespace
}  // namespace twinptx
