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
  background_->ask(kind, moment.run, std::move(work), on_answer,
                   [on_answer](const UserError&) { on_answer(nullptr); });
}

}  // namespace stridescope::ui
