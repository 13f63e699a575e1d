#include "gpu/base/spool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

#include "gpu/base/bulk_bytes.h"
#include "gpu/base/source.h"

namespace stridescope {
namespace {

constexpr size_t gather_limit_bytes = size_t{256} << 10;
constexpr size_t background_from_bytes = size_t{32} << 20;

// /tmp comes last because it is often held in memory.
std::string spool_folder() {
  if (std::string chosen = environment_value("TMPDIR"); !chosen.empty()) return chosen;
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

[[noreturn]] void fail_on_spool() {
  const std::string reason = std::generic_category().message(errno);
  throw UserError(fmt::format("cannot keep the run's steps in {}: {}; set TMPDIR to another folder",
                              spool_folder(), reason));
}

FileDescriptor create_nameless_file() {
  std::string path = spool_folder() + "/stridescope-XXXXXX";
  FileDescriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file.is_open()) fail_on_spool();
  unlink(path.c_str());
  return file;
}

}  // namespace

ByteRange Spool::append(std::span<const std::byte> bytes) {
  const ByteRange range{written_bytes_ + std::ssize(gathered_), std::ssize(bytes)};
  if (gathered_.size() + bytes.size() <= gather_limit_bytes) {
    gathered_.insert(gathered_.end(), bytes.begin(), bytes.end());
  } else {
    write_out(gathered_);
    gathered_.clear();
    write_out(bytes);
  }
  return range;
}

ByteRange Spool::append(const SharedBytes& bytes) {
  if (bytes->size() < background_from_bytes) return append(*bytes);
  write_out(gathered_);
  gathered_.clear();
  writing_ = std::async(std::launch::async, [this, held = bytes]() mutable {
    if (!file_.write(*std::exchange(held, nullptr))) fail_on_spool();
  });
  return {std::exchange(written_bytes_, written_bytes_ + std::ssize(*bytes)), std::ssize(*bytes)};
}

void Spool::write_out(std::span<const std::byte> bytes) {
  if (writing_.valid()) writing_.get();
  if (!file_.is_open()) file_ = create_nameless_file();
  if (lseek(file_.number(), written_bytes_, SEEK_SET) < 0 || !file_.write(bytes)) fail_on_spool();
  written_bytes_ += std::ssize(bytes);
}

Bytes Spool::read(ByteRange range) const {
  if (range.offset_bytes >= written_bytes_) {
    const auto start = gathered_.begin() + (range.offset_bytes - written_bytes_);
    return {start, start + range.size_bytes};
  }
  if (writing_.valid()) writing_.get();
  Bytes bytes = zeroed_bulk(range.size_bytes);
  for (std::span<std::byte> rest = bytes; !rest.empty();) {
    const ssize_t count =
        pread(file_.number(), rest.data(), rest.size(), range.end_bytes() - std::ssize(rest));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail_on_spool();
    rest = rest.subspan(static_cast<size_t>(count));
  }
  return bytes;
}

}  // namespace stridescope
