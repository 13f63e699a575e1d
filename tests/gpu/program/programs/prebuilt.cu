// Built by the tests as users build. The kernel overruns its buffer by one element.
#include <cstdio>
#include <cstdlib>

__global__ void fill(int* out) { out[threadIdx.x] = 7; }

extern "C" int run() {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  int* values;
  int first = 0;
  cudaMalloc(&values, 31 * sizeof(int));
  fill<<<1, device.warpSize>>>(values);
  cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost);
  printf("%d on %d.%d: %s\n", first, device.major, device.minor, cudaGetErrorName(cudaFree(values)));
  return system("echo child");
}

#ifndef LIBRARY
int main() { return run(); }
#endif
