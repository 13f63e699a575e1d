#include "gpu/analysis/causes/diagnose.h"

#include <initializer_list>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/causes/observations.h"

namespace stridescope::analysis {
namespace {

template <class Evidence>
Suspicion first_fitting(const Evidence& evidence,
                        std::initializer_list<Suspicion (*)(const Evidence&)> causes) {
  for (const auto cause : causes) {
    if (Suspicion fits = cause(evidence)) return fits;
  }
  return std::nullopt;
}

}  // namespace

Diagnosis diagnose_stray(const AccessEvidence& access) {
  const Suspicion named = first_fitting(
      access, {index_overflow, pitch_ignored, wrong_pitch, pitch_as_elements, wrong_slice_pitch,
               size_in_elements, axes_swapped, shared_too_small, missing_guard, borrowed_pitch});
  return access.with_facts(named ? *named : observe_stray(access));
}

Diagnosis diagnose_gap(const AccessEvidence& access) {
  const Suspicion named =
      first_fitting(access, {wrong_slice_pitch, axes_swapped, block_index_ignored, grid_too_small});
  return access.with_facts(named ? *named : observe_gap(access));
}

Diagnosis diagnose_copy(const CopyEvidence& copy) {
  // With the two pitches exchanged, the host's side overruns, but the device's shows the earlier cause.
  if (copy.other && !copy.blamed.is_pitched()) {
    const CopyEvidence opposite{copy.step, copy.form, *copy.other, copy.blamed, !copy.blames_destination};
    if (const Suspicion named = pitch_ignored(opposite)) return *named;
  }
  const Suspicion named =
      first_fitting(copy, {flat_copy, pitch_ignored, wrong_pitch, pitch_as_elements, wrong_slice_pitch,
                           size_in_elements, axes_swapped, borrowed_pitch});
  return named ? *named : observe_copy(copy);
}

Diagnosis diagnose_unwritten(const UnwrittenEvidence& unwritten) {
  if (const Suspicion named = size_in_elements(unwritten)) return *named;
  return observe_unwritten(unwritten);
}

}  // namespace stridescope::analysis
