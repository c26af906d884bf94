#include "server/http/http_server.h"

#include <arpa/inet.h>
#include <httplib.h>

#include "base/digest.h"
#include "base/ranges.h"
#include "server/http/assets.h"
#include "server/socket.h"

namespace ingot::server {
namespace {

using httplib::Request;
using httplib::Response;

constexpr size_t kMostBodyBytes = size_t{1} << 20;
constexpr size_t kWorkers = 32;
constexpr const char* kText = "text/plain; charset=utf-8";

// Who has sent the request that this thread is answering. The library has no place for it.
thread_local std::optional<session::SessionOptions> current_login;

std::unique_ptr<httplib::Server> new_server(const Identity* identity) {
  if (!identity) return std::make_unique<httplib::Server>();
  return std::make_unique<httplib::SSLServer>([identity](SSL_CTX& context) {
    identity->install(&context);
    return true;
  });
}

catalog::ObjectId number_in(const Request& request) {
  return parse_integer(request.matches[1].str()).value_or(0);
}

std::string member_of(const Request& request, const char* key) {
  const Json body = Json::parse(request.body, nullptr, false);
  if (!body.is_object() || !body.contains(key) || !body[key].is_string())
    throw invalid(std::string("the body must be a JSON object with the key ") + key);
  return body[key];
}

}  // namespace

HttpServer::HttpServer(session::Instance& instance, const Settings& settings, Logins& logins,
                       const Monitor& monitor, const Identity* identity)
    : instance_(instance),
      settings_(settings),
      logins_(logins),
      monitor_(monitor),
      is_secure_(identity != nullptr),
      is_local_(is_loopback(settings.host)),
      server_(new_server(identity)) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(kWorkers); };
  server_->set_payload_max_length(kMostBodyBytes);
  server_->set_keep_alive_timeout(1);
  server_->set_tcp_nodelay(true);
  // The library's own choice would let a second server share the port.
  server_->set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  server_->set_default_headers({{"Content-Security-Policy",
                                 "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src "
                                 "'self' data:; frame-ancestors 'none'"},
                                {"X-Content-Type-Options", "nosniff"},
                                {"Cache-Control", "no-store"}});
  add_routes();
  port_ = settings.http_port == 0 ? server_->bind_to_any_port(settings.host)
          : server_->bind_to_port(settings.host, settings.http_port) ? settings.http_port
                                                                     : -1;
  if (port_ < 0)
    throw invalid(fmt::format("cannot listen on {}:{}", settings.host, settings.http_port),
                  "Choose another with --http-port.");
}

void HttpServer::open() {
  is_listening_ = true;
  thread_ = std::jthread([this] {
    server_->listen_after_bind();
    is_listening_ = false;
  });
}

HttpServer::~HttpServer() {
  for (bool is_stopped = false; is_listening_;
       std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (server_->is_running() && !std::exchange(is_stopped, true)) server_->stop();
    const std::scoped_lock lock(mutex_);
    for (engine::Activity* activity : running_) activity->cancel();
  }
}

// Guards against DNS rebinding: a foreign page can point its own name at this address, but cannot
// have an address as its name.
bool HttpServer::is_own_name(const std::string& host) const {
  const std::string name =
      host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  in6_addr address{};
  const bool is_address = inet_pton(AF_INET, name.c_str(), &address) == 1 ||
                          inet_pton(AF_INET6, name.c_str(), &address) == 1;
  return find_name(concatenated(settings_.host_names, {"localhost", settings_.host}), name) ||
         (is_address && (!is_local_ || is_loopback(name)));
}

int HttpServer::refusal_of(const Request& request,
                           std::optional<session::SessionOptions>& login) const {
  const std::string host = request.get_header_value("Host");
  const std::string origin = request.get_header_value("Origin");
  if (!is_own_name(host) || (request.has_header("Origin") && origin != "https://" + host &&
                             (is_secure_ || origin != "http://" + host)))
    return 403;
  if (request.path != "/healthz") {
    login = logins_.admit(request.get_header_value("Authorization"), {request.remote_addr, "HTTP"});
    if (!login) return 401;
    const access::Rights rights(instance_.warehouse.catalog(), login->actor);
    // The metrics name every table.
    if (request.path == "/metrics" ? !rights.only_queries() && !rights.has_on_account("MONITOR")
                                   : rights.only_queries())
      return 401;
  }
  if (request.method == "GET" || request.method == "HEAD") return 0;
  // The library limits only a body that has a stated length and is not compressed.
  if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding") ||
      !request.has_header("Content-Length"))
    return 411;
  return request.get_header_value("Content-Type").starts_with("application/json") ? 0 : 415;
}

void HttpServer::answer(Response& response, const std::function<Json(StudioApi&)>& work) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): without a login the request must fail.
  StudioApi api(instance_, std::exchange(current_login, std::nullopt).value(), monitor_);
  const auto set_running = [&](bool is_running) {
    const std::scoped_lock lock(mutex_);
    is_running ? static_cast<void>(running_.insert(&api.activity()))
               : static_cast<void>(running_.erase(&api.activity()));
  };
  set_running(true);
  const std::shared_ptr<void> done(nullptr, [&](void* /*nothing*/) { set_running(false); });
  Json body;
  try {
    body = work(api);
  } catch (const Error& error) {
    response.status = error.kind() == ErrorKind::Denied ? 403 : 400;
    body = {{"error", error.message()}, {"hint", error.hint()}};
  }
  response.set_content(body.dump(-1, ' ', false, Json::error_handler_t::replace),
                       "application/json; charset=utf-8");
}

void HttpServer::add_routes() {
  // A refused request's body is not read, and must not be taken for the next request.
  server_->set_keep_alive_max_count(1);
  server_->set_pre_routing_handler([this](const Request& request, Response& response) {
    const int refusal = refusal_of(request, current_login);
    if (refusal == 0) return httplib::Server::HandlerResponse::Unhandled;
    response.status = refusal;
    if (refusal == 401)
      response.set_header("WWW-Authenticate", "Basic realm=\"Ingot\", charset=\"UTF-8\"");
    response.set_content(
        refusal == 403
            ? "The Host or Origin header is foreign. Name the server's own with --allow-host.\n"
        : refusal == 401 ? "Log in.\n"
                         : "Send plain JSON, with its length.\n",
        kText);
    return httplib::Server::HandlerResponse::Handled;
  });
  const auto file = [&](const char* path, std::string_view content, const char* type) {
    server_->Get(path, [=](const Request& /*request*/, Response& response) {
      response.set_content(content.data(), content.size(), type);
    });
  };
  file("/", assets::page(), "text/html; charset=utf-8");
  file("/main.js", assets::script(), "application/x-javascript; charset=utf-8");
  file("/main.css", assets::style(), "text/css; charset=utf-8");
  server_->Get("/healthz", [this](const Request& /*request*/, Response& response) {
    // The cause goes to the log, since this needs no login.
    const bool is_healthy = !instance_.warehouse.storage_fault();
    response.status = is_healthy ? 200 : 503;
    response.set_content(is_healthy ? "ok\n" : "The warehouse cannot be read.\n", kText);
  });
  server_->Get("/metrics", [this](const Request& /*request*/, Response& response) {
    response.set_content(monitor_.metrics(), "text/plain; version=0.0.4; charset=utf-8");
  });
  const auto api = [this](Json (*work)(StudioApi&, const Request&)) {
    return [this, work](const Request& request, Response& response) {
      answer(response, [&](StudioApi& studio) { return work(studio, request); });
    };
  };
  server_->Get("/api/graph",
               api([](StudioApi& studio, const Request& /*request*/) { return studio.graph(); }));
  server_->Get("/api/definitions", api([](StudioApi& studio, const Request& /*request*/) {
                 return studio.definitions();
               }));
  server_->Get(R"(/api/tables/(\d{1,18}))", api([](StudioApi& studio, const Request& request) {
                 return studio.table(number_in(request));
               }));
  server_->Get(R"(/api/tables/(\d{1,18})/quarantine)",
               api([](StudioApi& studio, const Request& request) {
                 return studio.quarantine(number_in(request), request.get_param_value("reason"));
               }));
  server_->Post("/api/sql", api([](StudioApi& studio, const Request& request) {
                  return studio.run(member_of(request, "sql"));
                }));
  server_->Post(R"(/api/tables/(\d{1,18}))", api([](StudioApi& studio, const Request& request) {
                  studio.act(number_in(request), member_of(request, "action"));
                  return Json::object();
                }));
}

}  // namespace ingot::server
