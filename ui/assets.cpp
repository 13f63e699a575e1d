#include "ui/assets.h"

#include <sstream>

namespace stridescope::ui {

std::vector<Asset> assets_under(std::string_view folder) {
  std::vector<Asset> assets;
  std::istringstream index{std::string(embedded::asset_index())};
  size_t start = 0;
  size_t size = 0;
  for (std::string name; std::getline(index >> size >> std::ws, name); start += size) {
    if (name.starts_with(folder)) assets.push_back({name, embedded::asset_contents().substr(start, size)});
  }
  return assets;
}

}  // namespace stridescope::ui
