// `launches N` makes N launches of one warp each, and prints how long they took.
#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }

int main(int argc, char** argv) {
  int count = argc > 1 ? atoi(argv[1]) : 10000;
  int* values;
  cudaMalloc(&values, 32 * sizeof(int));
  cudaMemset(values, 0, 32 * sizeof(int));
  auto start = std::chrono::steady_clock::now();
  for (int n = 0; n < count; ++n) add<<<1, 32>>>(values, n);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  printf("launches %.3f ms\n",
         std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  cudaFree(values);
}
