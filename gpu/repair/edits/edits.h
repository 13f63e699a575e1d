// The kinds of edit, one to a file. Each adds nothing unless the finding calls for it, since an edit that
// fits no cause can only hide the mistake.
#pragma once

#include "gpu/repair/reading/scene.h"
#include "gpu/repair/splice.h"

namespace stridescope::repair {

Proposals propose_edits(const Scene& scene);

void mend_types(const Scene& scene, Proposals& proposals);
void mend_opencl_calls(const Scene& scene, Proposals& proposals);
void mend_pointers(const Scene& scene, Proposals& proposals);
void mend_lifetimes(const Scene& scene, Proposals& proposals);
void mend_sizes(const Scene& scene, Proposals& proposals);
void mend_copies(const Scene& scene, Proposals& proposals);
void mend_strides(const Scene& scene, Proposals& proposals);
void step_in_bytes(const Scene& scene, Proposals& proposals);
void mend_indices(const Scene& scene, Proposals& proposals);
void add_guards(const Scene& scene, Proposals& proposals);
void guard_accesses(const Scene& scene, Proposals& proposals);
void mend_launches(const Scene& scene, Proposals& proposals);
void mend_shared_memory(const Scene& scene, Proposals& proposals);
void place_barriers(const Scene& scene, Proposals& proposals);
void add_atomics_and_fences(const Scene& scene, Proposals& proposals);
void add_waits(const Scene& scene, Proposals& proposals);
void wait_for_copies(const Scene& scene, Proposals& proposals);
void mend_textures(const Scene& scene, Proposals& proposals);
void set_first_values(const Scene& scene, Proposals& proposals);
void mend_scenario(const Scene& scene, Proposals& proposals);

}  // namespace stridescope::repair
