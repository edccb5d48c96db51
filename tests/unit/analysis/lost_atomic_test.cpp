#include "unit/analysis/subject_from.h"

namespace twinptx::analysis {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::string of_vector = "red.global.add.v2.f32 [%out], {%f1, %f2};";
const std::string of_float = "red.global.add.f32 [%out], %f1;";
const std::string of_integer = "atom.global.add.u32 %r1, [%in], 1;";

TEST(LostVectorAtomic, IsNotHiddenByAnotherAtomicOfItsLine) {
  for (const auto& other : {of_integer, of_float}) {
    EXPECT_THAT(alarms({{other + of_vector}, {other}}), ElementsAre("b lost-atomic")) << other;
    EXPECT_THAT(alarms({{of_vector + other}, {other}}), ElementsAre("b lost-atomic")) << other;
  }
}

TEST(LostVectorAtomic, MayHaveBeenTakenApart) {
  EXPECT_THAT(alarms({{of_integer + of_vector}, {of_integer + of_float + of_float}}), IsEmpty());
  EXPECT_THAT(alarms({{of_vector}, {"atom.global.cas.b64 %rd1, [%out], %rd2, %rd3;"}}), IsEmpty());
}

}  // namespace
}  // namespace twinptx::analysis
