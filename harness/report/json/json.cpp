#include "report/json/json.h"

#include <nlohmann/json.hpp>

#include <utility>

#include "report/json/json_keys.h"
#include "support/error.h"
#include "support/json_shape.h"
#include "support/text.h"

namespace twinptx::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

// Source lines need not be UTF-8.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

class JsonWriter {
 public:
  template <class T>
  static Json write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return name_of(value);
    } else if constexpr (std::is_aggregate_v<T>) {
      JsonWriter writer;
      keys(writer, value);
      return std::move(writer).finish();
    } else {
      return value;
    }
  }
  template <class Enum>
  static Json write(const OpenEnum<Enum>& value) {
    return name_of(value);
  }
  static Json write(const Limit& limit) { return limit.text(); }
  static Json write(char mark) { return std::string(1, mark); }
  template <class T>
  static Json write(const std::optional<T>& value) {
    if (!value) {
      return nullptr;
    }
    return write(*value);
  }
  template <class T>
  static Json write(const std::vector<T>& items) {
    auto list = Json::array();
    for (const auto& item : items) {
      list.push_back(write(item));
    }
    return list;
  }
  static Json write(const LaunchShape& shape) { return shape; }
  static Json write(const TextsByName& texts) {
    JsonWriter writer;
    for (const auto& [name, text] : texts) {
      writer.add(name, text);
    }
    return std::move(writer).finish();
  }
  static Json write(const AccessCounts& counts) {
    std::vector<AccessRow> rows;
    for (const auto& [access, count] : counts) {
      const auto* kind = access.is_store ? "store" : "load";
      rows.push_back({std::string(name_of(access.space)), kind, access.bits, count});
    }
    return write(rows);
  }

  // An ordered object copies its members as it grows, so it starts large enough for any.
  explicit JsonWriter(std::string_view left_out = "") : left_out_(left_out) { object_.reserve(32); }

  JsonWriter& key(const char* name, const auto& value) {
    if (name != left_out_) {
      add(name, write(value));
    }
    return *this;
  }
  JsonWriter& required(const char* name, const auto& value) { return key(name, value); }
  template <class T>
  JsonWriter& nullable(const char* name, const T& value) {
    if (value == T{}) {
      return add(name, nullptr);
    }
    return add(name, write(value));
  }
  JsonWriter& unless_zero(const char* name, std::int64_t value) {
    return value == 0 ? *this : add(name, value);
  }
  JsonWriter& spread(const std::optional<Counts>& counts) {
    for (const auto& [name, member, is_work] : count_table) {
      if (is_work) {
        add(name, counts ? Json((*counts).*member) : Json(nullptr));
      }
    }
    return *this;
  }
  JsonWriter& keyed(const char* name, const auto& items) {
    JsonWriter by_variant;
    for (const auto& item : items) {
      by_variant.add(item.variant, write(item));
    }
    return add(name, std::move(by_variant).finish());
  }

  Json finish() && { return std::move(object_); }

 private:
  [[gnu::noinline]] JsonWriter& add(std::string_view name, Json value) {
    object_.emplace_back(name, std::move(value));
    return *this;
  }

  std::string_view left_out_;
  Json::object_t object_;
};

Json report_json(const Report& report, std::string_view left_out) {
  JsonWriter writer(left_out);
  keys(writer.key("schema", schema_version), report);
  return std::move(writer).finish();
}

// One value of a report, and the way to it, for errors.
class JsonReader {
 public:
  explicit JsonReader(const Json& json, const JsonReader* parent = nullptr,
                      std::string_view name = "", std::size_t index = 0)
      : json_(json), parent_(parent), name_(name), index_(index) {}

  const JsonReader& key(const char* name, auto& value) const {
    if (const auto* found = find(name)) {
      JsonReader(*found, this, name).read(value);
    }
    return *this;
  }
  const JsonReader& required(const char* name, auto& value) const {
    JsonReader(json_, this, name).expect(find(name) != nullptr, "there");
    return key(name, value);
  }
  const JsonReader& nullable(const char* name, auto& value) const { return key(name, value); }
  const JsonReader& unless_zero(const char* name, auto& value) const { return key(name, value); }
  const JsonReader& spread(std::optional<Counts>& counts) const {
    for (const auto& count : count_table) {
      if (find(count.name.data()) != nullptr) {
        auto& known = counts ? *counts : counts.emplace();
        key(count.name.data(), known.*count.member);
      }
    }
    return *this;
  }
  const JsonReader& keyed(const char* name, auto& items) const {
    const auto* found = find(name);
    const JsonReader all(found != nullptr ? *found : json_, this, name);
    all.expect(found != nullptr && found->is_object() && !found->empty(), "an object of variants");
    for (const auto& [variant, json] : all.members()) {
      JsonReader(json, &all, variant).read(items.emplace_back());
      items.back().variant = variant;
    }
    return *this;
  }

  template <class T>
  void read(T& value) const {
    if constexpr (std::is_enum_v<T>) {
      const auto known = parse_name<T>(text());
      if (!known) {
        throw Error("{} is not a known name: `{}`", path(), text())
            .hint("if a later version of twinptx wrote it, use that one");
      }
      value = *known;
    } else if constexpr (std::is_integral_v<T>) {
      expect(fits_in<T>(), "an integer of this size");
      value = json_.get<T>();
    } else {
      keys(*this, value);
    }
  }
  void read(std::string& value) const { value = text(); }
  template <class Enum>
  void read(OpenEnum<Enum>& value) const {
    value = OpenEnum<Enum>::from_name(text());
  }
  void read(char& mark) const {
    expect(is_one_of(text(), {" ", "+", "-"}), "a space, + or -");
    mark = text()[0];
  }
  void read(bool& value) const {
    expect(json_.is_boolean(), "true or false");
    value = json_.get<bool>();
  }
  void read(double& value) const {
    expect(json_.is_number(), "a number");
    value = json_.get<double>();
  }
  template <class T>
  void read(std::optional<T>& value) const {
    read(value.emplace());
  }
  template <class T>
  void read(std::vector<T>& items) const {
    expect(json_.is_array(), "a list");
    items.resize(json_.size());
    for (std::size_t at = 0; at < items.size(); ++at) {
      JsonReader(json_[at], this, "", at).read(items[at]);
    }
  }
  void read(LaunchShape& shape) const {
    std::vector<std::uint32_t> sizes;
    read(sizes);
    expect(sizes.size() == shape.size(), "a list of three sizes");
    std::ranges::copy(sizes, shape.begin());
  }
  void read(Limits& limits) const {
    Strings texts;
    read(texts);
    limits.assign(texts.begin(), texts.end());
  }
  // With a space or a kind of a later version, the counts are unknown here.
  void read(std::optional<AccessCounts>& counts) const {
    std::vector<AccessRow> rows;
    read(rows);
    AccessCounts known;
    for (const auto& row : rows) {
      const auto space = parse_name<Space>(row.space);
      if (!space || !is_one_of(row.kind, {"load", "store"})) {
        return;
      }
      known[{*space, row.kind == "store", row.bits}] = row.count;
    }
    counts = std::move(known);
  }
  void read(TextsByName& texts) const {
    for (const auto& [name, json] : members()) {
      JsonReader(json, this, name).read(texts[name]);
    }
  }

 private:
  [[gnu::noinline]] void expect(bool holds, std::string_view what) const {
    if (!holds) {
      throw Error("{} is not {}", parent_ == nullptr ? "it" : path(), what);
    }
  }
  template <class Integer>
  [[nodiscard]] bool fits_in() const {
    if (json_.is_number_unsigned()) {
      return std::in_range<Integer>(json_.get<std::uint64_t>());
    }
    return json_.is_number_integer() && std::in_range<Integer>(json_.get<std::int64_t>());
  }
  [[nodiscard]] std::string path() const {
    if (parent_ == nullptr) {
      return "";
    }
    if (name_.empty()) {
      return fmt::format("{}[{}]", parent_->path(), index_);
    }
    return fmt::format("{}.{}", parent_->path(), name_);
  }
  [[nodiscard]] const std::string& text() const {
    expect(json_.is_string(), "a string");
    return json_.get_ref<const std::string&>();
  }
  [[nodiscard]] const Json::object_t& members() const {
    expect(json_.is_object(), "an object");
    return json_.get_ref<const Json::object_t&>();
  }
  // Null stands for a key that is not there.
  [[gnu::noinline]] const Json* find(std::string_view name) const {
    for (const auto& [key, json] : members()) {
      if (key == name && !json.is_null()) {
        return &json;
      }
    }
    return nullptr;
  }

  const Json& json_;
  const JsonReader* parent_;
  std::string_view name_;
  std::size_t index_;
};

Json parse_json(std::string_view text) {
  check_json_shape(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw Error("it is not JSON: {}", before(after(error.what(), "] "), "; last read"));
  }
}

// Schema 1 has no keys for these kinds, only the words that were made of them.
void recognise_kinds(Report& report) {
  for (auto& finding : report.findings) {
    finding.accepted_by = stored_accepted_by(finding.accepted);
    for (auto& related : finding.related) {
      related.declarations = stored_declarations(related.label);
    }
  }
  for (auto& failure : report.failures) {
    failure.kind = stored_failure_kind(failure.message);
  }
  for (auto& limit : report.not_checked) {
    limit = Limit::from_stored(limit.text(), report.cases);
  }
}

}  // namespace

std::string to_json(const Report& report) { return dump(report_json(report, ""), 1) + "\n"; }

Report from_json(std::string_view text) {
  const auto json = parse_json(text);
  const JsonReader reader(json);
  int schema = 0;
  reader.required("schema", schema);
  if (schema != schema_version) {
    throw Error("its schema is {}, and this twinptx reads {}", schema, schema_version)
        .hint("use the version of twinptx that wrote it");
  }
  Report report;
  reader.read(report);
  recognise_kinds(report);
  if (const auto& shard = report.shard;
      shard && (shard->index < 1 || shard->index > shard->count)) {
    throw Error("there is no shard {} of {}", shard->index, shard->count);
  }
  return report;
}

std::string packed_json_less_listings(const Report& report) {
  return dump(report_json(report, "listings"), -1);
}

std::string packed_json(const KernelCode& listing) { return dump(JsonWriter::write(listing), -1); }

std::string packed_json(const TextsByName& texts) { return dump(JsonWriter::write(texts), -1); }

std::string valid_utf8(std::string_view text) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  if (is_ascii) {
    return std::string(text);
  }
  return parse_json(dump(text, -1)).get<std::string>();
}

}  // namespace twinptx::report
