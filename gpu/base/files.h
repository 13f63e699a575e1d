// Reads the user's files within limits, and writes files so that a failure loses nothing.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gpu/base/subprocess.h"

namespace stridescope {

inline constexpr int64_t source_limit_bytes = int64_t{16} << 20;
inline constexpr int64_t scenario_limit_bytes = int64_t{1} << 20;

// Everything here that touches a file throws UserError with its path and the cause.

// The path "-" is standard input.
std::string read_bytes(const std::string& path, int64_t limit_bytes);
// The same, through decode_text.
std::string read_text(const std::string& path, int64_t limit_bytes = source_limit_bytes);
// The bytes to save `text` as, so that all that was not edited stays as it is in the file at `original`, if
// there is one. `as_shown` is whatever was done to that file's text, line by line, before the edits.
std::string edited_file_bytes(const std::string& original, std::string_view text,
                              std::string (*as_shown)(std::string_view) = nullptr);

// Every file that is read counts as an input; this adds one that has not been read yet.
void note_input(const std::string& path);
// For reports and pictures. Throws if the file is an input, is standard input, or is named like a source.
void refuse_to_replace_input(const std::string& path);

// Replaces a file whole or not at all. A link is followed, and a device or a pipe is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();  // Without commit(), the old file stays.

  void write(std::string_view bytes);
  void commit();

 private:
  std::string path_;
  std::string target_;
  std::string draft_;  // Empty when writing directly.
  FileDescriptor file_;
};

void write_atomically(const std::string& path, std::string_view bytes);
// With its parents, unless it is there.
void make_folder(const std::string& path);

// A new private folder, removed with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  // Makes any folders in `name`, and returns the file's path.
  std::string write(const std::string& name, std::string_view bytes);

 private:
  std::string path_;
};

// Differs once a file has changed.
struct FileStamp {
  int64_t changed = 0;      // In nanoseconds. Unlike the time of modification, no tool can set this one back.
  int64_t size_bytes = -1;  // If there is no such file.
  uint64_t inode = 0;

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

FileStamp stamp_of(const std::string& path);

// Not a folder.
bool file_exists(const std::string& path);
// Nor a pipe or a device, whose reading may never end.
bool is_regular_file(const std::string& path);
bool is_folder(const std::string& path);
// With all links followed. False if either does not exist.
bool really_lies_in(const std::string& path, const std::string& folder);
// Empty if there is no such file.
std::string with_links_followed(const std::string& path);
std::string absolute_path(const std::string& path);
// Of "a/b.cu": "a", "b.cu", "b", ".cu". The folder of a bare name is ".", and the extension is in lower case.
std::string folder_of(const std::string& path);
std::string file_name_of(const std::string& path);
std::string stem_of(const std::string& path);
std::string extension_of(const std::string& path);
// What `relative` means when it is written in `file`.
std::string path_beside(const std::string& file, const std::string& relative);
// The inverse: how `file` would refer to `target`.
std::string path_from(const std::string& file, const std::string& target);

}  // namespace stridescope
