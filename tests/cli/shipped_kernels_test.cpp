// The project's own gate, and the hazards in kernels/ as a test of the rules.
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

// "// Blamed: RULE VARIABLE..." stands above the line that a finding must name.
std::map<std::tuple<std::string, int, std::string>, Strings> blame_marks(const std::string& file) {
  std::map<std::tuple<std::string, int, std::string>, Strings> marks;
  const auto text = read_file(project_root / file);
  const auto lines = split_lines(text);
  const auto mark_at = [&](std::size_t at) { return after(lines[at], "// Blamed: "); };
  for (std::size_t at = 0; at < lines.size(); ++at) {
    auto target = at;
    while (!mark_at(target).empty()) {
      ++target;
    }
    if (const auto words = split(mark_at(at), ' '); target > at) {
      marks[{file, static_cast<int>(target) + 1, std::string(words[0])}].assign(words.begin() + 1,
                                                                                words.end());
    }
  }
  return marks;
}

void expect_blame_as_marked(const Json& finding, const Run& run) {
  const auto marks = blame_marks(finding["source"]);
  auto same = Json::object();
  for (const auto* key : {"kernel", "rule", "variant", "arch"}) {
    same[key] = finding[key];
  }
  for (const auto& candidate : run.findings(same)) {
    if (const auto mark = marks.find({candidate["file"], candidate["line"], candidate["rule"]});
        mark != marks.end()) {
      EXPECT_THAT(candidate["variables"].get<Strings>(), IsSupersetOf(mark->second)) << candidate;
      return;
    }
  }
  ADD_FAILURE() << "no such finding is on a marked line: " << finding;
}

// A fixed twin has no error, and not the finding of the specimen whose name it shares.
void expect_twin_is_clean(const Json& specimen, const Run& run) {
  const auto twin = replace_all(specimen["kernel"].get<std::string>(), "_bad", "_fixed");
  for (const auto& finding : twin == specimen["kernel"].get<std::string>()
                                 ? Json::array()
                                 : run.findings({{"kernel", twin}})) {
    EXPECT_TRUE(finding["severity"] == "note" ||
                (finding["rule"] != specimen["rule"] && finding["severity"] != "error"))
        << finding;
  }
}

bool is_counted_symptom(const Json& finding) {
  const auto rule = finding["rule"].get<std::string>();
  return is_one_of(rule,
                   {"uncoalesced-access", "atomic-contention", "divergence", "lost-unrolling"}) &&
         !finding["group"].get<std::string>().starts_with(rule);
}

void expect_hazards_are_explained(const Strings& variants) {
  Strings arguments{"compare", "kernels/hazards"};
  append(arguments, variants);
  const auto run = Workspace().report(arguments, project_root);
  ASSERT_THAT(run, EndsWithStatus(0));
  const auto expected = run.findings({{"accepted", "expected"}});
  ASSERT_THAT(expected, Not(IsEmpty()));
  for (const auto& finding : expected) {
    // A symptom is accepted with its cause, and the faults of a launch have tests of their own.
    const bool is_of_launch = contains(finding["details"].dump(), "invented launch");
    if (finding["rule"] != "slowdown" && !is_counted_symptom(finding) && !is_of_launch) {
      expect_blame_as_marked(finding, run);
    }
    expect_twin_is_clean(finding, run);
  }
  EXPECT_THAT(run.findings({{"source", "kernels/hazards/benign.cu"}, {"severity", "warning"}}),
              IsEmpty());
}

// One test, so that the second run finds the first one's compiles in the cache.
TEST(ShippedKernels, PassTheirGoldensAndShowTheirHazards) {
  const Workspace work;
  const auto run = work.run({"check"}, project_root);
  EXPECT_THAT(run, EndsWithStatus(0));
  // The cases of several sources are built and run side by side.
  EXPECT_THAT(run.out, Not(testing::HasSubstr("so others are invented")));
  if (!contains(run.out, "nearest version")) {
    EXPECT_THAT(work.run({"check", "--exact"}, project_root), EndsWithStatus(0));
  }
  expect_hazards_are_explained({});
}

// Status 0 means that every expected finding was there, and no other error.
Run run_specimens(const std::string& file, const std::string& clang) {
  return Workspace().report({"crosscheck", "kernels/hazards/" + file, "--on", "cpu", "--with",
                             "nvcc", "--with", clang, "--arg", "--gtest_also_run_disabled_tests"},
                            project_root);
}

TEST(ShippedKernels, RacesAreCaughtAndTheirTwinsAreClean) {
  const auto run = run_specimens("races.cu", "clang");
  EXPECT_THAT(run, EndsWithStatus(0));
  EXPECT_THAT(run.findings({{"rule", "data-race"}, {"accepted", "expected"}}),
              testing::SizeIs(testing::Ge(4)));
}

TEST(ShippedKernels, FaultsOfPtxasAreBlamedOnIt) {
  const auto run = run_specimens("ptxas_faults.cu", "clang");
  EXPECT_THAT(run, EndsWithStatus(0));
  EXPECT_THAT(run.findings({{"cause", "ptxas-fault"}, {"accepted", "expected"}}),
              testing::SizeIs(10));
}

TEST(ShippedKernels, ShowTheirHazardsUnderClang19And23) {
  if (const Workspace work; !work.machine_has("clang-19") || !work.machine_has("clang-23")) {
    GTEST_SKIP() << "these compilers come with scripts/setup --matrix";
  }
  expect_hazards_are_explained(
      {"--with", "nvcc", "--with", "clang-19", "--with", "clang-23", "--arch", "sm_90"});
  const auto run = run_specimens("miscompiles.cu", "clang-19");
  EXPECT_THAT(run, EndsWithStatus(0));
  EXPECT_THAT(run.findings({{"rule", "result-mismatch"}, {"accepted", "expected"}}),
              testing::SizeIs(2));
}

}  // namespace
}  // namespace twinptx::test
