// Something that a run left unchecked, and which does not change its status.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/case_result.h"

namespace twinptx {

class Limit {
 public:
  enum class Kind : std::uint8_t {
    other,
    facts_only,    // no rule ran
    other_shards,  // the rest of the job, which merging makes good
    of_case,       // says why a case has no verdict
  };

  // Of the kind `other`. The text reads on from "not checked: ".
  Limit(std::string text) : text_(std::move(text)) {}
  Limit(const char* text) : text_(text) {}

  static Limit facts_only();
  static Limit other_shards(int index, int count);
  // `what` reads on from "case NAME ".
  static Limit of_case(const std::string& name, std::string_view what);

  // A stored report keeps only the text, from which this gets the kind back.
  static Limit from_stored(std::string text, const std::vector<CaseResult>& cases);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool is_of_case(const std::string& name) const {
    return kind_ == Kind::of_case && case_name_ == name;
  }

  bool operator==(const Limit& other) const { return text_ == other.text_; }

 private:
  Limit(Kind kind, std::string text) : text_(std::move(text)), kind_(kind) {}

  std::string text_;
  Kind kind_ = Kind::other;
  std::string case_name_;
};

using Limits = std::vector<Limit>;

}  // namespace twinptx
