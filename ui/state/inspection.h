// One run as it is being looked at: the step, the maps in view, and what is selected and pointed at.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "gpu/debugger/queries/probe.h"
#include "ui/state/map_subject.h"
#include "ui/state/playback.h"
#include "ui/state/query.h"
#include "ui/state/thread_stepping.h"

namespace stridescope::ui {

inline bool worth_showing(const StepSummary& step) { return step.kind != StepKind::other; }

struct Pointing {
  Pick pick;
  std::optional<SourceLine> line;  // The maps then show this line's accesses alone.

  friend bool operator==(const Pointing&, const Pointing&) = default;
};

class Inspection {
 public:
  explicit Inspection(Asker& asker) : asker_(&asker) {}

  // After another run of the same input, the step, the buffer and the selection stay where they can.
  void show(std::shared_ptr<const Run> run);
  void clear();
  // Once a frame, before anything is drawn: asks for what is missing, and takes up what has come.
  void update();
  // Stops the playback and whatever else is being worked out.
  void give_up();
  // While veiled, the maps show shapes but nothing of what the step did.
  void set_veiled(bool veiled) { veiled_ = veiled; }
  [[nodiscard]] bool veiled() const { return veiled_; }
  // Goes to the step and the element that another is at, where the two runs are alike.
  void keep_up_with(const Inspection& other);

  [[nodiscard]] Asker& asker() const { return *asker_; }
  [[nodiscard]] const Moment& moment() const { return moment_; }
  [[nodiscard]] const Run* run() const { return moment_.run.get(); }
  // Null unless the step is a launch.
  [[nodiscard]] const LaunchSummary* launch() const;
  // That of the step, or else the nearest before it, or else the first. Into Run::launches.
  [[nodiscard]] std::optional<size_t> nearest_launch() const;
  void go_to_step(size_t step);
  // Steps of mere bookkeeping are passed over.
  void move_step(int direction);

  [[nodiscard]] const Buffer* chosen_buffer() const;
  void choose_buffer(BufferId buffer);
  [[nodiscard]] const std::vector<MapSubject>& subjects() const { return subjects_; }
  [[nodiscard]] const MapSubject* subject_for(Target target) const;
  // Those of the launch that have a shape of their own.
  [[nodiscard]] std::vector<ArgumentView> views_in(const Buffer& buffer) const;
  // Whether they are drawn by themselves. Left to itself, it keeps what strays from them in sight.
  [[nodiscard]] bool shows_own_shapes(const Buffer& buffer) const;
  // Whether all are, of the maps in sight. Nothing where none has a view.
  [[nodiscard]] std::optional<bool> own_shapes_shown() const;
  [[nodiscard]] SectionChoice& section_of(const std::string& pointer) { return sections_[pointer]; }
  // The error of this step that is about it; null if there is none.
  [[nodiscard]] const Finding* finding_in(const MapSubject& subject) const;
  [[nodiscard]] bool knows_what_was_meant() const;
  [[nodiscard]] bool shows_meant() const {
    return view_.shows_meant && view_.colouring < Colouring::value && !veiled_ &&
           !playback_.accesses_done() && !pointing_.line;
  }
  // Whether its volume is drawn so as to be seen through, or would be if that were wished.
  [[nodiscard]] bool sees_into(const MapSubject& subject, bool wished) const {
    return wished && view_.view == View::volume && subject.view.extent.z > 1 &&
           finding_in(subject) != nullptr;
  }
  // The step whose pointers are drawn in place of the maps: the user's wish, or that of a finding about them.
  [[nodiscard]] std::optional<size_t> diagram_step() const;
  void show_host(bool shown);
  void choose_phase(std::optional<uint32_t> phase) { phase_ = phase; }
  [[nodiscard]] std::optional<uint32_t> phase() const { return phase_; }

  void select(const Pick& pick);
  // Goes to its step, and selects its first thread and element.
  void select_finding(size_t index);
  [[nodiscard]] Pick pick_of(const Finding& finding) const;
  [[nodiscard]] const Pick& selection() const { return selection_; }
  // The one picked, or else the one that the picked thread leads to.
  [[nodiscard]] std::optional<Piece> selected_piece() const {
    return !selection_.piece && selected_ ? selected_->piece : selection_.piece;
  }
  [[nodiscard]] std::optional<size_t> selected_finding() const { return finding_; }
  // Null while nothing is selected, or until the answer has come.
  [[nodiscard]] const Probe* selected() const { return selected_.get(); }

  // Holds for the next frame only.
  void point_at(const Pointing& pointing) { next_pointing_ = pointing; }
  [[nodiscard]] const Pointing& pointing() const { return pointing_; }
  // The line pointed at, unless it would take too long to single out its accesses.
  [[nodiscard]] std::optional<SourceLine> singled_out_line() const;
  [[nodiscard]] bool pointing_changed() const { return next_pointing_ != pointing_; }
  [[nodiscard]] const Probe* hovered() const { return hovered_.get(); }

  [[nodiscard]] Playback& playback() { return playback_; }
  [[nodiscard]] const Playback& playback() const { return playback_; }
  // Of the selected thread. With none, the launch's first is selected.
  void start_stepping(std::optional<Finding> finding = std::nullopt);
  [[nodiscard]] ThreadStepping& stepping() { return stepping_; }
  [[nodiscard]] const ThreadStepping& stepping() const { return stepping_; }
  [[nodiscard]] ViewSettings& view() { return view_; }
  [[nodiscard]] const ViewSettings& view() const { return view_; }

 private:
  using ProbeQuery = Query<std::pair<Pick, int64_t>, Probe>;

  [[nodiscard]] std::vector<BufferId> buffers_of_step() const;
  void update_subjects();
  void add_subjects_of(const Buffer& buffer);
  void add_host_end();
  void show_pointers_of(const Finding& finding);
  void add_shared_subjects(const LaunchSummary& launch);
  void update_playback();
  void choose_buffer_of_step();
  std::shared_ptr<const Probe> probe(ProbeQuery& query, const Pick& pick, ProbeDepth depth);

  Asker* asker_;
  Moment moment_;
  mutable Moment launch_of_;
  mutable std::shared_ptr<const LaunchSummary> launch_;  // Keeps what launch() points to.
  BufferId chosen_ = no_buffer;
  std::vector<MapSubject> subjects_;
  std::map<std::string, SectionChoice> sections_;
  int64_t shared_block_ = 0;
  std::optional<uint32_t> phase_;
  Pick selection_;
  std::optional<size_t> finding_;
  std::optional<size_t> pointer_step_;
  Pointing pointing_;
  Pointing next_pointing_;
  Playback playback_;
  ThreadStepping stepping_;
  ViewSettings view_;
  bool veiled_ = false;

  std::shared_ptr<const Probe> selected_;
  std::shared_ptr<const Probe> hovered_;
  ProbeQuery selected_query_;
  ProbeQuery hovered_query_;
  Query<bool, std::optional<Buffer>> host_end_query_;
  Query<bool, LaunchOutline> outline_query_;
  Query<size_t, AccessLog> log_query_;
  std::map<int32_t, Query<int64_t, SharedLayout>> shared_queries_;
};

}  // namespace stridescope::ui
