#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

// A letter for each of the first 12 bytes: none, earlier, untyped, copied, integer or float.
std::string first_marks(const TouchedPage& page) {
  std::string letters;
  for (const char mark : page.marks.substr(0, 12)) {
    letters += std::string_view("neucihbfd").at(static_cast<std::size_t>(mark));
  }
  return letters;
}

KernelRun logged_run(const std::string& body) {
  return KernelRun(body, {.threads = 1, .settings = {.log_pages = true}});
}

TEST(PageLog, ListsWhatWasTouchedAndNotWhatIsAllocated) {
  auto run = logged_run("add.f32 %r1, %t, %t; st.global.b32 [%data+4], %r1;");
  run.device.take_touched_pages();
  run.data = run.device.allocate(1 << 20, MemoryKind::device)->address + 8192;
  run.device.fill(run.data, 0xfb, 2, 0);
  run.launch(0);
  const auto pages = run.device.take_touched_pages();
  ASSERT_THAT(pages, SizeIs(1));
  EXPECT_EQ(pages[0].address, run.data);
  EXPECT_EQ(first_marks(pages[0]), "eennffffnnnn");
  EXPECT_THAT(run.device.take_touched_pages(), IsEmpty());
}

TEST(PageLog, KeepsWhatAKernelFoundInMemoryThatTheHostWritesDirectly) {
  auto run = logged_run("ld.global.u8 %r1, [%data+4095]; st.global.u8 [%data], %r1;");
  run.device.take_touched_pages();
  const auto* const managed = run.device.allocate(1 << 20, MemoryKind::managed);
  managed->data[1] = std::byte{'a'};
  managed->data[4096] = std::byte{'b'};
  run.data = managed->address + 1;
  run.launch(0);
  const auto pages = run.device.take_touched_pages();
  ASSERT_THAT(pages, SizeIs(2));
  EXPECT_EQ(pages[0].before[1], 'a');
  EXPECT_EQ(first_marks(pages[0]), "eceeeeeeeeee");
  EXPECT_EQ(pages[1].before[0], 'b');
  EXPECT_FALSE(pages[1].has_stores);
}

}  // namespace
}  // namespace twinptx::emulator
