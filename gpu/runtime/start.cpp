// Prepares the program's process before main, and tells the debugger where it crashes.
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "gpu/runtime/channel.h"
#include "gpu/runtime/device_addresses.h"
#include "gpu/runtime/forward.h"
#include "gpu/runtime/heap.h"

namespace stridescope::runtime {
namespace {

void on_crash(int signal, siginfo_t* details, [[maybe_unused]] void* context) {
  protocol::Arguments arguments{static_cast<uint64_t>(signal), address_of(details->si_addr)};
#ifdef __x86_64__
  const auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  arguments[2] = (registers[REG_ERR] & 2) != 0 ? 1 : 0;
  // A device variable's address is not canonical, and for such a fault the processor names no address.
  if (details->si_code == SI_KERNEL) {
    arguments[3] = address_of(&registers);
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
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(signal, &action, nullptr);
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

__attribute__((constructor)) void start(int /*count*/, char** arguments) {
  if (!reserve_device_addresses()) restart_with_bounded_stack(arguments);
  guard_heap_against_forks();
  // As on a terminal, so that what was printed before a crash or a hang is not lost.
  static_cast<void>(setvbuf(stdout, nullptr, _IOLBF, 0));
  static_cast<void>(last_error());  // Connects.
  report_crashes();
}

}  // namespace
}  // namespace stridescope::runtime
