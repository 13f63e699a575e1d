#include "ui/state/inspection.h"

#include <algorithm>
#include <utility>

#include "gpu/debugger/queries/host_end.h"
#include "gpu/debugger/queries/pointer_diagram.h"
#include "gpu/debugger/queries/strays.h"

namespace stridescope::ui {
namespace {

constexpr size_t most_buffers_in_view = 4;
constexpr size_t most_maps_in_view = 6;
// Up to here a launch is outlined unasked, so that the playback bar can say how long it is.
constexpr int64_t eagerly_outlined_accesses = 20'000;

// What has no step of its own, such as a call that was refused, shows at the last one before it.
std::optional<size_t> place_in_timeline(const Run& run, const Finding& finding) {
  std::optional<size_t> step = step_showing(run, finding);
  while (step && !worth_showing(run.steps.at(*step)))
    step = *step > 0 ? std::optional(*step - 1) : std::nullopt;
  return step;
}

size_t most_telling_step(const Run& run) {
  for (const Finding& finding : run.findings) {
    if (finding.severity != Severity::error) continue;
    if (const std::optional<size_t> step = place_in_timeline(run, finding)) return *step;
  }
  if (!run.launches.empty()) return run.launches.front().step;
  const auto last = std::find_if(run.steps.rbegin(), run.steps.rend(), worth_showing);
  return last == run.steps.rend() ? 0 : static_cast<size_t>(run.steps.rend() - last) - 1;
}

bool same_outline(const Run& left, const Run& right) {
  return std::ranges::equal(left.steps, right.steps, {}, &StepSummary::kind, &StepSummary::kind) &&
         std::ranges::equal(left.buffers, right.buffers, {}, &Buffer::name, &Buffer::name);
}

}  // namespace

void Inspection::show(std::shared_ptr<const Run> run) {
  const bool stays = moment_.run && same_outline(*moment_.run, *run);
  const Pick kept = selection_;
  const size_t step = stays ? moment_.step : most_telling_step(*run);
  const bool piece_stays =
      stays && kept.piece && kept.piece->target.is_buffer() &&
      std::ranges::equal(moment_.run->buffers, run->buffers, {}, &Buffer::layout, &Buffer::layout);
  const BufferId chosen = chosen_;
  moment_.run = std::move(run);
  chosen_ = no_buffer;
  selection_ = {};
  go_to_step(step);
  if (stays) chosen_ = chosen;
  if (!moment_.run->findings.empty()) show_pointers_of(moment_.run->findings.front());
  if (piece_stays) selection_.piece = kept.piece;
  // After an edit, stepping goes on in the same thread.
  if (stays && stepping_.active() && can_rerun(launch()) &&
      stepping_.thread() < launch()->record.shape.thread_count())
    selection_ = {.thread = stepping_.thread()};
}

void Inspection::clear() {
  const ViewSettings view = view_;
  *this = Inspection(*asker_);
  view_ = view;
}

const LaunchSummary* Inspection::launch() const {
  if (moment_ != launch_of_) {
    launch_of_ = moment_;
    launch_ = moment_.run ? launch_at(*moment_.run, moment_.step) : nullptr;
  }
  return launch_.get();
}

std::optional<size_t> Inspection::nearest_launch() const {
  if (!moment_.run || run()->launches.empty()) return std::nullopt;
  const StepSummary step = run()->steps[std::min(moment_.step, run()->steps.size() - 1)];
  return step.kind == StepKind::launch ? step.launches_before : std::max<size_t>(step.launches_before, 1) - 1;
}

void Inspection::go_to_step(size_t step) {
  moment_.step = step;
  playback_.stop();
  shared_block_ = 0;
  phase_.reset();
  finding_.reset();
  pointer_step_.reset();
  pointing_ = next_pointing_ = {};
  selected_ = hovered_ = nullptr;
  selection_.thread.reset();
  if (selection_.piece && !selection_.piece->target.is_buffer()) selection_ = {};

  choose_buffer_of_step();
  update_subjects();
}

// The one that a finding blames, or else one that the step writes.
void Inspection::choose_buffer_of_step() {
  const std::vector<BufferId> buffers = buffers_of_step();
  if (!buffers.empty() && std::ranges::find(buffers, chosen_) == buffers.end()) {
    chosen_ = buffers.back();
    for (const BufferUse& use : launch() != nullptr ? launch()->record.buffers : std::vector<BufferUse>()) {
      if (use.written && std::ranges::count(buffers, use.buffer) > 0) chosen_ = use.buffer;
    }
    const auto blamed = std::ranges::find_first_of(run()->findings, buffers, {}, &Finding::buffer_id);
    if (blamed != run()->findings.end()) chosen_ = blamed->buffer_id;
  }
  if (const auto first = std::ranges::find_if(run()->buffers, is_shown);
      chosen_ == no_buffer && first != run()->buffers.end()) {
    chosen_ = first->id;
  }
}

void Inspection::keep_up_with(const Inspection& other) {
  view_ = other.view_;
  const bool alike =
      other.run() != nullptr && other.run()->steps.size() == run()->steps.size() &&
      std::ranges::equal(run()->buffers, other.run()->buffers, {}, &Buffer::name, &Buffer::name);
  if (!alike) return;
  if (moment_.step != other.moment_.step) go_to_step(other.moment_.step);
  const std::optional<Piece> piece = other.selected_piece();
  const bool same_place =
      piece && piece->target.is_buffer() &&
      std::ranges::equal(run()->buffers, other.run()->buffers, {}, &Buffer::layout, &Buffer::layout);
  select({.piece = same_place ? piece : std::nullopt});
  chosen_ = other.chosen_;
}

void Inspection::move_step(int direction) {
  if (!moment_.run) return;
  const auto stride = static_cast<size_t>(direction);
  for (size_t step = moment_.step + stride; step < run()->steps.size(); step += stride) {
    if (!worth_showing(run()->steps[step])) continue;
    go_to_step(step);
    return;
  }
}

const Buffer* Inspection::chosen_buffer() const {
  return moment_.run && chosen_ != no_buffer ? &run()->buffer(chosen_) : nullptr;
}

void Inspection::choose_buffer(BufferId buffer) { chosen_ = buffer; }

const MapSubject* Inspection::subject_for(Target target) const {
  const auto found = std::ranges::find(subjects_, plain_target(target), &MapSubject::target);
  return found == subjects_.end() ? nullptr : &*found;
}

void Inspection::select(const Pick& pick) {
  selection_ = pick;
  finding_.reset();
  if (pick.piece && pick.piece->target.is_buffer()) chosen_ = pick.piece->target.index;
  if (pick.thread && launch() != nullptr)
    shared_block_ = *pick.thread / launch()->record.shape.block_threads();
}

void Inspection::select_finding(size_t index) {
  const Finding& finding = run()->findings.at(index);
  if (const std::optional<size_t> step = place_in_timeline(*run(), finding)) go_to_step(*step);
  if (finding.buffer_id != no_buffer) chosen_ = finding.buffer_id;
  select(pick_of(finding));
  finding_ = index;
  pointer_step_.reset();
  show_pointers_of(finding);
}

Pick Inspection::pick_of(const Finding& finding) const {
  Pick pick;
  const LaunchSummary* shown = launch();
  if (finding.first_thread && shown != nullptr && shown->ran)
    pick.thread = shown->record.shape.id_of(*finding.first_thread);
  if (finding.buffer_id != no_buffer) {
    const Layout& layout = run()->buffer(finding.buffer_id).layout;
    if (finding.offset_bytes && layout.packed_bytes() > 0) {
      pick.piece = {buffer_target(finding.buffer_id),
                    layout.piece(layout.locate(*finding.offset_bytes).element)};
    }
  } else if (shown != nullptr && shown->ran && finding.offset_bytes) {
    const std::vector<SharedArray>& arrays = shown->record.kernel->shared_arrays;
    if (const auto array = std::ranges::find(arrays, finding.buffer, &SharedArray::name);
        array != arrays.end()) {
      const Target target{Space::shared, static_cast<int32_t>(array - arrays.begin())};
      const MapSubject* subject = subject_for(target);
      pick.piece = {target, {*finding.offset_bytes, subject != nullptr ? subject->view.element_bytes : 1}};
    }
  }
  return pick;
}

void Inspection::start_stepping(std::optional<Finding> finding) {
  if (!selection_.thread && !stepping_.thread()) select({.thread = 0});
  playback_.stop();
  stepping_.start(std::move(finding));
}

void Inspection::update() {
  pointing_ = std::exchange(next_pointing_, {});
  if (!moment_.run) return;
  selected_ = probe(selected_query_, selection_, ProbeDepth::full);
  hovered_ = probe(hovered_query_, pointing_.pick, ProbeDepth::glance);
  update_playback();
  const std::optional<ThreadId> found =
      selected_ && selected_->asked == selection_ ? selected_->thread : std::nullopt;
  stepping_.follow(
      *asker_, moment_,
      can_rerun(launch()) && !veiled_ ? (selection_.thread ? selection_.thread : found) : std::nullopt);
  if (launch() != nullptr && selected_ && selected_->thread && selected_->asked == selection_) {
    shared_block_ = *selected_->thread / launch()->record.shape.block_threads();
  }
  if (const auto playing = playback_.current_accesses(); !playing.empty()) {
    shared_block_ = playing.back().thread / launch()->record.shape.block_threads();
  }
  update_subjects();
}

std::shared_ptr<const Probe> Inspection::probe(ProbeQuery& query, const Pick& pick, ProbeDepth depth) {
  if (pick.empty()) return nullptr;
  const int64_t block = pick.piece && pick.piece->target.is_buffer() ? 0 : shared_block_;
  const auto answer =
      query.latest(*asker_, moment_, {pick, block},
                   [moment = moment_, pick, block, depth](Debugger& debugger, RunControl& control) {
                     return run_probe(debugger, moment, pick, block, depth, control);
                   });
  return query.is_about(moment_) ? answer : nullptr;
}

void Inspection::update_playback() {
  const LaunchSummary* shown = launch();
  if (!can_rerun(shown)) return;
  if (access_count(shown->record) <= eagerly_outlined_accesses) playback_.want_outline();
  if (!playback_.wants_outline()) return;
  playback_.use_outline(outline_query_.current(
      *asker_, moment_, true, [moment = moment_](Debugger& debugger, RunControl& control) {
        return outline_launch(debugger, *launch_at(*moment.run, moment.step), control);
      }));
  const std::optional<size_t> stretch = playback_.wanted_stretch();
  if (!stretch) return;
  playback_.use_log(log_query_.current(
      *asker_, moment_, *stretch,
      [step = moment_.step, outline = playback_.outline(), stretch](Debugger& debugger, RunControl& control) {
        return record_stretch(debugger, step, outline, *stretch, control);
      }));
}

void Inspection::give_up() {
  asker_->give_up();
  playback_.stop();
  outline_query_ = {};
  log_query_ = {};
}

std::optional<SourceLine> Inspection::singled_out_line() const {
  return can_sift(launch()) ? pointing_.line : std::nullopt;
}

std::vector<BufferId> Inspection::buffers_of_step() const {
  if (moment_.step >= run()->steps.size()) return {};
  const StepSummary step = run()->steps[moment_.step];
  std::vector<BufferId> buffers{step.source, step.buffer};
  if (const LaunchSummary* shown = launch()) {
    for (const BufferUse& use : shown->record.buffers) buffers.push_back(use.buffer);
    for (const FaultRecord& fault : shown->record.faults) {
      if (fault.target.is_buffer()) buffers.push_back(fault.target.index);
    }
  }
  std::ranges::sort(buffers);
  buffers.erase(std::unique(buffers.begin(), buffers.end()), buffers.end());
  std::erase_if(buffers, [&](BufferId id) { return id == no_buffer || !is_shown(run()->buffer(id)); });
  return buffers;
}

void Inspection::update_subjects() {
  std::vector<BufferId> buffers = buffers_of_step();
  const bool together =
      view_.side_by_side && (chosen_ == no_buffer || std::ranges::find(buffers, chosen_) != buffers.end());
  if (!together) buffers.assign(chosen_ == no_buffer ? 0 : 1, chosen_);
  if (buffers.size() > most_buffers_in_view) {
    buffers.resize(most_buffers_in_view);
    if (std::ranges::find(buffers, chosen_) == buffers.end()) buffers.back() = chosen_;
  }
  subjects_.clear();
  for (const BufferId id : buffers) add_subjects_of(run()->buffer(id));
  if (together && !subjects_.empty()) add_host_end();
  if (together && can_rerun(launch())) add_shared_subjects(*launch());
}

std::vector<ArgumentView> Inspection::views_in(const Buffer& buffer) const {
  std::vector<ArgumentView> found;
  if (launch() == nullptr || std::ranges::count(run()->views, buffer.id, &BufferView::buffer) > 0)
    return found;
  for (const ArgumentView& argument : launch()->views) {
    if (argument.buffer == buffer.id && has_own_shape(argument, buffer) &&
        std::ranges::count(found, argument.view, &ArgumentView::view) == 0)
      found.push_back(argument);
  }
  return found;
}

bool Inspection::shows_own_shapes(const Buffer& buffer) const {
  const auto strays = [&](const Finding& finding) {
    return finding.buffer_id == buffer.id && is_about_addresses(finding.code) &&
           step_showing(*run(), finding) == moment_.step;
  };
  // A region is best known by what lies round it.
  const auto is_region = [&](const ArgumentView& argument) {
    const std::optional<Layout> rows = argument.view.as_rows();
    return rows && argument.view.axes.front().stride_bytes == rows->element_bytes &&
           rows->padding_bytes() > 0 && rows->extent.z == 1 && rows->offset_bytes > 0 &&
           64 * rows->packed_bytes() > buffer.layout.packed_bytes();
  };
  return view_.view != View::addresses &&
         view_.own_shapes.value_or(std::ranges::none_of(run()->findings, strays) &&
                                   std::ranges::none_of(views_in(buffer), is_region));
}

std::optional<bool> Inspection::own_shapes_shown() const {
  std::optional<bool> shown;
  for (const MapSubject& subject : subjects_) {
    if (!subject.lit.empty()) return false;
    if (subject.view.is_section && !subject.shared) shown = true;
  }
  return shown;
}

void Inspection::add_subjects_of(const Buffer& buffer) {
  if (buffer.layout.packed_bytes() == 0) return;
  const MapSubject whole(buffer_target(buffer.id), buffer, veiled_ ? nullptr : launch());
  const std::vector<ArgumentView> views = views_in(buffer);
  if (views.empty() || !shows_own_shapes(buffer)) {
    subjects_.push_back(whole);
    if (!views.empty()) subjects_.back().light_in_place(views);
    return;
  }
  for (size_t part = 0; part < std::min(views.size(), most_buffers_in_view); ++part) {
    subjects_.push_back(whole);
    subjects_.back().part = part;
    subjects_.back().take_own_shape(views[part], section_of(views[part].text.pointer));
  }
}

// The source stands first.
void Inspection::add_host_end() {
  const StepKind kind =
      moment_.step < run()->steps.size() ? run()->steps[moment_.step].kind : StepKind::other;
  if (kind != StepKind::upload && kind != StepKind::download) return;
  const auto end = host_end_query_.current(
      *asker_, moment_, true, [moment = moment_](Debugger& /*debugger*/, RunControl& /*control*/) {
        return host_end_of(*moment.run, moment.step);
      });
  if (end && *end)
    subjects_.emplace(kind == StepKind::upload ? subjects_.begin() : subjects_.end(),
                      buffer_target(host_end_id), **end, nullptr);
}

const Finding* Inspection::finding_in(const MapSubject& subject) const {
  const auto found = std::ranges::find_if(run()->findings, [&](const Finding& finding) {
    return finding.severity == Severity::error && !finding.follows &&
           (subject.shared ? finding.buffer == subject.buffer.name
                           : finding.buffer_id == subject.buffer.id) &&
           step_showing(*run(), finding) == moment_.step;
  });
  return found != run()->findings.end() && !veiled_ ? &*found : nullptr;
}

bool Inspection::knows_what_was_meant() const {
  return std::ranges::any_of(subjects_, [&](const MapSubject& subject) {
    return finding_with_intent(*run(), moment_.step, subject.buffer.id) != nullptr;
  });
}

void Inspection::show_pointers_of(const Finding& finding) {
  if (is_about_pointers(*run(), finding)) pointer_step_ = finding.step;
}

std::optional<size_t> Inspection::diagram_step() const {
  if (!moment_.run || !run()->program || run()->steps.empty() || veiled_) return std::nullopt;
  return pointer_step_ || !view_.shows_host ? pointer_step_ : moment_.step;
}

void Inspection::show_host(bool shown) {
  view_.shows_host = shown;
  pointer_step_.reset();
}

void Inspection::add_shared_subjects(const LaunchSummary& launch) {
  const auto count = static_cast<int32_t>(launch.record.kernel->shared_arrays.size());
  for (int32_t array = 0; array < count && subjects_.size() < most_maps_in_view; ++array) {
    if (launch.record.kernel->shared_arrays[static_cast<size_t>(array)].is_own) continue;
    // The last run's array holds the place, so that the maps do not jump about with each run.
    const auto map = shared_queries_[array].latest(
        *asker_, moment_, shared_block_,
        [step = moment_.step, block = shared_block_, array](Debugger& debugger, RunControl& control) {
          return debugger.shared_layout(step, block, array, control);
        });
    if (!map || map->array.layout.packed_bytes() == 0) continue;
    MapSubject& subject =
        subjects_.emplace_back(Target{Space::shared, array}, map->array, veiled_ ? nullptr : &launch);
    subject.shared = map;
    subject.block = shared_block_;
    subject.phase = phase_;
    if (view_.view == View::addresses) continue;
    if (view_.by_bank) subject.cut_by_bank();
    if (!view_.by_bank && map->swizzle != Swizzle()) subject.undo_swizzle();
  }
}

}  // namespace stridescope::ui
