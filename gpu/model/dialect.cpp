#include "gpu/model/dialect.h"

#include <algorithm>
#include <array>
#include <span>

#include "gpu/base/text.h"

namespace stridescope {
namespace {

struct Term {
  std::string_view cuda;
  std::string_view other;
};

using Terms = std::span<const Term>;

constexpr auto opencl_code = std::to_array<Term>({
    {"blockIdx.x * blockDim.x + threadIdx.x", "get_global_id(0)"},
    {"blockIdx.y * blockDim.y + threadIdx.y", "get_global_id(1)"},
    {"blockIdx.z * blockDim.z + threadIdx.z", "get_global_id(2)"},
    {"threadIdx.x", "get_local_id(0)"},
    {"threadIdx.y", "get_local_id(1)"},
    {"threadIdx.z", "get_local_id(2)"},
    {"blockIdx.x", "get_group_id(0)"},
    {"blockIdx.y", "get_group_id(1)"},
    {"blockIdx.z", "get_group_id(2)"},
    {"blockDim.x", "get_local_size(0)"},
    {"blockDim.y", "get_local_size(1)"},
    {"blockDim.z", "get_local_size(2)"},
    {"threadIdx", "get_local_id"},
    {"blockIdx", "get_group_id"},
    {"blockDim", "get_local_size"},
    {"__syncthreads();", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"},
    {"__threadfence()", "mem_fence(CLK_GLOBAL_MEM_FENCE)"},
    {"atomicAdd", "atomic_add"},
    {"atomicMin", "atomic_min"},
    {"atomicMax", "atomic_max"},
    {"atomicAnd", "atomic_and"},
    {"atomicOr", "atomic_or"},
    {"atomicXor", "atomic_xor"},
    {"atomicExch", "atomic_xchg"},
    {"atomicCAS", "atomic_cmpxchg"},
});

constexpr auto opencl_words = std::to_array<Term>({
    {"thread", "work-item"},
    {"threads", "work-items"},
    {"block", "work-group"},
    {"blocks", "work-groups"},
    {"heap block", "heap block"},
    {"host block", "host block"},
    {"grid", "range"},
    {"block.x", "the local size along x"},
    {"block.y", "the local size along y"},
    {"block.z", "the local size along z"},
    {"shared memory", "local memory"},
    {"shared array", "local array"},
    {"shared tile", "local tile"},
    {"local array", "private array"},
    {"stream", "queue"},
    {"streams", "queues"},
    {"surface", "image"},
    {"texture or surface object", "image"},
    {"memset", "fill"},
    {"the third launch argument", "the size for clSetKernelArg"},
    {"the launch's third argument", "the size for clSetKernelArg"},
    {"is declared extern", "is a local argument"},
    {"__syncthreads()", "barrier()"},
    {"__syncwarp() or __syncthreads()", "barrier()"},
    {"__constant__", "constant"},
    {"CUDA", "OpenCL"},
    {"cudaGetLastError()", "the call's result"},
    {"cudaFree", "clReleaseMemObject"},
    {"cudaMalloc", "clCreateBuffer"},
    {"cudaMemcpy", "copy"},
    {"cudaMemcpy2D", "rectangular copy"},
    {"cudaMemcpy3D", "rectangular copy"},
    {"with cudaMemcpy", "with clEnqueueWriteBuffer or clEnqueueReadBuffer"},
    {"with cudaMemcpy2D", "with clEnqueueWriteBufferRect or clEnqueueReadBufferRect"},
    {"cudaMemset", "fill"},
    {"cudaMemset2D", "fill"},
    {"cudaMemset3D", "fill"},
    {"cudaEventRecord", "take an event"},
    {"cudaStreamWaitEvent", "wait"},
    {"cudaStreamSynchronize", "clFinish"},
    {"cudaDeviceSynchronize", "clFinish"},
    {"give the call cudaBoundaryModeClamp or cudaBoundaryModeZero", "read through a sampler that clamps"},
    {"cudaFuncAttributeMaxDynamicSharedMemorySize with cudaFuncSetAttribute", "the number of work-groups"},
});

constexpr auto numba_code = std::to_array<Term>({
    {"__syncthreads()", "cuda.syncthreads()"},
    {"__syncwarp()", "cuda.syncwarp()"},
    {"__threadfence()", "cuda.threadfence()"},
    {"atomicAdd", "cuda.atomic.add"},
    {"atomicMin", "cuda.atomic.min"},
    {"atomicMax", "cuda.atomic.max"},
    {"atomicExch", "cuda.atomic.exch"},
    {"atomicCAS", "cuda.atomic.cas"},
});

Terms code_terms(Dialect dialect) {
  if (dialect == Dialect::numba) return numba_code;
  return dialect == Dialect::opencl ? Terms(opencl_code) : Terms();
}

// The longest of those that the text starts with, as whole words.
const Term* term_at(std::string_view text, std::initializer_list<Terms> tables) {
  const Term* longest = nullptr;
  for (const Terms table : tables) {
    for (const Term& term : table) {
      const size_t length = term.cuda.size();
      const bool fits =
          text.starts_with(term.cuda) && (length == text.size() || !is_name_character(text[length]));
      if (fits && (longest == nullptr || length > longest->cuda.size())) longest = &term;
    }
  }
  return longest;
}

std::string with_terms(std::string_view text, std::initializer_list<Terms> tables,
                       std::string_view own_name) {
  std::string result;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size();) {
    // After a hyphen or a point it is part of an option, a code or a file's name.
    const bool starts_word =
        at == 0 || (!is_name_character(text[at - 1]) && !contains("-./", text.substr(at - 1, 1)));
    const Term* term = starts_word && !is_quoted ? term_at(text.substr(at), tables) : nullptr;
    if (term != nullptr && term->cuda != own_name) {
      result += term->other;
      at += term->cuda.size();
    } else {
      is_quoted = is_quoted != (text[at] == '`');
      result += text[at++];
    }
  }
  return result;
}

}  // namespace

std::string in_words_of(Dialect dialect, std::string_view sentence, std::string_view own_name) {
  return with_terms(
      sentence, {code_terms(dialect), dialect == Dialect::opencl ? Terms(opencl_words) : Terms()}, own_name);
}

std::string in_code_of(Dialect dialect, std::string_view code) {
  return with_terms(code, {code_terms(dialect)}, "");
}

}  // namespace stridescope
