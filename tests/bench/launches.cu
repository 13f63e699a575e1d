// `launches N [MEGABYTES [used]]` makes N launches of one warp each, and prints how long they took. Beside them
// lies so much managed memory, and with `used` they work on its start.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }

int main(int argc, char** argv) {
  int count = argc > 1 ? atoi(argv[1]) : 10000;
  size_t managed_bytes = argc > 2 ? (size_t)atoi(argv[2]) << 20 : 0;
  int *values, *managed = nullptr;
  cudaMalloc(&values, 32 * sizeof(int));
  cudaMemset(values, 0, 32 * sizeof(int));
  if (managed_bytes > 0) {
    cudaMallocManaged(&managed, managed_bytes);
    memset(managed, 1, managed_bytes);
  }
  int* used = argc > 3 ? managed : values;
  add<<<1, 32>>>(used, 0);
  auto start = std::chrono::steady_clock::now();
  for (int n = 1; n < count; ++n) add<<<1, 32>>>(used, n);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  printf("launches %.3f ms\n",
         std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  cudaFree(values);
  cudaFree(managed);
}
