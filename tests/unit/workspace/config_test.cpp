#include "workspace/config.h"

#include <gmock/gmock.h>

#include "support/error.h"

namespace twinptx::workspace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Config, PathsAreRelativeToItAndFlagsMayBeOneString) {
  const auto config = parse_config(
      "sources = 'src'\r\nflags = '-DA \"-DB=1 2\"'\r\n[variant_flags]\r\nclang = ['-O2']",
      "/p/twinptx.toml");
  EXPECT_THAT(config.sources, ElementsAre("/p/src"));
  EXPECT_THAT(config.flags, ElementsAre("-DA", "-DB=1 2"));
  EXPECT_THAT(config.variant_flags.at("clang"), ElementsAre("-O2"));
}

TEST(Config, LetterAtTheStartOfAContinuedLineIsNoWhiteSpace) {
  for (const std::string letter : {"é", "Ж", "ぁ", "ﻻ"}) {
    const auto text = "flags = \"\"\"-DA=\\\n  " + letter + R"(""")";
    EXPECT_THAT(parse_config(text, "/p/twinptx.toml").flags, ElementsAre("-DA=" + letter));
  }
}

TEST(Config, EveryMistakeNamesItsLine) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"\narch = [", "toml:2: "},
           {"\n[[!waiver]]", "toml:2: "},
           {"\nété = 1", "toml:2: "},
           {"\n\narchs = 'sm_90'", "toml:3: unknown key `archs`"},
           {"[rules]\nlocal-memry = 'off'", "toml:2: unknown rule"},
           {"[rules]\nfp64 = 'loud'", "toml:2: a severity is"},
           {"\n[[waiver]]\nrule = 'fp64'", "toml:2: a waiver needs a reason"},
           {"[[expect]]\nrule = 'fp64'", "toml:1: an expectation needs a kernel"},
           {"[[budget]]\nregisters = -1", "toml:2: registers must be"},
           {"[[budget]]\nregister = 1", "toml:2: unknown key"},
           {"[[budget]]\ncompiler = 'clnag'", "toml:1: `clnag` names no compiler"},
           {"waiver = 3", "toml:1: a table was expected"}}) {
    const auto parse = [input = text] { parse_config(input, "/p/twinptx.toml"); };
    EXPECT_THAT(parse, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace twinptx::workspace
