// Marks the functions that are compiled for both the host and the GPU, so that the engines cannot drift
// apart.
#pragma once

#ifdef __CUDACC__
#define STRIDESCOPE_PORTABLE __host__ __device__
#else
#define STRIDESCOPE_PORTABLE
#endif
