// The kernels that stand in for calls of cuBLAS and cuRAND. They touch just what the manuals say that a call
// does, in the plainest way. Their parameters come in the order in which the calls list them.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

namespace {

using Index = int64_t;

// The host gives the value, or the device holds it.
template <class Number>
__device__ Number factor(double value, const Number* on_device) {
  return on_device != nullptr ? *on_device : static_cast<Number>(value);
}

__device__ Index along_x() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

// The place of (row, column) of a matrix, or of its transpose.
__device__ Index at(Index row, Index column, Index lead, int is_transposed = 0) {
  return is_transposed != 0 ? row * lead + column : column * lead + row;
}

template <class Visit>
__device__ void for_own_elements(int rows, int columns, const Visit& visit) {
  if (along_x() >= rows) return;
  for (Index column = blockIdx.y * blockDim.y + threadIdx.y; column < columns;
       column += gridDim.y * blockDim.y)
    visit(along_x(), column);
}

// One block of 32 threads. The sum is in thread 0.
template <class Term>
__device__ double sum_of(int count, const Term& term) {
  double sum = 0;
  for (Index n = threadIdx.x; n < count; n += 32) sum += term(n);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  return sum;
}

// SplitMix64, by the number's place in the sequence.
__device__ uint64_t random_bits(uint64_t seed, uint64_t place) {
  uint64_t bits = seed + (place + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// Above 0 and up to 1, as cuRAND's are.
__device__ double uniform(uint64_t bits) { return static_cast<double>((bits >> 11) + 1) * 0x1p-53; }

// Box and Muller's.
__device__ double normal(uint64_t bits) {
  return sqrt(-2 * log(uniform(bits))) * cospi(2 * uniform(random_bits(bits, 0)));
}

}  // namespace

// For a result that goes to the host.
__device__ float cublas_result_f32;
__device__ double cublas_result_f64;

#define KERNEL extern "C" __global__ void
#define FACTOR(Number, name) double name##_value, const Number *name##_address
#define TAKE_FACTOR(Sum, name) const auto name = static_cast<Sum>(factor(name##_value, name##_address))

#define GEMM(suffix, In, Out, Scale, Sum)                                                               \
  KERNEL cublas_gemm_##suffix(int transa, int transb, int m, int n, int k, FACTOR(Scale, alpha),        \
                              const In* A, int lda, Index strideA, const In* B, int ldb, Index strideB, \
                              FACTOR(Scale, beta), Out* C, int ldc, Index strideC, int batchCount) {    \
    TAKE_FACTOR(Sum, alpha);                                                                            \
    TAKE_FACTOR(Sum, beta);                                                                             \
    for (Index batch = blockIdx.z; batch < batchCount; batch += gridDim.z) {                            \
      for_own_elements(m, n, [&](Index row, Index column) {                                             \
        Sum sum = 0;                                                                                    \
        for (Index p = 0; p < k && alpha != 0; ++p)                                                     \
          sum += static_cast<Sum>(A[batch * strideA + at(row, p, lda, transa)]) *                       \
                 static_cast<Sum>(B[batch * strideB + at(p, column, ldb, transb)]);                     \
        Out& out = C[batch * strideC + at(row, column, ldc)];                                           \
        out = static_cast<Out>(alpha * sum + (beta != 0 ? beta * static_cast<Sum>(out) : 0));           \
      });                                                                                               \
    }                                                                                                   \
  }

GEMM(f32, float, float, float, float)
GEMM(f64, double, double, double, double)
GEMM(f16, __half, __half, __half, float)
GEMM(f16_by_f32, __half, __half, float, float)
GEMM(f16_to_f32, __half, float, float, float)
GEMM(bf16, __nv_bfloat16, __nv_bfloat16, float, float)
GEMM(bf16_to_f32, __nv_bfloat16, float, float, float)
GEMM(i8_to_i32, int8_t, int32_t, int32_t, int32_t)

#define REAL_KERNELS(suffix, Real)                                                                      \
  KERNEL cublas_gemv_##suffix(int trans, int m, int n, FACTOR(Real, alpha), const Real* A, int lda,     \
                              const Real* x, int incx, FACTOR(Real, beta), Real* y, int incy) {         \
    TAKE_FACTOR(Real, alpha);                                                                           \
    TAKE_FACTOR(Real, beta);                                                                            \
    if (along_x() >= (trans != 0 ? n : m)) return;                                                      \
    Real sum = 0;                                                                                       \
    for (Index p = 0; p < (trans != 0 ? m : n) && alpha != 0; ++p)                                      \
      sum += A[at(along_x(), p, lda, trans)] * x[p * incx];                                             \
    Real& out = y[along_x() * incy];                                                                    \
    out = alpha * sum + (beta != 0 ? beta * out : 0);                                                   \
  }                                                                                                     \
  KERNEL cublas_geam_##suffix(int transa, int transb, int m, int n, FACTOR(Real, alpha), const Real* A, \
                              int lda, FACTOR(Real, beta), const Real* B, int ldb, Real* C, int ldc) {  \
    TAKE_FACTOR(Real, alpha);                                                                           \
    TAKE_FACTOR(Real, beta);                                                                            \
    for_own_elements(m, n, [&](Index row, Index column) {                                               \
      C[at(row, column, ldc)] = (alpha != 0 ? alpha * A[at(row, column, lda, transa)] : 0) +            \
                                (beta != 0 ? beta * B[at(row, column, ldb, transb)] : 0);               \
    });                                                                                                 \
  }                                                                                                     \
  KERNEL cublas_axpy_##suffix(int n, FACTOR(Real, alpha), const Real* x, int incx, Real* y, int incy) { \
    TAKE_FACTOR(Real, alpha);                                                                           \
    if (along_x() < n && alpha != 0) y[along_x() * incy] += alpha * x[along_x() * incx];                \
  }                                                                                                     \
  KERNEL cublas_scal_##suffix(int n, FACTOR(Real, alpha), Real* x, int incx) {                          \
    TAKE_FACTOR(Real, alpha);                                                                           \
    if (along_x() < n) x[along_x() * incx] *= alpha;                                                    \
  }                                                                                                     \
  KERNEL cublas_copy_##suffix(int n, const Real* x, int incx, Real* y, int incy) {                      \
    if (along_x() < n) y[along_x() * incy] = x[along_x() * incx];                                       \
  }                                                                                                     \
  KERNEL cublas_dot_##suffix(int n, const Real* x, int incx, const Real* y, int incy, Real* result) {   \
    const double sum = sum_of(n, [&](Index p) { return double{x[p * incx]} * y[p * incy]; });           \
    if (threadIdx.x == 0) *result = static_cast<Real>(sum);                                             \
  }                                                                                                     \
  KERNEL cublas_nrm2_##suffix(int n, const Real* x, int incx, Real* result) {                           \
    const double sum = sum_of(n, [&](Index p) { return double{x[p * incx]} * x[p * incx]; });           \
    if (threadIdx.x == 0) *result = static_cast<Real>(sqrt(sum));                                       \
  }                                                                                                     \
  KERNEL curand_uniform_##suffix(Real* output, Index n, uint64_t seed, uint64_t offset) {               \
    if (along_x() < n)                                                                                  \
      output[along_x()] = static_cast<Real>(uniform(random_bits(seed, offset + along_x())));            \
  }                                                                                                     \
  KERNEL curand_normal_##suffix(Real* output, Index n, uint64_t seed, uint64_t offset, double mean,     \
                                double deviation) {                                                     \
    if (along_x() < n)                                                                                  \
      output[along_x()] =                                                                               \
          static_cast<Real>(mean + deviation * normal(random_bits(seed, offset + along_x())));          \
  }

REAL_KERNELS(f32, float)
REAL_KERNELS(f64, double)

KERNEL curand_uniform_u32(uint32_t* output, Index n, uint64_t seed, uint64_t offset) {
  if (along_x() < n) output[along_x()] = static_cast<uint32_t>(random_bits(seed, offset + along_x()));
}
