#include "results/record.h"

#include <gmock/gmock.h>

#include "results/scalars.h"
#include "support/error.h"
#include "support/text.h"

namespace twinptx {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Format version 1 as it was released. Later versions of twinptx must go on reading it.
class VersionOneResults : public testing::Test {
 protected:
  VersionOneResults() {
    write_file(folder / "run.json", R"({"schema": 1, "variant": "old", "compiler": "nvcc",
        "version": "13.0.88", "backend": "gpu", "status": "passed", "cases": 1})");
    write_file(case_file, R"({"schema": 1, "name": "add", "test": "twinptx.add",
        "location": {"file": "a.cu", "line": 3}, "status": "passed", "reason": "",
        "uses_recorder": true, "approximations": [], "failures": [],
        "inputs": [{"type": "bytes12", "elements": 5, "digest": "00ff",
                    "location": {"file": "a.cu", "line": 4}}],
        "outputs": [{"name": "y", "type": "uint8x2", "elements": 2,
                     "location": {"file": "a.cu", "line": 6},
                     "tolerance": {"bitwise": false, "ulps": 1, "absolute": 0, "relative": 0}}]})");
    write_file(array_file, array);
  }

  void expect_refusal(const fs::path& file, std::string_view from, std::string_view to,
                      const std::string& message) {
    const auto original = read_file(file);
    write_file(file, replace_all(original, from, to));
    EXPECT_THAT([&] { OutputFile(read_run(folder.path()).cases.at(0), 0); },
                ThrowsMessage<Error>(HasSubstr(message)));
    write_file(file, original);
  }

  TempFolder folder;
  fs::path case_file = folder / "cases/0/case.json";
  fs::path array_file = folder / "cases/0/0.npy";
  // What numpy.save writes for [[97, 98], [99, 100]] as uint8.
  std::string array =
      std::string("\x93NUMPY\x01\x00\x76\x00", 10) +
      fmt::format("{:117}\nabcd", "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2), }");
};

TEST_F(VersionOneResults, AreRead) {
  const auto run = read_run(folder.path());
  EXPECT_EQ(run.variant, "old");
  const auto& record = run.cases.at(0);
  EXPECT_EQ(element_bytes(record.inputs.at(0).type), 12);
  EXPECT_EQ(record.outputs.at(0).tolerance.ulps, 1);
  EXPECT_EQ(record.outputs.at(0).location, (Location{"a.cu", 6}));
  EXPECT_EQ(OutputFile(record, 0).bytes(), "abcd");
}

TEST_F(VersionOneResults, AreWrittenAlikeEvenWithNamesThatAreNotUtf8) {
  auto record = read_run(folder.path()).cases.at(0);
  record.outputs[0].name = "caf\xe9";
  fs::remove_all(record.folder);
  write_output(record, 0, "abcd");
  write_case(record);
  EXPECT_EQ(read_file(array_file), array);
  EXPECT_EQ(read_run(folder.path()).cases.at(0).outputs.at(0).name, "caf\uFFFD");
}

TEST_F(VersionOneResults, MayHoldBracketsInTheirText) {
  const auto name = "\\\"" + std::string(100, '[');
  write_file(case_file, replace_all(read_file(case_file), "twinptx.add", name));
  EXPECT_EQ(read_run(folder.path()).cases.at(0).test, name.substr(1));
}

TEST_F(VersionOneResults, AreRefusedWhenDamaged) {
  expect_refusal(folder / "run.json", R"("schema": 1)", R"("schema": 2)", "format version 2");
  expect_refusal(folder / "run.json", R"("cases": 1)", R"("cases": -1)", "cases/1/case.json");
  expect_refusal(folder / "run.json", R"("schema": 1)", R"("schema": 1.5)", "format version 1.5");
  for (const std::string count : {"1.5", "1e30", "99999999999999999999"}) {
    expect_refusal(folder / "run.json", R"("cases": 1)", R"("cases": )" + count, "must be number");
  }
  expect_refusal(case_file, "[]", std::string(100'000, '['), "32 deep");
  expect_refusal(case_file, "[]", std::string(3'000'000, ','), "3000000 values");
  expect_refusal(case_file, "]}", "", "case.json");
  expect_refusal(case_file, "passed", "fine", "\"fine\" is not a status");
  expect_refusal(case_file, "bytes12", "bytes0", "not an element type");
  expect_refusal(case_file, R"("ulps": 1)", R"("ulps": -1)", "not negative");
  expect_refusal(array_file, "abcd", "abc", "truncated or damaged");
  expect_refusal(array_file, "abcd", "abcdef", "truncated or damaged");
  expect_refusal(array_file, "|u1", "|i1", "truncated or damaged");
  expect_refusal(array_file, array, "", "truncated or damaged");
  fs::resize_file(case_file, 500 << 20);
  EXPECT_THAT([&] { read_run(folder.path()); }, ThrowsMessage<Error>(HasSubstr("limit of 32 MiB")));
}

}  // namespace
}  // namespace twinptx
