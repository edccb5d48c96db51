// Reports against their schema, and the HTML page in a browser.
#include <unistd.h>

#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

const fs::path kept_report = project_root / "tests/fixtures/report_schema_1.json";

// The published schema allows keys that it does not know. This copy finds those that it lacks.
void forbid_other_keys(Json& schema) {
  if (schema.contains("properties") && !schema.contains("additionalProperties")) {
    schema["additionalProperties"] = false;
  }
  for (auto& part : schema) {
    if (part.is_object()) {
      forbid_other_keys(part);
    }
  }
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

TEST_F(HtmlPage, AFindingShowsItsPatchAsText) {
  auto saved = Json::parse(read_file(kept_report));
  const auto& finding = saved["findings"][0];
  auto fix =
      Json::parse(R"({"title": "unroll", "evidence": "frame 192 to 0", "patches": [{"file": "k.cu",
    "hunks": [{"old_start": 3, "new_start": 3, "lines": [" int a;\n", "-old\n", "+<img src=x>\n"]}]}]})");
  fix["rule"] = finding["rule"];
  fix["cures"] = {finding};
  saved["fixes"] = {fix};
  EXPECT_EQ(verdict_of("checkPatch", saved.dump()), "passed");
}

TEST_F(HtmlPage, UsersTextStaysText) {
  auto saved = Json::parse(read_file(kept_report));
  saved["launches"] = Json::parse(R"([{"kernel": "walk", "source": "k.cu", "verdict": "equal",
    "arguments": ["sums=1"], "unreached": [{"file": "k.cu", "line": 4, "last_line": 5}]}])");
  auto report = saved.dump();
  for (const auto* text : {"walk", "k.cu", "clang", "a[i] = 1;", "sums", "it does not compile"}) {
    report = replace_all(report, text, fmt::format("{}</script><!--<img src=x>", text));
  }
  EXPECT_EQ(verdict_of("checkText", report), "passed");
}

}  // namespace
}  // namespace twinptx::test
