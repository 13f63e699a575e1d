#include "gpu/base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include "gpu/base/source.h"
#include "gpu/base/text.h"
#include "gpu/base/text_encoding.h"

namespace stridescope {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_on_file(const std::string& path, std::string_view action) {
  throw UserError({path, 0}, fmt::format("cannot {}: {}", action, std::generic_category().message(errno)));
}

std::string limit_in_words(int64_t limit_bytes) {
  constexpr int64_t mebibyte = 1 << 20;
  return limit_bytes % mebibyte == 0 ? fmt::format("{} MiB", limit_bytes / mebibyte)
                                     : fmt::format("{} bytes", limit_bytes);
}

// Unlike mkstemp, this gives a new file the permissions that the umask allows.
int create_draft(const std::string& target, std::string& draft) {
  for (int attempt = 0;; ++attempt) {
    draft = fmt::format("{}/.stridescope-{}-{}.tmp", folder_of(target), getpid(), attempt);
    const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0 || errno != EEXIST) return descriptor;
  }
}

struct Inputs {
  std::mutex lock;
  std::set<std::string> real_paths;
};

Inputs& inputs() {
  static Inputs all;
  return all;
}

bool is_standard_input(const std::string& path) {
  struct stat file{};
  struct stat input{};
  return stat(path.c_str(), &file) == 0 && fstat(STDIN_FILENO, &input) == 0 && file.st_dev == input.st_dev &&
         file.st_ino == input.st_ino;
}

struct CloseFile {
  void operator()(FILE* file) const {
    if (file != stdin) static_cast<void>(std::fclose(file));
  }
};

}  // namespace

void note_input(const std::string& path) {
  const std::scoped_lock hold(inputs().lock);
  inputs().real_paths.insert(with_links_followed(path));
}

void refuse_to_replace_input(const std::string& path) {
  if (!is_regular_file(path)) return;
  const std::string real_path = with_links_followed(path);
  const bool is_source =
      is_one_of(extension_of(real_path), ".cu .cuh .c .cc .cpp .cxx .h .hh .hpp .hxx .cl .ptx .toml .lesson");
  const std::scoped_lock hold(inputs().lock);
  if (is_source || is_standard_input(path) || inputs().real_paths.contains(real_path))
    throw UserError(
        {path, 0},
        "this is a source or an input, and the output would replace it; give --output another name");
}

std::string read_bytes(const std::string& path, int64_t limit_bytes) {
  const std::unique_ptr<FILE, CloseFile> file(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"));
  if (!file) fail_on_file(path, "open this file");
  note_input(path);
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (std::feof(file.get()) == 0) {
    const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) fail_on_file(path, "read this file");
    bytes.append(chunk.data(), count);
    if (std::ssize(bytes) > limit_bytes) {
      throw UserError({path, 0},
                      fmt::format("this file is larger than the limit of {}", limit_in_words(limit_bytes)));
    }
  }
  return bytes;
}

std::string read_text(const std::string& path, int64_t limit_bytes) {
  return decode_text(read_bytes(path, limit_bytes), path);
}

std::string edited_file_bytes(const std::string& original, std::string_view text,
                              std::string (*as_shown)(std::string_view)) {
  if (!is_regular_file(original)) return std::string(text);
  const std::string bytes = read_bytes(original, source_limit_bytes);
  const std::string old_text = decode_text(bytes, original);
  return encode_edited(bytes, as_shown != nullptr ? as_shown(old_text) : old_text, text);
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)), target_(path_) {
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    file_ = FileDescriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (!exists || access(path_.c_str(), W_OK) == 0) {
    if (exists) target_ = with_links_followed(path_);
    file_ = FileDescriptor(create_draft(target_, draft_));
    if (exists && file_.is_open()) fchmod(file_.number(), old.st_mode);
  }
  if (!file_.is_open()) fail_on_file(path_, "write this file");
}

AtomicFile::~AtomicFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  if (!file_.write(std::as_bytes(std::span(bytes)))) fail_on_file(path_, "write this file");
}

void AtomicFile::commit() {
  if (draft_.empty()) return;
  if (fsync(file_.number()) != 0) fail_on_file(path_, "write this file");
  if (std::rename(draft_.c_str(), target_.c_str()) != 0) fail_on_file(path_, "replace this file");
  draft_.clear();
}

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw UserError({path, 0}, "cannot make this folder: " + error.message());
}

void write_atomically(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

ScratchFolder::ScratchFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  path_ = absolute_path((error ? fs::path("/tmp") : parent) / "stridescope-XXXXXX");
  if (mkdtemp(path_.data()) == nullptr) fail_on_file(folder_of(path_), "make a temporary folder here");
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string ScratchFolder::write(const std::string& name, std::string_view bytes) {
  std::string path = path_ + "/" + name;
  std::error_code reported_by_open;
  fs::create_directories(folder_of(path), reported_by_open);
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file.is_open() || !file.write(std::as_bytes(std::span(bytes)))) fail_on_file(path, "write this file");
  return path;
}

FileStamp stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return {status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec, status.st_size, status.st_ino};
}

bool file_exists(const std::string& path) {
  std::error_code error;
  return fs::exists(path, error) && !fs::is_directory(path, error);
}

bool is_regular_file(const std::string& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool is_folder(const std::string& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool really_lies_in(const std::string& path, const std::string& folder) {
  const fs::path real_folder = with_links_followed(folder);
  const fs::path real_path = with_links_followed(path);
  return !real_folder.empty() && !real_path.empty() &&
         (real_path / "").string().starts_with((real_folder / "").string());
}

std::string with_links_followed(const std::string& path) {
  std::error_code error;
  return fs::canonical(path, error);
}

std::string absolute_path(const std::string& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  return error ? path : whole.lexically_normal().string();
}

std::string folder_of(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

std::string file_name_of(const std::string& path) { return fs::path(path).filename(); }

std::string stem_of(const std::string& path) { return fs::path(path).stem(); }

std::string extension_of(const std::string& path) { return lower_case(fs::path(path).extension().string()); }

std::string path_beside(const std::string& file, const std::string& relative) {
  return (fs::path(file).parent_path() / relative).lexically_normal();
}

std::string path_from(const std::string& file, const std::string& target) {
  return fs::path(absolute_path(target)).lexically_proximate(folder_of(absolute_path(file)));
}

}  // namespace stridescope
