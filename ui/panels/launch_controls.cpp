#include "ui/panels/launch_controls.h"

#include <fmt/core.h>

#include "ui/toolkit/fields.h"
#include "ui/toolkit/widgets.h"

#include "gpu/base/transformed.h"
#include "gpu/model/wording.h"
#include "ui/panels/view_controls.h"
#include "ui/state/scenario_edits.h"
#include "ui/state/scenario_parts.h"
#include "ui/toolkit/imgui_compat.h"

namespace stridescope::ui {
namespace {

constexpr std::string_view block_tooltip =
    "Threads in a block, along x, y and z. Type a number, or step it with the wheel or the up and down keys";
constexpr std::string_view grid_tooltip = "Blocks in the grid, along x, y and z";

}  // namespace

void draw_block_field(Gui& gui, WindowState& state, size_t launch) {
  const Scenario& scenario = *state.runner.document()->scenario();
  const Run* run = state.inspection().run();
  const LaunchShape shape =
      run != nullptr && launch < run->launches.size() ? run->launches[launch].record.shape : LaunchShape();
  const Index3 block = plain_values(scenario, scenario.launches.at(launch).block, shape.block);
  if (state.take(PanelRequest::edit_block)) focus_next_field();
  if (const auto wanted = triple_field(gui, "Block", block, block_tooltip))
    state.edit_scenario(
        [=](Scenario& edited) { set_values(edited, edited.launches.at(launch).block, block, *wanted); });
}

void LaunchControls::draw() {
  const Inspection& inspection = state_.inspection();
  const Document* document = state_.runner.document();
  const Scenario* scenario = document != nullptr ? document->scenario() : nullptr;
  const size_t made = inspection.run() != nullptr ? inspection.run()->launches.size() : 0;
  const size_t count = scenario != nullptr ? scenario->launches.size() : made;
  if (added_ && *added_ < made)
    state_.later([this, step = inspection.run()->launches[*added_].step] {
      state_.inspection().go_to_step(step);
      added_.reset();
    });
  if (added_ >= count) added_.reset();
  const size_t index =
      std::min(added_.value_or(inspection.nearest_launch().value_or(0)), std::max<size_t>(count, 1) - 1);
  const auto ran = index < made ? inspection.run()->launches.share(index) : nullptr;
  draw_heading(scenario, index, count);
  if (scenario != nullptr && count > 0) {
    draw_scenario_launch(*scenario, index, ran.get());
  } else if (ran != nullptr) {
    draw_recorded_launch(index, *ran);
  } else {
    paragraph(gui_, Font::small, gui_.theme().dim,
              "Once a kernel has been launched, its block and grid can be changed here.");
  }
  if (scenario != nullptr) draw_parameters(*scenario);
  if (ran == nullptr) return;
  if (ran->ran) draw_thread_count(*ran);
  draw_tools();
}

void LaunchControls::draw_tools() {
  if (link(gui_, state_.pinned ? "Unpin##launch" : "Pin to compare",
           "Keeps this run beside the next ones (P)"))
    state_.later([this] { state_.toggle_pin(); });
  if (!state_.can_sweep()) return;
  same_line(gui_, 16);
  if (link(gui_, "Sweep sizes", "Tries many sizes, and shows which fail (X)"))
    state_.later([this] { state_.toggle_sweep(); });
}

void LaunchControls::draw_heading(const Scenario* scenario, size_t index, size_t count) {
  const std::string title =
      count > 1 ? fmt::format("LAUNCH {} OF {}", index + 1, grouped(static_cast<int64_t>(count))) : "LAUNCH";
  if (scenario == nullptr || count == 0) {
    heading(gui_, title);
  } else if (heading_with_link(gui_, title, "+ Add##launch", "Adds a launch like this one, after it")) {
    state_.edit_scenario([this, index](Scenario& edited) {
      const auto after = edited.launches.begin() + static_cast<ptrdiff_t>(index) + 1;
      edited.launches.insert(after, LaunchSpec(after[-1]))->line = 0;
      added_ = index + 1;
    });
  }
}

void LaunchControls::draw_scenario_launch(const Scenario& scenario, size_t index, const LaunchSummary* ran) {
  if (read_code_ != scenario.code) signatures_ = kernel_signatures(read_code_ = scenario.code);
  draw_kernel(scenario.launches[index], index);
  draw_block_field(gui_, state_, index);
  draw_grid(scenario, index, ran != nullptr ? ran->record.shape.grid : LaunchShape().grid);
  draw_arguments(scenario, index, ran);
}

void LaunchControls::draw_kernel(const LaunchSpec& launch, size_t index) {
  if (const auto kernel =
          text_field(gui_, "##Kernel", launch.kernel, "The kernel to launch, by its name in the source",
                     gui_.px(picker_width + 4)))
    state_.edit_scenario([=](Scenario& edited) { edited.launches.at(index).kernel = *kernel; });
  std::vector<Choice> choices = transformed(signatures_, [](const KernelSignature& kernel) {
    return Choice{"", kernel.name, "A kernel of this file"};
  });
  const auto active = static_cast<size_t>(
      std::ranges::find(signatures_, kernel_name_in(launch.kernel), &KernelSignature::name) -
      signatures_.begin());
  choices.emplace_back();
  for (const Pattern& pattern : built_in_patterns())
    choices.push_back({"", pattern.scenario.title, pattern.summary});
  same_line(gui_, 4);
  const auto chosen = dropdown(gui_, "Kernels", choices, active,
                               "This file's kernels, and a gallery of indexing patterns", false);
  if (chosen && *chosen < signatures_.size()) {
    state_.edit_scenario(
        [index, kernel = signatures_[*chosen]](Scenario& edited) { choose_kernel(edited, index, kernel); });
  } else if (chosen) {
    state_.edit_scenario([index, &pattern = built_in_patterns().at(*chosen - signatures_.size() - 1)](
                             Scenario& edited) { choose_pattern(edited, index, pattern); });
  }
}

void LaunchControls::set_grid(size_t index, Index3 grid, Index3 wanted) {
  state_.edit_scenario([=](Scenario& all) {
    all.launches.at(index).cover.clear();
    set_values(all, all.launches.at(index).grid, grid, wanted);
  });
}

void LaunchControls::draw_shape() {
  const size_t index = state_.inspection().nearest_launch().value_or(0);
  const auto ran = state_.inspection().run()->launches.share(index);
  const Scenario* scenario =
      state_.runner.document() != nullptr ? state_.runner.document()->scenario() : nullptr;
  if (scenario != nullptr && index >= scenario->launches.size()) return;
  const Vec2 size{std::min(free_area().width(), gui_.px(280)), gui_.px(30)};
  const Vec2 start = free_area().min;
  const Vec2 apart = free_area().width() > 2.1F * size.x ? Vec2(1.1F * size.x, 0) : Vec2(0, gui_.px(32));
  for (const bool is_grid : {false, true}) {
    place_at(is_grid ? start + apart : start);
    begin_region(is_grid ? "grid" : "block", size);
    if (scenario == nullptr) {
      draw_recorded_field(index, *ran, is_grid);
    } else if (!is_grid) {
      draw_block_field(gui_, state_, index);
    } else {
      const Index3 grid = plain_values(*scenario, scenario->launches[index].grid, ran->record.shape.grid);
      if (const auto wanted = triple_field(gui_, "Grid", grid, grid_tooltip)) set_grid(index, grid, *wanted);
    }
    ImGui::EndChild();
  }
}

void LaunchControls::draw_grid(const Scenario& scenario, size_t index, Index3 made) {
  const LaunchSpec& launch = scenario.launches[index];
  const Index3 grid = plain_values(scenario, launch.grid, made);
  if (const auto wanted = triple_field(gui_, "Grid", grid, grid_tooltip)) set_grid(index, grid, *wanted);
  std::vector<Choice> choices{{"", "As typed", "The grid stays as it is given above"}};
  size_t active = 0;
  for (const BufferSpec& buffer : scenario.buffers) {
    if (buffer.name == launch.cover) active = choices.size();
    choices.push_back(
        {"", buffer.name, "Keeps the grid just large enough for one thread to each of its elements"});
  }
  field_label(gui_, "Covers");
  const auto chosen = dropdown(gui_, "Covers", choices, active, "The buffer that the grid is made to cover");
  if (!chosen || *chosen == active) return;
  if (*chosen == 0) {
    set_grid(index, grid, grid);
    return;
  }
  state_.edit_wired([index, name = scenario.buffers[*chosen - 1].name](Scenario& edited) {
    edited.launches.at(index).cover = name;
    edited.launches.at(index).grid.clear();
  });
}

void LaunchControls::draw_arguments(const Scenario& scenario, size_t index, const LaunchSummary* ran) {
  const LaunchSpec& launch = scenario.launches[index];
  if (link(gui_,
           (arguments_unfolded_ ? "Fold the arguments" : counted(std::ssize(launch.args), "argument")) +
               "##fold",
           "What the kernel is passed, with a field for each parameter"))
    arguments_unfolded_ = !arguments_unfolded_;
  if (scenario.launches.size() > 1) {
    same_line(gui_, 16);
    if (link(gui_, "Remove##launch", "Removes this launch"))
      state_.edit_scenario([index](Scenario& edited) {
        edited.launches.erase(edited.launches.begin() + static_cast<ptrdiff_t>(index));
      });
  }
  if (ran != nullptr && !ran->views.empty()) {
    same_line(gui_, 16);
    draw_views(*ran);
  }
  if (!arguments_unfolded_) return;
  const auto kernel = std::ranges::find(signatures_, kernel_name_in(launch.kernel), &KernelSignature::name);
  const bool is_known = kernel != signatures_.end() && kernel->clues.parameters.size() == launch.args.size();
  for (size_t n = 0; n < launch.args.size(); ++n) {
    const ParameterClue* clue = is_known ? &kernel->clues.parameters[n] : nullptr;
    draw_argument(index, clue != nullptr && !clue->name.empty() ? clue->name : std::to_string(n + 1),
                  launch.args[n], clue, {n});
  }
  if (kernel != signatures_.end() &&
      link(gui_, "Wire all by name", "Passes buffers, and their pitches and sizes, by the parameters' names"))
    state_.edit_scenario(
        [index, chosen = *kernel](Scenario& edited) { choose_kernel(edited, index, chosen); });
  if (!launch.shared && (kernel == signatures_.end() || !kernel->clues.dynamic_shared)) return;
  if (const auto bytes = text_field(gui_, "Shared", launch.shared.value_or(Formula{"0"}).text,
                                    "The bytes of dynamic shared memory"))
    state_.edit_scenario([=](Scenario& edited) { edited.launches.at(index).shared = Formula{*bytes}; });
}

void LaunchControls::draw_argument(size_t launch, const std::string& label, const ArgumentSpec& argument,
                                   const ParameterClue* clue, const std::vector<size_t>& path) {
  for (size_t n = 0; n < argument.fields.size(); ++n) {
    const ParameterClue* field = clue != nullptr && n < clue->fields.size() ? &clue->fields[n] : nullptr;
    std::vector<size_t> inner = path;
    inner.push_back(n);
    draw_argument(launch, label + "." + (field != nullptr ? field->name : std::to_string(n + 1)),
                  argument.fields[n], field, inner);
  }
  if (argument.is_list) return;
  const auto text = text_field(gui_, label + "##argument", argument.value.text,
                               label + ": a buffer, a parameter, or a formula such as out.pitch");
  if (!text) return;
  state_.edit_scenario([=](Scenario& edited) { set_argument(edited, launch, path, *text); });
}

void LaunchControls::draw_recorded_launch(size_t index, const LaunchSummary& ran) {
  if (ran.record.kernel)
    paragraph(gui_, Font::mono, gui_.theme().text,
              gui_.style().fitted(Font::mono, ran.record.kernel->display_name, free_area().width()));
  for (const bool is_grid : {false, true}) draw_recorded_field(index, ran, is_grid);
  if (!ran.views.empty()) draw_views(ran);
}

void LaunchControls::draw_recorded_field(size_t index, const LaunchSummary& ran, bool is_grid) {
  ShapeOverride shape{index, ran.record.shape.block, ran.record.shape.grid};
  if (const auto& pending = state_.runner.pending_shape(); pending && pending->launch == index)
    shape = *pending;
  if (!is_grid && state_.take(PanelRequest::edit_block)) focus_next_field();
  std::optional<Index3>& size = is_grid ? shape.grid : shape.block;
  size = triple_field(gui_, is_grid ? "Grid" : "Block", size.value_or(Index3()),
                      std::string(is_grid ? grid_tooltip : block_tooltip) +
                          ". The launch runs again as recorded, without the program");
  if (size) state_.runner.relaunch(shape);
}

void LaunchControls::draw_views(const LaunchSummary& ran) {
  if (link(gui_, "Views", "The array that each pointer stands for. Type one to have it checked and drawn so"))
    views_unfolded_ = !views_unfolded_;
  if (views_unfolded_) draw_view_fields(gui_, state_, ran);
}

void LaunchControls::draw_thread_count(const LaunchSummary& ran) {
  const int64_t threads = ran.record.shape.thread_count();
  const int64_t idle = threads - ran.record.busy_threads;
  const std::string idle_text = fmt::format(", {} of them idle", idle > 0 ? grouped(idle) : "none");
  paragraph(gui_, Font::small, gui_.theme().dim,
            counted_grouped(threads, "thread") + (state_.hides_findings() ? "" : idle_text));
  explain(gui_, "Thread count", "An idle thread touches no global memory");
}

void LaunchControls::draw_parameters(const Scenario& scenario) {
  for (size_t index = 0; index < scenario.params.size(); ++index) {
    const NamedFormula& parameter = scenario.params[index];
    if (has_control(scenario, parameter.name)) continue;
    const std::string label = parameter.name + "##parameter";
    const std::string tooltip = "The scenario's parameter " + parameter.name;
    std::optional<std::string> entered;
    if (const std::optional<int64_t> value = plain_value(scenario, {parameter.name})) {
      if (const auto wanted = number_field(gui_, label, *value, -INT64_MAX, tooltip))
        entered = std::to_string(*wanted);
    } else {
      entered = text_field(gui_, label, parameter.value.text, tooltip);
    }
    if (entered)
      state_.edit_scenario([=](Scenario& edited) { edited.params.at(index).value.text = *entered; });
  }
}

}  // namespace stridescope::ui
