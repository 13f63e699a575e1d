#include <cstdio>

__global__ void square(int* values) {
  values[threadIdx.x] *= values[threadIdx.x];
}

int main() {
  int host[8] = {0, 1, 2, 3, 4, 5, 6, 7};
  int* device = nullptr;
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  square<<<1, 8>>>(host);
  cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
  printf("7 squared is %d\n", host[7]);
  cudaFree(device);
}
