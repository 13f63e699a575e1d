#include "gpu/toolchain/unsupported.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gpu/base/text.h"

namespace stridescope {
namespace {

struct RuntimeFeature {
  std::string_view name_part;
  std::string_view what;
};

constexpr auto runtime_features =
    std::to_array<RuntimeFeature>({{"Mipmapped", "mipmapped arrays"},
                                   {"Graphics", "calls that share memory with graphics"},
                                   {"Graph", "this and some other calls for graphs"},

                                   {"Peer", "several devices"}});

struct DeviceLibrary {
  std::string_view title;
  std::string_view file_prefix;    // Of its libraries and headers.
  std::string_view symbol_prefix;  // What follows it in a function's name is no small letter.
};

constexpr auto device_libraries = std::to_array<DeviceLibrary>({{"cuBLAS", "cublas", "cublas"},
                                                                {"cuFFT", "cufft", "cufft"},
                                                                {"cuRAND's host API", "curand", "curand"},
                                                                {"cuSOLVER", "cusolver", "cusolver"},
                                                                {"cuSPARSE", "cusparse", "cusparse"},
                                                                {"cuDNN", "cudnn", "cudnn"},
                                                                {"NCCL", "nccl", "nccl"},
                                                                {"NPP", "npp", "npp"},
                                                                {"NPP", "npp", "nppi"},
                                                                {"NPP", "npp", "npps"},
                                                                {"nvJPEG", "nvjpeg", "nvjpeg"},
                                                                {"OpenCL", "OpenCL", "cl"},
                                                                {"the CUDA driver API", "", "cu"}});

constexpr std::string_view only_own_kernels =
    "only kernels that are compiled with the program and launched through the CUDA runtime can be checked";

std::string_view name_after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + marker.size());
  while (!text.empty() && !is_name_character(text.front())) text.remove_prefix(1);
  return text.substr(0,
                     static_cast<size_t>(std::ranges::find_if_not(text, is_name_character) - text.begin()));
}

bool is_named_like(std::string_view function, std::string_view prefix) {
  return function.size() > prefix.size() && function.starts_with(prefix) && function[prefix.size()] >= 'A' &&
         function[prefix.size()] <= 'Z';
}

Finding library_finding(const DeviceLibrary& library, std::string_view used) {
  return {.code = Code::unsupported,
          .message = fmt::format("{} is part of {}, and is not supported", used, library.title),
          .explanation =
              fmt::format("{} works on the device by itself, and {}", library.title, only_own_kernels)};
}

const DeviceLibrary* library_of(std::string_view function) {
  const auto* library = std::ranges::find_if(device_libraries, [&](const DeviceLibrary& known) {
    return is_named_like(function, known.symbol_prefix);
  });
  return library == device_libraries.end() ? nullptr : library;
}

// The user's own functions are C++, so the linker shows their parameters.
std::string_view missing_c_function(std::string_view error) {
  const std::string_view function = name_after(error, "undefined reference to");
  return contains(error, fmt::format("{}(", function)) ? "" : function;
}

std::optional<Finding> unsupported_behind(std::string_view error) {
  const std::string_view function = missing_c_function(error);
  const bool lacks_header = contains(error, "No such file") || contains(error, "cannot open source file");
  if (lacks_header && contains(error, "CL/")) {
    return Finding{
        .code = Code::unsupported,
        .message = "this header of OpenCL is not on this machine",
        .explanation = std::string(error),
        .hint = "install opencl-c-headers and opencl-clhpp-headers; the C++ bindings are <CL/opencl.hpp>"};
  }
  for (const DeviceLibrary& library : device_libraries) {
    if (lacks_header && !library.file_prefix.empty() && contains(error, library.file_prefix))
      return library_finding(library, "this header");
  }
  // A toolkit newer than the one we were built with has calls that the stand-in runtime lacks.
  if (is_named_like(function, "cuda")) return unsupported_call(function);
  if (contains(error, "kernel launch from __device__ or __global__ functions"))
    return Finding{.code = Code::unsupported, .message = "launches from device code are not supported"};
  if (contains(error, "texture is not a template") || contains(error, "surface is not a template")) {
    return Finding{.code = Code::unsupported,
                   .message = "texture and surface references are not supported",
                   .explanation = "CUDA 12 has dropped this way to declare them",
                   .hint = "use a cudaTextureObject_t or a cudaSurfaceObject_t"};
  }
  return std::nullopt;
}

}  // namespace

Finding unsupported_call(std::string_view name) {
  if (name.ends_with("_v2")) name.remove_suffix(3);
  const DeviceLibrary* library = library_of(name);
  if (library != nullptr && library->symbol_prefix != "cl") return library_finding(*library, name);
  Finding finding{.code = Code::unsupported, .message = fmt::format("{} is not supported", name)};
  const auto* feature = std::ranges::find_if(
      runtime_features, [&](const RuntimeFeature& known) { return contains(name, known.name_part); });
  if (feature != runtime_features.end())
    finding.explanation = fmt::format("{} are not supported", feature->what);
  return finding;
}

bool is_device_library(std::string_view name) {
  const auto names_it = [&](const DeviceLibrary& library) {
    return !library.file_prefix.empty() && name.starts_with(library.file_prefix);
  };
  return name == "cuda" || name.starts_with("cudart") || std::ranges::any_of(device_libraries, names_it);
}

bool is_library_function(std::string_view name, bool is_defined) {
  const DeviceLibrary* library = library_of(name);
  return library != nullptr && (!is_defined || library->symbol_prefix.size() > 2);
}

std::set<std::string> missing_library_functions(std::string_view errors) {
  std::set<std::string> functions;
  for (const std::string_view line : split(errors, '\n')) {
    if (const std::string_view name = missing_c_function(line); is_library_function(name))
      functions.emplace(name);
  }
  return functions;
}

std::vector<Finding> blame_unsupported(const std::vector<Finding>& errors) {
  std::vector<Finding> found;
  for (const Finding& error : errors) {
    std::optional<Finding> finding = unsupported_behind(error.message);
    if (!finding || std::ranges::count(found, finding->explanation, &Finding::explanation) > 0) continue;
    finding->where = error.where;
    found.push_back(std::move(*finding));
  }
  return found.empty() ? errors : found;
}

}  // namespace stridescope
