#include "ui/panels/selected_panel.h"

#include <fmt/core.h>

#include "gpu/debugger/queries/address_sums.h"
#include "gpu/model/wording.h"
#include "ui/panels/warp_strip.h"
#include "ui/toolkit/imgui_compat.h"
#include "ui/toolkit/widgets.h"

namespace stridescope::ui {
namespace {

constexpr size_t most_listed_accesses = 500;
constexpr size_t entries_when_folded = 6;

std::string bytes_text(const ElementType& type, std::span<const std::byte> bytes) {
  return format_element(type.resized(std::ssize(bytes)), bytes);
}

std::string change_text(const HistoryEntry& entry, const ElementType& type, bool was_written) {
  const auto text = [&](const std::optional<Bytes>& bytes) {
    return bytes ? bytes_text(type, *bytes) : "unwritten";
  };
  if (!entry.access)
    return entry.op == AccessOp::load ? text(entry.after) : text(entry.before) + " → " + text(entry.after);
  const Access& access = entry.access->access;
  const size_t size = std::min(static_cast<size_t>(entry.access->size_bytes), access.after.size());
  const std::string before =
      was_written ? bytes_text(type, std::span(access.before).first(size)) : "unwritten";
  return entry.access->op == AccessOp::load
             ? before
             : before + " → " + bytes_text(type, std::span(access.after).first(size));
}

// A history replays the whole run, which is only done unasked where that takes no time.
bool quick_to_replay(const Run& run) {
  if (run.steps.size() >= 200) return false;
  int64_t accesses = 0;
  for (const LaunchSummary& launch : run.launches) {
    if (launch.record.end == LaunchEnd::stopped) return false;
    accesses += access_count(launch.record);
  }
  return accesses < 200'000;
}

}  // namespace

void SelectedPanel::draw(const Rect& rect) {
  const Panel panel(gui_, "Selected", rect, Scrolling::vertical);
  const Probe* probe = state_.inspection().selected();
  if (probe == nullptr || !probe->thread || !state_.can_step()) {
    heading(gui_, "SELECTED");
  } else if (heading_with_link(gui_, "SELECTED", "Step through it",
                               "Goes through the thread's lines, with its variables (F8)")) {
    state_.later([this] { state_.inspection().start_stepping(); });
  }
  if (probe == nullptr || state_.hides_results()) {
    paragraph(gui_, Font::small, gui_.theme().dim,
              "Click an element to see which thread touched it, or a thread to see all that it touched.");
    return;
  }
  if (probe->piece) draw_piece(*probe);
  if (probe->thread) draw_thread(*probe);
  const Buffer* buffer = probe->piece ? buffer_of(probe->piece->target) : nullptr;
  const bool inside = buffer != nullptr && probe->piece->bytes.offset_bytes >= 0 &&
                      probe->piece->bytes.end_bytes() <= buffer->size_bytes;
  if (inside && !(probe->access && probe->access->access.fault == Fault::freed)) {
    fact(gui_, "Value",
         probe->detail.value ? bytes_text(buffer->type, *probe->detail.value) : "never written");
  }
  if (buffer != nullptr && probe->access) draw_address(*probe, *buffer);
  if (probe->request && probe->access->access.fault != Fault::wild) {
    add_space(gui_, 0);
    draw_warp_strip(gui_, *probe->request, *probe->thread);
  }
  if (inside && probe->piece->target.is_buffer()) draw_history(*probe->piece, *buffer);
  if (probe->trace.accesses.size() > 1) draw_trace(*probe);
}

const Buffer* SelectedPanel::buffer_of(Target target) const {
  if (target.is_buffer()) return &state_.inspection().run()->buffer(target.index);
  const MapSubject* subject = state_.inspection().subject_for(target);
  return subject != nullptr ? &subject->buffer : nullptr;
}

void SelectedPanel::draw_piece(const Probe& probe) {
  const Theme& theme = gui_.theme();
  const Piece& piece = *probe.piece;
  const Buffer* buffer = buffer_of(piece.target);
  const Fault fault = probe.access ? probe.access->access.fault : Fault::none;
  if (buffer == nullptr) {
    const std::string name = probe.access ? probe.access->target_name : "";
    paragraph(gui_, Font::mono_large, theme.text,
              name.empty() ? fmt::format("{:#x}", static_cast<uint64_t>(piece.bytes.offset_bytes))
                           : offset_text(name, piece.bytes.offset_bytes));
    paragraph(gui_, Font::small, theme.fault,
              fault == Fault::wild ? "near no allocation: a null or host pointer" : fault_phrase(fault));
    return;
  }
  paragraph(gui_, Font::mono_large, theme.text, offset_text(buffer->name, piece.bytes.offset_bytes));
  std::string place = whereabouts(*buffer, piece.bytes.offset_bytes);
  for (const ArgumentView& argument : state_.inspection().views_in(*buffer)) {
    if (const std::string element = argument.element_text(piece.bytes.offset_bytes); !element.empty())
      place += ", `" + element + "`";
  }
  if (fault != Fault::none && fault != Fault::padding && fault != Fault::out_of_bounds)
    place += fmt::format(", {} {}", name_of(probe.access->op), fault_phrase(fault));
  if (probe.access && probe.access->is_moved) place += ", in place of a texel outside";
  paragraph(gui_, Font::small, fault != Fault::none || probe.detail.cell.faulty() ? theme.fault : theme.dim,
            place);
  add_space(gui_, 0);
  const Cell cell = probe.detail.cell;
  if (!probe.thread && cell.touched())
    fact(gui_, cell.written() ? "Copied from" : "Copied to", fmt::format("row {}", cell.thread()));
  if (!probe.thread && !cell.touched()) fact(gui_, "This step", "leaves it alone");
}

void SelectedPanel::draw_thread(const Probe& probe) {
  const LaunchShape& shape = state_.inspection().launch()->record.shape;
  const ThreadPlace place = shape.place_of(*probe.thread);
  const int64_t in_block = *probe.thread % shape.block_threads();
  const std::string thread = "thread " + index_text(place.thread, shape.block);
  if (probe.piece) {
    const bool wrote = probe.access ? probe.access->op != AccessOp::load : probe.detail.cell.written();
    fact(gui_, wrote ? "Written by" : "Read by", thread);
  } else {
    paragraph(gui_, Font::mono_large, gui_.theme().text, thread);
    if (can_rerun(state_.inspection().launch()))
      paragraph(gui_, Font::small, gui_.theme().dim, "idle: it touches no memory");
  }
  fact(gui_, "Block", index_text(place.block, shape.grid));
  fact(gui_, "Warp, lane", fmt::format("{}, {}", in_block / warp_lanes, in_block % warp_lanes));
  if (const auto count = static_cast<int64_t>(probe.detail.cell.count()); count > 1) {
    fact(gui_, probe.detail.cell.written() ? "Writes in all" : "Reads in all",
         grouped(count) + (count == Cell::count_limit ? " or more" : ""));
  }
}

void SelectedPanel::draw_address(const Probe& probe, const Buffer& buffer) {
  const std::optional<AddressSums> sums =
      address_sums(*state_.inspection().run(), buffer, probe.access->access.offset_bytes, probe.access->path);
  if (!sums || (!sums->used && buffer.layout.extent.product() == buffer.layout.extent.x)) return;
  add_space(gui_, 0);
  heading(gui_, "ADDRESS");
  const auto draw_sum = [&](std::string_view label, const std::string& sum, Colour colour) {
    const std::string text = fmt::format("{}{}", sums->used ? fmt::format("{:9}", label) : "", sum);
    paragraph(gui_,
              gui_.style().width_of(Font::mono, sums->right) + gui_.px(80) < free_area().width()
                  ? Font::mono
                  : Font::mono_small,
              colour, text);
  };
  if (sums->used) {
    draw_sum("kernel", *sums->used, gui_.theme().fault);
    explain(gui_, "Kernel's address",
            "The offset as the kernel worked it out, from the strides that its accesses show");
  }
  draw_sum(buffer.kind == BufferKind::pitched ? "pitched" : "should", sums->right, gui_.theme().text);
  explain(gui_, "Layout's address",
          "The element's offset in bytes: its row times the pitch, plus its column times an element's size");
}

bool SelectedPanel::draw_entry(const std::string& name, const std::string& left, const std::string& right,
                               bool faulty, std::string_view tooltip) {
  const Style& style = gui_.style();
  const float width = free_area().width();
  const bool one_line =
      style.width_of(Font::small, left) + style.width_of(Font::mono_small, right) + gui_.px(8) <= width;
  const Rect box = Rect::sized(free_area().min, {width, gui_.px(one_line ? 16 : 33)});
  const Press press = pressable(gui_, name, box, tooltip);
  if (press.hovered) gui_.canvas().fill(box.inset(style.px(-6, -2)), gui_.theme().raised, gui_.px(4));
  gui_.canvas().text(box.min + style.px(0, 8), anchor::left, Font::small, gui_.theme().dim,
                     style.fitted(Font::small, left, width));
  gui_.canvas().text(box.max - style.px(0, 8), anchor::right, Font::mono_small,
                     faulty ? gui_.theme().fault : gui_.theme().text,
                     style.fitted(Font::mono_small, right, width));
  return press.clicked;
}

size_t SelectedPanel::begin_list(const std::string& title, size_t count, bool& unfolded) {
  add_space(gui_, 0);
  if (count <= entries_when_folded) {
    heading(gui_, title);
    return count;
  }
  const std::string label = (unfolded ? "Fewer##" : fmt::format("All {}##", count)) + title;
  if (heading_with_link(gui_, title, label, "Folds or unfolds this list")) unfolded = !unfolded;
  return unfolded ? count : entries_when_folded;
}

void SelectedPanel::draw_trace(const Probe& probe) {
  const std::vector<TracedAccess>& accesses = probe.trace.accesses;
  const size_t shown =
      begin_list("THIS THREAD", std::min(accesses.size(), most_listed_accesses), trace_unfolded_);
  for (size_t index = 0; index < shown; ++index) {
    const TracedAccess& traced = accesses[index];
    const Pick pick{piece_of(*state_.inspection().run(), traced), probe.thread};
    if (draw_entry(fmt::format("Access {}", index),
                   fmt::format("line {}, {}{}", innermost(traced.path).line, name_of(traced.op),
                               traced.is_moved ? ", moved" : ""),
                   offset_text(traced.target_name, traced.access.offset_bytes),
                   traced.access.fault != Fault::none, "Selects this access")) {
      state_.inspection().select(pick);
    }
    if (ImGui::IsItemHovered()) state_.inspection().point_at({.pick = {.piece = pick.piece}});
  }
  if (accesses.size() > most_listed_accesses)
    paragraph(gui_, Font::small, gui_.theme().dim, "And more; `stridescope trace` lists them all.");
}

void SelectedPanel::draw_history(const Piece& piece, const Buffer& buffer) {
  Inspection& inspection = state_.inspection();
  if (history_wanted_ != piece && !quick_to_replay(*inspection.run())) {
    begin_list("HISTORY", 0, history_unfolded_);
    if (link(gui_, "List all that touched it", "Replays the whole run, which may take a while"))
      history_wanted_ = piece;
    return;
  }
  const auto history = history_query_.current(
      inspection.asker(), {inspection.moment().run}, piece, [piece](Debugger& debugger, RunControl& control) {
        return debugger.history(piece.target.index, piece.bytes, most_listed_accesses, control);
      });
  const size_t shown = begin_list("HISTORY", history ? history->entries.size() : 0, history_unfolded_);
  if (history && shown == 0)
    paragraph(gui_, Font::small, gui_.theme().dim, "Nothing in the whole run touches it.");
  bool was_written = buffer.kind > BufferKind::pitched;
  for (size_t index = 0; index < shown; ++index) {
    const HistoryEntry& entry = history->entries[index];
    const std::string change = change_text(entry, buffer.type, was_written);
    was_written = was_written || entry.op != AccessOp::load;
    std::string what = inspection.run()->steps.at(entry.step).label;
    std::string tooltip = "Goes to " + what;
    if (entry.access) {
      const LaunchShape shape = launch_at(*inspection.run(), entry.step)->record.shape;
      what =
          fmt::format("{}, line {}, thread {}", name_of(entry.access->op), innermost(entry.access->path).line,
                      index_text(entry.access->place.thread, shape.block));
      tooltip += ", " + thread_text(shape, entry.access->place);
    }
    if (draw_entry(fmt::format("History {}", index), what, change,
                   entry.access && entry.access->access.fault != Fault::none, tooltip + "\n" + change)) {
      state_.later([&inspection, piece, entry] {
        inspection.go_to_step(entry.step);
        inspection.select({piece, entry.access ? std::optional(entry.access->access.thread) : std::nullopt});
      });
    }
  }
  if (history && history->cut_short) paragraph(gui_, Font::small, gui_.theme().dim, "There are more.");
}

}  // namespace stridescope::ui
