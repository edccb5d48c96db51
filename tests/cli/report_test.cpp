// Saved reports, shards, and the HTML page in a browser.
#include <unistd.h>

#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const fs::path kept_report = project_root / "tests/fixtures/report_schema_1.json";

// The published schema allows keys that it does not know. This copy finds those that it lacks.
void forbid_other_keys(Json& schema) {
  if (schema.contains("properties")) {
    schema["additionalProperties"] = false;
  }
  for (auto& part : schema) {
    if (part.is_object()) {
      forbid_other_keys(part);
    }
  }
}

void write_ptx_files(const Workspace& work) {
  for (const auto* name : {"a", "b", "c"}) {
    work.write(fmt::format("{}.ptx", name), ptx_source(name));
  }
}

Run run_shard(const Workspace& work, Strings arguments, int index, int count) {
  append(arguments, {"a.ptx", "b.ptx", "c.ptx", "--shard", fmt::format("{}/{}", index, count),
                     "--out", fmt::format("json={}.json", index)});
  return work.run(arguments);
}

TEST(Reports, RealOnesFollowThePublishedSchema) {
  if (!is_file("/usr/bin/jsonschema")) {
    GTEST_SKIP() << "python3-jsonschema is missing; run scripts/setup --tests";
  }
  const Workspace work;
  work.write("k.cu", indexed_source);
  auto schema = Json::parse(read_file(project_root / "docs/report.schema.json"));
  forbid_other_keys(schema);
  work.write("schema.json", schema.dump());
  work.write("1.json", work.report({"compare", "k.cu", "missing.cu", "--listings"}).report.dump());
  work.write("2.json", work.report({"diff", "k.cu"}).report.dump());
  work.write("3.json", work.report({"report", kept_report}).report.dump());
  work.tool({"/usr/bin/jsonschema", "-i", "1.json", "-i", "2.json", "-i", "3.json", "schema.json"});
}

TEST(Reports, SavedOneRendersAsTheRunDid) {
  Workspace work;
  work.write(".git/HEAD", "");
  work.write("src/k.cu", indexed_source);
  const auto render = [&](Strings arguments, std::string_view folder) {
    for (const auto* format : {"json", "html", "markdown", "sarif", "junit"}) {
      append(arguments, {"--out", fmt::format("{0}={1}/{0}", format, work.path() / folder)});
    }
    return work.run(arguments, arguments[0] == "report" ? "." : "src");
  };
  work.environment["GITHUB_ACTIONS"] = "true";
  const auto first = render({"compare", "k.cu"}, "first");
  const auto again = render({"report", "first/json"}, "again");
  EXPECT_THAT(again, EndsWithStatus(1));
  EXPECT_EQ(again.out, first.out);
  EXPECT_TRUE(work.read_all("again") == work.read_all("first"));
  EXPECT_THAT(first.out, HasSubstr("\n::error file=src/k.cu,line=3,"));
  EXPECT_THAT(work.read("first/sarif"), HasSubstr(R"("uri": "src/k.cu")"));
}

TEST(Reports, ListingsComeOnlyWhenAskedFor) {
  const Workspace work;
  work.write("k.cu", indexed_source);
  EXPECT_EQ(work.report({"compare", "k.cu"}).report["listings"], Json::array());
  const auto report = work.report({"compare", "k.cu", "--listings"}).report;
  ASSERT_EQ(report["listings"].size(), 2);
  EXPECT_EQ(report["excerpts"][0]["lines"][2], "  int bins[64] = {};");
  for (const auto& listing : report["listings"]) {
    for (const auto* level : {"ptx", work.machine_has("nvdisasm") ? "sass" : "ptx"}) {
      EXPECT_THAT(listing[level]["locations"].dump(), HasSubstr(R"({"file":"k.cu","line":4})"));
    }
  }
}

TEST(Reports, FileThatIsNoReportFailsAndHidesNoOther) {
  const Workspace work;
  work.write("cut.json", read_file(kept_report).substr(0, 500));
  const auto run = work.report({"report", "cut.json", kept_report, "gone.json"});
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.err, AllOf(HasSubstr("cut.json: not a readable report"), HasSubstr("gone.json")));
  EXPECT_EQ(run.report["kernels"].size(), 2);
}

TEST(Shards, TogetherAreTheWholeRun) {
  const Workspace work;
  write_ptx_files(work);
  for (int index = 1; index <= 4; ++index) {
    EXPECT_THAT(run_shard(work, {"compare"}, index, 4), EndsWithStatus(0));
  }
  EXPECT_EQ(Json::parse(work.read("2.json"))["kernels"].size(), 1);
  EXPECT_EQ(work.report({"report", "4.json", "2.json", "3.json", "1.json"}).report,
            work.report({"compare", "a.ptx", "b.ptx", "c.ptx"}).report);
  const auto partial = work.run({"report", "1.json", "2.json", "3.json"});
  EXPECT_THAT(partial, EndsWithStatus(2));
  EXPECT_THAT(partial.err, HasSubstr("shard 4 of 4 is missing"));
  EXPECT_THAT(run_shard(work, {"compare"}, 0, 4), EndsWithStatus(2));
  EXPECT_THAT(run_shard(work, {"compare"}, 5, 4), EndsWithStatus(2));
}

TEST(Shards, TogetherKnowWhatMetNothingAndWhetherTheyAreOfOneCommit) {
  const Workspace work;
  work.write("a.ptx", ptx_source("a"));
  work.write("b.ptx", ptx_source("b"));
  const auto merged = [&](std::string_view options, std::string_view between = "") {
    return work.shell(
        fmt::format("$0 compare {0} --shard 1/2 --out json=1.json >log; {1}\n"
                    "$0 compare {0} --shard 2/2 --out json=2.json >log\n"
                    "$0 report 1.json 2.json",
                    options, between));
  };
  const auto budget_for = [&](std::string_view kernel) {
    work.write(
        "twinptx.toml",
        fmt::format("sources = ['a.ptx', 'b.ptx']\n[[budget]]\nkernel = '{}'\nregisters = 99",
                    kernel));
  };
  budget_for("c");
  const auto misspelt = merged("");
  EXPECT_THAT(misspelt, EndsWithStatus(1));
  EXPECT_THAT(misspelt.out, HasSubstr("no kernel matches this budget"));
  budget_for("b");
  EXPECT_THAT(merged(""), EndsWithStatus(0));
  EXPECT_THAT(merged("--kernel a --kernel b"), EndsWithStatus(0));
  EXPECT_THAT(merged("--kernel a --kernel c"), EndsWithStatus(2));
  const std::string commit =
      "git -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m next";
  ASSERT_THAT(work.shell("git init -q && " + commit), EndsWithStatus(0));
  EXPECT_THAT(merged(""), EndsWithStatus(0));
  EXPECT_THAT(merged("", commit).err, HasSubstr("different commits"));
}

TEST(Shards, LeaveEachOthersGoldensAlone) {
  const Workspace work;
  work.write("src/a.cu", clean_source);
  work.write("src/b.cu", indexed_source);
  ASSERT_THAT(work.run({"check", "src", "--with", "nvcc", "--update"}), EndsWithStatus(0));
  const auto goldens = work.read_all("ptx-golden");
  EXPECT_THAT(work.run({"check", "src", "--with", "nvcc", "--shard", "1/2"}), EndsWithStatus(0));
  EXPECT_THAT(work.run({"check", "src", "--with", "nvcc", "--shard", "2/2", "--update"}),
              EndsWithStatus(0));
  EXPECT_EQ(work.read_all("ptx-golden"), goldens);
}

class HtmlPage : public testing::Test {
 protected:
  void SetUp() override {
    if (run_process({{"sh", "-c", "command -v chromium"}}).status != 0) {
      GTEST_SKIP() << "chromium is missing; run scripts/setup --browser";
    }
  }

  // Opens the report's page, and runs a function of page_checks.js in it.
  std::string verdict_of(const std::string& checks, const std::string& report) {
    work_.write("report.json", report);
    const auto page = work_.run({"report", "report.json", "--out", "html=-"}).out;
    work_.write("page.html",
                fmt::format("{}<script>{}runChecks({});</script>", page,
                            read_file(project_root / "tests/cli/page_checks.js"), checks));
    Strings command{"chromium",
                    "--headless",
                    "--disable-gpu",
                    "--no-first-run",
                    "--disable-sync",
                    "--disable-background-networking",
                    "--disable-component-update",
                    "--virtual-time-budget=20000",
                    "--dump-dom",
                    fmt::format("--user-data-dir={}", work_.path() / "profile"),
                    fmt::format("file://{}", work_.path() / "page.html")};
    if (geteuid() == 0) {
      command.emplace_back("--no-sandbox");
    }
    const auto outcome = run_process({command});
    return contains(outcome.out, "<output>")
               ? std::string(before(after(outcome.out, "<output>"), "</output>"))
               : outcome.err;
  }

 private:
  Workspace work_;
};

TEST_F(HtmlPage, ShowsAndNavigatesTheReport) {
  EXPECT_EQ(verdict_of("checkViews", read_file(kept_report)), "passed");
}

TEST_F(HtmlPage, UsersTextStaysText) {
  auto report = read_file(kept_report);
  for (const auto* text : {"walk", "k.cu", "clang", "a[i] = 1;", "sums", "it does not compile"}) {
    report = replace_all(report, text, fmt::format("{}</script><!--<img src=x>", text));
  }
  EXPECT_EQ(verdict_of("checkText", report), "passed");
}

}  // namespace
}  // namespace twinptx::test
