#include "gpu/program/build/nvcc_build.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>
#include <thread>

#include "gpu/base/subprocess.h"
#include "gpu/base/text.h"
#include "gpu/ptx/parser.h"
#include "gpu/runtime/protocol.h"
#include "gpu/toolchain/unsupported.h"

namespace stridescope::program {
namespace {

// The prerequisites of the first rule, which nvcc and the linker write one to a line.
std::vector<std::string> read_dependencies(const std::string& path) {
  std::vector<std::string> files;
  if (!file_exists(path)) return files;
  const std::string rule = read_bytes(path, source_limit_bytes);
  const std::vector<std::string_view> lines = split(rule, '\n');
  for (size_t n = 1; n < lines.size() && lines[n - 1].ends_with('\\'); ++n) {
    const std::string_view line =
        trimmed(lines[n].substr(0, lines[n].size() - (lines[n].ends_with('\\') ? 1 : 0)));
    if (!line.empty()) files.push_back(replace_all(line, "\\ ", " "));
  }
  return files;
}

// An object holds its PTX as plain text. What does not parse is reported if the program comes to load it.
ptx::Module ptx_in(std::string_view object) try {
  const size_t start = object.find("\n.version ");
  if (start == std::string_view::npos) return {};
  return ptx::parse(object.substr(start, object.find('\0', start) - start));
} catch (const UserError&) {
  return {};
}

// Each relocatable unit registers itself through a function that the device linker would define, but that
// needs machine code. Our engines link PTX, so we define those functions ourselves.
std::string registration_source(const std::vector<std::string>& objects) {
  std::set<std::string> names;
  for (const std::string& path : objects) {
    const std::string object = read_bytes(path, compiled_limit_bytes);
    for (size_t at = 0; (at = object.find("__cudaRegisterLinkedBinary_", at)) != std::string::npos; ++at) {
      const std::string_view name = &object[at];
      if (is_identifier(name)) names.emplace(name);
    }
  }
  std::string text = "void stridescope_register_unit(void*, void*);\n";
  for (const std::string& name : names)
    text +=
        fmt::format("void {}(void* names, void* code) {{ stridescope_register_unit(names, code); }}\n", name);
  return text;
}

// A library stops the run only if it is called.
std::string library_source(const std::set<std::string>& functions) {
  std::string text = fmt::format("int {}(const char*);\n", protocol::named_call_export);
  for (const std::string& name : functions)
    text += fmt::format("int {0}(void) {{ return {1}(\"{0}\"); }}\n", name, protocol::named_call_export);
  return text;
}

class NvccBuild {
 public:
  NvccBuild(const Recipe& recipe, const Nvcc& nvcc) : recipe_(recipe), nvcc_(nvcc) {}

  BuildAttempt run() {
    compile_units();
    if (attempt_.end == BuildEnd::built) attempt_.end = inspect_objects();
    if (attempt_.end == BuildEnd::built && !recipe_.device_code_only) link();
    if (attempt_.end != BuildEnd::built) return std::move(attempt_);
    attempt_.linked = dependencies_in("program.d");
    for (const std::string& path : recipe_.device_code_only ? objects_ : std::vector{path_of("program")})
      attempt_.products.push_back(read_bytes(path, compiled_limit_bytes));
    return std::move(attempt_);
  }

 private:
  [[nodiscard]] std::string path_of(std::string_view name) const {
    return fmt::format("{}/{}", nvcc_.folder.path(), name);
  }

  [[nodiscard]] std::vector<std::string> dependencies_in(std::string_view name) const {
    std::vector<std::string> files = read_dependencies(path_of(name));
    std::erase_if(files, [&](const std::string& file) { return file.starts_with(nvcc_.folder.path()); });
    return files;
  }

  void judge(const ProcessResult& result) {
    // This is what nvcc warns of an `extern __device__` variable.
    const bool shares_variables = contains(result.standard_error, "is treated as a static definition");
    if (shares_variables && recipe_.units.size() > 1 && !recipe_.settings.relocatable)
      attempt_.end = BuildEnd::needs_linking;
    if (result.succeeded() || attempt_.end == BuildEnd::needs_linking) return;
    attempt_.end = result.end == ProcessEnd::stopped ? BuildEnd::stopped : BuildEnd::failed;
    attempt_.errors += result.standard_error + result.standard_output;
  }

  // An edited header lies beside the unit's copy as the real one lies beside the unit, so it is found first.
  std::string write_unit(size_t index) {
    const Unit& unit = recipe_.units[index];
    for (const SourceFile& header : recipe_.edited_headers) {
      const std::string relative = path_from(unit.code.source().compiled_as, header.compiled_as);
      if (!relative.starts_with(".."))
        nvcc_.folder.write(fmt::format("unit{}/{}", index, relative),
                           line_directive(1, header.compiled_as) + header.text);
    }
    return nvcc_.folder.write(fmt::format("unit{0}/stridescope_unit{0}{1}", index, unit.extension),
                              unit.code.text());
  }

  Command compile_command(size_t index) {
    const Unit& unit = recipe_.units[index];
    const CompilerSettings& settings = recipe_.settings;
    // Without tail calls, every caller shows in a backtrace. The stack protector, which Ubuntu turns on, lets
    // variables share a place even in unoptimised code, and an address would no longer tell which is meant.
    std::vector<std::string> host_options{"-fno-optimize-sibling-calls", "-fno-stack-protector", "-iquote",
                                          folder_of(unit.code.source().compiled_as)};
    for (const std::string& define : settings.defines) host_options.push_back("-D" + define);
    for (const std::string& include : settings.include_dirs) host_options.push_back("-I" + include);
    objects_.push_back(path_of(fmt::format("unit{}.o", index)));
    std::vector<std::string> arguments = code_options(settings);
    if (unit.extension == ".c") std::erase(arguments, "-std=" + settings.standard);
    arguments.insert(arguments.end(),
                     {recipe_.device_code_only ? "-ptx" : "-c", write_unit(index), "-o", objects_.back(),
                      "-MD", "-MF", path_of(fmt::format("unit{}.d", index)), "-g", "-no-compress"});
    return nvcc_.command(settings, fmt::format("unit{}", index), std::move(arguments), host_options);
  }

  void compile_units() {
    const size_t at_once = std::max(std::thread::hardware_concurrency(), 1U);
    std::deque<Subprocess> running;
    for (size_t started = 0, finished = 0; finished < recipe_.units.size(); ++finished) {
      for (; started < recipe_.units.size() && running.size() < at_once; ++started)
        running.emplace_back(compile_command(started));
      const ProcessResult result = running.front().finish(nvcc_.control);
      if (!result.succeeded()) attempt_.failed_units.push_back(finished);
      judge(result);
      running.pop_front();
      if (attempt_.end == BuildEnd::stopped || attempt_.end == BuildEnd::needs_linking) return;
      const std::vector<std::string> headers = dependencies_in(fmt::format("unit{}.d", finished));
      attempt_.headers.insert(attempt_.headers.end(), headers.begin(), headers.end());
    }
  }

  [[nodiscard]] BuildEnd inspect_objects() const {
    bool takes_arguments = false;
    bool has_effect = false;
    for (const std::string& path : objects_) {
      for (const ptx::Function& function : ptx_in(read_bytes(path, compiled_limit_bytes)).functions) {
        const bool is_outside = !function.is_defined && function.name.starts_with("_Z");
        if (is_outside && objects_.size() > 1 && !recipe_.settings.relocatable)
          return BuildEnd::needs_linking;
        takes_arguments = takes_arguments || !function.parameters.empty();
        has_effect = has_effect || does_anything(function);
      }
    }
    return takes_arguments && !has_effect && !recipe_.settings.as_written ? BuildEnd::emptied
                                                                          : BuildEnd::built;
  }

  void link() {
    const ProcessResult first = run_process(link_command({}), nvcc_.control);
    const std::set<std::string> missing = missing_library_functions(first.standard_error);
    judge(missing.empty() ? first : run_process(link_command(missing), nvcc_.control));
  }

  Command link_command(const std::set<std::string>& library_functions) {
    std::vector<std::string> inputs = objects_;
    for (const std::string& binary : recipe_.binaries) {
      inputs.push_back(nvcc_.folder.write(fmt::format("input{}{}", inputs.size(), extension_of(binary)),
                                          read_bytes(binary, compiled_limit_bytes)));
    }
    if (recipe_.settings.relocatable)
      inputs.push_back(nvcc_.folder.write("registration.c", registration_source(inputs)));
    if (!library_functions.empty())
      inputs.push_back(nvcc_.folder.write("libraries.c", library_source(library_functions)));
    std::vector<std::string> host_options{"-L" + nvcc_.folder.path(), "-Wl,-rpath,$ORIGIN", "-pthread",
                                          "-Xlinker", "--dependency-file=" + path_of("program.d")};
    // The runtime also reports the crashes of a program that makes no call.
    host_options.insert(host_options.end(),
                        {"-Wl,--push-state,--no-as-needed", fmt::format("-l:{}", protocol::runtime_file_name),
                         "-Wl,--pop-state"});
    for (const std::string& library_dir : recipe_.settings.library_dirs)
      host_options.insert(host_options.end(), {"-L" + library_dir, "-Xlinker", "-rpath=" + library_dir});
    inputs.insert(inputs.end(), {"-o", path_of("program"), "--no-device-link", "--cudart=none"});
    for (const std::string& library : recipe_.settings.libraries) inputs.push_back("-l" + library);
    return nvcc_.command(recipe_.settings, "program", std::move(inputs), host_options);
  }

  const Recipe& recipe_;
  const Nvcc& nvcc_;
  std::vector<std::string> objects_;
  BuildAttempt attempt_;
};

}  // namespace

BuildAttempt build_with_nvcc(const Recipe& recipe, const Nvcc& nvcc) { return NvccBuild(recipe, nvcc).run(); }

}  // namespace stridescope::program
