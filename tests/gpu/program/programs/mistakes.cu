// Mistakes of host code. `mistakes N` makes the one under `case N`. Its line ends with the code of the first
// finding, its cause after a slash, and after a colon some words that the finding must say.
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>

const cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;

__device__ int table[16];
int global_array[4];

__global__ void fill(int* values) { values[threadIdx.x] = 1; }
__global__ void insist(int n) { assert(n > 0); }

// How cooperative groups find the barrier of a grid, without their slow header.

void reserve(int* buffer) { cudaMalloc(&buffer, 64); }

int main(int, char** argv) {
  int *device, *managed, *pinned, *unset = nullptr, host[16] = {}, few[4] = {};
  int* heap = static_cast<int*>(calloc(16, 1));
  cudaMalloc(&device, sizeof host);
  cudaMemset(device, 0, sizeof host);
  cudaMallocManaged(&managed, sizeof host);
  cudaMallocHost(&pinned, sizeof few);
  cudaStream_t stream;
  cudaEvent_t event;
  cudaStreamCreate(&stream);
  cudaEventCreate(&event);
  cudaChannelFormatDesc format = {};
  cudaArray_t array;
  float time;
  int narrow_pitch;
  switch (atoi(argv[1])) {
    case 1: return device[2];  // device-pointer-on-host: host code reads device
    case 2: device[0] = 1; break;  // device-pointer-on-host: host code writes device
    case 3: cudaGetSymbolAddress((void**)&unset, table); return *unset;  // device-pointer-on-host: table
    case 4: cudaMalloc((int**)device + 1, 4); break;  // device-pointer-on-host: a pointer into device
    case 5: cudaFree(managed); return *managed;  // use-after-free: reads managed after it was freed
    case 6: return managed[-1];  // out-of-bounds: outside the 64 bytes of managed
    case 7: cudaMalloc((void**)unset, 4); break;  // invalid-argument/pointer-not-address: its address, &unset
    case 8: cudaMalloc(&unset, 4); cudaMalloc((void**)heap, 4); break;  // invalid-argument/pointer-not-address: value of heap
    case 9: cudaMalloc((void**)nullptr, 4); break;  // invalid-argument: null pointer
    case 10: reserve(unset); cudaMemcpy(unset, host, 4, up); break;  // invalid-argument: only a copy
    case 11: cudaMallocPitch(&unset, (size_t*)&narrow_pitch, 8, 2); _exit(0);  // invalid-argument: size_t narrow_pitch
    case 12: cudaMemcpy(host, device, 64, up); break;  // copy-direction: say cudaMemcpyDeviceToHost
    case 13: cudaMemcpy(&device, host, 8, up); break;  // copy-direction: not its address &device
    case 14: cudaMemcpy(table, host, 64, up); break;  // copy-direction: cudaMemcpyToSymbol
    case 15: cudaMemcpy(pinned, device, 16, up); break;  // copy-direction: pinned (pinned host memory)
    case 16: cudaMemcpyToSymbol(table, host, 64, 0, down); break;  // copy-direction: to table
    case 17: cudaMemcpyToSymbol(&table, host, 64); break;  // invalid-argument: address of a variable
    case 18: cudaMemcpyToSymbol("table", host, 64); break;  // invalid-argument: no quotes
    case 19: cudaMemcpyToSymbol(table, host, 64, 4); break;  // copy-out-of-bounds: table
    case 20: cudaMemcpy(heap, device, 64, down); free(heap); break;  // copy-out-of-bounds/size-in-elements: 16
    case 21: cudaMemcpy(device, few, 60, up); break;  // copy-out-of-bounds: 16
    case 22: cudaMemcpy(global_array, device, 60, down); break;  // copy-out-of-bounds: 16
    case 23: cudaMemcpy(device, pinned, 60, up); break;  // copy-out-of-bounds: 16
    case 24: cudaMemcpy(few, host, 60, cudaMemcpyHostToHost); break;  // copy-out-of-bounds: only 16 are left
    case 25: cudaMemcpy(device, host, -4, up); break;  // copy-out-of-bounds: -4
    case 26: cudaMemcpy(device, (void*)0x70000000, 64, up); break;  // invalid-argument: 0x70000000
    case 27: cudaMemcpy((void*)"constant", device, 4, down); break;  // invalid-argument: destination
    case 28: cudaMemset(host, 0, 4); break;  // invalid-argument: use memset
    case 29: free(device); break;  // invalid-free: cudaFree(device)
    case 30: cudaFree(pinned); break;  // invalid-free: cudaFreeHost(pinned)
    case 31: cudaFreeHost(heap); break;  // invalid-free: malloc
    case 32: cudaStreamDestroy(stream); fill<<<1, 1, 0, stream>>>(device); break;  // invalid-argument: destroyed
    case 33: cudaEventElapsedTime(&time, event, event); break;  // invalid-argument: never recorded
    case 34: cudaSetDevice(1); break;  // invalid-argument: only device 0
    case 35: cudaLaunchKernel((void*)fill, 1, 1, (void**)&device); break;  // invalid-argument: address of each argument
    case 36: fill<<<1, 2048>>>(device); abort();  // invalid-launch: 1024
    case 37: cudaMallocArray(&array, &format, 4); break;  // invalid-argument: channels
    case 38: if (fork() == 0) cudaFree(device); wait(nullptr); break;  // unsupported: forked
    case 39: cudaMallocMipmappedArray(nullptr, &format, {}, 2); break;  // unsupported: mipmapped
    case -1: insist<<<1, 1>>>(0); break;
    case -2: return *unset;
  }
  printf("%s", cudaGetErrorName(cudaGetLastError()));
  printf(" %s", cudaGetErrorName(cudaDeviceSynchronize()));
  printf(" %s", cudaGetErrorName(cudaMemcpy(host, unset, 0, down)));
  cudaDeviceReset();
  printf(" %s", cudaGetErrorName(cudaDeviceSynchronize()));
}
