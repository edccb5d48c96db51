// JSON as this module reads and writes it, and the conversions that several of its files need.
#pragma once

#include <nlohmann/json.hpp>

#include "model/counts.h"
#include "model/enum_names.h"
#include "model/location.h"
#include "results/journal.h"
#include "support/error.h"
#include "support/json_shape.h"

namespace twinptx {

using Json = nlohmann::json;

template <class Enum>
void to_json(Json& json, const OpenEnum<Enum>& value) {
  json = name_of(value);
}

template <class Enum>
void from_json(const Json& json, OpenEnum<Enum>& value) {
  value = OpenEnum<Enum>::from_name(json.get<std::string>());
}

template <NamedEnum Enum>
Enum known_value(const Json& name, std::string_view noun) {
  const auto value = parse_name<Enum>(name.get<std::string>());
  if (!value) {
    throw Error("{} is not a {}", name.dump(), noun);
  }
  return *value;
}

// By name, so that a damaged file cannot give a value that the enumeration lacks.
inline void to_json(Json& json, Severity severity) { json = name_of(severity); }

inline void from_json(const Json& json, Severity& severity) {
  severity = known_value<Severity>(json, "severity");
}

inline void to_json(Json& json, const LaunchCounts& launch) { json = counts_text(launch); }

inline void from_json(const Json& json, LaunchCounts& launch) {
  launch = parse_counts(json.get_ref<const std::string&>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CountedWork, variant, launches, counts, results,
                                   has_defined_results, obstacle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Related, location, label)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, rule, severity, kernel, variant, location, variables,
                                   related, cause, message, details, hint, library, accepted,
                                   rests_on_guess, is_regression)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ThreadOrdinal, thread, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostFrame, file, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodeToolPaths, nvdisasm, assembler_names, assembler_folders)

// Names and messages are the user's bytes, which need not be UTF-8.
inline std::string json_lines(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json parse_json_text(std::string_view text, const JsonLimits& limits = {});

// Throws for a file past the limits of docs/cases.md, before memory is spent on it.
Json parse_json_file(const fs::path& path);

// Returns what `convert` makes of the file. Whatever goes wrong is an Error that names it.
template <class Convert>
auto read_json(const fs::path& path, const char* hint, Convert convert) {
  try {
    return convert(parse_json_file(path));
  } catch (const std::exception& error) {
    throw Error("cannot use {}: {:.300}", path, error.what()).hint(hint);
  }
}

// For the files that live only as long as one command.
inline constexpr const char* scratch_hint =
    "does the program, or another, write to TMPDIR's files?";

template <class T>
T read_scratch(const fs::path& path) {
  return read_json(path, scratch_hint, [](const Json& json) { return json.get<T>(); });
}

}  // namespace twinptx
