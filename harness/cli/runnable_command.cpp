// `twinptx runnable` takes the arguments of a `compare`, and prints those of the `crosscheck` that
// goes with it, each ended by a zero byte. It prints none if there is nothing to run.
#include "cli/commands.h"
#include "cli/terminal.h"
#include "commands/runnable.h"

namespace twinptx::cli {
namespace {

struct CompareArguments {
  Strings inputs;
  Strings build_options;  // as they were written
};

// "--with=x" gives "--with", and "-j2" gives "-j".
std::string option_name(const std::string& word) {
  return word.starts_with("--") ? std::string(before(word, "=")) : word.substr(0, 2);
}

CompareArguments split_arguments(const Strings& words) {
  Invocation unused;
  CLI::App compare;
  declare_compare(compare, unused);
  CLI::App building;
  add_build_options(building, unused);

  CompareArguments arguments;
  for (auto word = words.begin(); word != words.end();) {
    if (*word == "--") {
      append(arguments.build_options, {word, words.end()});
      break;
    }
    if (!word->starts_with('-')) {
      arguments.inputs.push_back(*word++);
      continue;
    }
    if (is_path_with_dash(*word)) {
      arguments.inputs.push_back("./" + *word++);
      continue;
    }
    const auto name = option_name(*word);
    const auto* option = compare.get_option_no_throw(name);
    const bool value_follows = option != nullptr && option->get_items_expected_max() > 0 &&
                               name == *word && word + 1 != words.end();
    const auto end = word + (value_follows ? 2 : 1);
    // Results come from the GPU that is there, whatever --arch the code was compared for.
    if (building.get_option_no_throw(name) != nullptr && name != "--arch") {
      append(arguments.build_options, {word, end});
    }
    word = end;
  }
  return arguments;
}

}  // namespace

int run_runnable(const Strings& words) {
  const auto [inputs, build_options] = split_arguments(words);
  const auto [arguments, notes] = commands::find_runnable(inputs);
  for (const auto& note : notes) {
    print(stderr, note + "\n");
  }
  // With no input, both commands take the config's sources.
  if (arguments.empty() && !inputs.empty()) {
    return status_clean;
  }
  Strings command{"crosscheck"};
  append(command, arguments);
  append(command, build_options);
  for (const auto& word : command) {
    print(stdout, word + '\0');
  }
  return status_clean;
}

}  // namespace twinptx::cli
