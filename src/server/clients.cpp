#include "server/clients.h"

#include "access/passwords.h"
#include "server/settings.h"

namespace ingot::server {

using std::chrono::milliseconds;

std::shared_ptr<void> Clients::Client::attach(engine::Activity& activity, std::string cancel_key) {
  const std::scoped_lock lock(mutex_);
  cancel_key_ = std::move(cancel_key);
  activity_ = &activity;
  return {nullptr, [this](void* /*nothing*/) {
            const std::scoped_lock detaching(mutex_);
            activity_ = nullptr;
          }};
}

// DuckDB forgets an interrupt between two queries, so a cancellation that is under way is repeated.
void Clients::Client::cancel_if(bool is_asked) {
  const std::scoped_lock lock(mutex_);
  if (activity_ && (is_asked || activity_->is_cancelled() || socket->has_hung_up()))
    activity_->cancel();
}

bool Clients::Client::has_key(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  return access::same_secret(cancel_key_, key);
}

Clients::Clients(std::unique_ptr<Listener> listener, Serve serve)
    : listener_(std::move(listener)), serve_(std::move(serve)) {}

void Clients::open() {
  acceptor_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::unique_ptr<Socket> socket = listener_->accept(milliseconds(200));
      reap_clients(false);
      if (socket) admit(std::move(socket));
    }
  });
}

Clients::~Clients() {
  acceptor_ = {};
  while (reap_clients(true) > 0) std::this_thread::sleep_for(milliseconds(20));
}

// More clients are let in than are served, so that they can cancel a statement, or hear why they
// are refused.
void Clients::admit(std::unique_ptr<Socket> socket) {
  const std::scoped_lock lock(mutex_);
  if (clients_.size() >= 2 * limit::kConnections) return;
  const auto served = static_cast<size_t>(std::ranges::count(clients_, false, &Client::is_surplus));
  Client& client = clients_.emplace_back(std::move(socket));
  client.is_surplus = served >= limit::kConnections;
  client.thread_ = std::jthread([this, &client] {
    try {
      serve_(client, *this);
    } catch (const std::exception&) {
      // The client's transaction is rolled back, and there is nobody to report to.
      client.is_done_ = true;
    }
    client.socket->shut();
    client.is_done_ = true;
  });
}

size_t Clients::reap_clients(bool ends_all) {
  const std::scoped_lock lock(mutex_);
  clients_.remove_if([](const Client& client) { return client.is_done_.load(); });
  for (auto& client : clients_) {
    if (ends_all) client.socket->shut();
    client.cancel_if(ends_all);
  }
  return clients_.size();
}

void Clients::cancel(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  for (auto& client : clients_) {
    if (client.has_key(key)) client.cancel_if(true);
  }
}

}  // namespace ingot::server
