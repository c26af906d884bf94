#pragma once

#include <thread>

#include "server/http/sign_ins.h"
#include "server/http/studio_api.h"
#include "server/http/worksheets.h"
#include "server/logins.h"

namespace httplib {
class Server;
struct Request;
struct Response;
}  // namespace httplib

namespace ingot::server {

/// Serves the Studio, /metrics and /healthz. Uses TLS if `identity` is not null.
class HttpServer {
 public:
  HttpServer(session::Instance& instance, const Settings& settings, Logins& logins,
             const Monitor& monitor, const Identity* identity);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  int port() const { return port_; }
  void open();

 private:
  void add_routes();
  void add_api_routes();
  void add_worksheet_routes();
  /// The HTTP status with which to refuse the request; zero if it may go on, with `login` set.
  int refusal_of(const httplib::Request& request, std::optional<session::SessionOptions>& login);
  bool is_own_name(const std::string& host) const;
  using Work = std::function<Json(StudioRequest&, const httplib::Request&)>;
  /// A handler that answers with what `work` returns, or with its error.
  std::function<void(const httplib::Request&, httplib::Response&)> api(Work work);
  void answer(httplib::Response& response, const std::function<Json(StudioRequest&)>& work);

  session::Instance& instance_;
  const Settings& settings_;
  Logins& logins_;
  const Monitor& monitor_;
  bool is_secure_;
  bool is_local_;
  SignIns sign_ins_{instance_.warehouse};
  WorksheetConnections worksheets_{instance_};
  std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
  std::mutex mutex_;
  std::set<engine::Activity*> running_;
  std::atomic<bool> is_listening_ = false;
  std::jthread thread_;
};

}  // namespace ingot::server
