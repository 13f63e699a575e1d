#include "gpu/toolchain/opencl_compiler.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/ptx/parser.h"
#include "gpu/source/headers.h"
#include "gpu/source/mend/mend.h"
#include "gpu/toolchain/debug_types.h"
#include "gpu/toolchain/diagnostics.h"
#include "gpu/toolchain/nvcc.h"
#include "gpu/toolchain/ptx_compiler.h"

namespace stridescope {

std::string_view opencl_built_ins();

namespace {

using ParameterKind = OpenclParameter::Kind;

// The user's macros come after our own code, whose names they might replace.
std::string whole_text(const OpenclRequest& request) {
  std::string text = line_directive(1, fmt::format("{}built_ins.cl", generated_folder));
  text += opencl_built_ins();
  return text + definitions_of(request.defines) + request.text + "\n";
}

Command clang_command(const OpenclToolchain& toolchain, const OpenclRequest& request,
                      std::initializer_list<std::string> own) {
  Command command{
      .arguments = {toolchain.clang, "-x", "cl", "-cl-std=CL1.2", "-target", "nvptx64-nvidia-nvcl",
                    "-march=sm_75", "-nocudalib", "-Xclang", "-mlink-builtin-bitcode", "-Xclang",
                    toolchain.library, "-Xclang", "-cl-ext=+" + replace_all(opencl_extensions, " ", ",+"),
                    "-D__IMAGE_SUPPORT__=1", "-D__OPENCL_VERSION__=120", "-fno-verbose-asm",
                    "-fno-crash-diagnostics", "-Wno-linker-warnings",
                    // Drivers take these.
                    "-fgnu89-inline", "-Wno-error=int-conversion", "-Wno-error=implicit-int",
                    // With a later DWARF, clang 19 crashes on a call that stays in optimised code.
                    "-gdwarf-2", "-S", "-o", "-", "-"},
      .working_directory = request.directory,
      .standard_input = whole_text(request),
      .output_limit_bytes = compiled_limit_bytes};
  for (const std::string& folder : request.include_dirs) command.arguments.push_back("-I" + folder);
  command.arguments.insert(command.arguments.end(), request.flags.begin(), request.flags.end());
  command.arguments.insert(command.arguments.end(), own);
  return request.sandbox != nullptr ? request.sandbox->confine(std::move(command)) : command;
}

OpenclParameter parameter_of(const ptx::Variable& compiled, const CppField& field) {
  OpenclParameter parameter{ParameterKind::value, field, field.type->name};
  if (!compiled.points_to) return parameter;
  const std::string& type = field.type->name;
  if (type.starts_with("opencl_image")) {
    parameter.kind = contains(type, "_wo_") ? ParameterKind::write_image : ParameterKind::read_image;
    parameter.type_name =
        type.substr(type.find("image"), type.rfind('_', type.size() - 4) - type.find("image")) + "_t";
  } else if (type.starts_with("opencl_sampler")) {
    parameter = {ParameterKind::sampler, field, "sampler_t"};
  } else if (compiled.points_to == ptx::StateSpace::shared) {
    parameter.kind = ParameterKind::local;
  } else {
    parameter.kind =
        compiled.points_to == ptx::StateSpace::constant ? ParameterKind::constant : ParameterKind::global;
    return parameter;
  }
  const bool is_image = type.starts_with("opencl_image");
  parameter.field.type = std::make_shared<const CppType>(
      CppType{CppType::Kind::number, parameter.type_name, compiled.size_bytes,
              is_image ? ScalarKind::unsigned_integer : ScalarKind::signed_integer});
  return parameter;
}

// PTX keeps no name for a parameter, and one of local memory needs it for its array.
void name_local_parameter(std::string& ptx, const std::string& kernel, const std::string& numbered,
                          const std::string& name) {
  for (const char* after : {",", "\n", "]"})
    ptx = replace_all(ptx, numbered + after, fmt::format("{}_$_{}{}", kernel, name, after));
}

void read_kernels(CompiledOpencl& compiled) {
  const ptx::Module module = ptx::parse(compiled.as_written);
  DebugTypes types(compiled.as_written);
  for (const auto& [number, path] : module.files) {
    if (!is_library_file(path)) compiled.files.push_back(path);
  }
  for (const ptx::Function& function : module.functions) {
    if (!function.is_kernel || !function.is_defined) continue;
    OpenclKernel& kernel = compiled.kernels.emplace_back(OpenclKernel{function.name});
    const std::vector<CppField> fields = types.parameters_of_function(function.name);
    if (fields.size() != function.parameters.size())
      throw UserError(
          fmt::format("the compiler's debug information lacks the parameters of {}", function.name));
    for (size_t n = 0; n < fields.size(); ++n) {
      kernel.parameters.push_back(parameter_of(function.parameters[n], fields[n]));
      if (kernel.parameters.back().kind != ParameterKind::local) continue;
      for (std::string* text : {&compiled.ptx, &compiled.as_written})
        name_local_parameter(*text, function.name, function.parameters[n].name, fields[n].name);
    }
  }
}

// Only LLVM's own form keeps it, as `define ... @name(...) ... !reqd_work_group_size !7` and `!7 = !{i32 8,
// ...}`.
std::optional<Index3> required_group(std::string_view llvm, const std::string& kernel) {
  constexpr std::string_view mark = "!reqd_work_group_size ";
  for (const std::string_view line : split(llvm, '\n')) {
    if (!line.starts_with("define") || !contains(line, fmt::format("@{}(", kernel)) || !contains(line, mark))
      continue;
    const std::string_view node = split(line.substr(line.find(mark) + mark.size()), ' ').front();
    const std::string_view list = llvm.substr(llvm.find(fmt::format("\n{} = ", node)) + 1);
    const std::vector<std::string_view> sizes = split(list.substr(0, list.find('}')), ',');
    const auto size = [&](size_t axis) {
      return parse_whole_number(sizes.at(axis).substr(sizes.at(axis).rfind(' '))).value_or(1);
    };
    return Index3{size(0), size(1), size(2)};
  }
  return std::nullopt;
}

std::string first_present(const char* variable, const std::vector<std::string>& usual) {
  const std::string chosen = environment_value(variable);
  if (!chosen.empty()) return file_exists(chosen) ? chosen : "";
  const auto found = std::ranges::find_if(usual, file_exists);
  return found != usual.end() ? *found : "";
}

}  // namespace

OpenclToolchain require_opencl_toolchain() {
  OpenclToolchain found{first_present("STRIDESCOPE_CLANG", {"/usr/bin/clang-19", "/usr/bin/clang"}),
                        first_present("STRIDESCOPE_LIBCLC", {"/usr/lib/clc/nvptx64--nvidiacl.bc",
                                                             "/usr/share/clc/nvptx64--nvidiacl.bc"})};
  if (!found.clang.empty() && !found.library.empty()) return found;
  throw UserError(
      fmt::format("OpenCL kernels are compiled with clang and libclc, and {} was not found: install the "
                  "packages clang-19 and "
                  "libclc-19, or give the paths of clang and nvptx64--nvidiacl.bc in STRIDESCOPE_CLANG and "
                  "STRIDESCOPE_LIBCLC",
                  found.clang.empty() ? "clang" : "libclc"));
}

CompiledOpencl compile_opencl(const OpenclRequest& request, const RunControl& control) {
  const OpenclToolchain toolchain = require_opencl_toolchain();
  Subprocess optimising(clang_command(toolchain, request, {"-O2", "-gline-directives-only"}));
  ProcessResult as_written = run_process(clang_command(toolchain, request, {"-O0", "-g"}), control);
  ProcessResult optimised = optimising.finish(control);
  CompiledOpencl compiled{optimised.succeeded() && as_written.succeeded(),
                          (optimised.succeeded() ? as_written : optimised).standard_error,
                          std::move(optimised.standard_output), std::move(as_written.standard_output)};
  if (!compiled.succeeded && !request.later_standard.empty()) {
    OpenclRequest later = request;
    later.flags.push_back(std::exchange(later.later_standard, ""));
    return compile_opencl(later, control);
  }
  if (!compiled.succeeded) return compiled;
  read_kernels(compiled);
  const auto may_require_groups = [](const std::string& path) {
    return is_regular_file(path) && contains(read_text(path), "reqd_work_group_size");
  };
  if (!contains(request.text, "reqd_work_group_size") &&
      std::ranges::none_of(compiled.files, may_require_groups))
    return compiled;
  const std::string llvm =
      run_process(clang_command(toolchain, request, {"-O0", "-emit-llvm"}), control).standard_output;
  for (OpenclKernel& kernel : compiled.kernels) kernel.required_group = required_group(llvm, kernel.name);
  return compiled;
}

std::vector<Finding> opencl_errors(const std::string& log, std::span<const SourceFile> sources) {
  std::vector<Finding> errors = compile_errors(log, sources);
  const bool has_other_images = contains(log, "image1d_") || contains(log, "image2d_array_t");
  if (!contains(log, "error in backend") && !contains(log, "PLEASE submit a bug report") && !has_other_images)
    return errors;
  return {{.code = Code::unsupported,
           .where = errors.front().where,
           .message = has_other_images ? "images of one dimension, and arrays of images, are not supported"
                                       : "clang cannot make PTX of this code",
           .explanation = has_other_images ? "" : errors.front().message}};
}

}  // namespace stridescope
