#include "gpu/runtime/forward.h"

#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/runtime/channel.h"
#include "gpu/runtime/device_addresses.h"
#include "gpu/runtime/heap.h"
#include "gpu/runtime/loaded_objects.h"
#include "gpu/runtime/page_guards.h"
#include "gpu/runtime/watched_memory.h"

namespace stridescope::runtime {
namespace {

using protocol::Action;

constexpr int not_ready = 600;  // It is an answer, and CUDA does not keep it as the last error.
constexpr int unknown_error = 999;

struct CallingThread {
  uint32_t number = 0;
  int last_error = 0;
  protocol::Span stack;
};

CallingThread& this_thread() {
  static std::atomic<uint32_t> thread_count = 0;
  thread_local CallingThread state{thread_count++};
  return state;
}

protocol::Span find_own_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* start = nullptr;
  size_t size_bytes = 0;
  pthread_attr_getstack(&attributes, &start, &size_bytes);
  pthread_attr_destroy(&attributes);
  return {address_of(start), size_bytes};
}

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* destination) {
  auto& call = *static_cast<protocol::Call*>(destination);
  int interrupted = 0;
  const uint64_t next = _Unwind_GetIPInfo(context, &interrupted);
  call.frames[call.frame_count++] = {interrupted != 0 ? next : next - 1, _Unwind_GetCFA(context)};
  return call.frame_count < call.frames.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// `top` is the lowest address of the stack that the callers use.
void describe_callers(protocol::Call& call, uint64_t top) {
  call.frame_count = 0;
  _Unwind_Backtrace(add_frame, &call);
  protocol::Span& stack = this_thread().stack;
  if (stack.size_bytes == 0) stack = find_own_stack();
  // A coroutine or a signal handler may be on another stack, whose end we do not know.
  const bool on_own_stack = top - stack.address < stack.size_bytes;
  call.stack_start = top;
  call.stack_end = on_own_stack ? stack.address + stack.size_bytes : top;
  std::memcpy(call.stack_top.data(), pointer_to(top), std::min(call.stack_top.size(), call.stack_end - top));
}

// Forked processes share the socket, so they share its lock too.
pthread_mutex_t* make_shared_lock() {
  void* memory =
      mmap(nullptr, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) give_up("out of memory");
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
  auto* lock = static_cast<pthread_mutex_t*>(memory);
  pthread_mutex_init(lock, &attributes);
  return lock;
}

uint64_t new_pages(uint64_t size_bytes) {
  void* const pages = mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? 0 : address_of(pages);
}

protocol::Span executables_code() {
  protocol::Span found;
  const auto take_first = [](dl_phdr_info* object, size_t, void* result) {
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
        *static_cast<protocol::Span*>(result) = {object->dlpi_addr + segment.p_vaddr, segment.p_memsz};
    }
    return 1;
  };
  dl_iterate_phdr(take_first, &found);
  return found;
}

class Connection {
 public:
  Connection() { call(protocol::start_call, {own_load_bias()}); }

  int call(const char* name, const protocol::Arguments& arguments) {
    // It fails if this thread crashed in the middle of a call.
    if (pthread_mutex_lock(lock_) != 0) return unknown_error;
    std::strncpy(call_.name.data(), name, call_.name.size() - 1);
    call_.arguments = arguments;
    call_.from_forked_process = getpid() != first_process_ ? 1 : 0;
    call_.thread = this_thread().number;
    call_.can_guard = page_guards().can_guard() ? 1 : 0;
    describe_callers(call_, address_of(__builtin_frame_address(0)));
    channel_.send(call_);
    for (protocol::Order order; (order = channel_.receive<protocol::Order>()).action != Action::finish;)
      carry_out(order.action, order.area);
    const auto outcome = channel_.receive<protocol::Outcome>();
    std::string printed(outcome.printed_bytes, '\0');
    channel_.receive(printed.data(), printed.size());
    sticky_error_ = outcome.sticky_error;
    page_guards().close();
    pthread_mutex_unlock(lock_);
    if (!printed.empty()) static_cast<void>(std::fwrite(printed.data(), 1, printed.size(), stdout));
    return outcome.error;
  }

  [[nodiscard]] protocol::Span code() const { return code_; }
  [[nodiscard]] int sticky_error() const { return sticky_error_; }

 private:
  void confirm(bool done) { channel_.send(uint64_t{done ? 1U : 0U}); }

  void take_guard(protocol::Span memory) {
    const auto counts = channel_.receive<protocol::BusyCounts>();
    std::vector<protocol::Span> read(counts.read);
    std::vector<protocol::Span> written(counts.written);
    for (auto* spans : {&read, &written})
      channel_.receive(spans->data(), spans->size() * sizeof(protocol::Span));
    page_guards().guard(memory, std::move(read), std::move(written));
  }

  void take_code(protocol::Span code) {
    std::vector<std::byte> bytes(code.size_bytes);
    channel_.receive(bytes.data(), bytes.size());
    void* const pages = pointer_to(page_below(code.address));
    const uint64_t size_bytes = page_above(code.address + code.size_bytes) - page_below(code.address);
    const bool is_open = mprotect(pages, size_bytes, PROT_READ | PROT_WRITE) == 0;
    if (is_open) std::memcpy(pointer_to(code.address), bytes.data(), bytes.size());
    confirm(is_open && mprotect(pages, size_bytes, PROT_READ | PROT_EXEC) == 0);
  }

  void carry_out(Action action, const protocol::Area& area) {
    const protocol::Span span{area.address, area.row_bytes};
    if (action == Action::changes) {
      watched_.for_each_in(span, [](protocol::Span part) { page_guards().open(part); });
    } else if (action <= Action::write_sure || action == Action::merge) {
      page_guards().open({area.address, (area.slices - 1) * area.slice_pitch_bytes +
                                            (area.rows - 1) * area.pitch_bytes + area.row_bytes});
    }
    switch (action) {
      case Action::finish: break;
      case Action::read: confirm(channel_.send_area(area)); break;
      case Action::write: confirm(channel_.receive_area(area)); break;
      case Action::write_sure: channel_.receive(pointer_to(span.address), span.size_bytes); break;
      case Action::write_code: take_code(span); break;
      case Action::heap_block: channel_.send(heap_block_around(span.address)); break;
      case Action::map: confirm(open_device_addresses(span)); break;
      case Action::unmap: close_device_addresses(span); break;
      case Action::watch: watched_.add(span); break;
      case Action::unwatch: watched_.remove(span.address); break;
      case Action::changes: watched_.send_changes(span, channel_); break;
      case Action::merge: watched_.merge(span, channel_); break;
      case Action::guard_end: page_guards().guard_end(span); break;
      case Action::guard: take_guard(span); break;
      case Action::allocate: channel_.send(new_pages(span.size_bytes)); break;
      case Action::release: munmap(pointer_to(span.address), span.size_bytes); break;
      case Action::unguard: page_guards().unguard(span.address); break;
    }
  }

  Channel channel_;
  pthread_mutex_t* lock_ = make_shared_lock();
  pid_t first_process_ = getpid();
  protocol::Span code_ = executables_code();
  protocol::Call call_;
  WatchedMemory watched_;
  std::atomic<int> sticky_error_ = 0;
};

// Never destroyed: the program's static destructors still make calls.
Connection& connection() {
  static Connection& only = *new Connection;
  return only;
}

}  // namespace

int forward_for_status(const char* name, const protocol::Arguments& arguments) {
  const int errno_before = errno;
  // A buffer that is about to be freed is the call's first argument. Our own calls may come in mid-access.
  if (std::string_view(name).starts_with("cuda")) page_guards().sweep_ends({arguments[0], 1});
  const int error = connection().call(name, arguments);
  errno = errno_before;
  return error;
}

int forward(const char* name, const protocol::Arguments& arguments) {
  const int error = forward_for_status(name, arguments);
  if (error != 0 && error != not_ready) this_thread().last_error = error;
  return error;
}

bool is_in_executable(uint64_t instruction) {
  return instruction - connection().code().address < connection().code().size_bytes;
}

int last_error() {
  const int sticky = connection().sticky_error();
  return sticky != 0 ? sticky : this_thread().last_error;
}

void clear_last_error() { this_thread().last_error = 0; }

}  // namespace stridescope::runtime
