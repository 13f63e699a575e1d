#include "gpu/toolchain/nvcc.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "gpu/base/text.h"

namespace stridescope {
namespace {

// Of several, the device takes the latest that is not later than itself, or else the earliest.
void take_architectures(CompilerSettings& settings, std::string_view value) {
  const auto distance = [](int architecture) {
    return std::pair(architecture > device_limits::architecture,
                     std::abs(architecture - device_limits::architecture));
  };
  for (const std::string_view piece : split(value, '_')) {
    int number = 0;
    const char* end =
        std::from_chars(std::to_address(piece.begin()), std::to_address(piece.end()), number).ptr;
    if (number <= 0) continue;
    number = std::max(number, oldest_architecture);
    const std::string suffix =
        end != std::to_address(piece.end()) && (*end == 'a' || *end == 'f') ? std::string(1, *end) : "";
    if (settings.names_architecture && (distance(number) > distance(settings.architecture) ||
                                        (number == settings.architecture && suffix.empty())))
      continue;
    settings.architecture = number;
    settings.architecture_suffix = suffix;
    settings.names_architecture = true;
  }
}

// Takes over the flags that must not reach nvcc as they are. Returns whether the flag is one of them.
bool take_flag(CompilerSettings& settings, std::string_view name, const std::string& value) {
  if (is_one_of(name, "-arch --gpu-architecture -code --gpu-code -gencode --generate-code")) {
    take_architectures(settings, value);
  } else if (is_one_of(name, "-rdc --relocatable-device-code")) {
    settings.relocatable = value == "true";
  } else if (is_one_of(name, "-l --library")) {
    for (const std::string_view library : split(value, ',')) settings.libraries.emplace_back(library);
  } else {
    return is_one_of(name, "-cudart --cudart -o --output-file --compress-mode -compress-mode");
  }
  return true;
}

// nvcc would hand it to a shell.
void check_plain_name(const std::string& word) {
  const auto is_plain = [](char c) { return is_name_character(c) || contains("+-.:", {&c, 1}); };
  if (word.empty() || !std::ranges::all_of(word, is_plain))
    throw UserError(fmt::format("`{}` is not the name of a library or of a C++ standard", word));
}

}  // namespace

void sort_out_flags(CompilerSettings& settings, const std::vector<std::string>& given) {
  // "-arch sm_80" may come as one flag, which nvcc would not know.
  std::vector<std::string> flags;
  for (const std::string& flag : given) {
    const size_t space = flag.find(' ');
    const bool has_value = flag.starts_with('-') && space < flag.find('=');
    flags.push_back(has_value ? flag.substr(0, space) : flag);
    if (has_value) flags.push_back(flag.substr(space + 1));
  }
  for (size_t n = 0; n < flags.size(); ++n) {
    const std::string& flag = flags[n];
    const size_t sign = flag.find('=');
    if (is_one_of(flag, "-G --device-debug")) {
      settings.as_written = true;
    } else if (is_one_of(flag, "-dc --device-c")) {
      settings.relocatable = true;
    } else if (flag.starts_with("-l") && flag.size() > 2 && !is_one_of(flag, "-lineinfo -link -lib -lto")) {
      take_flag(settings, "-l", flag.substr(sign == 2 ? 3 : 2));
    } else if (sign == std::string::npos && n + 1 < flags.size() && take_flag(settings, flag, flags[n + 1])) {
      ++n;
    } else if (sign == std::string::npos ||
               !take_flag(settings, flag.substr(0, sign), flag.substr(sign + 1))) {
      settings.nvcc_flags.push_back(flag);
    }
  }
}

std::string virtual_architecture(const CompilerSettings& settings) {
  return fmt::format("compute_{}{}", settings.architecture, settings.architecture_suffix);
}

std::vector<std::string> code_options(const CompilerSettings& settings) {
  std::vector<std::string> options{settings.as_written ? "-G" : "-lineinfo"};
  if (settings.relocatable) options.emplace_back("-rdc=true");
  if (!settings.standard.empty()) options.push_back("-std=" + settings.standard);
  return options;
}

Command Nvcc::command(const CompilerSettings& settings, std::string_view job,
                      std::vector<std::string> arguments,
                      const std::vector<std::string>& host_options) const {
  if (!settings.standard.empty()) check_plain_name(settings.standard);
  std::ranges::for_each(settings.libraries, check_plain_name);
  std::string options;
  for (const std::string& option : host_options)
    options += '"' + replace_all(replace_all(option, "\\", "\\\\"), "\"", "\\\"") + "\"\n";
  // The quotes are for nvcc's shell, in case the temporary folder's name has a space.
  arguments.insert(arguments.begin(),
                   {toolkit.nvcc, "-Xcompiler",
                    fmt::format("'@{}'", folder.write(fmt::format("{}.options", job), options)),
                    fmt::format("-gencode=arch={0},code={0}", virtual_architecture(settings)),
                    // From 9.0 on, nvcc has ptxas read the PTX, which chokes on a quote in a file's name.
                    "-Xptxas=--version"});
  arguments.insert(arguments.end(), settings.nvcc_flags.begin(), settings.nvcc_flags.end());
  const Command unconfined{.arguments = std::move(arguments),
                           .environment = {"LC_ALL=C", "TMPDIR=" + folder.path()},
                           .working_directory = directory,
                           .memory_limit_bytes = compiler_memory_limit_bytes};
  return sandbox ? sandbox->confine(unconfined) : unconfined;
}

bool does_anything(const ptx::Function& function) {
  return std::ranges::any_of(function.body, [](const ptx::Instruction& instruction) {
    return is_one_of(instruction.opcode,
                     "ld ldu st atom red cp call trap tex tld4 suld sust wmma stmatrix") &&
           !instruction.has("param");
  });
}

}  // namespace stridescope
