#include "policy/goldens/coverage.h"

#include <gmock/gmock.h>

namespace twinptx::policy {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Every source has a golden. Those whose names hold "deleted" have no file.
// Returns the gone ones, and then the unvisited ones with a question mark.
Strings leftovers_of(const Strings& sources, Coverage coverage,
                     const golden::VariantFolder& shelf) {
  const TempFolder root;
  coverage.root = root.path();
  coverage.archs = {"sm_90"};
  coverage.folder = root / "goldens";
  for (auto& scope : coverage.scopes) {
    scope = root / scope;
  }
  for (const auto& source : sources) {
    golden::write_golden(coverage.folder, {shelf, "sm_90", source}, {});
    if (!contains(source, "deleted")) {
      write_file(root / source.substr(0, source.find_first_of("#(")), "");
    }
  }
  const auto leftovers = find_leftovers(shelf, "sm_90", coverage);
  Strings names;
  for (const auto& key : leftovers.gone) {
    names.push_back(key.source);
  }
  for (const auto& key : leftovers.unvisited) {
    names.push_back(key.source.string() + "?");
  }
  return names;
}

const golden::VariantFolder nvcc_shelf{"nvcc", 13, 0};

TEST(Coverage, FolderMissesOnlyWhatItsSearchWouldHaveFound) {
  EXPECT_THAT(leftovers_of({"src/a.cu", "src/deleted.cu", "src/named.cpp", "src/.gen/b.cu",
                            "other/deleted.cu"},
                           {.scopes = {"src"}, .sources = {"src/a.cu"}}, nvcc_shelf),
              ElementsAre("src/deleted.cu"));
}

TEST(Coverage, WholeDatabaseMissesDeletedSourcesAndSecondBuildsAndNamesTheRest) {
  EXPECT_THAT(leftovers_of({"a.cu", "a.cu#2", "deleted.cpp", "switched_off.cu"},
                           {.sources = {"a.cu"}, .has_database = true, .is_whole_project = true},
                           nvcc_shelf),
              ElementsAre("a.cu#2", "deleted.cpp", "switched_off.cu?"));
}

TEST(Coverage, FolderOfADatabaseMissesASourceThatLeftTheBuild) {
  EXPECT_THAT(
      leftovers_of({"src/a.cu", "src/b.cu", "other/c.cu"},
                   {.scopes = {"src"}, .sources = {"src/a.cu"}, .has_database = true}, nvcc_shelf),
      ElementsAre("src/b.cu"));
}

TEST(Coverage, LibraryMissesItsOwnUnitsAndNoOtherLibrary) {
  const Strings units{"k.a(a.o)", "k.a(b.o)", "k.a(b.o)#2", "other.so"};
  EXPECT_THAT(leftovers_of(units, {.scopes = {"k.a"}, .sources = {"k.a(a.o)"}}, {"prebuilt"}),
              ElementsAre("k.a(b.o)", "k.a(b.o)#2"));
  EXPECT_THAT(leftovers_of(units, {.scopes = {"other.so"}, .sources = {"other.so"}}, {"prebuilt"}),
              IsEmpty());
}

}  // namespace
}  // namespace twinptx::policy
