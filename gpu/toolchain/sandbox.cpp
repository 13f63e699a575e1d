#include "gpu/toolchain/sandbox.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "gpu/base/files.h"
#include "gpu/base/source.h"
#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/engine/memory_budget.h"
#include "gpu/source/headers.h"

namespace stridescope {

Sandbox::Sandbox(const Toolkit& toolkit, std::vector<std::string> readable, std::string scratch,
                 const RunControl& control)
    : system_{"/usr",
              "/bin",
              "/sbin",
              "/lib",
              "/lib64",
              "/etc/alternatives",
              "/etc/ld.so.cache",
              "/etc/localtime",
              "/etc/nvcc.profile"},
      readable_(std::move(readable)),
      scratch_(std::move(scratch)) {
  for (const std::string& nvcc : {with_links_followed(toolkit.nvcc), toolkit.nvcc}) {
    const std::string root = folder_of(folder_of(nvcc));
    // A link to nvcc in ~/bin must not bring the whole home folder along.
    if (!root.starts_with("/usr/") && is_folder(root + "/nvvm")) system_.push_back(root);
  }
  mkdir((scratch_ + "/work").c_str(), S_IRWXU);
  std::string problem;
  try {
    const ProcessResult trial = run_process(confine({.arguments = {toolkit.nvcc, "--version"}}), control);
    if (trial.succeeded() || trial.end == ProcessEnd::stopped) return;
    problem = trimmed(trial.standard_error);
  } catch (const UserError& error) {
    problem = error.what();
  }
  std::ifstream restriction("/proc/sys/kernel/apparmor_restrict_unprivileged_userns");
  if (restriction.get() == '1') {
    problem +=
        ". AppArmor forbids them, as on Ubuntu 24.04. To allow them to bubblewrap, install apparmor-profiles "
        "and run "
        "`sudo apparmor_parser --add /usr/share/apparmor/extra-profiles/bwrap-userns-restrict`; a link to "
        "that file in /etc/apparmor.d makes it last";
  }
  throw UserError(
      fmt::format("--sandbox runs nothing without bubblewrap and unprivileged user namespaces, and they do "
                  "not work here: {}",
                  problem));
}

Command Sandbox::confine(Command command) const {
  const std::string directory =
      absolute_path(command.working_directory.empty() ? "." : command.working_directory);
  std::vector<std::string> words{"bwrap",      "--unshare-all", "--die-with-parent",
                                 "--cap-drop", "ALL",           "--clearenv"};
  const auto share = [&](const std::string& path) {
    words.insert(words.end(), {"--ro-bind-try", path, path});
  };
  // A later mount covers an earlier one. The working directory may lie in the system, as /usr/src/app does,
  // or hold it, as / does.
  for (const std::string& path : system_) {
    if (!really_lies_in(path, directory)) share(path);
  }
  words.insert(words.end(), {"--bind", scratch_ + "/work", directory, "--chdir", directory});
  for (const std::string& path : system_) {
    if (really_lies_in(path, directory)) share(path);
  }
  std::ranges::for_each(readable_, share);
  words.insert(words.end(), {"--bind", scratch_, scratch_, "--proc", "/proc", "--remount-ro", "/proc",
                             "--dev", "/dev", "--remount-ro", "/dev", "--remount-ro", "/"});
  const std::string search_path = environment_value("PATH");
  words.insert(words.end(), {"--setenv", "PATH", search_path.empty() ? "/usr/bin:/bin" : search_path,
                             "--setenv", "TMPDIR", scratch_, "--setenv", "HOME", scratch_});
  for (const std::string& setting : std::exchange(command.environment, {})) {
    const size_t sign = setting.find('=');
    words.insert(words.end(), {"--setenv", setting.substr(0, sign), setting.substr(sign + 1)});
  }
  words.emplace_back("--");
  if (command.memory_limit_bytes == 0) command.memory_limit_bytes = default_memory_limit_bytes();
  command.arguments.insert(command.arguments.begin(), words.begin(), words.end());
  return command;
}

bool Sandbox::shares(const std::string& path) const {
  return std::ranges::any_of(readable_,
                             [&](const std::string& shared) { return really_lies_in(path, shared); });
}

std::vector<std::string> headers_beside(const SourceFile& source) {
  const std::string root = folder_of(source.compiled_as);
  const auto is_its_header = [&](const std::string& path) {
    return is_one_of(extension_of(path), ".h .hh .hpp .hxx .cuh .inc .inl .cu .cl .cpp") &&
           really_lies_in(path, root);
  };
  return transformed(user_headers(source, {root}, is_its_header), &SourceFile::compiled_as);
}

bool is_harmless_flag(std::string_view flag) {
  const auto is_plain = [](char c) { return is_name_character(c) || contains("-+=.", {&c, 1}); };
  if (!flag.starts_with('-') || !std::ranges::all_of(flag, is_plain)) return false;
  flag.remove_prefix(flag.starts_with("--") ? 2 : 1);
  constexpr std::array<std::string_view, 14> starts{"O",
                                                    "D",
                                                    "U",
                                                    "std=",
                                                    "use_fast_math",
                                                    "fmad=",
                                                    "ftz=",
                                                    "prec-",
                                                    "maxrregcount=",
                                                    "extended-lambda",
                                                    "expt-",
                                                    "lineinfo",
                                                    "default-stream=",
                                                    "Wno-"};
  return flag == "g" || flag == "w" ||
         std::ranges::any_of(starts, [&](std::string_view start) { return flag.starts_with(start); });
}

}  // namespace stridescope
