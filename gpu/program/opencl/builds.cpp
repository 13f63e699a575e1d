#include "gpu/program/opencl/builds.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/base/text_encoding.h"
#include "gpu/base/transformed.h"
#include "gpu/program/opencl/kernel_sources.h"
#include "gpu/source/headers.h"

namespace stridescope::program::opencl {
namespace {

std::string take_piece(Device& device, HostAddress start, uint64_t size_bytes) {
  CallContext& context = device.context;
  context.take<char>(start, "the source");
  expect(device, size_bytes <= source_limit_bytes, CL_INVALID_VALUE,
         fmt::format("is given a source of {} bytes", size_bytes), "the lengths are of type size_t");
  std::string piece(size_bytes, '\0');
  if (size_bytes == 0) return context.process().read_string(start, source_limit_bytes);
  if (!context.process().read({start, size_bytes}, std::as_writable_bytes(std::span(piece))))
    context.refuse_wild_pointer(start, "the source");
  return piece.substr(0, piece.find('\0'));
}

Handle create_program(Device& device, Handle context, cl_uint count, HostAddress strings,
                      HostAddress lengths) {
  auto& owner = require<Context>(device, context);
  expect(device, count > 0, CL_INVALID_VALUE, "is given no strings");
  std::string source;
  for (size_t n = 0; n < count; ++n) {
    const uint64_t size_bytes =
        lengths == 0 ? 0 : device.context.take<uint64_t>(lengths + n * sizeof(uint64_t), "the lengths");
    source += decode_text(
        take_piece(device, device.context.take<HostAddress>(strings + n * sizeof(HostAddress), "the strings"),
                   size_bytes),
        "");
  }
  auto& build = create<Build>(device, &owner);
  build.source = std::move(source);
  return build.handle;
}

// Quotes and backslashes keep a word together.
std::vector<std::string> words_of(std::string_view options) {
  std::vector<std::string> words(1);
  bool is_quoted = false;
  for (size_t at = 0; at < options.size(); ++at) {
    if (options[at] == '\\' && at + 1 < options.size()) {
      words.back() += options[++at];
    } else if (options[at] == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted || !trimmed(options.substr(at, 1)).empty()) {
      words.back() += options[at];
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

// Options that only allow a quicker or a rougher result change nothing here.
OpenclRequest request_with(Device& device, const std::string& options) {
  const Program& program = device.opencl->request.program;
  OpenclRequest request;
  const std::vector<std::string> words = words_of(options);
  for (size_t n = 0; n < words.size(); ++n) {
    const std::string& word = words[n];
    if (word.starts_with("-D") || word.starts_with("-I")) {
      expect(device, word.size() > 2 || n + 1 < words.size(), CL_INVALID_BUILD_OPTIONS,
             fmt::format("is given {} with nothing after it", word));
      const std::string value = word.size() > 2 ? word.substr(2) : words[++n];
      if (word[1] == 'D') request.defines.push_back(value);
      if (word[1] == 'I') request.include_dirs.push_back(absolute_path(path_in(program, value)));
    } else if (word == "-cl-fast-relaxed-math") {
      request.defines.emplace_back("__FAST_RELAXED_MATH__");
    } else if (is_one_of(word, "-w -cl-single-precision-constant")) {
      request.flags.push_back(word);
    } else if (is_one_of(word, "-cl-std=CL2.0 -cl-std=CL3.0")) {
      request.later_standard = word;
    } else {
      expect(device,
             word.size() > 1 && word[0] == '-' &&
                 (word.starts_with("-cl-") || contains("OWfg", word.substr(1, 1))),
             CL_INVALID_BUILD_OPTIONS, fmt::format("is given the unknown option `{}`", word));
    }
  }
  return request;
}

void build_program(Device& device, Handle handle, cl_uint count, HostAddress devices, HostAddress options) {
  auto& build = require<Build>(device, handle);
  expect(device, (count == 0) == (devices == 0), CL_INVALID_VALUE,
         "is given a count of devices without their list, or a list without the count");
  for (size_t n = 0; n < count; ++n)
    require_device(device, device.context.take<Handle>(devices + n * sizeof(Handle), "the devices"));
  expect(device, build.dependents == 0, CL_INVALID_OPERATION, "is given a program that has kernels",
         "release them first");
  build.options = options == 0 ? "" : device.context.process().read_string(options);
  OpenclRequest request = request_with(device, build.options);
  request.text = placed_source(device, build.source);
  compile(device, build, std::move(request));
}

std::vector<std::string> kernel_names(const Build& build) {
  return transformed(build.kernels, &OpenclKernel::name);
}

Build& require_built(Device& device, Handle handle) {
  auto& build = require<Build>(device, handle);
  if (build.status != CL_BUILD_SUCCESS && device.opencl->has_failed)
    throw CallFailed(CL_INVALID_PROGRAM_EXECUTABLE);
  expect(device, build.status == CL_BUILD_SUCCESS, CL_INVALID_PROGRAM_EXECUTABLE,
         "is given a program that has not been built", "call clBuildProgram first");
  return build;
}

// It has no binary, since a program might keep ours for a real device.
Info program_info(Device& device, Handle handle, cl_uint name) {
  const auto& build = require<Build>(device, handle);
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return Info::of(build.references);
    case CL_PROGRAM_CONTEXT: return Info::of(build.context().handle);
    case CL_PROGRAM_NUM_DEVICES: return Info::of(cl_uint{1});
    case CL_PROGRAM_DEVICES: return Info::of(device_handle);
    case CL_PROGRAM_SOURCE: return Info::of_text(build.source);
    case CL_PROGRAM_BINARY_SIZES: return Info::of(size_t{0});
    case CL_PROGRAM_BINARIES: return {""};
    case CL_PROGRAM_NUM_KERNELS: return Info::of(require_built(device, handle).kernels.size());
    case CL_PROGRAM_KERNEL_NAMES:
      return Info::of_text(join(kernel_names(require_built(device, handle)), ";"));
    default: return {};
  }
}

Info build_info(Device& device, Handle handle, Handle on_device, cl_uint name) {
  const auto& build = require<Build>(device, handle);
  require_device(device, on_device);
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return Info::of(build.status);
    case CL_PROGRAM_BUILD_OPTIONS: return Info::of_text(build.options);
    case CL_PROGRAM_BUILD_LOG: return Info::of_text(build.log);
    case CL_PROGRAM_BINARY_TYPE:
      return Info::of(static_cast<cl_uint>(build.status == CL_BUILD_SUCCESS
                                               ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE
                                               : CL_PROGRAM_BINARY_TYPE_NONE));
    default: return {};
  }
}

Handle make_kernel(Device& device, Build& build, const OpenclKernel& declared) {
  auto& kernel = create<Kernel>(device, &build);
  take_kernel(device, build, declared, kernel);
  return kernel.handle;
}

Handle create_kernel(Device& device, Handle program, HostAddress name_address) {
  Build& build = require_built(device, program);
  device.context.take<char>(name_address, "the name");
  const std::string name = device.context.process().read_string(name_address);
  const auto declared = std::ranges::find(build.kernels, name, &OpenclKernel::name);
  if (declared == build.kernels.end())
    device.context.refuse_argument(
        CL_INVALID_KERNEL_NAME, fmt::format("is asked for `{}`, and the program has no such kernel{}", name,
                                            suggest(name, kernel_names(build), "kernels")));
  return make_kernel(device, build, *declared);
}

void create_all_kernels(Device& device, Handle program, cl_uint room, HostAddress list, HostAddress count) {
  Build& build = require_built(device, program);
  expect(device, list == 0 || room >= build.kernels.size(), CL_INVALID_VALUE,
         fmt::format("is given room for {} kernels, and the program has {}", room, build.kernels.size()));
  const auto handles = transformed(build.kernels, [&](const OpenclKernel& declared) {
    return list != 0 ? make_kernel(device, build, declared) : 0;
  });
  give_list(device, Info::of_all(handles).bytes.value_or(""), sizeof(Handle), room, list, count);
}

Info kernel_info(Device& device, Handle handle, cl_uint name) {
  const auto& kernel = require<Kernel>(device, handle);
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return Info::of_text(kernel.declared.name);
    case CL_KERNEL_NUM_ARGS: return Info::of(static_cast<cl_uint>(kernel.arguments.size()));
    case CL_KERNEL_REFERENCE_COUNT: return Info::of(kernel.references);
    case CL_KERNEL_CONTEXT: return Info::of(kernel.context().handle);
    case CL_KERNEL_PROGRAM: return Info::of(kernel.owner->handle);
    case CL_KERNEL_ATTRIBUTES: return Info::of_text("");
    default: return {};
  }
}

Info group_info(Device& device, Handle handle, Handle on_device, cl_uint name) {
  const auto& kernel = require<Kernel>(device, handle);
  if (on_device != 0) require_device(device, on_device);
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return Info::of(device_limits::block_threads);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return Info::of(kernel.declared.required_group.value_or(Index3()));
    case CL_KERNEL_LOCAL_MEM_SIZE: return Info::of(kernel.info->static_shared_bytes);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return Info::of(size_t{warp_lanes});
    case CL_KERNEL_PRIVATE_MEM_SIZE: return Info::of(cl_ulong{0});
    default: return {};
  }
}

}  // namespace

void compile(Device& device, Build& build, OpenclRequest request) {
  State& state = *device.opencl;
  request.directory = absolute_path(path_in(state.request.program, "."));
  request.sandbox = state.sandbox;
  CompiledOpencl compiled = compile_opencl(request, state.control);
  if (state.control.should_stop()) throw RunOver();
  build.log = compiled.log;
  build.status = compiled.succeeded ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
  if (!compiled.succeeded) {
    for (Finding& error : opencl_errors(compiled.log, device.sources.all())) {
      error.related.push_back({innermost(device.context.path()), "built here"});
      device.context.apply(Report{std::move(error)});
    }
    state.has_failed = true;
    throw CallFailed(CL_BUILD_PROGRAM_FAILURE);
  }
  for (const std::string& path : compiled.files) {
    if (is_regular_file(path) && (state.sandbox == nullptr || state.sandbox->shares(path)))
      device.sources.include(read_header(path));
  }
  const bool is_as_written = state.request.compiler.as_written || state.request.program.compiler.as_written;
  const StepResult result = device.context.apply(
      LoadModule{{is_as_written ? compiled.as_written : compiled.ptx}, device.sources.all()});
  if (result.status != StepStatus::done) throw CallFailed(CL_OUT_OF_RESOURCES);
  if (!is_as_written) state.as_written.push_back({{std::move(compiled.as_written)}, device.sources.all()});
  build.module = result.module;
  build.kernels = std::move(compiled.kernels);
}

void take_kernel(Device& device, const Build& build, const OpenclKernel& declared, Kernel& kernel) {
  kernel.module = build.module;
  kernel.declared = declared;
  kernel.info = device.context.engine().kernel(build.module, declared.name);
  kernel.arguments.resize(declared.parameters.size());
}

std::vector<CallEntry> build_calls() {
  return {opencl_entry<create_program>("clCreateProgramWithSource"),
          opencl_entry<build_program>("clBuildProgram"),
          opencl_entry<retain<Build>>("clRetainProgram"),
          opencl_entry<release<Build>>("clReleaseProgram"),
          info_entry<program_info>("clGetProgramInfo"),
          info_entry<build_info>("clGetProgramBuildInfo"),
          opencl_entry<create_kernel>("clCreateKernel"),
          opencl_entry<create_all_kernels>("clCreateKernelsInProgram"),
          opencl_entry<retain<Kernel>>("clRetainKernel"),
          opencl_entry<release<Kernel>>("clReleaseKernel"),
          info_entry<kernel_info>("clGetKernelInfo"),
          info_entry<group_info>("clGetKernelWorkGroupInfo")};
}

}  // namespace stridescope::program::opencl
