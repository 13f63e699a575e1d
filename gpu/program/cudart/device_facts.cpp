#include "gpu/program/cudart/device_facts.h"

#include <driver_types.h>

#include <algorithm>
#include <array>
#include <utility>

#include "gpu/model/launch_shape.h"

namespace stridescope::program {

// From the programming guide's table of technical specifications.
int64_t shared_opt_in_bytes_of(int architecture) {
  constexpr auto kibibytes = std::to_array<std::pair<int, int64_t>>(
      {{120, 99}, {90, 227}, {88, 99}, {87, 163}, {86, 99}, {80, 163}, {75, 64}, {70, 96}, {0, 48}});
  return 1024 * std::ranges::find_if(kibibytes, [&](const auto& entry) {
                  return architecture >= entry.first;
                })->second;
}

std::vector<DeviceFact> device_facts(int architecture, int64_t shared_opt_in_bytes) {
  return {
      {0, "totalGlobalMem", device_memory_bytes},
      {cudaDevAttrComputeCapabilityMajor, "major", architecture / 10},
      {cudaDevAttrComputeCapabilityMinor, "minor", architecture % 10},
      {cudaDevAttrMultiProcessorCount, "multiProcessorCount", device_limits::multiprocessors},
      {cudaDevAttrWarpSize, "warpSize", warp_lanes},
      {cudaDevAttrMaxThreadsPerBlock, "maxThreadsPerBlock", device_limits::block_threads},
      {cudaDevAttrMaxBlockDimX, "maxThreadsDim", device_limits::block.x, 0},
      {cudaDevAttrMaxBlockDimY, "maxThreadsDim", device_limits::block.y, 1},
      {cudaDevAttrMaxBlockDimZ, "maxThreadsDim", device_limits::block.z, 2},
      {cudaDevAttrMaxGridDimX, "maxGridSize", device_limits::grid.x, 0},
      {cudaDevAttrMaxGridDimY, "maxGridSize", device_limits::grid.y, 1},
      {cudaDevAttrMaxGridDimZ, "maxGridSize", device_limits::grid.z, 2},
      {cudaDevAttrMaxSharedMemoryPerBlock, "sharedMemPerBlock", device_limits::shared_bytes},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, "sharedMemPerBlockOptin", shared_opt_in_bytes},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, "sharedMemPerMultiprocessor",
       multiprocessor_shared_bytes},
      {cudaDevAttrReservedSharedMemoryPerBlock, "reservedSharedMemPerBlock",
       device_limits::reserved_shared_bytes},
      {cudaDevAttrMaxThreadsPerMultiProcessor, "maxThreadsPerMultiProcessor", multiprocessor_threads},
      {cudaDevAttrMaxBlocksPerMultiprocessor, "maxBlocksPerMultiProcessor", multiprocessor_blocks},
      {cudaDevAttrMaxRegistersPerBlock, "regsPerBlock", 65536},
      {cudaDevAttrMaxRegistersPerMultiprocessor, "regsPerMultiprocessor", 65536},
      {cudaDevAttrTotalConstantMemory, "totalConstMem", 65536},
      {cudaDevAttrMaxPitch, "memPitch", 2147483647},
      {cudaDevAttrTextureAlignment, "textureAlignment", 512},
      {cudaDevAttrTexturePitchAlignment, "texturePitchAlignment", 32},
      {cudaDevAttrSurfaceAlignment, "surfaceAlignment", 512},
      {cudaDevAttrClockRate, "clockRate", 1'000'000},
      {cudaDevAttrMemoryClockRate, "memoryClockRate", 1'000'000},
      {cudaDevAttrGlobalMemoryBusWidth, "memoryBusWidth", 256},
      {cudaDevAttrL2CacheSize, "l2CacheSize", 4 << 20},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, "singleToDoublePrecisionPerfRatio", 2},
      {cudaDevAttrPciBusId, "pciBusID", 1},
      {cudaDevAttrAsyncEngineCount, "asyncEngineCount", 2},
      {cudaDevAttrGpuOverlap, "deviceOverlap", 1},
      {cudaDevAttrConcurrentKernels, "concurrentKernels", 1},
      {cudaDevAttrStreamPrioritiesSupported, "streamPrioritiesSupported", 1},
      {cudaDevAttrCooperativeLaunch, "cooperativeLaunch", 1},
      {cudaDevAttrComputePreemptionSupported, "computePreemptionSupported", 1},
      {cudaDevAttrGlobalL1CacheSupported, "globalL1CacheSupported", 1},
      {cudaDevAttrLocalL1CacheSupported, "localL1CacheSupported", 1},
      {cudaDevAttrUnifiedAddressing, "unifiedAddressing", 1},
      {cudaDevAttrCanMapHostMemory, "canMapHostMemory", 1},
      {cudaDevAttrHostRegisterSupported, "hostRegisterSupported", 1},
      {cudaDevAttrManagedMemory, "managedMemory", 1},
      {cudaDevAttrConcurrentManagedAccess, "concurrentManagedAccess", 1},
      {cudaDevAttrMemoryPoolsSupported, "memoryPoolsSupported", 1},
      {cudaDevAttrMaxTexture1DWidth, "maxTexture1D", 131072},
      {cudaDevAttrMaxTexture2DWidth, "maxTexture2D", 131072, 0},
      {cudaDevAttrMaxTexture2DHeight, "maxTexture2D", 65536, 1},
      {cudaDevAttrMaxTexture3DWidth, "maxTexture3D", 16384, 0},
      {cudaDevAttrMaxTexture3DHeight, "maxTexture3D", 16384, 1},
      {cudaDevAttrMaxTexture3DDepth, "maxTexture3D", 16384, 2},
      {cudaDevAttrMaxTexture1DLinearWidth, "maxTexture1DLinear", 1 << 28},
      {cudaDevAttrMaxTexture2DLinearWidth, "maxTexture2DLinear", 131072, 0},
      {cudaDevAttrMaxTexture2DLinearHeight, "maxTexture2DLinear", 65000, 1},
      {cudaDevAttrMaxTexture2DLinearPitch, "maxTexture2DLinear", 2097120, 2},
      {cudaDevAttrMaxTexture1DLayeredWidth, "maxTexture1DLayered", 32768, 0},
      {cudaDevAttrMaxTexture1DLayeredLayers, "maxTexture1DLayered", 2048, 1},
      {cudaDevAttrMaxTexture2DLayeredWidth, "maxTexture2DLayered", 32768, 0},
      {cudaDevAttrMaxTexture2DLayeredHeight, "maxTexture2DLayered", 32768, 1},
      {cudaDevAttrMaxTexture2DLayeredLayers, "maxTexture2DLayered", 2048, 2},
      {cudaDevAttrMaxTextureCubemapWidth, "maxTextureCubemap", 32768},
      {cudaDevAttrMaxSurface1DWidth, "maxSurface1D", 32768},
      {cudaDevAttrMaxSurface2DWidth, "maxSurface2D", 131072, 0},
      {cudaDevAttrMaxSurface2DHeight, "maxSurface2D", 65536, 1},
  };
}

}  // namespace stridescope::program
