// Carries code over from Windows, from NVIDIA's samples and from older toolkits, and adds forgotten headers.
#pragma once

#include <string>
#include <vector>

#include "gpu/input/paste/text_edits.h"
#include "gpu/model/source.h"

namespace stridescope {

struct PortedText {
  std::string prelude;  // To be compiled first.
  std::string text;     // Every line is where it was.
};

PortedText port_source(const SourceFile& source, const std::vector<std::string>& include_dirs,
                       std::vector<Mend>& mends);

}  // namespace stridescope
