#include "workspace/compile_database.h"

#include <gmock/gmock.h>

#include "support/shell_words.h"
#include "workspace/inputs.h"
#include "workspace/variants.h"

namespace twinptx::workspace {
namespace {

std::string database_entry(std::string_view command, std::string_view file = "k.cu") {
  return fmt::format(R"({{"directory": "/p", "file": "{}", "command": "{}"}})", file, command);
}

// "nvcc /p/k.cu -DA" for each unit.
Strings units_in(const Strings& entries) {
  Strings units;
  const auto database = parse_compile_database("[" + join(entries, ",") + "]", "/p/db.json");
  for (const auto& unit : database.units) {
    Strings words{std::string(name_of(unit.written_for)), unit.path};
    append(words, flag_words(unit.flags));
    units.push_back(quote_command(words));
  }
  return units;
}

TEST(CompileDatabase, LaunchersInputsAndOutputsAreLeftOut) {
  for (const auto* command :
       {"/c/bin/nvcc -DA -c k.cu -o k.o", "ccache nvcc k.cu -DA -MD -MF k.d",
        "CCACHE_DIR=/clang sccache nvcc -DA /p/k.cu", "cmake -E env A=1 ccache nvcc -DA -c k.cu",
        "nvcc -DA k.cu other.cu main.o libm.so.6 -o program -lm",
        "nvcc -DA -c k.cu > log 2>&1 && touch stamp", "wrapper -DA -c ./k.cu",
        "mkdir -p o && nvcc > log -DA -c k.cu", "echo k.cu; wrapper -DA -c k.cu",
        "/bin/sh -c 'nvcc -DA k.cu'", "NVCC_APPEND_FLAGS=-DA nvcc -c k.cu",
        "bash -ec 'nvcc -DA k.cu'", "cd . && env A=1 bash -o pipefail -lc 'nvcc -DA k.cu'",
        "export NVCC_APPEND_FLAGS=-DA && nvcc -c k.cu",
        "nvcc -DA -c k.cu -o a b c/CMakeFiles/k.dir/k.cu.o"}) {
    EXPECT_EQ(units_in({database_entry(command)}), Strings{"nvcc /p/k.cu -DA"}) << command;
  }
}

TEST(CompileDatabase, CompilerIsToldByItsNameOrElseByItsFlags) {
  EXPECT_EQ(units_in({database_entry("ccache x86_64-conda-linux-gnu-clang++ -c -- k.cu"),
                      database_entry("c++ --offload-arch=sm_80 k.cu"),
                      database_entry("nvcc clang.cu -ccbin clang++", "clang.cu")}),
            Strings({"clang /p/k.cu", "clang /p/k.cu --offload-arch=sm_80",
                     "nvcc /p/clang.cu -ccbin clang++"}));
}

TEST(CompileDatabase, OnlyEntriesThatCompileCudaCountAndEachOnce) {
  EXPECT_EQ(units_in({database_entry("g++ -c a.cpp", "a.cpp"), database_entry("g++ -x c++ -c k.cu"),
                      database_entry("gcc -E k.cu"), database_entry("clang -cc1 -x cuda k.cu"),
                      database_entry("nvcc -x cu b.cpp -o 1.o", "b.cpp"),
                      database_entry("nvcc -x cu b.cpp -o 2.o", "b.cpp")}),
            Strings{"nvcc /p/b.cpp"});
}

TEST(CompileDatabase, ArgumentsAreNotSplitAndPathsStartFromTheDirectory) {
  const auto [units, wrapped] = parse_compile_database(
      R"([{"directory": "b", "file": "../k.cu", "arguments": ["nvcc", "-Ia b"]},)" +
          database_entry("cd x; cd ../sub && nvcc -Ic k.cu") + "]",
      "/p/db.json");
  EXPECT_EQ(units.at(0).path, "/p/k.cu");
  EXPECT_EQ(units.at(0).flags.at(0).value, "/p/b/a b");
  EXPECT_EQ(units.at(1).flags.at(0).value, "/p/sub/c");
}

TEST(CompileDatabase, BytesOfANameAreKeptWhateverTheirEncoding) {
  const auto [units, wrapped] = parse_compile_database(
      "[" + database_entry("nvcc -DA=é\\u00e9\x80\xFF", "caf\xE9.cu") + "]", "/p/db.json");
  EXPECT_EQ(units.at(0).path, "/p/caf\xE9.cu");
  EXPECT_EQ(units.at(0).flags.at(0).value, "A=éé\x80\xFF");
}

TEST(CompileDatabase, LanguageMayStandInAResponseFile) {
  const TempFolder folder;
  write_file(folder / "cu.rsp", "-x cu -DA");
  write_file(folder / "host.rsp", "-DA");
  const auto entry = [&](const char* compiler, const char* flags, const char* file) {
    return database_entry(fmt::format("{}{}", compiler, folder / flags), file);
  };
  EXPECT_EQ(
      units_in({entry("nvcc -optf ", "cu.rsp", "a.cpp"), entry("nvcc -optf ", "host.rsp", "b.cpp"),
                entry("clang++ @", "not_built.modmap", "c.cpp")}),
      Strings{"nvcc /p/a.cpp -DA"});
}

TEST(CompileDatabase, DamageIsRefusedWithItsPlace) {
  for (const auto& [text, problem] :
       std::map<std::string, std::string>{{"{}", "not a list"},
                                          {R"([{"file": "k.cu"}])", "entry 1"},
                                          {"[" + database_entry("") + "]", "is empty"},
                                          {"[\n{", "line 2"},
                                          {std::string(99, '['), "64 deep"}}) {
    EXPECT_THAT([&] { parse_compile_database(text, "/p/db.json"); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(problem)));
  }
}

TEST(CompileDatabase, CommandThatHidesItsCompileIsNotTakenForOneWithNoFlags) {
  const auto problem_of = [](const char* command) {
    return parse_compile_database("[" + database_entry(command) + "]", "/p/db.json")
        .units.at(0)
        .problem;
  };
  EXPECT_THAT(problem_of("sh build.sh"), testing::HasSubstr("flags are unknown"));
  EXPECT_THAT(problem_of("make -s k.o"), testing::HasSubstr("flags are unknown"));
  EXPECT_EQ(problem_of("wrapper k.cu"), "");
}

TEST(CompileDatabase, NeitherAVariableForPtxasNorALaterLanguageIsMisread) {
  EXPECT_EQ(units_in({database_entry("env PTXAS_FLAGS=-O0 nvcc -c k.cu"),
                      database_entry("clang++ -x cuda -c b.cpp -x none", "b.cpp")}),
            Strings({"nvcc /p/k.cu -Xptxas=-O0", "clang /p/b.cpp"}));
}

TEST(Inputs, WhatADatabaseLeavesOpenIsListed) {
  const TempFolder folder;
  write_file(folder / "compile_commands.json",
             fmt::format("[{},{}]", database_entry("nvcc $(cat flags) -c k.cu"),
                         database_entry("nvcc_wrapper -c b.cpp", "b.cpp")));
  const auto limits = read_inputs({folder.path()}).not_checked;
  ASSERT_EQ(limits.size(), 2);
  EXPECT_THAT(limits[0].text(), testing::HasSubstr("`$(cat flags)`"));
  EXPECT_THAT(limits[1].text(), testing::HasSubstr("/b.cpp"));
}

TEST(Inputs, SourceOfAGivenFolderThatTheDatabaseLacksIsListed) {
  const TempFolder folder;
  write_file(folder / "src/k.cu", "");
  write_file(folder / "src/new.cu", "");
  write_file(folder / "db.json",
             "[" + database_entry("nvcc k.cu", (folder / "src/k.cu").native()) + "]");
  const auto limits = read_inputs({folder / "db.json", folder / "src"}).not_checked;
  ASSERT_EQ(limits.size(), 1);
  EXPECT_THAT(limits[0].text(), testing::ContainsRegex("^1 source .*new.cu"));
}

TEST(Inputs, EntryThatCannotBeUsedFailsAlone) {
  const TempFolder folder;
  write_file(
      folder / "compile_commands.json",
      fmt::format("\xEF\xBB\xBF[{},\r\n{}]", database_entry("nvcc -optf gone.rsp a.cu", "a.cu"),
                  database_entry("nvcc k.cu")));
  const auto inputs = read_inputs({folder.path()});
  ASSERT_EQ(std::pair(inputs.units.size(), inputs.failures.size()), std::pair(1UL, 1UL));
  EXPECT_EQ(inputs.units[0].path, "/p/k.cu");
  EXPECT_THAT(inputs.failures[0].message, testing::HasSubstr("gone.rsp"));
}

TEST(Inputs, FolderIsSearchedOnceWithoutHiddenAndBuildFolders) {
  const TempFolder folder;
  for (const auto* name :
       {"a/k.cu", "a/k.cuh", ".git/x.cu", "b/CMakeCache.txt", "b/x.cu", "m/meson-private/x.cu"}) {
    write_file(folder / name, "");
  }
  fs::create_symlink(folder.path(), folder / "a/loop");
  const auto units = read_inputs({folder.path(), folder / "a/k.cu"}).units;
  ASSERT_EQ(units.size(), 1U);
  EXPECT_EQ(units[0].path, folder / "a/k.cu");
}

}  // namespace
}  // namespace twinptx::workspace
