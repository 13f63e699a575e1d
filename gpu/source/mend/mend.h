// Makes a copy of pasted text that compiles: typographic quotes, HTML entities, Markdown fences, missing and
// Windows-only headers, the samples' macros, dropped calls, and statements with no main or kernel round them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu/base/source.h"
#include "gpu/source/text_edits.h"

namespace stridescope {

struct MendedSource {
  // To be compiled in the file's place. Through #line, each line keeps its number and is of `compiled_as`.
  std::string text;
  // What was mended, a sentence each, for Run::remarks.
  std::vector<std::string> remarks;  // Empty if the file's own text compiles to the same.
};

// `source.text` is from read_text, and `source.compiled_as` is absolute. A header counts as missing if it is
// neither beside that path nor in `include_dirs`.
MendedSource mend_source(const SourceFile& source, const std::vector<std::string>& include_dirs);

// The text with its typography undone, and a kernel round it if it is a fragment of one.
std::string as_plain_code(std::string_view text, std::vector<Mend>& mends);

// What is compiled in a file's place: the file as it is, and a mended copy only once that has failed.
class SourceToCompile {
 public:
  SourceToCompile(SourceFile source, const std::vector<std::string>& include_dirs);

  // False if there is nothing to mend, or nothing more.
  bool mend();
  // For kernels that are run by themselves. False if the file does not include that header itself.
  bool do_without(std::string_view missing_header);
  [[nodiscard]] bool is_mended() const { return is_mended_; }

  [[nodiscard]] const SourceFile& source() const { return source_; }
  [[nodiscard]] std::string text() const;
  [[nodiscard]] const MendedSource& copy() const { return copy_; }

 private:
  SourceFile source_;
  MendedSource copy_;
  bool is_mended_ = false;
};

// Makes the compiler count the next line as this one of that file.
std::string line_directive(int line, std::string_view path);

}  // namespace stridescope
