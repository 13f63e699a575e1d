// A text that the editor shows, and the notes beside its lines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/base/source.h"
#include "ui/editor/syntax.h"
#include "ui/editor/text_buffer.h"

namespace stridescope::ui {

struct SourceText {
  std::string name;  // As findings give it.
  std::string path;  // Empty unless it is a whole file.
  TextBuffer buffer;
  Language language = Language::cuda;
  int first_line = 1;
  bool read_only = false;
  std::string saved;  // What it was when last read or written.
  size_t lines_when_opened = buffer.line_count();
  // The lines that a lesson's solution changed, for as long as the buffer has that revision.
  std::vector<size_t> solved_lines;
  uint64_t solved_revision = 0;

  // The line of the buffer that a place is on, if it is in this text.
  [[nodiscard]] std::optional<size_t> line_of(const SourceLine& where) const;
};

enum class Emphasis : uint8_t { none, note, fault };

struct LineNote {
  SourceLine where;
  std::string text;
  std::string brief;  // For where the text has no room.
  std::string tooltip;
  Emphasis emphasis = Emphasis::none;
  bool has_accesses = false;
  bool is_dropped = false;    // By the preprocessor.
  bool shows_values = false;  // It then stands right after the code.
};

}  // namespace stridescope::ui
