// The calls of cuBLAS, cuRAND and the driver that the debugger answers, and the ways in for those that it
// refuses.
#include <bit>
#include <cstdint>

#include "gpu/runtime/channel.h"
#include "gpu/runtime/library_call.h"

#define STRIDESCOPE_SINGLE_AND_DOUBLE(name) \
  STRIDESCOPE_LIBRARY_CALL(cublasS##name) STRIDESCOPE_LIBRARY_CALL(cublasD##name)

namespace stridescope::runtime {
namespace {

int generate_normal(const char* name, uint64_t generator, uint64_t out, uint64_t count, double mean,
                    double deviation) {
  return forward_to_library(
      name, {generator, out, count, std::bit_cast<uint64_t>(mean), std::bit_cast<uint64_t>(deviation)});
}

}  // namespace

STRIDESCOPE_LIBRARY_CALL(cublasCreate_v2)
STRIDESCOPE_LIBRARY_CALL(cublasDestroy_v2)
STRIDESCOPE_LIBRARY_CALL(cublasLtCreate)
STRIDESCOPE_LIBRARY_CALL(cublasLtDestroy)
STRIDESCOPE_LIBRARY_CALL(cublasSetStream_v2)
STRIDESCOPE_LIBRARY_CALL(cublasGetStream_v2)
STRIDESCOPE_LIBRARY_CALL(cublasSetPointerMode_v2)
STRIDESCOPE_LIBRARY_CALL(cublasGetPointerMode_v2)
STRIDESCOPE_LIBRARY_CALL(cublasSetMathMode)
STRIDESCOPE_LIBRARY_CALL(cublasSetAtomicsMode)
STRIDESCOPE_LIBRARY_CALL(cublasSetWorkspace_v2)
STRIDESCOPE_LIBRARY_CALL(cublasSetVector)
STRIDESCOPE_LIBRARY_CALL(cublasGetVector)
STRIDESCOPE_LIBRARY_CALL(cublasSetMatrix)
STRIDESCOPE_LIBRARY_CALL(cublasGetMatrix)
STRIDESCOPE_LIBRARY_CALL(cublasSetVectorAsync)
STRIDESCOPE_LIBRARY_CALL(cublasGetVectorAsync)
STRIDESCOPE_LIBRARY_CALL(cublasSetMatrixAsync)
STRIDESCOPE_LIBRARY_CALL(cublasGetMatrixAsync)
STRIDESCOPE_LIBRARY_CALL(cublasHgemm)
STRIDESCOPE_LIBRARY_CALL(cublasHgemmStridedBatched)
STRIDESCOPE_LIBRARY_CALL(cublasSgemmEx)
STRIDESCOPE_LIBRARY_CALL(cublasGemmEx)
STRIDESCOPE_LIBRARY_CALL(cublasGemmStridedBatchedEx)
STRIDESCOPE_LIBRARY_CALL(cuTensorMapEncodeTiled)
STRIDESCOPE_LIBRARY_CALL(curandCreateGenerator)
STRIDESCOPE_LIBRARY_CALL(curandDestroyGenerator)
STRIDESCOPE_LIBRARY_CALL(curandSetStream)
STRIDESCOPE_LIBRARY_CALL(curandSetPseudoRandomGeneratorSeed)
STRIDESCOPE_LIBRARY_CALL(curandSetGeneratorOffset)
STRIDESCOPE_LIBRARY_CALL(curandGenerate)
STRIDESCOPE_LIBRARY_CALL(curandGenerateUniform)
STRIDESCOPE_LIBRARY_CALL(curandGenerateUniformDouble)
STRIDESCOPE_SINGLE_AND_DOUBLE(gemm_v2)
STRIDESCOPE_SINGLE_AND_DOUBLE(gemmStridedBatched)
STRIDESCOPE_SINGLE_AND_DOUBLE(gemv_v2)
STRIDESCOPE_SINGLE_AND_DOUBLE(geam)
STRIDESCOPE_SINGLE_AND_DOUBLE(axpy_v2)
STRIDESCOPE_SINGLE_AND_DOUBLE(scal_v2)
STRIDESCOPE_SINGLE_AND_DOUBLE(copy_v2)
STRIDESCOPE_SINGLE_AND_DOUBLE(dot_v2)
STRIDESCOPE_SINGLE_AND_DOUBLE(nrm2_v2)

STRIDESCOPE_EXPORT int curandGenerateNormal(uint64_t generator, uint64_t out, uint64_t count, float mean,
                                            float deviation) {
  return generate_normal(__func__, generator, out, count, static_cast<double>(mean),
                         static_cast<double>(deviation));
}

STRIDESCOPE_EXPORT int curandGenerateNormalDouble(uint64_t generator, uint64_t out, uint64_t count,
                                                  double mean, double deviation) {
  return generate_normal(__func__, generator, out, count, mean, deviation);
}

STRIDESCOPE_EXPORT int stridescope_library_call(const char* name) {
  return forward(protocol::named_call, {address_of(name)});
}

STRIDESCOPE_EXPORT int stridescope_numbered_call(uint64_t word) {
  return forward(protocol::numbered_call, {static_cast<uint16_t>(word)});
}

}  // namespace stridescope::runtime
