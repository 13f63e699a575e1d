// What lowering calls in place of the wider instructions. The code is compiled only to PTX, for both engines
// to run, so its assembly may use the modifiers and the instructions that lowering has added.
#include "gpu/ptx/wide/routines/barriers.cuh"
#include "gpu/ptx/wide/routines/copies.cuh"
#include "gpu/ptx/wide/routines/textures.cuh"
