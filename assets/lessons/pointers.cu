#include <cstdio>

__global__ void scale(double* values, double by) {
  values[threadIdx.x] *= by;
}

int main() {
  double host[8] = {0, 1, 2, 3, 4, 5, 6, 7};
  double* x = nullptr, y = 7;
  cudaMalloc((void**)&x, sizeof host);
  cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
  scale<<<1, 8>>>(host, y);
  cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
  printf("7 times %g is %g\n", y, host[7]);
  cudaFree(x);
}
