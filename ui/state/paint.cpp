#include "ui/state/paint.h"

#include <algorithm>
#include <cmath>

namespace stridescope::ui {
namespace {

double channel_of(const ElementType& type, std::span<const std::byte> element, int64_t channel) {
  if (type.kind != ScalarKind::opaque) return read_channel(type, element, channel);
  return std::to_integer<int>(element[static_cast<size_t>(channel)]);
}

bool is_data(const MapTile& tile, size_t sample) {
  const TileRequest& request = tile.cells.request;
  const int64_t column = static_cast<int64_t>(sample) % request.samples.x;
  return request.first.x + column * request.step.x < request.view.extent.x;
}

void find_value_range(MapTile& tile, const ElementType& type) {
  if (type.scalar_bytes == 1 && type.kind != ScalarKind::signed_integer) {
    tile.highest = UINT8_MAX;
    return;
  }
  for (size_t sample = 0; sample < tile.has_value.size(); ++sample) {
    for (int64_t channel = 0; tile.has_value[sample] && channel < (is_rgb(type) ? 3 : 1); ++channel) {
      const double value = channel_of(type, tile.element_in(tile.values, sample), channel);
      if (!std::isfinite(value)) continue;
      tile.lowest = std::min(tile.lowest, value);
      tile.highest = std::max(tile.highest, value);
    }
  }
}

// Zero within rounding, and infinite where only one side is a number.
double distance_from_expected(const MapTile& tile, const ElementType& type, size_t sample) {
  const bool rounds = type.kind == ScalarKind::floating || type.kind == ScalarKind::bfloat;
  double largest = 0;
  for (int64_t channel = 0; channel < type.channels; ++channel) {
    const double value = channel_of(type, tile.element_in(tile.values, sample), channel);
    const double wanted = channel_of(type, tile.element_in(tile.expected, sample), channel);
    if (std::isnan(value) != std::isnan(wanted)) return INFINITY;
    const double distance = std::abs(value - wanted);
    if (distance > (rounds ? 1e-5 * std::abs(wanted) : 0)) largest = std::max(largest, distance);
  }
  return largest;
}

}  // namespace

void paint_values(MapTile& tile, const ElementType& type) {
  find_value_range(tile, type);
  const double range = tile.highest > tile.lowest ? tile.highest - tile.lowest : 1;
  tile.paint.resize(tile.has_value.size());
  for (size_t sample = 0; sample < tile.paint.size(); ++sample) {
    if (!tile.has_value[sample]) continue;
    uint32_t rgb = 0;
    for (int64_t channel = 0; channel < 3; ++channel) {
      const double value = channel_of(type, tile.element_in(tile.values, sample), is_rgb(type) ? channel : 0);
      const double level = std::isnan(value) ? 0 : std::clamp((value - tile.lowest) / range, 0.0, 1.0);
      rgb = rgb << 8 | static_cast<uint32_t>(std::lround(level * UINT8_MAX));
    }
    tile.paint[sample] = Colour(rgb);
  }
}

void paint_differences(MapTile& tile, const ElementType& type) {
  tile.paint.resize(tile.has_value.size());
  if (tile.expected.empty()) return;
  std::vector<double> distances(tile.has_value.size(), -1);
  for (size_t sample = 0; sample < distances.size(); ++sample) {
    if (!tile.has_value[sample] || !is_data(tile, sample)) continue;
    distances[sample] = distance_from_expected(tile, type, sample);
    if (std::isfinite(distances[sample])) tile.highest = std::max(tile.highest, distances[sample]);
  }

  for (size_t sample = 0; sample < distances.size(); ++sample) {
    const double distance = distances[sample];
    if (distance < 0) continue;
    const auto share = static_cast<float>(distance < tile.highest ? distance / tile.highest : 1);
    tile.paint[sample] = distance == 0 ? as_expected_colour : mix(slightly_off_colour, far_off_colour, share);
  }
}

}  // namespace stridescope::ui
