// Each piece of advice about a race is followed, in each way that it offers, and the finding goes.
// tests/races does the same in CUDA C++ for locks and flags.
#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

using Edit = std::vector<std::pair<std::string, std::string>>;  // texts, and what replaces them

// `body` has a race whose hint holds `advice`, and none after any one of the `cures`.
void expect_cured(const std::string& body, const Shape& shape, std::string_view advice,
                  const std::vector<Edit>& cures) {
  const auto without_marks = [](std::string text) {
    for (const auto* mark : {"HERE", "LATER"}) {
      text = replace_all(text, mark, "");
    }
    return text;
  };
  std::vector<std::string> hints;
  for (const auto& finding : KernelRun(without_marks(body), shape).device.findings()) {
    hints.push_back(finding.hint);
  }
  EXPECT_THAT(hints, Contains(HasSubstr(std::string(advice)))) << body;
  for (const auto& cure : cures) {
    auto cured = body;
    for (const auto& [text, replacement] : cure) {
      ASSERT_THAT(cured, HasSubstr(text));
      cured = replace_all(cured, text, replacement);
    }
    auto thorough = shape;
    thorough.settings.flag_schedules = usual_flag_schedules;
    EXPECT_THAT(KernelRun(without_marks(cured), thorough).findings(), IsEmpty()) << cured;
  }
}

const Edit block_barrier{{"HERE", "bar.sync 0;"}};
const Edit warp_barrier{{"HERE", "bar.warp.sync -1;"}};
const Edit atomics{{"st.u32", "atom.exch.b32 %r9,"},
                   {"ld.u32 %r1, [%rd1]", "atom.or.b32 %r1, [%rd1], 0"}};
const Shape two_blocks{.blocks = 2, .threads = 1};

// Each thread stores its word, and reads that of the thread whose number differs in one bit.
std::string exchange_with(int bit) {
  return fmt::format(
      "xor.b32 %r2, %r0, {}; mad.wide.u32 %rd1, %r2, 4, %data; st.u32 [%mine], %t;\n"
      "HERE ld.u32 %r1, [%rd1];",
      bit);
}

TEST(RaceAdvice, BetweenLanesAndWarps) {
  expect_cured(exchange_with(1), {}, "__syncwarp() or a shuffle will do",
               {block_barrier,
                warp_barrier,
                atomics,
                {{"ld.u32 %r1, [%rd1]", "shfl.sync.bfly.b32 %r1, %t, 1, 31, -1"}}});
  expect_cured(exchange_with(32), {.threads = 64}, "put __syncthreads() between the two accesses",
               {block_barrier, atomics});
}

TEST(RaceAdvice, OnOneLine) {
  expect_cured("ld.u32 %r1, [%mine+4]; HERE st.u32 [%mine], %r1; HERE", {.threads = 64},
               "read into a variable first", {block_barrier});
  expect_cured("st.u32 [%data], %t;", {.threads = 64}, "give each element to one thread",
               {{{"%data", "%mine"}}, {atomics[0]}});
}

TEST(RaceAdvice, BetweenBlocks) {
  expect_cured(exchange_with(1), two_blocks, "give each element to one block",
               {{{"%r0, 1;", "%r0, 0;"}}, atomics});
}

TEST(RaceAdvice, SameValue) {
  expect_cured("setp.eq.u32 %p0, %t, 0; HERE st.u32 [%data], 1;", {}, "let only one of them",
               {{{"HERE", "@%p0"}}});
}

TEST(RaceAdvice, WarpSynchronousScan) {
  const std::string step =
      "HERE ld.volatile.u32 %r1, [%mine+4]; HERE st.volatile.u32 [%mine], %r1;\n";
  expect_cured(step + step, {}, "put __syncwarp() between every store", {warp_barrier});
}

TEST(RaceAdvice, PlainAndAtomic) {
  const std::string body =
      "mov.u64 %rd1, %data; red.add.u32 [%data], 1;\n HERE ld.u32 %r1, [%rd1];";
  expect_cured(body, {.threads = 64}, "or put a barrier between them",
               {{atomics[1]}, block_barrier});
  expect_cured(body, two_blocks, "or put a second launch or a grid sync", {{atomics[1]}});
}

TEST(RaceAdvice, AtomicOfBlockScope) {
  expect_cured("red.cta.add.u32 [%data], 1;", two_blocks, "atomics of device scope",
               {{{".cta", ".gpu"}}});
}

TEST(RaceAdvice, ReadOnlyCache) {
  expect_cured("st.global.u32 [%mine], 1;\n ld.global.nc.u32 %r1, [%mine];", {}, "do not use __ldg",
               {{{".nc", ""}}});
}

const std::string copy_to_tile =
    ".shared .u32 tile[32]; mov.u32 %r1, tile; and.b32 %r2, %t, 31; mad.lo.u32 %r1, %r2, 4, %r1;"
    "setp.lt.u32 %p0, %t, 32; @%p0 cp.async.ca.shared.global [%r1], [%mine], 4;\n";
const std::string wait_for_copy = "cp.async.commit_group; cp.async.wait_group 0;";
const std::string read_tile = "\n ld.shared.u32 %r3, [%r1];";

TEST(RaceAdvice, AsynchronousCopy) {
  const Shape two_warps{.threads = 64};
  for (const auto& too_late : {wait_for_copy, std::string()}) {
    expect_cured(fmt::format("{}HERE bar.sync 0;{}{}", copy_to_tile, too_late, read_tile),
                 two_warps, "wait for the copy before the barrier", {{{"HERE", wait_for_copy}}});
  }
  expect_cured(copy_to_tile + "HERE" + read_tile, two_warps,
               "commit the copy and wait for it first",
               {{{"HERE", wait_for_copy + "bar.sync 0;"}}});
  expect_cured(copy_to_tile + wait_for_copy + "HERE" + read_tile, two_warps,
               "put __syncthreads() after that wait", {block_barrier});
  expect_cured(copy_to_tile + "HERE st.u32 [%mine], 7;" + wait_for_copy, {},
               "before its source changes", {{{"HERE", wait_for_copy}}});
}

// Thread `writer` of block 0 stores, and thread `reader` of block 1 loads. Their threads 0 use the
// flag.
std::string hand_off(int writer, int reader) {
  return fmt::format(R"(
    setp.eq.u32 %p0, %t, 0; setp.eq.u32 %p1, %b, 1; @%p1 bra receive;
    setp.eq.u32 %p2, %t, {}; @%p2 st.u32 [%data], 1;
    HERE @%p0 st.relaxed.gpu.u32 [%data+4], 1; ret;
    receive: @!%p0 bra use; wait: ld.relaxed.gpu.u32 %r1, [%data+4]; setp.eq.u32 %p3, %r1, 0; @%p3 bra wait;
    use: LATER setp.eq.u32 %p2, %t, {}; @%p2 ld.u32 %r2, [%data];)",
                     writer, reader);
}

TEST(RaceAdvice, FlagThatLacksBothFencesIsToldOfBoth) {
  expect_cured(hand_off(0, 0), two_blocks,
               "put __threadfence() just before the flag is set at k.cu:3, or make that a release; "
               "put __threadfence() just after the flag is read at k.cu:4, or make that an acquire",
               {{{"HERE", "membar.gl;"}, {"LATER", "membar.gl;"}},
                {{"st.relaxed", "st.release"}, {"ld.relaxed", "ld.acquire"}}});
}

TEST(RaceAdvice, FlagOfAnotherThreadOfTheBlock) {
  expect_cured(hand_off(40, 40), {.blocks = 2, .threads = 64},
               "put __syncthreads() and then __threadfence() before the flag is set at k.cu:3; "
               "put __threadfence() and then __syncthreads() after the flag is read at k.cu:4",
               {{{"HERE", "bar.sync 0; membar.gl;"}, {"LATER", "membar.gl; bar.sync 0;"}}});
}

TEST(RaceAdvice, NarrowFencesAndFlagsAreAllNamed) {
  auto body = replace_all(hand_off(0, 0), ".gpu", ".cta");
  body = replace_all(replace_all(body, "HERE", "membar.cta;"), "LATER", "membar.cta;");
  expect_cured(
      body, two_blocks,
      "use __threadfence() for the fence at k.cu:3; use __threadfence() for the fence at "
      "k.cu:5; give the atomic at k.cu:3 device scope; give the atomic at k.cu:4 device scope",
      {{{"membar.cta", "membar.gl"}, {".cta.", ".gpu."}}});
}

TEST(RaceAdvice, WorkQueueIsNoFlag) {
  expect_cured(R"(
    more: atom.add.u32 %r1, [%data+4], 1; st.u32 [%data], %r1; setp.lt.u32 %p0, %r1, 4; @%p0 bra more;)",
               two_blocks, "or use atomics", {{atomics[0]}});
}

}  // namespace
}  // namespace twinptx::emulator
