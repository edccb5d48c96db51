// A reduction under way: the smallest form so far that shows the fault, and the test of any other.
#pragma once

#include "experiments/reduce/fault.h"
#include "experiments/reduce/screen.h"

namespace twinptx::experiments::reduce {

// Gets a line of progress. It is called from several threads, one at a time.
using Say = std::function<void(std::string_view)>;

// The source is written into a folder that lasts as long as this.
class WrittenSpecimen {
 public:
  WrittenSpecimen(const Fault& fault, const Specimen& specimen);
  [[nodiscard]] const Unit& unit() const { return unit_; }
  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }

 private:
  TempFolder folder_;
  Unit unit_;
};

// Throws if a variant does not build.
std::optional<Sighting> sight(const Fault& fault, const Specimen& specimen, Likeness likeness,
                              const Workspace& workspace);

class Reduction {
 public:
  // `first` is taken to show the fault. Candidates are built with a cache of their own.
  Reduction(Fault fault, Specimen first, Sighting sighting, const Workspace& workspace, Say say);

  [[nodiscard]] const Fault& fault() const { return fault_; }
  [[nodiscard]] const Specimen& best() const { return best_; }
  [[nodiscard]] const Sighting& sighting() const { return sighting_; }
  [[nodiscard]] const Workspace& workspace() const { return workspace_; }
  // For a thread of its own.
  [[nodiscard]] Workspace new_workspace(int jobs) const;
  // How long it has last taken to confirm a candidate.
  [[nodiscard]] Clock::duration time_of_test() const { return time_of_test_; }
  void say(std::string_view line) const { say_(line); }

  // From now on candidates must be as free of warnings as the best is.
  void renew_screen();
  void ask_for_names(bool is_wanted) { fault_.wants_names = is_wanted; }
  void drop_screen() { screen_.reset(); }
  [[nodiscard]] bool passes_screen(const Specimen& specimen) const {
    return !screen_ || screen_->admits(specimen, workspace_);
  }

  // Any thread may call it, with a workspace of its own.
  [[nodiscard]] std::optional<Sighting> test(const Specimen& specimen,
                                             const Workspace& workspace) const;
  // Makes it the best if it shows the fault.
  bool offer(Specimen specimen);
  void accept(Specimen specimen, Sighting sighting);

 private:
  Fault fault_;
  Specimen best_;
  Sighting sighting_;
  Say say_;
  TempFolder cache_;
  Workspace workspace_;
  std::optional<Screen> screen_;
  Clock::duration time_of_test_{};
};

// Drops as many of `count` things as `try_dropping` agrees to, in few calls. That gets the first
// and the end of a range, none of which has been dropped yet.
void drop_by_halves(std::size_t count, Clock::time_point deadline,
                    const std::function<bool(std::size_t, std::size_t)>& try_dropping);

// "12 lines".
std::string size_text(const Specimen& specimen);

}  // namespace twinptx::experiments::reduce
