// Takes an index apart into its terms, and a term into what varies and the step that it is multiplied by.
#pragma once

#include <string>
#include <vector>

#include "gpu/repair/reading/scene.h"

namespace stridescope::repair {

struct Term {
  Lead lead;
  bool is_subtracted = false;
  Leads steps;    // Its factors that are the same in every thread, if it is a product.
  Leads varying;  // The others.
};

// A variable that holds a sum with a product in it is taken apart too, if that means the same where the index
// is.
std::vector<Term> terms_of(const Scene& scene, const Lead& index);
// "0" for none.
std::string sum_text(const std::vector<Term>& terms);
std::string product_text(const Leads& factors);
// The axis of the one threadIdx or blockIdx that it comes from; nothing if there are none or several.
std::optional<int> launch_axis_of(const Scene& scene, const Lead& lead);
// As `threadIdx.x` is.
bool is_built_in(const Node& node, std::string_view names = "threadIdx blockIdx blockDim gridDim");

}  // namespace stridescope::repair
