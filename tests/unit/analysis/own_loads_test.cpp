#include "unit/analysis/subject_from.h"

namespace twinptx::analysis {
namespace {

// The narrowest, the widest, and whether one is read-only.
using Loads = std::array<Figure, 3>;

Loads loads_of(const Sample& sample) {
  const auto facts = facts_of(sample);
  return {facts.narrowest_own_load_bits, facts.widest_own_load_bits, facts.has_own_readonly_loads};
}

// The library's code leaves a value in %rd3.
Loads loads_beside_table(const std::string& body) {
  return loads_of({.body = R"(
    mov.u64 %rd1, __cudart_sin_cos_coeffs;
    add.s64 %rd2, %rd1, %step;
    ld.global.nc.v2.u64 {%rd3, %rd4}, [%rd2];
    ld.global.nc.u32 %r9, [__cudart_sin_cos_coeffs+16];)" +
                           body,
                   .before = ".global .align 16 .b8 __cudart_sin_cos_coeffs[128];"});
}

TEST(OwnLoads, AreAbsentWithoutATable) {
  EXPECT_EQ(loads_of({"ld.global.nc.u32 %r1, [%in];"}), Loads{});
}

TEST(OwnLoads, LeaveOutThoseOfTheTable) {
  EXPECT_EQ(loads_beside_table(""), (Loads{0, 0, 0}));
  EXPECT_EQ(loads_beside_table("ld.global.u64 %rd5, [%in];"), (Loads{64, 64, 0}));
  EXPECT_EQ(loads_beside_table("ld.global.nc.u16 %r1, [%in]; ld.u64 %rd5, [%pa];"),
            (Loads{16, 64, 1}));
}

TEST(OwnLoads, MayBeIndexedByWhatTheTableGave) {
  EXPECT_EQ(loads_beside_table("add.s64 %rd5, %in, %rd3; ld.global.u64 %rd6, [%rd5];"),
            (Loads{64, 64, 0}));
}

TEST(OwnLoads, MayAllBeAsynchronous) {
  EXPECT_EQ(loads_beside_table("cp.async.cg.shared.global [%r1], [%in], 16;"),
            (Loads{128, 128, 0}));
}

}  // namespace
}  // namespace twinptx::analysis
