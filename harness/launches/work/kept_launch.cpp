#include "launches/work/kept_launch.h"

#include <charconv>

#include "launches/verdict/launch_words.h"
#include "support/error.h"

namespace twinptx::launches {
namespace {

std::string argument_word(const SearchSpace& space, const KernelLaunch& launch, std::size_t at) {
  const auto& field = space.fields()[at];
  const auto& argument = launch.arguments[at];
  if (is_real(field.kind)) {
    return fmt::format("{}={}", field.name, argument.real);
  }
  if (field.kind != DeclaredKind::pointer) {
    return fmt::format("{}={}", field.name, argument.integer);
  }
  if (argument.region == no_region) {
    return field.name + "=null";
  }
  const auto& region = launch.regions[argument.region].name;
  return region == field.name ? region
                              : fmt::format("{}={}+{}", field.name, region, argument.integer);
}

// The name of a variable may hold blanks.
std::string region_key(const std::string& name) { return replace_all(name, " ", "_"); }

std::string contents_word(const Region& region) {
  const auto& [order, least, most, low, high] = region.contents;
  return fmt::format("{}={}..{}/{}..{}{}", region_key(region.name), least, most, low, high,
                     order == IntegerOrder::ascending ? "/ascending" : "");
}

template <class Number>
Number kept_number(std::string_view text) {
  Number number{};
  const auto* const end = std::to_address(text.end());
  if (const auto read = std::from_chars(text.data(), end, number);
      read.ptr != end || read.ec != std::errc{}) {
    throw Error("its launch is damaged at \"{:.40}\"", text);
  }
  return number;
}

// A pointer with no value has an empty one.
using Words = std::vector<std::pair<std::string, std::string_view>>;

Words words_of(std::string_view part) {
  Words words;
  for (const auto word : split(trim(part), ' ')) {
    if (!word.empty()) {
      words.emplace_back(before(word, "="), after(word, "="));
    }
  }
  return words;
}

std::optional<std::string_view> value_of(const Words& words, std::string_view name) {
  const auto word = std::ranges::find(words, name, &Words::value_type::first);
  return word == words.end() ? std::nullopt : std::optional(word->second);
}

LaunchShape kept_shape(std::string_view text) {
  LaunchShape shape{};
  for (auto& size : shape) {
    size = kept_number<std::uint32_t>(before(text, ","));
    text = after(text, ",");
  }
  if (volume(shape) == 0) {
    throw Error("its launch is damaged: a size is 0");
  }
  return shape;
}

Contents kept_contents(std::string_view text) {
  const auto integers = before(text, "/");
  const auto reals = before(after(text, "/"), "/");
  const Contents contents{
      text.ends_with("/ascending") ? IntegerOrder::ascending : IntegerOrder::shuffled,
      kept_number<std::int64_t>(before(integers, "..")),
      kept_number<std::int64_t>(after(integers, "..")), kept_number<double>(before(reals, "..")),
      kept_number<double>(after(reals, ".."))};
  if (contents.least > contents.most) {
    throw Error("its launch is damaged at \"{:.40}\"", text);
  }
  return contents;
}

class KeptLaunch {
 public:
  KeptLaunch(std::string_view text, const SearchSpace& space)
      : space_(space),
        shape_(words_of(before(text, ";"))),
        arguments_(words_of(before(after(text, ";"), ";"))),
        contents_(words_of(after(after(text, ";"), ";"))) {
    follow_renaming();
  }

  [[nodiscard]] bool has_same_arguments() const {
    return std::ranges::equal(arguments_, space_.fields(), {}, &Words::value_type::first,
                              &Field::name);
  }

  [[nodiscard]] Draft draft() const {
    const auto block = kept_shape(value_of(shape_, "block").value_or(""));
    const auto& shapes = space_.shapes;
    if (volume(block) > shapes.most_threads ||
        (shapes.has_fixed_blocks && !is_in(block, shapes.blocks))) {
      throw Error("it is launched in other blocks now");
    }
    auto draft = first_draft(space_, block);
    draft.grid = kept_shape(value_of(shape_, "grid").value_or(""));
    draft.cluster = kept_cluster(draft.grid);
    draft.data_seed = kept_number<std::uint64_t>(value_of(shape_, "seed").value_or(""));
    draft.ends_lists = !value_of(shape_, "endless");
    for (std::size_t at = 0; at < space_.fields().size(); ++at) {
      const auto value = value_of(arguments_, space_.fields()[at].name);
      if (value && space_.fields()[at].kind == DeclaredKind::pointer) {
        draft.integers[at] = value->empty() ? 1 : 0;
      }
    }
    return draft;
  }

  void give_maps_to(MapPlan& plan) const {
    for (const auto& slot : space_.subject.signature.tensor_maps) {
      StatedMap map;
      for (const auto key : map_keys) {
        if (const auto value = value_of(shape_, fmt::format("{}.{}", region_key(slot.name), key))) {
          state_map(key, *value, slot.rank, map);
        }
      }
      plan.keep(slot.name, map);
    }
  }

  // What the roles of the arguments would make of them may have changed, so it is overruled.
  [[nodiscard]] KernelLaunch launch(const Draft& draft) const {
    auto launch = make_launch(space_, draft);
    if (const auto shared = value_of(shape_, "shared").value_or("auto"); shared != "auto") {
      launch.shared_bytes = std::min(kept_number<std::uint32_t>(shared), most_shared_bytes);
    }
    for (std::size_t at = 0; at < space_.fields().size(); ++at) {
      if (const auto value = value_of(arguments_, space_.fields()[at].name)) {
        set_argument(space_.fields()[at], *value, launch, launch.arguments[at]);
      }
    }
    for (auto& region : launch.regions) {
      const auto value = value_of(contents_, region_key(region.name));
      region.contents = value ? kept_contents(*value) : Contents{};
    }
    return launch;
  }

 private:
  [[nodiscard]] LaunchShape kept_cluster(const LaunchShape& grid) const {
    const auto& clusters = space_.shapes.clusters;
    const auto text = value_of(shape_, "cluster");
    const auto own = clusters.is_required ? clusters.sizes[0] : single_block;
    const auto cluster = text ? kept_shape(*text) : own;
    if ((clusters.is_required && cluster != own) || in_whole_clusters(grid, cluster) != grid) {
      throw Error("it is launched in other clusters now");
    }
    return cluster;
  }

  static void set_argument(const Field& field, std::string_view value, const KernelLaunch& launch,
                           Argument& argument) {
    const bool was_pointer = value.empty() || value == "null" ||
                             (contains(value, "+") && !contains("0123456789-", value.substr(0, 1)));
    if (was_pointer != (field.kind == DeclaredKind::pointer)) {
      throw Error("its parameter {} is of another type now", field.name);
    }
    if (is_real(field.kind)) {
      argument.real = kept_number<double>(value);
    } else if (!was_pointer) {
      argument.integer = kept_number<std::int64_t>(value);
    } else if (contains(value, "+")) {
      const auto plus = value.rfind('+');
      const auto region = std::ranges::find(launch.regions, value.substr(0, plus), &Region::name);
      if (region == launch.regions.end()) {
        throw Error("its parameter {} is gone", value.substr(0, plus));
      }
      argument = {.integer = kept_number<std::int64_t>(value.substr(plus + 1)),
                  .region = static_cast<int>(region - launch.regions.begin())};
    }
  }

  // A name that is gone stands for the new name in its place.
  void follow_renaming() {
    const auto& fields = space_.fields();
    const auto old = arguments_;
    for (std::size_t at = 0; at < fields.size() && old.size() == fields.size(); ++at) {
      const auto& name = old[at].first;
      if (value_of(old, fields[at].name) || std::ranges::count(fields, name, &Field::name) > 0) {
        continue;
      }
      arguments_[at].first = fields[at].name;
      for (auto& [region, contents] : contents_) {
        if (region.starts_with(name) && (region == name || !is_word(region[name.size()]))) {
          region.replace(0, name.size(), fields[at].name);
        }
      }
    }
  }

  const SearchSpace& space_;
  Words shape_;
  Words arguments_;
  Words contents_;
};

}  // namespace

std::string kept_text(const SearchSpace& space, const Trial& trial, bool is_clean) {
  const auto& launch = trial.launch;
  Strings words{fmt::format(
      "grid={} block={} shared={} seed={}", join(launch.grid, ","), join(launch.block, ","),
      launch.shared_bytes ? std::to_string(*launch.shared_bytes) : "auto", trial.draft.data_seed)};
  if (launch.cluster != single_block) {
    words.push_back("cluster=" + join(launch.cluster, ","));
  }
  for (const auto& map : launch.maps) {
    for (const auto& word : map_words(map)) {
      words.push_back(region_key(word));
    }
  }
  if (!trial.draft.ends_lists) {
    words.emplace_back("endless");
  }
  if (!is_clean) {
    words.emplace_back("racy");
  }
  words.emplace_back(";");
  for (std::size_t at = 0; at < launch.arguments.size(); ++at) {
    words.push_back(argument_word(space, launch, at));
  }
  words.emplace_back(";");
  for (const auto& region : launch.regions) {
    if (region.contents != Contents{}) {
      words.push_back(contents_word(region));
    }
  }
  return join(words, " ");
}

bool was_clean(std::string_view kept) { return !value_of(words_of(before(kept, ";")), "racy"); }

Replay replay(std::string_view kept, Subject& subject, SearchSpace& space, std::size_t side,
              std::uint64_t most_steps) {
  constexpr int most_lessons = 12;
  const KeptLaunch words(kept, space);
  words.give_maps_to(space.maps);
  Trial trial{words.draft()};
  trial.runs.resize(subject.sides.size());
  for (int lesson = 0; lesson < most_lessons; ++lesson) {
    trial.launch = words.launch(trial.draft);
    trial.runs[side] =
        subject.sides[side].run(trial.launch, {.most_steps = most_steps, .keeps_writes = false});
    if (!space.learn(trial.launch, trial.run(side))) {
      break;
    }
  }
  if (fails_by_guess(trial.run(side), trial.launch)) {
    throw Error("its tensor maps or its cluster size suit it no more");
  }
  return {std::move(trial), words.has_same_arguments()};
}

}  // namespace twinptx::launches
