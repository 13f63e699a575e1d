// The fonts, shaders, pages, examples and lessons that are built into the program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stridescope::ui {

namespace embedded {
std::string_view text_font();
std::string_view bold_font();
std::string_view code_font();
std::string_view cells_vertex_shader();
std::string_view cells_fragment_shader();
std::string_view shades_shader();
std::string_view cell_colour_shader();
std::string_view page_style();
std::string_view page_script();
// The files under assets/, one after another, and a line of size and name for each.
std::string_view asset_contents();
std::string_view asset_index();
}  // namespace embedded

struct Asset {
  std::string name;  // "examples/brighten.toml"
  std::string_view content;
};

// Those whose name starts so, in order.
std::vector<Asset> assets_under(std::string_view folder);

}  // namespace stridescope::ui
