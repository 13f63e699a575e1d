#include "gpu/repair/edits/edits.h"

namespace stridescope::repair {

Proposals propose_edits(const Scene& scene) {
  Proposals proposals;
  if (scene.run.dialect == Dialect::opencl) {
    for (const auto propose :
         {mend_opencl_calls, mend_sizes, mend_strides, step_in_bytes, mend_indices, add_guards,
          guard_accesses, mend_shared_memory, place_barriers, add_atomics_and_fences, mend_scenario})
      propose(scene, proposals);
    return proposals;
  }
  for (const auto propose :
       {mend_types, mend_pointers, mend_lifetimes, mend_sizes, mend_copies, mend_strides, step_in_bytes,
        mend_indices, add_guards, guard_accesses, mend_shared_memory, place_barriers, add_atomics_and_fences,
        mend_launches, add_waits, wait_for_copies, mend_textures, set_first_values, mend_scenario})
    propose(scene, proposals);
  return proposals;
}

}  // namespace stridescope::repair
