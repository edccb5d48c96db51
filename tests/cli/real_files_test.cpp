// Files and folders as people really have them.
#include <linux/capability.h>
#include <sys/prctl.h>

#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

std::string as_windows_saves_it(std::string_view text) {
  return "\xEF\xBB\xBF" + replace_all(text.substr(0, text.size() - 1), "\n", "\r\n");
}

TEST(RealFiles, GiveTheResultOfCleanOnes) {
  Workspace work;
  work.environment["LC_ALL"] = "tr_TR.ISO-8859-9";
  const std::string name = "-it's, \"é\" k.cu";
  work.write("real place/" + name, as_windows_saves_it("// Größe" + std::string(indexed_source)));
  work.write("real place/twinptx.toml", as_windows_saves_it("# é\narch = 'sm_80'\n"));
  fs::create_directory_symlink("real place", work.path() / "link");
  const auto run = work.report({"compare", name}, "link");
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(run.findings({{"file", name},
                            {"line", 3},
                            {"variables", {"bins"}},
                            {"arch", "sm_80"},
                            {"source_line", "  int bins[64] = {};"}}),
              SizeIs(2));

  ASSERT_THAT(work.run({"check", name, "--update"}, "link"), EndsWithStatus(0));
  for (const auto& [file, text] : work.read_all("link/ptx-golden")) {
    work.write("link/ptx-golden/" + file, as_windows_saves_it(text));
  }
  EXPECT_THAT(work.run({"check", "link", "--exact"}), EndsWithStatus(0));
}

TEST(RealFiles, ReadOnlyTreeAndCacheAreCheckedAndAnUpdateSaysWhyItCannot) {
  // Otherwise permissions mean nothing to the programs that root starts.
  prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
  Workspace work;
  work.write("k.cu", clean_source);
  const Strings check{"check", "k.cu", "--with", "clang"};
  const Strings update{"check", "k.cu", "--with", "clang", "--update", "--", "-DNEW"};
  ASSERT_THAT(work.run({"check", "k.cu", "--with", "clang", "--update"}), EndsWithStatus(0));
  const auto writable = work.report(check);
  const auto files = work.read_all(".");
  work.environment["TWINPTX_CACHE"] = work.path() / "cache";
  work.tool({"chmod", "-R", "a-w", "."});
  EXPECT_EQ(work.report(check).report, writable.report);
  const auto refused = work.run(update);
  EXPECT_THAT(refused, EndsWithStatus(2));
  EXPECT_THAT(refused.err, HasSubstr("Permission denied"));
  work.tool({"chmod", "-R", "u+w", "."});
  EXPECT_EQ(work.read_all("."), files);
}

}  // namespace
}  // namespace twinptx::test
