#include "gpu/capture/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gpu/model/wording.h"

namespace stridescope {
namespace {

struct SpooledStep {
  Bytes fields;
  std::vector<ByteRange> blobs;
};

}  // namespace

template <>
inline constexpr std::tuple wire_form<SpooledStep>{&SpooledStep::fields, &SpooledStep::blobs};

// A scenario hands over the same data on every run. While it lives, it is written once and never read back.
class Timeline::Store {
 public:
  explicit Store(int64_t upload_limit_bytes) : limit_bytes_(upload_limit_bytes) {}

  [[nodiscard]] bool is_full() const { return upload_bytes_ > limit_bytes_; }

  ByteRange put(const EncodedStep& step) {
    SpooledStep spooled{step.fields, {}};
    for (const SharedBytes& blob : step.blobs) spooled.blobs.push_back(put_blob(blob));
    return spool_.append(to_wire(spooled));
  }

  [[nodiscard]] SpooledStep get(ByteRange record) const {
    return from_wire<SpooledStep>(spool_.read(record));
  }

  [[nodiscard]] SharedBytes get_blob(ByteRange place) const {
    if (place == nowhere) {
      throw UserError(
          fmt::format("this step cannot be gone back to: only the first {} of uploads are kept; `trace`, "
                      "`render` and `--save` keep all",
                      size_text(limit_bytes_)));
    }
    for (const LiveBlob& live : live_) {
      if (live.place != place) continue;
      if (SharedBytes blob = live.blob.lock()) return blob;
    }
    return std::make_shared<const Bytes>(spool_.read(place));
  }

 private:
  struct LiveBlob {
    std::weak_ptr<const Bytes> blob;
    ByteRange place;
  };

  ByteRange put_blob(const SharedBytes& blob) {
    std::erase_if(live_, [](const LiveBlob& live) { return live.blob.expired(); });
    for (const LiveBlob& live : live_) {
      if (live.blob.lock() == blob) return live.place;
    }
    upload_bytes_ += std::ssize(*blob);
    if (is_full()) return nowhere;
    return live_.emplace_back(LiveBlob{blob, spool_.append(blob)}).place;
  }

  static constexpr ByteRange nowhere{0, -1};

  int64_t limit_bytes_;
  int64_t upload_bytes_ = 0;
  Spool spool_;
  std::vector<LiveBlob> live_;
};

Timeline::Timeline(int64_t upload_limit_bytes) : store_(std::make_shared<Store>(upload_limit_bytes)) {}

bool Timeline::has_lost_uploads() const { return store_->is_full(); }

void Timeline::append(const Step& step) { records_.push_back(store_->put(encode_step(step))); }

EncodedStep Timeline::encoded(size_t index) const {
  SpooledStep spooled = store_->get(records_.at(index));
  EncodedStep step{std::move(spooled.fields), {}};
  for (const ByteRange& place : spooled.blobs) step.blobs.push_back(store_->get_blob(place));
  return step;
}

Step Timeline::outline(size_t index) const {
  SpooledStep spooled = store_->get(records_.at(index));
  return decode_step({std::move(spooled.fields), std::vector<SharedBytes>(spooled.blobs.size())});
}

bool Timeline::holds(size_t index, const Step& step) const {
  const SpooledStep spooled = store_->get(records_.at(index));
  const EncodedStep given = encode_step(step);
  const auto same_blob = [&](const ByteRange& place, const SharedBytes& blob) {
    if (place.size_bytes != std::ssize(*blob)) return false;
    const SharedBytes kept = store_->get_blob(place);
    return kept == blob || *kept == *blob;
  };
  return spooled.fields == given.fields && std::ranges::equal(spooled.blobs, given.blobs, same_blob);
}

}  // namespace stridescope
