// twinptx::Case on the mock device, whose memory the host can touch.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <twinptx/case.cuh>

#include <limits>
#include <set>

#include "fixtures/host_device/host_device.h"
#include "results/scalars.h"

namespace twinptx {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Ge;
using testing::HasSubstr;
using testing::Lt;

// "LINE: MESSAGE" for each failure that the body reports.
template <class Body>
std::vector<std::string> failures_of(Body body) {
  testing::TestPartResultArray parts;
  try {
    const testing::ScopedFakeTestPartResultReporter intercept(&parts);
    Case c;
    body(c);
  } catch (const testing::AssertionException&) {  // NOLINT(bugprone-empty-catch): the test's end
  }
  std::vector<std::string> failures(parts.size());
  for (int i = 0; i < parts.size(); ++i) {
    const auto& part = parts.GetTestPartResult(i);
    failures[i] = std::to_string(part.line_number()) + ": " + part.message();
  }
  return failures;
}

template <class T>
std::set<double> distinct(const Buffer<T>& buffer) {
  std::set<double> values;
  for (std::size_t i = 0; i < buffer.size(); ++i) {
    values.insert(static_cast<double>(buffer.data()[i]));
  }
  return values;
}

TEST(ElementType, KnowsCudaTypes) {
  EXPECT_EQ(type_name(element_type<float4>()), "float32x4");
  EXPECT_EQ(type_name(element_type<uchar3>()), "uint8x3");
  EXPECT_EQ(type_name(element_type<longlong1>()), "int64");
  EXPECT_EQ(type_name(element_type<__half>()), "float16");
  EXPECT_EQ(type_name(element_type<__half2>()), "float16x2");
  EXPECT_EQ(type_name(element_type<__nv_bfloat162>()), "bfloat16x2");
  EXPECT_EQ(type_name(element_type<bool>()), "bool");
  EXPECT_EQ(type_name(element_type<__int128>()), "bytes16");
}

// Results that were recorded earlier can be compared with new ones only while this holds.
TEST(Case, RandomValuesNeverChange) {
  Case c;
  EXPECT_THAT(c.random<unsigned>(2).to_host(), ElementsAre(843357120, 2747085048));
  EXPECT_THAT(c.random<float>(2).to_host(),
              ElementsAre(FloatNear(0.973049f, 1e-6f), FloatNear(0.908356f, 1e-6f)));
  EXPECT_THAT(c.random<int>(2, -100, 100).to_host(), ElementsAre(54, -1));
}

TEST(Case, RandomFloatsSpreadOverTheHalfOpenRange) {
  Case c;
  const auto unit = distinct(c.random<float>(1000));
  EXPECT_THAT(unit, Each(AllOf(Ge(0), Lt(1))));
  EXPECT_LT(*unit.begin(), 0.01);
  EXPECT_GT(*unit.rbegin(), 0.99);
  EXPECT_THAT(distinct(c.random<__half>(1000, 2048.0f, 2054.0f)), ElementsAre(2048, 2050, 2052));
  EXPECT_THAT(distinct(c.random<__nv_bfloat16>(1000, -260.0f, -256.0f)), ElementsAre(-260, -258));
  constexpr auto largest = std::numeric_limits<double>::max();
  EXPECT_EQ(distinct(c.random<double>(100, -largest, largest)).size(), 100);
}

TEST(Case, RandomIntegersFillTheHalfOpenRange) {
  Case c;
  EXPECT_THAT(distinct(c.random<signed char>(1000, -2, 2)), ElementsAre(-2, -1, 0, 1));
  EXPECT_EQ(distinct(c.random<unsigned char>(10001)).size(), 256);
  EXPECT_THAT(distinct(c.random<bool>(101)), ElementsAre(0, 1));
}

TEST(Case, BuffersHoldWhatWasAskedFor) {
  Case c;
  EXPECT_THAT(c.empty<unsigned>(2).to_host(), ElementsAre(0xfbfbfbfb, 0xfbfbfbfb));
  EXPECT_THAT(c.filled(3, 2.5).to_host(), ElementsAre(2.5, 2.5, 2.5));
  EXPECT_THAT(c.input({1, 2}).to_host(), ElementsAre(1, 2));
  EXPECT_THAT(c.random<int>(0).to_host(), ElementsAre());
}

TEST(Case, AWrongAnswerFailsAtTheCallersLineAndTheCaseGoesOn) {
  const int line = __LINE__ + 2;
  const auto failures = failures_of([](Case& c) {
    c.expect("x", c.input({1.0f, 2.0f}), {1.0f, 2.5f}, absolute(0.25));
    c.expect("x", c.input({1.0f, 2.0f}), {1.0f, 2.5f}, absolute(0.5));
    c.expect("x", c.input({1}), {1, 2});
  });
  EXPECT_THAT(failures, ElementsAre(AllOf(testing::StartsWith(std::to_string(line) + ":"),
                                          HasSubstr("[1]: got 2 (0x40000000), expected 2.5")),
                                    HasSubstr("has 1 elements and its CPU reference has 2")));
}

TEST(Case, ARefusedLaunchEndsTheCase) {
  const auto failures = failures_of([](Case& c) {
    const auto x = c.empty<int>(1);
    refuse_launch();
    c.output("x", x);
    c.require(false, "the case ended");
  });
  EXPECT_THAT(failures, ElementsAre(HasSubstr("before this line failed: mock error (code 9)")));
}

TEST(Case, MisuseIsExplained) {
  EXPECT_THAT(failures_of([](Case& c) { c.random<int>(1, 5, 5); }),
              ElementsAre(HasSubstr("low < high")));
  EXPECT_THAT(failures_of([](Case& c) { c.empty<double>(std::size_t{1} << 61); }),
              ElementsAre(HasSubstr("allocating 2305843009213693952 elements of 8 bytes failed")));
  EXPECT_THAT(failures_of([](Case& c) { c.output("x", c.empty<bool>(1), ulps(1)); }),
              ElementsAre(HasSubstr("a tolerance needs numbers")));
  EXPECT_THAT(failures_of([](Case& c) { c.check(cudaErrorInvalidValue); }),
              ElementsAre(HasSubstr("this call failed: mock error (code 1)")));
}

}  // namespace
}  // namespace twinptx
