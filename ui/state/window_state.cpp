#include "ui/state/window_state.h"

#include <algorithm>
#include <utility>

#include "gpu/base/files.h"
#include "gpu/model/wording.h"
#include "ui/state/scenario_parts.h"

namespace stridescope::ui {
namespace {

constexpr double notice_seconds = 6;
constexpr double keeping_interval_seconds = 1;

std::optional<double> sooner(std::optional<double> left, std::optional<double> right) {
  return left && right ? std::min(left, right) : (left ? left : right);
}

}  // namespace

WindowState::WindowState(const WindowOptions& options, StateStore store, std::function<void()> wake)
    : runner(options.engine, options.limits, wake),
      fixes(options.limits, wake),
      store_(std::move(store)),
      limits_(options.limits),
      wake_(std::move(wake)),
      now_seconds_(steady_seconds()) {
  const std::optional<Settings> kept = store_.load_settings();
  settings = kept.value_or(Settings());
  inspection().view() = settings.view;
  if (is_folder(settings.lesson_folder)) later([this] { list_lessons_in(settings.lesson_folder); });
  open_first(options);
  abandoned = store_.find_abandoned();
  if (!kept && options.paths.empty() && !lessons_.empty()) dialog = Dialog::gallery;
  if (abandoned) dialog = Dialog::recover;
  store_.save(settings);
}

void WindowState::open_first(const WindowOptions& options) {
  try {
    open_now(options.paths.empty() ? Origin{.asset = "examples/brighten.toml"} : Origin{options.paths},
             options.run);
  } catch (const UserError& error) {
    runner.fail(error);
  }
}

std::optional<double> WindowState::update(double now_seconds) {
  now_seconds_ = now_seconds;
  std::optional<double> due = inspection().playback().advance(now_seconds);
  inspection().set_veiled(hides_results());
  due = sooner(due, runner.update(now_seconds));
  if (inspection().playback().playing() && !due) due = 0.05;
  if (fixes.follow(runner, !hides_fixes()) && pinned_is_edit) pinned.reset();
  pinned_is_edit = pinned_is_edit && pinned;
  if (pinned) {
    pinned->keep_up_with(inspection());
    pinned->update();
  }
  follow_lesson();
  follow_sweep();
  if (runner.running()) due = sooner(due, 0.1);
  if (notice && now_seconds - notice->shown_at_seconds >= notice_seconds * (notice->is_error ? 3 : 1))
    notice.reset();
  if (notice) due = sooner(due, notice_seconds);
  return sooner(due, keep_unsaved_work());
}

bool WindowState::apply_changes() {
  const bool any = !changes_.empty();
  for (const std::function<void()>& change : std::exchange(changes_, {})) {
    try {
      change();
    } catch (const UserError& error) {
      tell(error);
    }
  }
  return any;
}

bool WindowState::watch_files() {
  try {
    if (runner.document() == nullptr || !runner.document()->reload_changed()) return false;
    tell("Reloaded " + runner.document()->title() + ", which changed on disk");
  } catch (const UserError& error) {
    tell(error);
  }
  return true;
}

std::optional<double> WindowState::keep_unsaved_work() {
  const Document* document = runner.document();
  if (document == nullptr || finished_ || document->revision() == kept_revision_) return std::nullopt;
  const double wait_seconds = kept_at_seconds_ + keeping_interval_seconds - now_seconds_;
  if (document->has_unsaved_text() && wait_seconds > 0) return wait_seconds;
  kept_revision_ = document->revision();
  if (document->has_unsaved_text()) {
    kept_at_seconds_ = now_seconds_;
    store_.keep_unsaved(*document);
  } else if (!abandoned) {
    store_.forget_unsaved();
  }
  return std::nullopt;
}

void WindowState::follow_lesson() {
  if (!lesson) return;
  if (lesson->follow(runner)) later([this] { request(PanelRequest::fit); });
  std::vector<std::string>& finished = settings.finished_lessons;
  if (lesson->earns_tick() && std::ranges::find(finished, lesson->lesson().name) == finished.end()) {
    finished.push_back(lesson->lesson().name);
    keep_settings();
  }
}

void WindowState::turn_lesson_page(int direction) {
  if (lesson->step() != nullptr || direction < 0) {
    lesson->turn_page(direction);
  } else if (lesson->done()) {
    if (next_lesson() != nullptr) open_lesson(*next_lesson());
  } else if (presenting && !runner.edited() && !runner.running()) {
    show_solution();
  }
}

void WindowState::show_solution() {
  line_to_show = apply_solution(lesson->lesson().task, *runner.document());
  if (!line_to_show)
    throw UserError("the solution no longer fits the code; undo your edits, or start the lesson again");
  lesson->note_solution_shown();
}

const Lesson* WindowState::next_lesson() const {
  const auto current = std::ranges::find(lessons_, lesson->lesson().file, &Lesson::file);
  return lessons_.end() - current > 1 ? &*std::next(current) : nullptr;
}

void WindowState::toggle_sweep() {
  if (sweep) {
    sweep.reset();
  } else {
    sweep.emplace(limits_, wake_);
  }
}

void WindowState::follow_sweep() {
  if (!can_sweep()) sweep.reset();
  if (!sweep) return;
  sweep->update();
  if (runner.compiles_unasked() && inspection().run() != nullptr)
    sweep->follow(*runner.document()->scenario(), runner.options(), *inspection().run(),
                  inspection().nearest_launch().value_or(0));
}

// A lesson's way of looking is not the user's.
void WindowState::keep_settings() {
  if (!lesson) settings.view = inspection().view();
  store_.save(settings);
}

// The edits that finished a lesson were an exercise, not work to be asked about.
void WindowState::after_asking(std::function<void()> change) {
  held_up_ = std::move(change);
  const Document* document = runner.document();
  if (document != nullptr && document->has_unsaved_text() &&
      !(lesson_is_done() && document->save_path().empty())) {
    dialog = Dialog::unsaved;
  } else {
    proceed();
  }
}

void WindowState::proceed() {
  if (held_up_) later(held_up_);
  close_dialog();
}

void WindowState::close_dialog() {
  dialog = Dialog::none;
  held_up_ = nullptr;
}

void WindowState::open(const Origin& origin) {
  const auto change = [this, origin] { open_now(origin, {}); };
  // To paste again is to replace what was pasted.
  if (!origin.pasted.empty() && runner.document() != nullptr && !runner.document()->modified()) {
    later(change);
  } else {
    after_asking(change);
  }
}

void WindowState::open_now(const Origin& origin, const RunOptions& options) {
  if (origin.paths.size() == 1 && extension_of(origin.paths.front()) == ".lesson") {
    start_lesson(read_lesson(origin.paths.front()));
    return;
  }
  if (origin.paths.size() == 1 && is_folder(origin.paths.front())) {
    list_lessons_in(absolute_path(origin.paths.front()));
    dialog = Dialog::gallery;
    store_.save(settings);
    return;
  }
  runner.open(Document(origin, options), options);
  leave_lesson();
  sweep.reset();
  kept_revision_.reset();
  if (const std::vector<std::string>& paths = runner.document()->origin().paths; paths.size() == 1) {
    settings.note_recent(paths.front());
    store_.save(settings);
  }
}

// They come before the built-in ones. One that cannot be read keeps no other out.
void WindowState::list_lessons_in(const std::string& folder) {
  std::vector<Lesson> listed;
  for (const std::string& file : lesson_files_in(folder)) {
    try {
      listed.push_back(read_lesson(file));
    } catch (const UserError& error) {
      tell(error);
    }
  }
  std::erase_if(lessons_, [](const Lesson& each) { return !each.is_built_in; });
  lessons_.insert(lessons_.begin(), listed.begin(), listed.end());
  settings.lesson_folder = folder;
}

void WindowState::open_lesson(const Lesson& started) {
  after_asking([this, started] { start_lesson(started); });
}

void WindowState::start_lesson(const Lesson& started) {
  runner.open(Document(subject_of(started)));
  kept_revision_.reset();
  pinned.reset();
  sweep.reset();
  keep_settings();
  inspection().view() = lesson_view;
  lesson.emplace(started);
}

void WindowState::leave_lesson() {
  if (lesson) inspection().view() = settings.view;
  lesson.reset();
}

void WindowState::restore(const UnsavedWork& work) {
  after_asking([this, work] {
    runner.open(recover(work));
    leave_lesson();
    sweep.reset();
    StateStore::discard(work);
    abandoned.reset();
    store_.keep_unsaved(*runner.document());
  });
}

void WindowState::quit() {
  after_asking([this] {
    keep_settings();
    if (!abandoned) store_.forget_unsaved();
    finished_ = true;
  });
}

void WindowState::save() {
  const std::string path = runner.document()->save_path();
  if (path.empty()) {
    dialog = Dialog::save_as;
  } else {
    save_as(path);
  }
}

void WindowState::save_as(const std::string& path) {
  later([this, path, then = std::exchange(held_up_, nullptr)] {
    Document& document = *runner.document();
    const bool moves = absolute_path(path) != document.save_path();
    std::vector<std::string> paths =
        document.is_program() ? document.origin().paths : std::vector<std::string>();
    paths.resize(std::max<size_t>(paths.size(), 1));
    paths.front() = path;
    document.save(absolute_path(path));
    if (moves) runner.replace(Document({paths}, runner.options()));
    kept_revision_.reset();
    settings.note_recent(absolute_path(path));
    tell("Saved " + path);
    if (then) then();
  });
}

void WindowState::save_capture(const std::string& path) {
  save_from_run(path, [path](Debugger& debugger, RunControl& /*control*/) { debugger.save_capture(path); });
}

void WindowState::save_from_run(const std::string& path, std::function<void(Debugger&, RunControl&)> write) {
  runner.work_on_run(std::move(write), [this, path](const UserError* error) {
    error != nullptr ? tell(*error) : tell("Saved " + path);
  });
}

void WindowState::edit_scenario(std::function<void(Scenario&)> change) {
  later([this, change = std::move(change)] { runner.edit_scenario(change); });
}

void WindowState::edit_wired(std::function<void(Scenario&)> change) {
  edit_scenario([change = std::move(change)](Scenario& scenario) { change_wired(scenario, change); });
}

void WindowState::toggle_pin() {
  if (pinned) {
    pinned.reset();
    return;
  }
  pinned.emplace(inspection().asker());
  pinned->show(inspection().moment().run);
  pinned->go_to_step(inspection().moment().step);
  if (const Buffer* chosen = inspection().chosen_buffer()) pinned->choose_buffer(chosen->id);
}

void WindowState::compare_with(const TriedFix& fix) {
  pinned.emplace(inspection().asker());
  pinned_is_edit = true;
  pinned->show(fix.run);
  // An edit can add steps, but leaves the launches in their order.
  const std::optional<size_t> launch = inspection().nearest_launch();
  if (launch && *launch < fix.run->launches.size()) pinned->go_to_step(fix.run->launches[*launch].step);
}

void WindowState::show_finding(size_t index) {
  line_to_show = runner.report()->findings.at(index).where;
  if (runner.report() != inspection().run()) return;
  inspection().select_finding(index);
  request(PanelRequest::close_in);
}

void WindowState::step_to_finding(size_t index) {
  show_finding(index);
  inspection().start_stepping(runner.report()->findings.at(index));
}

std::optional<size_t> WindowState::first_fault() const {
  const Run* run = runner.report();
  if (run == nullptr || run != runner.inspection().run() || hides_findings()) return std::nullopt;
  const auto found = std::ranges::find_if(run->findings, [](const Finding& finding) {
    return finding.severity == Severity::error && finding.first_thread;
  });
  return found != run->findings.end() ? std::optional(static_cast<size_t>(found - run->findings.begin()))
                                      : std::nullopt;
}

void WindowState::tell(std::string text, bool is_error) {
  notice = {std::move(text), is_error, now_seconds_};
}

void WindowState::tell(const UserError& error) {
  tell(located({file_name_of(error.where().file), error.where().line}, error.what()), true);
}

}  // namespace stridescope::ui
