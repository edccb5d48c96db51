// Numbers values in the order in which they first appear.
#pragma once

#include <map>
#include <vector>

namespace twinptx {

template <class T>
class Interner {
 public:
  int operator()(const T& value) {
    const auto [entry, added] = ids_.try_emplace(value, size());
    if (added) {
      values_.push_back(value);
    }
    return entry->second;
  }
  [[nodiscard]] int size() const { return static_cast<int>(values_.size()); }
  [[nodiscard]] const std::vector<T>& values() const { return values_; }

 private:
  std::map<T, int> ids_;
  std::vector<T> values_;
};

}  // namespace twinptx
