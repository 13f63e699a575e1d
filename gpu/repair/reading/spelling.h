// Writes a number in the user's own names, so that an edit holds at other sizes too.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/repair/reading/scene.h"
#include "gpu/source/name_roles.h"

namespace stridescope::repair {

struct Named {
  std::string text;  // "n", "image.step", "values.size()"
  int64_t value = 0;
  Lead lead;
};

// What tells names with the same value apart.
struct Wish {
  Lead model;  // An expression elsewhere with this meaning. Names that share its origin come first.
  std::optional<ParameterRole> role;
  bool is_constant = false;  // It must be known when compiling.
};

// The whole numbers in scope that are the same in every thread, the best for the wish first.
std::vector<Named> names_at(const Scene& scene, const Lead& place, const Wish& wish = {});
std::optional<std::string> name_for(const Scene& scene, int64_t value, const Lead& place,
                                    const Wish& wish = {});
// The model's own text if it holds there; else a name, or a product of two.
std::optional<std::string> spell(const Scene& scene, int64_t value, const Lead& place, const Wish& wish = {});
// The same, as elements times their size where no name holds the bytes.
std::optional<std::string> spell_bytes(const Scene& scene, int64_t bytes, int64_t element_bytes,
                                       const Lead& place, const Wish& wish = {});
// Never a number, since the pitch differs from one GPU to the next.
std::optional<std::string> spell_pitch(const Scene& scene, const Buffer& buffer, const Lead& place);
// A type of that size that the program uses; `preferred` if that will do.
std::optional<std::string> spell_type(const Scene& scene, int64_t bytes, const Node& place,
                                      const std::string& preferred = "");
// With parentheses, unless it binds at least as tightly as the operator.
std::string as_operand(std::string_view text, std::string_view operation);

}  // namespace stridescope::repair
