#pragma once

#include "server/background_jobs.h"
#include "server/background_task.h"
#include "server/clients.h"
#include "server/http/http_server.h"
#include "server/logins.h"
#include "server/pipe_poller.h"

namespace ingot::server {

/// Serves a warehouse from `open` until it is destroyed. Work that is under way then is rolled
/// back.
class Server {
 public:
  /// Binds the ports. Throws if the settings are not safe.
  Server(session::Instance& instance, Settings settings);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  void open();
  std::string postgres_url() const;
  std::string studio_url() const;

 private:
  std::string address(int port) const;
  void set_stage(refresh::Refresher::Server stage);
  void dispatch(storage::Connection& connection);
  void dispatch_tasks(Time now);

  session::Instance& instance_;
  Settings settings_;
  std::unique_ptr<Identity> identity_;
  Logins logins_;
  Monitor monitor_;
  std::unique_ptr<PipePoller> pipes_;
  std::unique_ptr<BackgroundJobs> refreshes_;
  Time next_dispatch_;
  std::list<BackgroundTask> background_tasks_;
  std::unique_ptr<Clients> postgres_;
  std::unique_ptr<HttpServer> http_;
};

}  // namespace ingot::server
