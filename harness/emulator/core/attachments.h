// Where listeners keep what they know about one buffer or one block. It is found without a search,
// and it ends with its owner.
#pragma once

#include <array>
#include <memory>
#include <utility>

namespace twinptx::emulator {

class Attachment {
 public:
  Attachment() = default;
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  virtual ~Attachment() = default;
};

// T derives from Attachment, and has a constant `place` that no other kind on that owner has.
class Attachments {
 public:
  // Null if there is none.
  template <class T>
  [[nodiscard]] T* find() const {
    return static_cast<T*>(std::get<T::place>(places_).get());
  }

  // Replaces any that was there.
  template <class T, class... Arguments>
  T& add(Arguments&&... arguments) {
    std::get<T::place>(places_) = std::make_unique<T>(std::forward<Arguments>(arguments)...);
    return *find<T>();
  }

  template <class T>
  void remove() {
    std::get<T::place>(places_).reset();
  }

 private:
  std::array<std::unique_ptr<Attachment>, 3> places_;
};

}  // namespace twinptx::emulator
