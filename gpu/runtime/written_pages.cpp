#include "gpu/runtime/written_pages.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <span>

#include "gpu/runtime/channel.h"
#include "gpu/runtime/device_addresses.h"

namespace stridescope::runtime {
namespace {

// As in PAGEMAP_SCAN(2const) and UFFDIO_API(2const). The headers that we are built with may be older.
constexpr uint64_t protects_unpopulated = 1 << 13;
constexpr uint64_t resolves_faults_itself = 1 << 15;
constexpr uint64_t protects_again_and_checks = 3;
constexpr uint64_t is_written = 1 << 1;

struct ScannedPages {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t categories = 0;
};

struct PageScan {
  uint64_t size_bytes = sizeof(PageScan);
  uint64_t flags = protects_again_and_checks;
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t reached = 0;
  uint64_t results = 0;
  uint64_t result_room = 0;
  uint64_t most_pages = 0;
  uint64_t inverted = 0;
  uint64_t required = is_written;
  uint64_t any_of = 0;
  uint64_t returned = is_written;
};

struct Follower {
  Follower() {
    uffdio_api request{.api = UFFD_API, .features = protects_unpopulated | resolves_faults_itself};
    is_ready = ioctl(faults, UFFDIO_API, &request) == 0;
  }
  // In a forked process, the descriptors would speak of the parent.
  [[nodiscard]] bool works() const { return is_ready && getpid() == process; }

  int faults = out_of_the_way(static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY)));
  int page_map = out_of_the_way(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  pid_t process = getpid();
  bool is_ready = false;
};

const Follower& follower() {
  static const Follower only;
  return only;
}

}  // namespace

bool follow_writes(protocol::Span memory) {
  uffdio_register request{.range = {memory.address, page_below(memory.size_bytes)},
                          .mode = UFFDIO_REGISTER_MODE_WP};
  return follower().works() && ioctl(follower().faults, UFFDIO_REGISTER, &request) == 0;
}

void for_each_written(protocol::Span within, const std::function<void(protocol::Span)>& visit) {
  const uint64_t end = within.address + within.size_bytes;
  std::array<ScannedPages, 256> found;
  // A page that lies partly outside must go on counting as written.
  PageScan scan{.start = page_above(within.address),
                .end = page_below(end),
                .results = address_of(found.data()),
                .result_room = found.size()};
  if (scan.start >= scan.end || !follower().works()) {
    visit(within);
    return;
  }
  visit({within.address, scan.start - within.address});
  for (; scan.start < scan.end; scan.start = scan.reached) {
    const int count = ioctl(follower().page_map, _IOWR('f', 16, PageScan), &scan);
    if (count < 0) break;
    for (const ScannedPages& pages : std::span(found).first(static_cast<size_t>(count)))
      visit({pages.start, pages.end - pages.start});
  }
  visit({scan.start, end - scan.start});
}

}  // namespace stridescope::runtime
