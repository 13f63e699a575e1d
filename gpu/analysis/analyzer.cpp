#include "gpu/analysis/analyzer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/inference/argument_views.h"
#include "gpu/analysis/inference/element_inference.h"
#include "gpu/analysis/ordering/ordering_check.h"
#include "gpu/analysis/seen_launches.h"
#include "gpu/analysis/streams/stream_check.h"

namespace stridescope {

struct Analyzer::State {
  Engine* engine;
  RunControl* control;
  analysis::RunState run_state;
  analysis::SeenLaunches launches;
  OrderingCheck ordering;
  analysis::StreamCheck streams;
  BufferId buffers_before_step = 0;
  analysis::ArgumentViews argument_views;
  std::vector<ArgumentView> last_views;

  StepStatus close_launch(const analysis::StepContext& context, const Step& step,
                          const LaunchRecord& record) {
    streams.take(context, step, &record);
    for (const BufferUse& use : record.buffers) {
      if (use.written) run_state.buffers[use.buffer].last_change = context.index;
    }
    return analysis::hardware_status(*engine, record);
  }
};

namespace analysis {
namespace {

StepStatus admit_launch(const StepContext& step, const Launch& launch) {
  const std::shared_ptr<const KernelInfo> kernel = step.engine.kernel(launch.module, launch.kernel);
  if (!kernel)
    throw UserError(innermost(step.path), fmt::format("there is no kernel named {}", launch.kernel));
  const StepStatus status = check_launch_limits(step, launch, *kernel);
  return status == StepStatus::done ? check_supported(step, *kernel) : status;
}

StepStatus admit_host_write(const StepContext& step, const HostWrite& write) {
  const Buffer* buffer = step.buffer_at(write.address);
  const int64_t size_bytes = write.bytes ? std::ssize(*write.bytes) : 0;
  if (buffer == nullptr || buffer->freed || write.address < buffer->address ||
      static_cast<int64_t>(write.address - buffer->address) > buffer->size_bytes - size_bytes) {
    return StepStatus::invalid_value;
  }
  return StepStatus::done;
}

void take_report(const StepContext& step, Finding finding) {
  finding.follows.reset();
  if (finding.where.file.empty()) finding.where = innermost(step.path);
  if (finding.buffer_id < 0 || finding.buffer_id >= std::ssize(step.engine.memory().buffers()))
    finding.buffer_id = no_buffer;
  const BufferId buffer = finding.buffer_id;
  const bool is_error = finding.severity == Severity::error;
  // A call that is refused for a null pointer, after the allocation that should have set it failed.
  if (finding.code == Code::invalid_argument && buffer == no_buffer && !finding.cause)
    finding.follows = step.run_state.failed_allocation;
  const bool failed_to_allocate = finding.cause == Cause::pointer_not_address;
  if (prevents_verdict(finding.code) || finding.code == Code::device_pointer_on_host)
    step.run_state.cut_short = true;
  const bool may_leave_gaps =
      is_error && !prevents_verdict(finding.code) && finding.code != Code::invalid_free;
  const FindingId id = step.raise(std::move(finding));
  if (may_leave_gaps) step.run_state.note_mistake_in(buffer, id);
  if (failed_to_allocate) step.run_state.failed_allocation = id;
}

void note_allocation(const StepContext& step, const Allocate& allocate) {
  if (allocate.texture)
    step.run_state.buffers[step.engine.memory().buffers().back().id].texture = allocate.texture;
  if (allocate.is_guessed) step.run_state.buffers[step.engine.memory().buffers().back().id].is_guessed = true;
  if (!allocate.type_known) return;
  const Described in_scenario = allocate.is_guessed ? Described::type_and_rows : Described::by_scenario;
  step.run_state.buffers[step.engine.memory().buffers().back().id].known =
      step.run_state.kind == RunKind::scenario ? in_scenario : Described::type;
}

void note_free(const StepContext& step, const Buffer& buffer) {
  step.raise_shortfall(buffer.id);
  if (const auto& note = step.run_state.buffers[buffer.id].short_download) step.raise(*note);
  step.run_state.buffers.erase(buffer.id);
  step.run_state.freed_at[buffer.id] = step.path;
}

void note_host_write(const StepContext& step, const HostWrite& write) {
  const Buffer* buffer = step.buffer_at(write.address);
  if (buffer == nullptr || !write.bytes) return;
  settle_shortfall_in_place(
      step.run_state.buffers[buffer->id],
      {static_cast<int64_t>(write.address - buffer->address), std::ssize(*write.bytes)});
}

void note_change(const StepContext& step, const Action& action) {
  const Buffer* changed = nullptr;
  if (const auto* copy = std::get_if<Copy>(&action)) changed = step.buffer_at(copy->to.address);
  if (const auto* fill = std::get_if<Fill>(&action)) changed = step.buffer_at(fill->to.address);
  if (const auto* write = std::get_if<HostWrite>(&action)) changed = step.buffer_at(write->address);
  if (changed != nullptr) step.run_state.buffers[changed->id].last_change = step.index;
}

void check_views(LaunchContext& launch) {
  check_pitched_strides(launch);
  check_view_bounds(launch);
  if (!launch.is_library_call()) check_flat_strides(launch);
  check_copied_rows(launch);
  check_row_ends(launch);
  report_local_rows(launch);
  check_shared_parts(launch);
  check_pool_parts(launch);
  if (launch.surveyor.was_cut_short())
    launch.step.leave_unchecked({innermost(launch.step.path), "the strides of this launch",
                                 "the blocks that they are fitted from run far longer than the others"});
}

// After the checks, whose causes go by the rows that were known before.
void show_views(LaunchContext& launch) {
  for (const DeclaredView& view : launch.views) {
    if (const std::optional<Layout> rows = view.view.as_rows())
      show_with_rows(launch.step, launch.step.engine.memory()[view.buffer], *rows);
  }
  infer_rows_from_faults(launch);
}

void verify_buffer(const StepContext& step, const Buffer& buffer, const Verify& verify) {
  if (step.run_state.cut_short) return;
  check_output(step, buffer, verify);
  check_values(step, buffer, verify);
}

}  // namespace
}  // namespace analysis

Analyzer::Analyzer(Engine& engine, RunKind kind, RunControl& control)
    : state_(std::make_unique<State>(State{&engine, &control, {.kind = kind}, {}, OrderingCheck(), {}})) {}

Analyzer::Analyzer(const Analyzer& other, RunControl& control)
    : state_(std::make_unique<State>(*other.state_)) {
  state_->control = &control;
}

Analyzer::~Analyzer() = default;

StepStatus Analyzer::before(size_t index, const Step& step) {
  const analysis::StepContext context{*state_->engine, state_->run_state, index, step.path};
  state_->buffers_before_step = static_cast<BufferId>(context.engine.memory().buffers().size());
  if (const auto* copy = std::get_if<Copy>(&step.action)) return analysis::check_copy(context, *copy);
  if (const auto* fill = std::get_if<Fill>(&step.action)) return analysis::check_fill(context, *fill);
  if (const auto* free = std::get_if<Free>(&step.action)) return analysis::check_free(context, *free);
  if (const auto* allocate = std::get_if<Allocate>(&step.action); allocate != nullptr && allocate->texture)
    return analysis::check_texture(context, allocate->name, *allocate->texture);
  if (const auto* launch = std::get_if<Launch>(&step.action)) return analysis::admit_launch(context, *launch);
  if (const auto* write = std::get_if<HostWrite>(&step.action))
    return analysis::admit_host_write(context, *write);
  if (const auto* report = std::get_if<Report>(&step.action)) analysis::take_report(context, report->finding);
  if (const auto* note = std::get_if<NoteUnchecked>(&step.action)) {
    context.leave_unchecked(note->part);
    state_->run_state.changed_by_limit |= note->changed_run;
  }
  if (const auto* order = std::get_if<Order>(&step.action)) return state_->streams.admit(*order, step.stream);
  return StepStatus::done;
}

void Analyzer::after(size_t index, const Step& step) {
  analysis::RunState& run_state = state_->run_state;
  const analysis::StepContext context{*state_->engine, run_state, index, step.path};
  state_->streams.take(context, step, nullptr);
  analysis::note_change(context, step.action);
  if (const auto* allocate = std::get_if<Allocate>(&step.action)) {
    analysis::note_allocation(context, *allocate);
  } else if (const auto* free = std::get_if<Free>(&step.action)) {
    if (const Buffer* buffer = context.buffer_at(free->address)) analysis::note_free(context, *buffer);
  } else if (const auto* write = std::get_if<HostWrite>(&step.action)) {
    analysis::note_host_write(context, *write);
  } else if (const auto* verify = std::get_if<Verify>(&step.action)) {
    if (const Buffer* buffer = context.buffer_at(verify->address))
      analysis::verify_buffer(context, *buffer, *verify);
  } else if (const auto* symbol = std::get_if<DescribeSymbol>(&step.action)) {
    if (const Buffer* buffer = context.buffer_at(symbol->address))
      run_state.buffers[buffer->id].known = analysis::Described::type_and_rows;
  } else if (const auto* kernel = std::get_if<DescribeKernel>(&step.action)) {
    run_state.kernels[{kernel->module, kernel->kernel}] = *kernel;
  } else if (const auto* module = std::get_if<LoadModule>(&step.action)) {
    state_->ordering.load(*module);
    for (const SourceFile& source : module->sources)
      run_state.source_texts.try_emplace(source.name, std::make_shared<const std::string>(source.text));
    analysis::check_constants(context, *module, state_->buffers_before_step);
    for (const LoadModule::Placement& placement : module->placements) {
      if (const Buffer* buffer = context.buffer_at(placement.address))
        run_state.buffers[buffer->id].is_variable = true;
    }
  }
}

StepStatus Analyzer::after_launch(size_t index, const Step& step, const LaunchRecord& record) {
  Engine& engine = *state_->engine;
  const auto& action = std::get<Launch>(step.action);
  const analysis::StepContext context{engine, state_->run_state, index, step.path};
  analysis::Surveyor surveyor(engine, record, *state_->control);
  const auto described = state_->run_state.kernels.find({action.module, action.kernel});
  const bool is_described = described != state_->run_state.kernels.end();
  analysis::LaunchContext launch{
      context,  action,           record,
      surveyor, *state_->control, {action, *record.kernel, is_described ? &described->second : nullptr}};
  if (is_described)
    launch.views = analysis::declared_views(context, described->second, launch.arguments, surveyor, record);
  const analysis::LaunchKey key = analysis::key_of(action, record, launch.views, state_->run_state);
  const uint64_t course = key.course(*record.kernel);
  const bool finished = record.end == LaunchEnd::finished;
  const bool is_new_call = finished && state_->launches.is_new(key.call);
  const bool is_new_course = course == key.call ? is_new_call : finished && state_->launches.is_new(course);

  if (is_new_call) analysis::infer_elements(launch);
  analysis::check_unset_variables(launch);
  analysis::check_whole_warps(launch);
  analysis::check_warp_masks(launch, state_->ordering, is_new_course);
  analysis::check_wide_alignment(launch);
  analysis::check_texture_use(launch);
  analysis::check_addresses(launch);
  analysis::check_local_arrays(launch);
  analysis::check_heap(launch);
  analysis::check_stack(launch);
  analysis::check_asserts(launch);
  if (is_new_course) analysis::check_views(launch);
  if (finished || record.end == LaunchEnd::deadlock)
    analysis::take_ordering_findings(
        launch, state_->ordering.judge(engine, {course, key.data}, record, *state_->control));
  analysis::check_endless_waits(launch);
  analysis::check_launch_end(launch);
  analysis::check_unwritten_reads(launch);
  analysis::check_wild_pointers(launch);
  analysis::settle_shortfalls(context, record);
  if (is_new_course) analysis::check_coverage(launch);
  if (is_new_call) analysis::check_access_cost(launch);
  if (is_new_call) analysis::show_views(launch);
  state_->last_views = state_->argument_views.of(launch, key.call, is_new_call);
  return state_->close_launch(context, step, record);
}

StepStatus Analyzer::after_unchecked_launch(size_t index, const Step& step, const LaunchRecord& record) {
  // Where it breaks the rest of the run, the reason must be told.
  if (record.end != LaunchEnd::finished ||
      analysis::hardware_status(*state_->engine, record) != StepStatus::done)
    return after_launch(index, step, record);
  const analysis::StepContext context{*state_->engine, state_->run_state, index, step.path};
  context.leave_unchecked({innermost(step.path), fmt::format("launches of {}", record.kernel->display_name),
                           "--kernel, --launch-skip or --launch-count leaves them out"});
  state_->last_views.clear();
  analysis::settle_shortfalls(context, record);
  return state_->close_launch(context, step, record);
}

std::vector<Unchecked> Analyzer::unchecked() const {
  std::set<Unchecked> parts = state_->run_state.unchecked;
  for (const auto& [key, kernel] : state_->run_state.kernels) {
    for (const ViewDeclaration& view : kernel.views) {
      if (view.scope == ViewDeclaration::Scope::kernel || state_->run_state.used_views.contains(view.text))
        continue;
      parts.insert({view.where, fmt::format("the view `{}`", view.text),
                    view.scope == ViewDeclaration::Scope::none
                        ? "its comment is neither in a kernel nor just above one"
                        : "no kernel that ran has those parameters"});
    }
  }
  return {parts.begin(), parts.end()};
}

const std::vector<ArgumentView>& Analyzer::last_views() const { return state_->last_views; }

ArrayView Analyzer::last_view_of(const Buffer& buffer) const {
  const auto first = std::ranges::find(state_->last_views, buffer.id, &ArgumentView::buffer);
  return first != state_->last_views.end() ? first->view : state_->run_state.whole_view_of(buffer);
}

bool Analyzer::was_changed_by_limit() const { return state_->run_state.changed_by_limit; }

std::vector<BusyBytes> Analyzer::take_busy_bytes() { return state_->streams.take_busy_bytes(); }

std::optional<size_t> Analyzer::last_awaited() const { return state_->streams.last_awaited(); }

std::vector<Finding> Analyzer::finish() {
  const analysis::RunState& run_state = state_->run_state;
  if (run_state.cut_short || run_state.changed_by_limit) return run_state.log.close();
  analysis::FindingLog log = run_state.log;
  for (const auto& [buffer, history] : run_state.buffers) {
    if (history.shortfall) log.add(history.shortfall->finding);
    if (history.short_download) log.add(*history.short_download);
  }
  // A program that ran into an error mostly ends before it frees anything.
  if (run_state.kind == RunKind::program && !log.first_error())
    analysis::check_leaks(state_->engine->memory(), run_state, log);
  return log.close();
}

}  // namespace stridescope
