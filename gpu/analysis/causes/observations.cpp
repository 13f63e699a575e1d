#include "gpu/analysis/causes/observations.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/walks/overlay.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

std::string position_noun(const std::vector<ArrayAxis>& axes, size_t n) {
  if (axes.size() == 1) return "element";
  if (n == 0) return "column";
  return n == 1 ? "row" : "slice";
}

std::optional<Diagnosis> observe_wrapped_index(const AccessEvidence& access) {
  const int64_t index = access.walk.highest_bytes / std::max<int64_t>(access.buffer.layout.element_bytes, 1);
  constexpr int64_t wrap = int64_t{1} << 32;
  constexpr int64_t nearby = 1 << 20;
  if (index >= wrap || index < wrap - nearby) return std::nullopt;
  return Diagnosis{.explanation = fmt::format(
                       "the index is {}, which is what {} becomes in unsigned arithmetic; threadIdx and "
                       "blockIdx are unsigned",
                       index, index - wrap),
                   .hint = "keep the index in an int, and test it before use"};
}

std::optional<Diagnosis> observe_overrun(const AccessEvidence& access) {
  const std::vector<ArrayAxis> axes = overlay(access.walk, access.buffer);
  for (size_t n = 0; n < axes.size(); ++n) {
    const ArrayAxis& axis = axes[n];
    if (axis.start >= 0 && axis.margin() >= 0) continue;
    if (n == 0 && axis.stride_bytes != access.buffer.layout.element_bytes) return std::nullopt;
    if (access.walk.size_bytes > access.buffer.size_bytes) {
      return Diagnosis{.explanation = fmt::format("each access takes {}, and {} has only {}",
                                                  counted(access.walk.size_bytes, "byte"), access.buffer.name,
                                                  access.buffer.size_bytes),
                       .hint = "use the type that it was declared with"};
    }
    if (axis.room == 0) return std::nullopt;
    const int64_t last = axis.start + axis.count() - 1;
    Diagnosis seen{.explanation =
                       fmt::format("the index runs from {} to {}, but {} has {}", axis.start, last,
                                   access.buffer.name, counted(axis.room, position_noun(axes, n)))};
    if (axis.count() == 1)
      seen.explanation.replace(0, seen.explanation.find(','), fmt::format("the index is {}", last));
    if (axis.count() == axis.room) {
      seen.hint = fmt::format("indices start at 0, so {} {}", axis.start > 0 ? "subtract" : "add",
                              std::abs(axis.start));
    } else if (axis.start == 0 && axis.margin() == -1) {
      seen.hint = fmt::format("the last valid index is {}, so test with < and not <=", axis.room - 1);
    } else if (axis.start >= 0) {
      seen.hint = fmt::format("stop the index below {}, or give {} room for {}", axis.room,
                              access.buffer.name, last + 1);
    }
    return seen;
  }
  return std::nullopt;
}

std::optional<Diagnosis> observe_rows(const AccessEvidence& access) {
  if (!access.is_pitched()) return std::nullopt;
  const Layout& layout = access.buffer.layout;
  const Walk& walk = access.walk;
  if (walk.is_dense() && walk.lowest_bytes == 0 && walk.end_bytes() == access.buffer.size_bytes) {
    return Diagnosis{
        .explanation = fmt::format("the kernel goes through all {} bytes of each pitch, of which only {} "
                                   "are elements",
                                   layout.pitch_bytes(), layout.row_bytes()),
        .hint =
            "stop each row at the width; if the padding is meant, mute this with\n"
            "--allow padding-access"};
  }
  if (walk.dimensions.size() < 2 || walk.dimensions[1].stride_bytes % layout.pitch_bytes() == 0)
    return std::nullopt;
  const int64_t stride_bytes = walk.dimensions[1].stride_bytes;
  return Diagnosis{
      .explanation = fmt::format("the kernel steps by {} bytes, but rows lie {} bytes apart, the pitch",
                                 stride_bytes, layout.pitch_bytes()),
      .hint = "step rows by the pitch, in bytes",
      .used_stride_bytes = access.strides_with_rows(stride_bytes)};
}

std::string written_text(const PastCopy& transfer) {
  const Layout& where = transfer.where;
  if (where.extent.y * where.extent.z == 1)
    return fmt::format("bytes {} to {}", where.offset_bytes, where.span().end_bytes() - 1);
  return fmt::format("{} of {}", counted(where.extent.y * where.extent.z, "row"),
                     counted(where.row_bytes(), "byte"));
}

}  // namespace

Diagnosis observe_stray(const AccessEvidence& access) {
  const Buffer& buffer = access.buffer;
  if (access.walk.target.space == Space::shared && buffer.size_bytes == 0) {
    return {
        .explanation = fmt::format("{} is declared extern, and the launch gives it no bytes", buffer.name),
        .hint = "pass its size in bytes as the launch's third argument",
        .facts = {.misfit = Misfit{0, access.walk.end_bytes()}}};
  }
  for (const auto observe : {observe_wrapped_index, observe_overrun, observe_rows}) {
    if (std::optional<Diagnosis> seen = observe(access)) return *seen;
  }
  const int64_t element_bytes = buffer.layout.element_bytes;
  if (access.is_pitched() || (access.walk.lowest_bytes >= 0 && access.walk.end_bytes() <= buffer.size_bytes))
    return {};
  if (buffer.size_bytes < element_bytes)
    return {.explanation = fmt::format("{} has only {}", buffer.name, counted(buffer.size_bytes, "byte"))};
  return {.explanation = fmt::format("the index takes values from {} to {}, but {} has {}",
                                     access.walk.lowest_bytes / element_bytes,
                                     (access.walk.end_bytes() - 1) / element_bytes, buffer.name,
                                     counted(buffer.size_bytes / element_bytes, "element"))};
}

Diagnosis observe_gap(const AccessEvidence& access) {
  const std::vector<ArrayAxis> axes = overlay(access.walk, access.buffer);
  for (size_t n = 0; n < axes.size(); ++n) {
    const ArrayAxis& axis = axes[n];
    if (!axis.walked || (axis.start <= 0 && axis.margin() <= 0)) continue;
    if (axis.walked->blocks_overlap) {
      // A single row is cut into rows only by the overlap itself.
      const bool has_rows = access.buffer.layout.extent.y * access.buffer.layout.extent.z > 1;
      const std::string step =
          has_rows || n == 0
              ? counted(axis.walked->block_span, position_noun(axes, n))
              : counted(axis.walked->block_span * axis.stride_bytes / access.buffer.layout.element_bytes,
                        "element");
      return {.explanation = fmt::format(
                  "each block starts only {} after the one before{}, so they overlap", step,
                  has_rows || n == 0 ? "" : fmt::format(" along {}", axis_letter(axis.walked->axis()))),
              .hint = "step by the block's size"};
    }
    return {.explanation = fmt::format("the kernel writes {}s {} to {} of {}", position_noun(axes, n),
                                       axis.start, axis.start + axis.count() - 1, axis.room)};
  }
  return {};
}

Diagnosis observe_copy(const CopyEvidence& copy) {
  const CopyPart& part = copy.blamed;
  const Layout& where = part.where;
  if (copy.form != CopyForm::flat && where.pitch_bytes() < where.row_bytes()) {
    return {.explanation =
                "a pitch is the distance from one row's start to the next, so it is at least the width; "
                "both are in bytes",
            .hint = "give each side its own pitch"};
  }
  if (part.is_pitched() && where.extent.y > 1 && where.pitch_bytes() != part.buffer->layout.pitch_bytes()) {
    return {.explanation = fmt::format("the call steps rows by {} bytes, but those of {} lie {} bytes apart",
                                       where.pitch_bytes(), part.name(), part.buffer->layout.pitch_bytes()),
            .hint = "pass the pitch that the allocation returned"};
  }
  if (part.is_pitched()) {
    const Layout& own = part.buffer->layout;
    const Index3 start = own.locate(where.offset_bytes).element;
    const int64_t first_row = start.z * own.extent.y + start.y;
    return {.explanation = fmt::format(
                "it takes {} of {} from byte {} of row {}, but {} has {} of {}",
                counted(where.extent.y * where.extent.z, "row"), counted(where.row_bytes(), "byte"),
                where.offset_bytes - first_row * own.pitch_bytes(), first_row, part.name(),
                counted(own.extent.y * own.extent.z, "row"), counted(own.row_bytes(), "byte"))};
  }
  Diagnosis seen{.explanation = fmt::format("it covers bytes {} to {}, but {} has {}", where.offset_bytes,
                                            where.span().end_bytes() - 1, part.name(),
                                            counted(part.size_bytes, "byte"))};
  if (copy.form == CopyForm::flat && where.offset_bytes >= 0 && where.offset_bytes < part.size_bytes) {
    seen.hint = fmt::format("give a size of at most {} bytes here, or allocate {}",
                            part.size_bytes - where.offset_bytes, where.span().end_bytes());
  }
  return seen;
}

Diagnosis observe_unwritten(const UnwrittenEvidence& unwritten) {
  const Buffer& buffer = unwritten.buffer;
  const BufferHistory& history = unwritten.history;
  if (history.writer) {
    Diagnosis seen = history.writer->gap;
    if (seen.explanation.empty())
      seen.explanation = fmt::format("the store on {} leaves them out", line_text(history.writer->store));
    for (const SourceLine& line : history.writer->store)
      seen.related.push_back({line, "written here, in part"});
    for (const SourceLine& line : history.writer->launch) seen.related.push_back({line, "by this launch"});
    return seen;
  }
  if (!history.past_copies.empty()) {
    const PastCopy& last = history.past_copies.back();
    Diagnosis seen{.explanation =
                       fmt::format("the {} on {} wrote only {}", call_text(last.form, last.is_fill),
                                   line_text(last.path), written_text(last))};
    for (const PastCopy& transfer : history.past_copies) {
      for (const SourceLine& line : transfer.path) seen.related.push_back({line, "written here, in part"});
    }
    return seen;
  }
  return {.explanation =
              fmt::format("nothing was copied into {} or stored there before, and new device memory is "
                          "not cleared",
                          buffer.name),
          .hint = "upload its data first, or clear it"};
}

}  // namespace stridescope::analysis
