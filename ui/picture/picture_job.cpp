#include "ui/picture/picture_job.h"

#include <utility>

#include "gpu/input/files.h"
#include "ui/look/widgets.h"
#include "ui/picture/gif_writer.h"
#include "ui/picture/svg_canvas.h"

namespace stridescope::ui {
namespace {

constexpr size_t most_animation_frames = 48;

}  // namespace

PictureJob::PictureJob(const Inspection& like, std::string path, Vec2 size, bool light)
    : path_(std::move(path)),
      extension_(extension_of(path_)),
      size_(size),
      theme_(light ? &light_theme() : &dark_theme()),
      inspection_(like.asker()) {
  if (extension_ != ".png" && extension_ != ".svg" && extension_ != ".gif")
    throw UserError({path_, 0}, "a picture's name must end in .png, .svg or .gif");
  if (like.chosen_buffer() == nullptr) throw UserError("the run has no buffer to draw");
  inspection_.view() = like.view();
  inspection_.show(like.moment().run);
  inspection_.go_to_step(like.moment().step);
  inspection_.select(like.selection());
  inspection_.choose_buffer(like.chosen_buffer()->id);
  Playback& playback = inspection_.playback();
  playback.set_unit(like.playback().unit());
  if (extension_ == ".gif") {
    if (!can_rerun(inspection_.launch()))
      throw UserError("only a launch that ran to its end can be animated");
    playback.want_log();
  } else if (like.playback().accesses_done()) {
    playback.seek(like.playback().steps_done());
  }
}

PictureJob::~PictureJob() = default;

bool PictureJob::advance() {
  const int64_t misses = inspection_.asker().misses();
  inspection_.update();
  const OffscreenTarget target(size_);
  std::deque<InputEvent> no_events;
  gui_.begin_frame(size_, *theme_,
                   std::clamp(std::round(std::min(size_.x / 1100, size_.y / 620) * 4) / 4, 1.F, 4.F),
                   no_events);
  {
    const Panel panel(gui_, "Picture", Rect{Vec2(0), size_}.inset(-gui_.px(8)), Scrolling::none);
    draw(gui_.canvas());
  }
  gui_.end_frame();
  // The first drawing only learns how much padding there is to fold, which the sharing out of room depends
  // on.
  if (inspection_.asker().misses() != misses || !std::exchange(drawn_before_, true)) return false;

  gui_.paint();
  if (extension_ == ".gif") return add_to_animation(read_pixels(size_));
  if (extension_ == ".png") {
    write_atomically(path_, encode_png(read_pixels(size_)));
  } else {
    SvgCanvas canvas(gui_.style(), gui_.renderer(), size_);
    draw(canvas);
    write_atomically(path_, canvas.document());
  }
  return true;
}

void PictureJob::draw(Canvas& canvas) {
  const Style& style = canvas.style();
  const Run& run = *inspection_.run();
  const size_t step = inspection_.moment().step;
  Rect area = Rect{Vec2(0), size_}.inset(style.px(20, 14));
  const Rect title = area.cut_top(style.px(24));
  area.cut_top(style.px(10));
  const Rect label =
      canvas.text({title.min.x, title.centre().y}, anchor::left, Font::mono, canvas.theme().text,
                  style.fitted(Font::mono, run.steps.at(step).label, title.width()));
  const auto finding = std::ranges::find_if(
      run.findings, [&](const Finding& candidate) { return step_showing(run, candidate) == step; });
  const float room = title.max.x - label.max.x - style.px(24);
  if (finding != run.findings.end() && room > style.px(60)) {
    canvas.text({title.max.x, title.centre().y}, anchor::right, Font::text,
                finding->severity == Severity::error ? canvas.theme().fault : canvas.theme().note,
                style.fitted(Font::text, finding->message, room));
  }
  const Rect legend = area.cut_bottom(style.px(22));
  area.cut_bottom(style.px(6));
  board_.draw(canvas, area, inspection_, inspection_.view().view == View::addresses ? 1 : 0);
  board_.explain(canvas, legend, inspection_);
}

// The finished launch is drawn first, since it has all the colours for the palette.
bool PictureJob::add_to_animation(const Image& image) {
  Playback& playback = inspection_.playback();
  const size_t frames = std::min(playback.step_count(), most_animation_frames);
  if (!animation_) {
    animation_ = std::make_unique<GifWriter>(image);
  } else if (frames_added_++ < frames) {
    animation_->add(image, std::clamp(6.0 / to_double(frames), 0.1, 0.5));
  } else {
    animation_->add(image, 3);
    write_atomically(path_, animation_->finish());
    return true;
  }
  playback.seek(frames_added_ < frames ? frames_added_ * playback.step_count() / frames : SIZE_MAX);
  return false;
}

}  // namespace stridescope::ui
