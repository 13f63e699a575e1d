// Calls of cuBLAS and cuRAND, right and wrong. `libraries` lists the cases; `libraries NAME` runs one.
// libraries.hardware.txt holds what it printed with NVIDIA's own, less cuBLAS's line of complaint about
// row-major. A line that is blamed says so.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

// Not every toolkit has the libraries' headers.
typedef void* P;
typedef const void* C;
typedef long long L;
extern "C" {
int cublasCreate_v2(P*), cublasDestroy_v2(P), cublasSetStream_v2(P, P), cublasSetPointerMode_v2(P, int);
int cublasSetMatrix(int, int, int, C, int, P, int), cublasGetMatrix(int, int, int, C, int, P, int);
int cublasSetVector(int, int, C, int, P, int), cublasGetVector(int, int, C, int, P, int);
int cublasSgemm_v2(P, int, int, int, int, int, C, C, int, C, int, C, P, int);
int cublasDgemm_v2(P, int, int, int, int, int, C, C, int, C, int, C, P, int);
int cublasHgemm(P, int, int, int, int, int, C, C, int, C, int, C, P, int);
int cublasSgemmStridedBatched(P, int, int, int, int, int, C, C, int, L, C, int, L, C, P, int, L, int);
int cublasGemmEx(P, int, int, int, int, int, C, C, int, int, C, int, int, C, P, int, int, int, int);
int cublasGemmStridedBatchedEx(P, int, int, int, int, int, C, C, int, int, L, C, int, int, L, C, P, int, int, L, int, int, int);
int cublasSgemv_v2(P, int, int, int, C, C, int, C, int, C, P, int);
int cublasSgeam(P, int, int, int, int, C, C, int, C, C, int, P, int);
int cublasSaxpy_v2(P, int, C, C, int, P, int), cublasSscal_v2(P, int, C, P, int), cublasScopy_v2(P, int, C, int, P, int);
int cublasSdot_v2(P, int, C, int, C, int, P), cublasDnrm2_v2(P, int, C, int, P);
int curandCreateGenerator(P*, int), curandSetPseudoRandomGeneratorSeed(P, L), curandGenerateUniform(P, P, size_t);
int curandGenerateNormal(P, P, size_t, float, float);
}

#define SHOW(call) printf("  status %d\n", call)
constexpr int room = 160, m = 4, n = 3, k = 8;
const float two = 2, three = 3, zero = 0;
P blas;

template <class T = float>
static T* numbers(int step) {
  T host[room], *device;
  for (int i = 0; i < room; ++i) host[i] = T(float(i * step % 7 - 2));
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  return device;
}

// Each place has its own weight, so that the sum tells where things are.
template <class T>
static void show(int status, const T* device) {
  T host[room];
  cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
  double sum = 0;
  for (int i = 0; i < room; ++i) sum += double(float(host[i])) * (i * i + 1);
  printf("  status %d, sum %.1f\n", status, sum);
}

static void products() {
  float *a = numbers(1), *b = numbers(2), *c = numbers(3);
  for (int ta : {0, 1})
    for (int tb : {0, 2}) show(cublasSgemm_v2(blas, ta, tb, m, n, k, &two, a, 9, b, 10, &three, c, 5), c);
  show(cublasSgemm_v2(blas, 0, 0, m, n, 0, &two, a, 9, b, 10, &three, c, 5), c);
  show(cublasSgemmStridedBatched(blas, 0, 1, m, n, k, &two, a, m, 40, b, n, 0, &zero, c, m, 15, 3), c);
  const double alpha = 2, beta = 3;
  double* wide = numbers<double>(3);
  show(cublasDgemm_v2(blas, 1, 0, m, n, k, &alpha, numbers<double>(1), k, numbers<double>(2), k, &beta, wide, m), wide);
}

static void types() {
  __half *a = numbers<__half>(1), *b = numbers<__half>(2), *c = numbers<__half>(3), alpha = 2.f, beta = -3.f;
  float* single = numbers(3);
  show(cublasHgemm(blas, 0, 0, m, n, k, &alpha, a, m, b, k, &beta, c, m), c);
  show(cublasGemmEx(blas, 0, 0, m, n, k, &two, a, 2, m, b, 2, k, &three, c, 2, m, 68, -1), c);
  show(cublasGemmEx(blas, 0, 0, m, n, k, &two, a, 2, m, b, 2, k, &three, single, 0, m, 68, -1), single);
  __nv_bfloat16* brain = numbers<__nv_bfloat16>(1);
  show(cublasGemmStridedBatchedEx(blas, 1, 0, m, n, k, &two, brain, 14, k, 32, brain, 14, k, 24, &zero, single, 0, m, 12, 2, 68, -1), single);
  const int unit = 1;
  int* whole = numbers<int>(3);
  signed char* bytes = numbers<signed char>(1);
  show(cublasGemmEx(blas, 1, 0, m, m, k, &unit, bytes, 3, k, bytes, 3, k, &unit, whole, 10, m, 72, -1), whole);
}

static void vectors() {
  float *a = numbers(1), *x = numbers(2), *y = numbers(3), result, host[6] = {1, 2, 3, 4, 5, 6};
  for (int t : {0, 1}) show(cublasSgemv_v2(blas, t, m, k, &two, a, 5, x, -2, &three, y, 3), y);
  show(cublasSgeam(blas, 1, 0, m, n, &two, a, 5, &three, x, 6, y, 7), y);
  show(cublasSgeam(blas, 0, 0, m, n, &two, y, 7, &zero, nullptr, 6, y, 7), y);
  show(cublasSaxpy_v2(blas, 40, &two, x, 1, y, -3), y);
  show(cublasSscal_v2(blas, 50, &three, y, 2), y);
  show(cublasScopy_v2(blas, 9, x, -1, y, 2), y);
  show(cublasSetVector(3, 4, host, 2, y, 5), y);
  show(cublasSetMatrix(2, 2, 4, host, 3, y, 9), y);
  cublasGetVector(6, 4, y, 2, host, 1);
  cublasSdot_v2(blas, 70, x, 2, y, 1, &result);
  double length;
  cublasDnrm2_v2(blas, 50, numbers<double>(1), 3, &length);
  printf("  %g %g %g %.6f\n", host[0], host[5], result, length);
  cublasSetPointerMode_v2(blas, 1);
  show(cublasSdot_v2(blas, 10, x, 1, x, 1, a), a);
  show(cublasSscal_v2(blas, 10, a, y, 1), y);
}

static void random_numbers() {
  constexpr int count = 20000;
  P generator;
  float* device;
  std::vector<float> host(count);
  cudaMalloc(&device, count * sizeof(float));
  curandCreateGenerator(&generator, 100);
  curandSetPseudoRandomGeneratorSeed(generator, 5);
  for (int is_normal : {0, 1}) {
    SHOW(is_normal ? curandGenerateNormal(generator, device, count, 3, 2) : curandGenerateUniform(generator, device, count));
    cudaMemcpy(host.data(), device, count * sizeof(float), cudaMemcpyDeviceToHost);
    double sum = 0, squares = 0;
    for (float value : host) sum += value, squares += value * value;
    printf("  mean %.1f, deviation %.1f\n", sum / count, std::sqrt(squares / count - sum * sum / count / count));
  }
}

static void odd_count() {
  P generator;
  curandCreateGenerator(&generator, 100);
  SHOW(curandGenerateNormal(generator, numbers(1), 7, 0, 1));  // blamed: odd-count invalid-argument
}

static void row_major() {
  float *a = numbers(1), *c = numbers(3);
  SHOW(cublasSgemm_v2(blas, 0, 0, k, m, n, &two, a, n, a, m, &zero, c, m));  // blamed: row-major invalid-argument
  printf("  last error %d\n", cudaGetLastError());
}

static void too_long() {
  SHOW(cublasSscal_v2(blas, room + 1, &two, numbers(1), 1));  // blamed: too-long out-of-bounds
}

static void packed_upload() {
  float host[k * m] = {}, *a = numbers(1), *c = numbers(3);
  cublasSetMatrix(m, k, 4, host, m, a, m);
  SHOW(cublasSgemm_v2(blas, 0, 1, m, m, k, &two, a, 16, a, 16, &zero, c, m));  // blamed: packed-upload wrong-stride
}

static void unset_output() {
  float *a = numbers(1), *c;
  cudaMalloc(&c, m * m * sizeof(float));
  SHOW(cublasSgemm_v2(blas, 0, 0, m, m, k, &two, a, m, a, k, &three, c, m));  // blamed: unset-output uninitialized-read
}

static void other_stream() {
  float* x = numbers(1);
  cudaStream_t stream;
  cudaDeviceSynchronize();
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cublasSetStream_v2(blas, stream);
  SHOW(cublasSscal_v2(blas, room, &two, x, 1));
  cudaMemset(x, 0, 8);  // blamed: other-stream stream-race
}

int main(int argc, char** argv) {
  const struct { const char* name; void (*run)(); } cases[] = {
      {"products", products}, {"types", types}, {"vectors", vectors}, {"random-numbers", random_numbers},
      {"odd-count", odd_count}, {"row-major", row_major}, {"too-long", too_long}, {"packed-upload", packed_upload},
      {"unset-output", unset_output}, {"other-stream", other_stream}};
  cublasCreate_v2(&blas);
  for (auto& c : cases) {
    if (argc < 2) puts(c.name);
    else if (!strcmp(argv[1], c.name)) c.run();
  }
  cublasDestroy_v2(blas);
}
