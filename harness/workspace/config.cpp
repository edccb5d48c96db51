#include "workspace/config.h"

#include <algorithm>

#include "model/stated_launch.h"
#include "support/error.h"
#include "support/shell_words.h"
#include "support/suggest.h"
#include "toolchain/flags/architectures.h"
#include "workspace/toml_library.h"

namespace twinptx::workspace {
namespace {

// Reads the keys of one table, and refuses those that nobody asked for.
class TableReader {
 public:
  TableReader(const toml::node& node, const fs::path& file) : node_(node), file_(file) {
    if (!node.is_table()) {
      throw problem(node, "a table was expected here");
    }
  }

  [[nodiscard]] Error problem(const toml::node& node, std::string_view text) const {
    return Error("{}:{}: {}", shown_path(file_), node.source().begin.line, text);
  }
  [[nodiscard]] Error problem(std::string_view text) const { return problem(node_, text); }
  [[nodiscard]] int line() const { return static_cast<int>(node_.source().begin.line); }

  const toml::node* take(const std::string& key) {
    known_.push_back(key);
    return node_.as_table()->get(key);
  }

  [[nodiscard]] Strings keys() const {
    Strings keys;
    for (const auto& [key, value] : *node_.as_table()) {
      keys.emplace_back(key.str());
    }
    return keys;
  }

  std::string text(const std::string& key) {
    const auto* node = take(key);
    if (node == nullptr) {
      return "";
    }
    if (!node->is_string()) {
      throw problem(*node, key + " must be a string");
    }
    return node->as_string()->get();
  }

  // A string, or a list of them.
  Strings texts(const std::string& key) {
    const auto* node = take(key);
    if (node == nullptr) {
      return {};
    }
    if (node->is_string()) {
      return {text(key)};
    }
    if (!node->is_array() || !std::ranges::all_of(*node->as_array(), &toml::node::is_string)) {
      throw problem(*node, key + " must be a string or a list of strings");
    }
    Strings items;
    for (const auto& item : *node->as_array()) {
      items.push_back(item.as_string()->get());
    }
    return items;
  }

  // A command line, or a list of its words.
  Strings words(const std::string& key) {
    const auto* node = take(key);
    if (node != nullptr && node->is_string()) {
      return split_command(text(key));
    }
    return texts(key);
  }

  // Above 1.
  std::optional<double> ratio(const std::string& key) {
    const auto* node = take(key);
    if (node == nullptr) {
      return std::nullopt;
    }
    if (const auto value = node->value<double>(); node->is_number() && value > 1) {
      return value;
    }
    throw problem(*node, key + " must be a ratio above 1, such as 1.2");
  }

  std::optional<std::int64_t> number(const std::string& key) {
    const auto* node = take(key);
    if (node == nullptr) {
      return std::nullopt;
    }
    if (!node->is_integer() || node->as_integer()->get() < 0) {
      throw problem(*node, key + " must be a whole number, 0 or more");
    }
    return node->as_integer()->get();
  }

  std::optional<bool> truth(const std::string& key) {
    const auto* node = take(key);
    if (node == nullptr) {
      return std::nullopt;
    }
    if (!node->is_boolean()) {
      throw problem(*node, key + " must be true or false");
    }
    return node->as_boolean()->get();
  }

  fs::path path(const std::string& key) {
    const auto name = text(key);
    if (name.empty()) {
      return {};
    }
    return (file_.parent_path() / name).lexically_normal();
  }

  // Reads [key], or each [[key]].
  template <class Read>
  void tables(const std::string& key, const Read& read) {
    const auto visit = [&](const toml::node& node) {
      TableReader table(node, file_);
      read(table);
      table.finish();
    };
    if (const auto* node = take(key); node != nullptr && node->is_array()) {
      std::ranges::for_each(*node->as_array(), visit);
    } else if (node != nullptr) {
      visit(*node);
    }
  }

  void finish() const {
    for (const auto& [key, value] : *node_.as_table()) {
      if (!is_in(key.str(), known_)) {
        throw problem(value, fmt::format("unknown key `{}`", key.str()))
            .hint(suggest_choice(key.str(), known_));
      }
    }
  }

 private:
  const toml::node& node_;
  const fs::path& file_;
  Strings known_;
};

Rule require_rule(const std::string& id, const toml::node& node, const TableReader& table) {
  const auto rule = parse_rule(id);
  if (!rule) {
    throw table.problem(node, fmt::format("unknown rule `{}`", id))
        .hint(suggest_choice(id, rule_ids()));
  }
  return *rule;
}

Rule read_rule(TableReader& table) {
  const auto* node = table.take("rule");
  if (node == nullptr) {
    throw table.problem("this entry needs a rule");
  }
  return require_rule(table.text("rule"), *node, table);
}

Selector read_selector(TableReader& table) {
  return {table.texts("kernel"),
          table.texts("source"),
          table.texts("variant"),
          table.texts("compiler"),
          toolchain::real_architectures(table.texts("arch")),
          table.line()};
}

void check_compilers(const Strings& globs, const TableReader& table) {
  try {
    require_known_compilers(globs);
  } catch (const Error& error) {
    throw table.problem(error.what()).hint(error.hint());
  }
}

Waiver read_waiver(TableReader& table) {
  Waiver waiver{read_selector(table), read_rule(table), table.text("reason")};
  if (trim(waiver.reason).empty()) {
    throw table.problem("a waiver needs a reason");
  }
  // As when the last name has come off a list. That must not widen the waiver to every kernel.
  for (const auto* key : {"kernel", "source", "variant", "compiler", "arch"}) {
    if (table.take(key) != nullptr && join(table.texts(key), "").empty()) {
      waiver.selector.kernels = {""};
    }
  }
  return waiver;
}

Expectation read_expectation(TableReader& table) {
  Expectation expectation{read_selector(table), read_rule(table), table.text("reason"),
                          table.texts("against")};
  if (expectation.selector.kernels.empty()) {
    throw table.problem("an expectation needs a kernel");
  }
  check_compilers(expectation.selector.compilers, table);
  check_compilers(expectation.against, table);
  return expectation;
}

Budget read_budget(TableReader& table) {
  Budget budget{read_selector(table)};
  check_compilers(budget.selector.compilers, table);
  for (const auto fact : facts_in_budgets()) {
    if (const auto limit = table.number(std::string(name_of(fact)))) {
      budget.limits.emplace_back(fact, *limit);
    }
  }
  std::ranges::sort(budget.limits, {}, [](const auto& limit) { return name_of(limit.first); });
  table.finish();
  if (budget.limits.empty()) {
    throw table.problem("a budget needs a limit, such as registers = 64");
  }
  return budget;
}

// A list is the sizes of a grid or a block. Empty for what no launch takes.
std::string launch_value_text(const toml::node& node) {
  if (const auto* list = node.as_array()) {
    Strings items;
    std::ranges::transform(*list, std::back_inserter(items), launch_value_text);
    return join(items, ",");
  }
  if (node.is_boolean()) {
    return node.as_boolean()->get() ? "true" : "false";
  }
  if (node.is_integer()) {
    return std::to_string(node.as_integer()->get());
  }
  if (node.is_floating_point()) {
    return fmt::format("{}", node.as_floating_point()->get());
  }
  return node.value_or(std::string());
}

// `p.rows = 4` makes a table of `p`, and `"x[n]" = ""` gives a length alone.
void add_launch_words(const std::string& name, const toml::node& node, Strings& words) {
  if (const auto* members = node.as_table()) {
    for (const auto& [key, value] : *members) {
      add_launch_words(
          name == "args" ? std::string(key.str()) : fmt::format("{}.{}", name, key.str()), value,
          words);
    }
    return;
  }
  const auto value = launch_value_text(node);
  words.push_back(value.empty() ? name : fmt::format("{}={}", name, value));
}

LaunchEntry read_launch(TableReader& table) {
  const Selector selector{
      .kernels = table.texts("kernel"), .sources = table.texts("source"), .line = table.line()};
  if (selector.kernels.empty()) {
    throw table.problem("a launch needs a kernel");
  }
  Strings words;
  for (const auto& key : table.keys()) {
    if (key == "args" && table.take(key)->is_string()) {
      words.push_back(table.text(key));
    } else if (key != "kernel" && key != "source") {
      add_launch_words(key, *table.take(key), words);
    }
  }
  const auto text = join(words, " ");
  try {
    parse_stated_launch(text);
  } catch (const Error& error) {
    throw table.problem(error.what()).hint(error.hint());
  }
  return {selector, text};
}

Invention read_invention(TableReader& top) {
  const auto* node = top.take("invent");
  const auto invention =
      node == nullptr ? Invention::rest : parse_name<Invention>(top.text("invent"));
  if (!invention) {
    throw top.problem(*node, "`invent` is rest, all or none");
  }
  return *invention;
}

std::optional<ExecutedCode> read_executed_code(TableReader& top) {
  const auto* node = top.take("code");
  const auto code = parse_name<ExecutedCode>(top.text("code"));
  if (node != nullptr && !code) {
    throw top.problem(*node, "`code` is both, ptx or sass");
  }
  return code;
}

void read_severities(TableReader& table, Config& config) {
  for (const auto& id : table.keys()) {
    const auto rule = require_rule(id, *table.take(id), table);
    const auto severity = parse_name<Severity>(table.text(id));
    config.policy.severities[rule] = severity;
    if (!severity && table.text(id) != "off") {
      throw table.problem(*table.take(id), "a severity is error, warning, note or off");
    }
  }
}

void read_sections(TableReader& top, Config& config) {
  top.tables("variant_flags", [&](TableReader& table) {
    for (const auto& name : table.keys()) {
      config.variant_flags[name] = table.words(name);
    }
  });
  top.tables("out", [&](TableReader& table) {
    for (const auto& format : table.keys()) {
      config.outputs.emplace_back(format, table.path(format));
    }
  });
  top.tables("tools", [&](TableReader& table) { config.nvdisasm = table.path("nvdisasm"); });
  top.tables("rules", [&](TableReader& table) { read_severities(table, config); });
  top.tables("waiver",
             [&](TableReader& table) { config.policy.waivers.push_back(read_waiver(table)); });
  top.tables("expect", [&](TableReader& table) {
    config.policy.expectations.push_back(read_expectation(table));
  });
  top.tables("launch", [&](TableReader& table) { config.launches.push_back(read_launch(table)); });
  top.tables("budget",
             [&](TableReader& table) { config.policy.budgets.push_back(read_budget(table)); });
}

// toml++ 3.3 limits the nesting of values, but recurses without bound on a key like a.b.c.
void require_shallow_keys(std::string_view text, const fs::path& file) {
  constexpr int most_dots = 5000;
  int dots = 0;
  for (const char c : text) {
    if (c == '\n' || c == ',') {
      dots = 0;
    } else if (c == '.') {
      ++dots;
    }
    if (dots > most_dots) {
      throw Error("{}: a key nests more than {} deep", shown_path(file), most_dots);
    }
  }
}

toml::table parse_toml(std::string_view text, const fs::path& file) {
  require_shallow_keys(text, file);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error("{}:{}: {}", shown_path(file), error.source().begin.line, error.description());
  }
}

}  // namespace

Config parse_config(std::string_view text, const fs::path& file) {
  constexpr std::int64_t most_jobs = 4096;
  const auto document = parse_toml(text, file);
  TableReader top(document, file);
  Config config{.file = file,
                .with = top.texts("with"),
                .archs = top.texts("arch"),
                .checked_elsewhere = top.texts("checked_elsewhere"),
                .kernels = top.texts("kernel"),
                .flags = top.words("flags"),
                .golden = top.path("golden"),
                .jobs = static_cast<int>(std::min(top.number("jobs").value_or(0), most_jobs)),
                .tolerance = top.text("tolerance"),
                .loop_limit = static_cast<std::uint64_t>(top.number("loop_limit").value_or(0)),
                .invention = read_invention(top),
                .code = read_executed_code(top),
                .sanitize = top.truth("sanitize"),
                .max_slowdown = top.ratio("max_slowdown").value_or(usual_slowdown_limit)};
  for (const auto& source : top.texts("sources")) {
    config.sources.push_back((config.folder() / source).lexically_normal());
  }
  read_sections(top, config);
  top.finish();
  return config;
}

std::optional<fs::path> find_config(const fs::path& start) {
  for (auto folder = start;; folder = folder.parent_path()) {
    if (is_file(folder / "twinptx.toml")) {
      return folder / "twinptx.toml";
    }
    if (!folder.has_relative_path()) {
      return std::nullopt;
    }
  }
}

}  // namespace twinptx::workspace
