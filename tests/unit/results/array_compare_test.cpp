#include "results/array_compare.h"

#include <gmock/gmock.h>

#include <bit>
#include <limits>

#include "results/scalars.h"

namespace twinptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
ArrayComparison compared(const std::vector<T>& a, const std::vector<T>& b, Tolerance limit = {},
                         ElementType type = element_type<T>()) {
  const auto bytes = [](const std::vector<T>& values) {
    return std::string_view(reinterpret_cast<const char*>(values.data()),
                            values.size() * sizeof(T));
  };
  return compare_arrays(type, limit, {"a", bytes(a)}, {"b", bytes(b)});
}

template <class T>
bool agrees(T a, T b, Tolerance limit = {}, ElementType type = element_type<T>()) {
  return compared<T>({a}, {b}, limit, type).outside == 0;
}

float from_bits(std::uint32_t bits) { return std::bit_cast<float>(bits); }

constexpr auto infinity = std::numeric_limits<float>::infinity();
constexpr auto any_number = ulps(std::numeric_limits<std::int64_t>::max()) | relative(1e300);

TEST(ArrayCompare, ShowsTheCountTheFirstAndTheWorstInDecimalAndHex) {
  std::vector<float> a(3000, 1.0f);
  auto b = a;
  b[1023] = from_bits(0x3f800001);
  b[1024] = 1.5f;
  b[2999] = from_bits(0x3f800002);
  const auto result = compared(a, b);
  EXPECT_EQ(result.summary, "3 of 3000 float32 elements differ");
  EXPECT_THAT(result.details,
              ElementsAre("first [1023]: a 1 (0x3f800000), b 1.0000001 (0x3f800001); 1 ULP, "
                          "absolute 1.19e-07, relative 1.19e-07",
                          "worst [1024]: a 1 (0x3f800000), b 1.5 (0x3fc00000); 4194304 ULP, "
                          "absolute 0.5, relative 0.333"));
  EXPECT_FALSE(result.is_rounding);
}

TEST(ArrayCompare, ToleranceCoversSomeUnequalElements) {
  const auto result =
      compared<float>({1, 1, 1}, {1, from_bits(0x3f800002), from_bits(0x3f800003)}, ulps(2));
  EXPECT_EQ(result.unequal, 2);
  EXPECT_EQ(result.summary, "1 of 3 float32 elements differs by more than 2 ULP");
  EXPECT_TRUE(result.is_rounding);
}

TEST(ArrayCompare, SignedZerosDifferOnlyBitwise) {
  EXPECT_THAT(compared<float>({0.0f}, {-0.0f}).details[0], HasSubstr("zeros of opposite sign"));
  EXPECT_TRUE(agrees(0.0f, -0.0f, ulps(0)));
  EXPECT_TRUE(agrees(0.0, -0.0, relative(0)));
}

TEST(ArrayCompare, NansAgreeByBitsOrUnderAnyTolerance) {
  const auto nan = from_bits(0x7fc00000);
  EXPECT_TRUE(agrees(nan, nan));
  EXPECT_THAT(compared<float>({nan}, {from_bits(0x7fffffff)}).details[0],
              HasSubstr("NaNs with different bits"));
  EXPECT_TRUE(agrees(nan, from_bits(0xffffffff), ulps(0)));
}

TEST(ArrayCompare, NoLimitCoversANanOrAnInfinityAgainstAnythingElse) {
  EXPECT_FALSE(agrees(from_bits(0x7f800001), infinity, any_number));
  EXPECT_FALSE(agrees(1.0f, from_bits(0x7fc00000), any_number));
  EXPECT_FALSE(agrees(std::numeric_limits<float>::max(), infinity, any_number));
  EXPECT_FALSE(agrees(-infinity, infinity, any_number));
}

TEST(ArrayCompare, UlpsAreCountedAcrossZero) {
  EXPECT_TRUE(agrees(from_bits(0x80000001), from_bits(1), ulps(2)));
  EXPECT_FALSE(agrees(from_bits(0x80000001), from_bits(1), ulps(1)));
  constexpr auto largest = std::numeric_limits<double>::max();
  EXPECT_FALSE(agrees(-largest, largest, ulps(std::numeric_limits<std::int64_t>::max())));
}

TEST(ArrayCompare, LimitsAreInclusiveAndAnyOneWillDo) {
  EXPECT_TRUE(agrees(1.0, 1.5, absolute(0.5)));
  EXPECT_FALSE(agrees(1.0, 1.5, absolute(0.49)));
  EXPECT_TRUE(agrees(3.0, 4.0, relative(0.25)));
  EXPECT_TRUE(agrees(4.0, 3.0, relative(0.25)));
  EXPECT_FALSE(agrees(1e-9, -1e-9, relative(0.25)));
  EXPECT_TRUE(agrees(1e-9, -1e-9, relative(0.25) | absolute(1e-8)));
}

TEST(ArrayCompare, WorstIsMeasuredByTheStatedLimit) {
  EXPECT_THAT(compared<float>({0, 1000}, {0.2f, 1005}, absolute(0.1)).details[1],
              HasSubstr("worst [1]"));
  EXPECT_THAT(compared<float>({0, 1000}, {0.2f, 1005}, ulps(1)).details[1], HasSubstr("worst [0]"));
}

TEST(ArrayCompare, IntegersAreExactAtEveryMagnitude) {
  constexpr auto top = std::numeric_limits<std::uint64_t>::max();
  EXPECT_EQ(compared<std::uint64_t>({top}, {top - 1}, absolute(0.5)).details[0],
            "first [0]: a 18446744073709551615 (0xffffffffffffffff), "
            "b 18446744073709551614 (0xfffffffffffffffe); 1 apart");
  EXPECT_EQ(compared<std::int8_t>({-128}, {127}, ulps(254)).details[0],
            "first [0]: a -128 (0x80), b 127 (0x7f); 255 apart");
  EXPECT_TRUE(agrees(-1, 1, ulps(2)));
}

TEST(ArrayCompare, HalfPrecisionIsReadAsNumbers) {
  EXPECT_THAT(compared<std::uint16_t>({0x3c00}, {0xc100}, {}, {Scalar::ieee, 2}).details[0],
              HasSubstr("a 1 (0x3c00), b -2.5 (0xc100)"));
  EXPECT_THAT(compared<std::uint16_t>({0x3f80}, {0x3f81}, {}, {Scalar::bfloat, 2}).details[0],
              HasSubstr("a 1 (0x3f80), b 1.0078125 (0x3f81); 1 ULP"));
}

TEST(ArrayCompare, VectorsCountOnceAndNameTheLane) {
  struct Point {
    int x, y, z;
  };
  const auto result = compared<Point>({{}, {1, 2, 3}}, {{}, {1, 3, 9}});
  EXPECT_EQ(result.summary, "1 of 2 int32x3 elements differs");
  EXPECT_THAT(result.details, ElementsAre(HasSubstr("first [1].y"), HasSubstr("worst [1].z")));
}

TEST(ArrayCompare, OtherStructsAreBytesAndTakeNoTolerance) {
  struct Mixed {
    float x;
    int y;
  };
  EXPECT_EQ(compared<Mixed>({{0, 1}}, {{0, 2}}).details[0],
            "first [0]: a bytes 00 00 00 00 01 00 00 00, b bytes 00 00 00 00 02 00 00 00");
  EXPECT_THAT(tolerance_problem(element_type<Mixed>(), ulps(1)), HasSubstr("bytes8"));
}

struct WithBitFields {
  unsigned x : 8;
  unsigned kind : 24;
};
struct WithStaticMember {
  float x;
  int id;
  [[maybe_unused]] static constexpr float y = 0;
};

TEST(ArrayCompare, BitFieldsAndStaticMembersAreNoLanes) {
  EXPECT_EQ(element_type<WithBitFields>().scalar, Scalar::opaque);
  EXPECT_EQ(element_type<WithStaticMember>().scalar, Scalar::opaque);
}

TEST(ArrayCompare, PoisonIsPointedOut) {
  EXPECT_THAT(compared<std::uint32_t>({5}, {0xfbfbfbfb}).details[0],
              HasSubstr("(0xfbfbfbfb) [never written]"));
}

TEST(ArrayCompare, ABadLimitStaysBadWhenCombined) {
  const auto type = element_type<float>();
  const auto nan = std::numeric_limits<double>::quiet_NaN();
  for (const auto& limit :
       {ulps(-1), absolute(std::numeric_limits<double>::infinity()), relative(nan),
        absolute(nan) | ulps(1), ulps(1) | relative(nan), ulps(-1) | absolute(1)}) {
    EXPECT_THAT(tolerance_problem(type, limit), HasSubstr("finite and not negative"));
  }
  EXPECT_EQ(tolerance_problem(type, ulps(0) | absolute(1e-3)), "");
}

}  // namespace
}  // namespace twinptx
