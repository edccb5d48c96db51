#include "model/stated_launch.h"

#include <gmock/gmock.h>

#include "support/error.h"

namespace twinptx {
namespace {

using testing::ElementsAre;

TEST(StatedLaunch, SizesAreReadInTheUsualSpellings) {
  for (const auto* text : {"block=16,8", "block = 16, 8", "block=16x8", "block=(16,8), grid=2"}) {
    EXPECT_EQ(parse_stated_launch(text).block, (LaunchShape{16, 8, 1})) << text;
  }
  EXPECT_EQ(parse_stated_launch("n=1").block, std::nullopt);
}

TEST(StatedLaunch, NumbersAreReadAsInTheSource) {
  const auto range_of = [](std::string_view text) {
    const auto range = parse_stated_launch(text).values.at(0).range.value_or(NumberRange{-1, -1});
    return std::pair<double, double>(range.least, range.most);
  };
  EXPECT_EQ(range_of("n=16'384"), std::pair(16384.0, 16384.0));
  EXPECT_EQ(range_of("n=0x10"), std::pair(16.0, 16.0));
  EXPECT_EQ(range_of("a=-0.5f..2"), std::pair(-0.5, 2.0));
}

TEST(StatedLaunch, BufferHasFactorsAndPointerHasAnAlias) {
  const auto values = parse_stated_launch("x[n * 2]=0..9 end=x+4 bias=nullptr").values;
  ASSERT_EQ(values.size(), 3);
  EXPECT_THAT(values[0].length, ElementsAre("n", "2"));
  EXPECT_EQ(values[1].alias, "x");
  EXPECT_EQ(values[1].alias_elements, 4);
  EXPECT_EQ(values[2].alias, "null");
}

TEST(StatedLaunch, WhatNoGpuTakesOrIsNotUnderstoodIsRefused) {
  for (const auto* text : {"grid=0", "grid=1,1,1,1", "block=32,33", "shared=999999", "n=9..1", "n",
                           "n=", "=3", "x[]", "n=1e99999"}) {
    EXPECT_THROW(parse_stated_launch(text), Error) << text;
  }
}

}  // namespace
}  // namespace twinptx
