#include <cstdio>

__global__ void twice(int* values) { values[threadIdx.x] *= 2; }

int main() {
  const int n = 32, bytes = n * sizeof(int);
  int *host, *device;
  cudaMallocHost(&host, bytes);
  cudaMalloc(&device, bytes);
  for (int i = 0; i < n; ++i) host[i] = i;
  cudaStream_t copying, working;
  cudaStreamCreate(&copying);
  cudaStreamCreate(&working);
  cudaMemcpyAsync(device, host, bytes,
                  cudaMemcpyHostToDevice, copying);
  twice<<<1, n, 0, working>>>(device);
  cudaMemcpyAsync(host, device, bytes,
                  cudaMemcpyDeviceToHost, working);
  cudaDeviceSynchronize();
  printf("twice 21 is %d\n", host[21]);
  cudaFree(device);
  cudaFreeHost(host);
}
