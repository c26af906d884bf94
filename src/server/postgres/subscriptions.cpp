#include "server/postgres/subscriptions.h"

#include "session/sources/subscription.h"

namespace ingot::server::postgres {
namespace {

/// Each batch is spooled before any of it is sent, so its snapshot does not wait for the client.
class Subscriber {
 public:
  Subscriber(std::shared_ptr<session::Subscription> subscription, Wire& wire)
      : subscription_(std::move(subscription)), wire_(wire) {}

  std::optional<duck::Row> next() {
    while (true) {
      if (auto row = batch_ ? batch_->next() : std::nullopt) return row;
      batch_.reset();
      if (!subscription_ || subscription_->has_ended()) break;
      wire_.flush();
      if (wire_.socket().has_hung_up()) throw Disconnected();
      fetch();
    }
    subscription_.reset();
    return std::nullopt;
  }

 private:
  void fetch() try {
    if (auto rows = subscription_->next(std::chrono::milliseconds(200)))
      batch_.emplace(std::move(*rows)).spool_all();
  } catch (const Error&) {
    subscription_.reset();
    throw;
  }

  std::shared_ptr<session::Subscription> subscription_;
  Wire& wire_;
  std::optional<RowStream> batch_;
};

}  // namespace

Answer answer_of(const std::shared_ptr<session::Subscription>& subscription, Wire& wire) {
  return {"SELECT", subscription->fields(),
          [subscriber = std::make_shared<Subscriber>(subscription, wire)] {
            return subscriber->next();
          }};
}

}  // namespace ingot::server::postgres
