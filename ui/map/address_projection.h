// The Addresses view: the allocation as one ribbon of bytes, with a magnified stretch of it below.
#pragma once

#include "ui/map/projection.h"
#include "ui/map/rows_projection.h"

namespace stridescope::ui {

class AddressProjection final : public Projection {
 public:
  AddressProjection(const ProjectionInput& input, Camera& camera);
  // On the way from those rows, at 0, to the ribbon, at 1.
  AddressProjection(const ProjectionInput& input, Camera& camera, const RowsProjection& rows, float unfolded);

  [[nodiscard]] WorldPoint world_of(Index3 element) const override;
  void annotate(Canvas& canvas) const override;
  void annotate_overview(Canvas& canvas) const override;

 private:
  // A pitch, counted in elements.
  [[nodiscard]] double row_length() const {
    return to_double(cut().pitch_bytes()) / to_double(cut().element_bytes);
  }
  [[nodiscard]] Sheet sheet_for(const Camera& camera, const Rect& band) const;
  [[nodiscard]] float x_of(const Camera& camera, int64_t offset_bytes) const;
  void draw_byte_ruler(Canvas& canvas) const;
  void draw_brackets(Canvas& canvas) const;
  void draw_bracket(Canvas& canvas, ByteRange bytes, int level, const std::string& label) const;

  MapSubject subject_;
  Rect ribbon_;
  Rect lens_;
  Camera whole_;
  Camera magnified_;
  float bottom_;
  bool folding_ = false;
};

}  // namespace stridescope::ui
