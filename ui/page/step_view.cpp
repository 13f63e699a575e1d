#include "ui/page/step_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "gpu/base/transformed.h"
#include "gpu/debugger/queries/pointer_diagram.h"
#include "gpu/model/wording.h"
#include "ui/page/sheet.h"

namespace stridescope::ui {
namespace {

constexpr size_t most_accesses_a_thread = 512;

Json diagram_json(const std::optional<PointerDiagram>& diagram) {
  if (!diagram) return {};
  const auto end_json = [](const DiagramEnd& end) {
    return Json{end.box, end.member ? Json(*end.member) : Json()};
  };
  const auto box_json = [](const DiagramBox& box) {
    return Json{{"side", static_cast<int>(box.side)},
                {"name", box.name},
                {"detail", box.detail},
                {"members", box.members}};
  };
  const auto arrow_json = [&](const DiagramArrow& arrow) {
    return Json{{"from", arrow.from ? end_json(*arrow.from) : Json()},
                {"to", end_json(arrow.to)},
                {"wrong", arrow.is_wrong},
                {"label", arrow.label}};
  };
  return {{"call", diagram->call},
          {"boxes", transformed(diagram->boxes, box_json)},
          {"arrows", transformed(diagram->arrows, arrow_json)}};
}

// Those of the findings and of the selection, and then the first, as far as the budget goes.
std::vector<int64_t> blocks_to_trace(const Inspection& inspection, int64_t most_accesses) {
  const LaunchSummary& launch = *inspection.launch();
  const LaunchShape& shape = launch.record.shape;
  const int64_t most = std::min(
      most_accesses / std::max<int64_t>(ceil_div(access_count(launch.record), shape.block_count()), 1),
      shape.block_count());
  std::set<int64_t> blocks;
  if (launch.record.kernel->order_sensitive && !can_sift(&launch)) return {};
  if (inspection.selection().thread && most > 0)
    blocks.insert(*inspection.selection().thread / shape.block_threads());
  for (const Finding& finding : inspection.run()->findings) {
    if (finding.step == launch.step && finding.first_thread && std::ssize(blocks) < most)
      blocks.insert(flatten(finding.first_thread->block, shape.grid));
  }
  for (int64_t block = 0; std::ssize(blocks) < most; ++block) blocks.insert(block);
  return {blocks.begin(), blocks.end()};
}

class StepTraces {
 public:
  StepTraces(const Inspection& inspection, std::vector<PageSheet>& sheets, PlayUnit unit)
      : run_(*inspection.run()), record_(inspection.launch()->record), sheets_(sheets), unit_(unit) {}

  void add(const Access& access) {
    if (!last_ || !in_same_step(record_.shape, unit_, *last_, access)) ++steps_;
    last_ = access;
    const Site& site = record_.kernel->site(access.site);
    Json cells = Json::array();
    for (size_t sheet = 0; sheet < sheets_.size(); ++sheet) {
      for (const size_t cell :
           sheets_[sheet].cells_of(access.target, {access.offset_bytes, site.size_bytes})) {
        sheets_[sheet].note_touch(cell, steps_);
        cells.push_back({sheet, cell});
      }
    }
    Json& trace = traces_[access.thread];
    is_cut_ = is_cut_ || trace.size() == most_accesses_a_thread;
    if (trace.size() < most_accesses_a_thread)
      trace.push_back({access.site, offset_text(name_of_target(access.target), access.offset_bytes),
                       fault_phrase(access.fault), std::move(cells)});
  }

  void write_to(Json& view, bool has_all_blocks) const {
    // One at a time, each would be looked for among the others.
    Json::array_t by_thread;
    for (const auto& [thread, trace] : traces_) by_thread.push_back({thread, trace});
    view["traces"] = std::move(by_thread);
    view["sites"] = transformed(record_.kernel->sites, [](const Site& site) {
      const SourceLine where = innermost(site.path);
      return Json{{"file", where.file},
                  {"line", where.line},
                  {"moved", site.is_moved},
                  {"text", fmt::format("line {}, {}{}", where.line, name_of(site.op),
                                       site.is_moved ? ", moved" : "")}};
    });
    if (has_all_blocks)
      view["playback"] = {{"steps", steps_}, {"unit", play_unit_choices.at(static_cast<size_t>(unit_)).name}};
    if (is_cut_)
      view["notes"].push_back(
          fmt::format("Only a thread's first {} accesses are listed.", most_accesses_a_thread));
  }

 private:
  [[nodiscard]] std::string name_of_target(Target target) const {
    if (target.is_buffer()) return run_.buffer(target.index).name;
    if (target.space != Space::shared || target.index < 0) return std::string(name_of(target.space));
    return record_.kernel->shared_arrays.at(static_cast<size_t>(target.index)).name;
  }

  const Run& run_;
  const LaunchRecord& record_;
  std::vector<PageSheet>& sheets_;
  PlayUnit unit_;
  std::optional<Access> last_;
  int64_t steps_ = 0;
  bool is_cut_ = false;
  std::map<ThreadId, Json> traces_;
};

void add_traces(Json& view, Debugger& debugger, const Inspection& inspection, std::vector<PageSheet>& sheets,
                PlayUnit unit, PageBudget& budget, RunControl& control) {
  const LaunchSummary& launch = *inspection.launch();
  const std::vector<int64_t> blocks = blocks_to_trace(inspection, budget.accesses / 2);
  const bool has_all = std::ssize(blocks) == launch.record.shape.block_count();
  StepTraces traces(inspection, sheets, unit);
  if (!blocks.empty()) {
    visit_blocks(
        debugger, launch.step, blocks,
        [&](const Access& access) {
          --budget.accesses;
          traces.add(access);
        },
        control);
  }
  traces.write_to(view, has_all);
  if (has_all) return;
  view["notes"].push_back(
      fmt::format("To keep this page small, accesses are listed for {} of {}. Any other thread lights only "
                  "the cells that name it.",
                  grouped(std::ssize(blocks)), counted_grouped(launch.record.shape.block_count(), "block")));
}

// A thread's name is its block's and its own. The cells of a copy name rows instead.
void add_names(Json& view, const Inspection& inspection, const std::vector<PageSheet>& sheets) {
  const LaunchSummary* launch = inspection.launch();
  const bool has_threads = launch != nullptr && launch->ran;
  const LaunchShape shape = has_threads ? launch->record.shape : LaunchShape();
  std::set<int64_t> blocks;
  if (inspection.selection().thread) blocks.insert(*inspection.selection().thread / shape.block_threads());
  for (const Finding& finding : inspection.run()->findings) {
    if (has_threads && finding.step == launch->step && finding.first_thread)
      blocks.insert(flatten(finding.first_thread->block, shape.grid));
  }
  for (const PageSheet& sheet : sheets) {
    for (const int64_t thread : sheet.threads()) {
      if (thread >= 0) blocks.insert(thread / shape.block_threads());
    }
  }
  view["blocks"] = transformed(blocks, [&](int64_t block) {
    return Json{block, has_threads ? "block " + index_text(unflatten(block, shape.grid), shape.grid)
                                   : fmt::format("the copy's row {}", block)};
  });
  for (int64_t thread = 0; thread < shape.block_threads(); ++thread)
    view["members"].push_back(
        has_threads ? "thread " + index_text(unflatten(thread, shape.block), shape.block) : "");
}

}  // namespace

Json step_view_json(Debugger& debugger, const Inspection& inspection, PlayUnit unit, PageBudget& budget,
                    RunControl& control) {
  Json view{{"notes", Json::array()}, {"traces", Json::array()}};
  std::vector<PageSheet> sheets;
  const int64_t share = budget.samples / 2 / std::max<int64_t>(std::ssize(inspection.subjects()), 1);
  for (const MapSubject& subject : inspection.subjects())
    budget.samples -= sheets.emplace_back(debugger, inspection, subject, share, control).size();
  view["reduced"] = std::ranges::any_of(sheets, &PageSheet::is_reduced);
  const size_t maps = sheets.size();
  if (can_rerun(inspection.launch())) {
    add_traces(view, debugger, inspection, sheets, unit, budget, control);
    if (!view["traces"].empty())
      view["threads"] = sheets.emplace_back(debugger, *inspection.launch(), control).json();
  }
  add_names(view, inspection, sheets);
  view["sheets"] =
      transformed(std::span(sheets).first(maps), [](const PageSheet& sheet) { return sheet.json(); });
  if (const std::optional<Piece>& piece = inspection.selection().piece) {
    for (size_t sheet = 0; sheet < maps; ++sheet) {
      for (const size_t cell : sheets[sheet].cells_of(piece->target, piece->bytes))
        view["cell"] = {sheet, cell};
    }
  }
  if (inspection.run()->program)
    view["diagram"] = diagram_json(
        pointer_diagram(*inspection.run(), inspection.diagram_step().value_or(inspection.moment().step)));
  view["showsHost"] = inspection.diagram_step().has_value();
  return view;
}

}  // namespace stridescope::ui
