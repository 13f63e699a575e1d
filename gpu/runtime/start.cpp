// Prepares the program's process before main, and tells the debugger where it crashes.
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "gpu/runtime/channel.h"
#include "gpu/runtime/device_addresses.h"
#include "gpu/runtime/forward.h"
#include "gpu/runtime/heap.h"
#include "gpu/runtime/loaded_objects.h"
#include "gpu/runtime/page_guards.h"
#include "gpu/runtime/processor.h"

// The count of the arguments, and then the arguments.
extern "C" char** first_stack_words asm("__libc_stack_end");

namespace stridescope::runtime {
namespace {

// By the C library's inner name, since the outer one is ours, and means that the program takes a signal over.
extern "C" int glibc_sigaction(int, const struct sigaction*, struct sigaction*) asm("__sigaction");

void on_crash(int signal, siginfo_t* details, void* context) {
  const int errno_before = errno;
  const bool is_ours = (signal == SIGSEGV && page_guards().take_fault(*details, context)) ||
                       (signal == SIGTRAP && page_guards().end_step(context));
  errno = errno_before;
  if (is_ours) return;

  const struct sigaction usual{};
  glibc_sigaction(signal, &usual, nullptr);
  protocol::Arguments arguments{static_cast<uint64_t>(signal), address_of(details->si_addr),
                                is_write_fault(context) ? 1U : 0U};
#ifdef __x86_64__
  // A device variable's address is not canonical, and for such a fault the processor names no address.
  if (details->si_code == SI_KERNEL) {
    arguments[3] = address_of(registers_of(context));
    arguments[4] = REG_RSP;
  }
#endif
  forward(protocol::crash_call, arguments);
  static_cast<void>(raise(signal));
}

void report_crashes() {
  // So that the handler can run after a stack overflow.
  static std::array<std::byte, size_t{1} << 17> spare_stack;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP})
    glibc_sigaction(signal, &action, nullptr);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
}

// Under `ulimit -s unlimited`, Linux loads libraries just where the device's addresses are.
void restart_with_bounded_stack(char** arguments) {
  constexpr rlim_t roomy_bytes = rlim_t{1} << 30;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  if (limit.rlim_cur > roomy_bytes) {
    limit.rlim_cur = roomy_bytes;
    if (setrlimit(RLIMIT_STACK, &limit) == 0) execv(*arguments, arguments);
  }
  give_up("the addresses of device memory are taken in this process");
}

// The programs that this one starts run as they would without us.
void leave_preload_list() {
  const char* const list = getenv("LD_PRELOAD");
  if (list == nullptr || !std::string_view(list).starts_with(protocol::runtime_file_name)) return;
  const char* const others = std::strchr(list, ':');
  if (others == nullptr) {
    unsetenv("LD_PRELOAD");
  } else {
    setenv("LD_PRELOAD", others + 1, 1);
  }
}

void prepare_process() {
  if (!reserve_device_addresses()) restart_with_bounded_stack(first_stack_words + 1);
  leave_preload_list();
  guard_heap_against_forks();
  // As on a terminal, so that what was printed before a crash or a hang is not lost.
  static_cast<void>(setvbuf(stdout, nullptr, _IOLBF, 0));
  static_cast<void>(last_error());  // Connects.
  report_crashes();
}

__attribute__((constructor)) void start() {
  static bool has_started = false;
  if (!std::exchange(has_started, true)) prepare_process();
  announce_objects();
}

__attribute__((destructor)) void finish() { page_guards().sweep_ends({0, UINT64_MAX}); }

}  // namespace

// Every object calls this hook of the profiler's before its constructors, which register its kernels. A
// constructor of ours would run after those of the program's libraries, and never for one that is opened
// later.
STRIDESCOPE_EXPORT void before_constructors() asm("__gmon_start__");
void before_constructors() { start(); }

}  // namespace stridescope::runtime
