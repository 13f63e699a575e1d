// Reads the values of options. Each function throws UserError, naming `option` and what it expects.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "app/options.h"

namespace stridescope::app {

int64_t read_count(std::string_view option, std::string_view text, int64_t lowest, int64_t highest);
double read_seconds(std::string_view option, std::string_view text);
// "4096", "512M", "1.5GiB": powers of 1024.
int64_t read_byte_size(std::string_view option, std::string_view text);
// "8x8" or "8,8"; those left out are 1.
Index3 read_dimensions(std::string_view option, std::string_view text);
// "3,4"; those left out are 0.
Index3 read_coordinates(std::string_view option, std::string_view text);
// "out:3,4"
ElementChoice read_element(std::string_view option, std::string_view text);
// "width=20"
NamedFormula read_setting(std::string_view option, std::string_view text);
// Each text may list several, with commas.
std::vector<Code> read_codes(std::string_view option, const std::vector<std::string>& texts);

}  // namespace stridescope::app
