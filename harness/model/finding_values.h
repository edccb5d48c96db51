// What a finding is about, as data. Each kind of finding is a plain struct in model/findings/, with
// a function beside it that puts it into words:
//
//   struct OutlinedCall {
//     std::string function;
//   };
//   Sentences describe(const OutlinedCall& call);
//
// One that also needs the members that all findings have takes `const Finding&` after its values.
#pragma once

#include <any>
#include <cassert>
#include <concepts>
#include <string>
#include <utility>
#include <vector>

namespace twinptx {

struct Finding;

struct Sentences {
  std::string message;
  std::vector<std::string> details;  // further lines of the message
  std::string hint;
};

template <class Values>
concept DescribedAlone = requires(const Values& values) {
  { describe(values) } -> std::same_as<Sentences>;
};

template <class Values>
concept DescribedWithFinding = requires(const Values& values, const Finding& finding) {
  { describe(values, finding) } -> std::same_as<Sentences>;
};

template <class Values>
concept Described =
    std::is_aggregate_v<Values> && (DescribedAlone<Values> || DescribedWithFinding<Values>);

// Holds one such struct, or nothing.
class FindingValues {
 public:
  FindingValues() = default;

  template <Described Values>
  FindingValues(Values values) : values_(std::move(values)), describe_(&describe_as<Values>) {}

  [[nodiscard]] bool empty() const { return !values_.has_value(); }

  // Null unless it holds that kind.
  template <class Values>
  [[nodiscard]] const Values* get_if() const {
    return std::any_cast<Values>(&values_);
  }
  template <class Values>
  [[nodiscard]] Values* get_if() {
    return std::any_cast<Values>(&values_);
  }

  [[nodiscard]] Sentences sentences(const Finding& finding) const {
    assert(!empty());
    return describe_(values_, finding);
  }

 private:
  template <class Values>
  static Sentences describe_as(const std::any& held, const Finding& finding) {
    const auto& values = *std::any_cast<Values>(&held);
    if constexpr (DescribedWithFinding<Values>) {
      return describe(values, finding);
    } else {
      return describe(values);
    }
  }

  std::any values_;
  Sentences (*describe_)(const std::any&, const Finding&) = nullptr;
};

}  // namespace twinptx
