#include "ui/state/query.h"

namespace stridescope::ui {

void Asker::ask(RequestKind kind, const Moment& moment, Work work, const OnAnswer& on_answer) {
  if (direct_ != nullptr) {
    RunControl control;
    direct_->select(moment.run);
    on_answer(work(*direct_, control));
    return;
  }
  ++misses_;
  if (background_->pending(kind) || background_->pending(run_request)) return;
  under_way_[kind] = on_answer;
  const auto deliver = [this, kind](const std::shared_ptr<const void>& answer) {
    under_way_.extract(kind).mapped()(answer);
  };
  background_->ask(kind, moment.run, std::move(work), deliver,
                   [deliver](const UserError&) { deliver(nullptr); });
}

void Asker::give_up() {
  for (const auto& [kind, on_answer] : std::exchange(under_way_, {})) {
    if (!background_->pending(kind)) continue;
    background_->cancel(kind);
    on_answer(nullptr);
  }
}

}  // namespace stridescope::ui
