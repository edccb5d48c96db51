#include "toolchain/cache/cache.h"

#include <gmock/gmock.h>

#include "support/error.h"
#include "support/thread_pool.h"

namespace twinptx::toolchain {
namespace {

struct CacheTest : testing::Test {
  // Whether a new run has to make the product.
  bool makes(const Strings& key, const std::vector<fs::path>& dependencies = {}) {
    bool made = false;
    Cache cache(folder / "cache", cap_bytes);
    const auto parts = cache.get(key, [&] {
      made = true;
      return Product{product, dependencies};
    });
    EXPECT_EQ(parts, product);
    cache.trim();
    return made;
  }

  [[nodiscard]] std::vector<fs::path> entries() const {
    std::vector<fs::path> files;
    for (const auto& shard : list_folder(folder / "cache")) {
      append(files, list_folder(shard));
    }
    return files;
  }

  TempFolder folder;
  std::uint64_t cap_bytes = 1 << 20;
  Strings product{std::string(1000, '\0'), "", "line\n"};
};

TEST_F(CacheTest, OnlyTheSameKeyHits) {
  EXPECT_TRUE(makes({"a", "b"}));
  EXPECT_FALSE(makes({"a", "b"}));
  EXPECT_TRUE(makes({"ab", ""}));
}

TEST_F(CacheTest, DependenciesCountByContentsNotByDate) {
  const auto header = folder / "a.h";
  write_file(header, "1");
  const auto date = fs::last_write_time(header);
  EXPECT_TRUE(makes({"k"}, {header}));
  write_file(header, "1");
  EXPECT_FALSE(makes({"k"}, {header}));
  write_file(header, "2");
  fs::last_write_time(header, date);
  EXPECT_TRUE(makes({"k"}, {header}));
  fs::remove(header);
  EXPECT_TRUE(makes({"k"}, {header}));
}

TEST_F(CacheTest, OneKeyHoldsAResultForEachSetOfHeaders) {
  for (const bool is_new : {true, false}) {
    for (const auto* text : {"1", "2"}) {
      write_file(folder / "a.h", text);
      EXPECT_EQ(makes({"k"}, {folder / "a.h"}), is_new);
    }
  }
}

TEST_F(CacheTest, EditOfALargeFileIsSeenThoughItKeepsSizeAndDate) {
  const auto program = folder / "program";
  std::string bytes(1 << 20, 'a');
  write_file(program, bytes);
  const auto date = fs::last_write_time(program);
  EXPECT_TRUE(makes({"k"}, {program}));
  write_file(program, bytes);
  EXPECT_FALSE(makes({"k"}, {program}));
  bytes.back() = 'b';
  write_file(program, bytes);
  fs::last_write_time(program, date);
  EXPECT_TRUE(makes({"k"}, {program}));
}

TEST(Roots, OnlyWholeFoldersMove) {
  const Roots old({"/src/lib", "/src/", "/usr", "/", "/caf\xC3\xA9", "/gen"});
  EXPECT_THAT(old.folders(), testing::ElementsAre("/src", "/gen"));
  const auto hidden = old.hide("-I/src/x \"/src/gen/a.h\" /gen:1 /usr/src/b.h /src2/c.h \1");
  EXPECT_EQ(Roots({"/a", "/b"}).restore(hidden),
            "-I/a/x \"/a/gen/a.h\" /b:1 /usr/src/b.h /src2/c.h \1");
}

TEST_F(CacheTest, HeaderEditedDuringTheCompileIsNotTrusted) {
  Cache(folder / "cache", cap_bytes).get({"k"}, [&] {
    write_file(folder / "a.h", "1");
    fs::last_write_time(folder / "a.h", fs::file_time_type::clock::now());
    return Product{product, {folder / "a.h"}};
  });
  EXPECT_TRUE(makes({"k"}));
}

TEST_F(CacheTest, DamagedEntryIsMadeAnew) {
  makes({"k"});
  const auto entry = entries().at(0);
  const auto good = read_file(entry);
  for (const auto& bad :
       {std::string(), good.substr(0, 500), good + "x", replace_all(good, "line", "lime")}) {
    write_file(entry, bad);
    EXPECT_TRUE(makes({"k"}));
    EXPECT_FALSE(makes({"k"}));
  }
}

TEST_F(CacheTest, EntryCopiedOverAnotherIsNotBelieved) {
  makes({"a"});
  const auto first = entries().at(0);
  const auto contents = read_file(first);
  fs::remove(first);
  makes({"b"});
  write_file(entries().at(0), contents);
  EXPECT_TRUE(makes({"b"}));
}

TEST_F(CacheTest, CacheThatCannotBeWrittenOnlyCostsTime) {
  write_file(folder / "cache", "a file in the way");
  EXPECT_TRUE(makes({"k"}));
  EXPECT_TRUE(makes({"k"}));
}

TEST_F(CacheTest, CapRemovesWhatWasUsedLongestAgoAndNothingForeign) {
  cap_bytes = 2500;
  makes({"old"});
  makes({"used"});
  for (const auto& entry : entries()) {
    fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
  }
  write_file(folder / "cache/ab/notes.txt", std::string(9000, 'x'));
  makes({"used"});
  makes({"new"});
  EXPECT_FALSE(makes({"used"}));
  EXPECT_FALSE(makes({"new"}));
  EXPECT_TRUE(makes({"old"}));
  EXPECT_TRUE(is_file(folder / "cache/ab/notes.txt"));
}

TEST_F(CacheTest, ConcurrentRunsThatTrimNeverSeeAWrongEntry) {
  ThreadPool(4).parallel_for(200, [&](std::size_t index) {
    Cache cache(folder / "cache", 3000);
    const Strings expected{std::string(1000, static_cast<char>('a' + index % 5))};
    EXPECT_EQ(cache.get(expected, [&] { return Product{expected}; }), expected);
    cache.trim();
  });
}

}  // namespace
}  // namespace twinptx::toolchain
