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
constexpr size_t kMostUploadBytes = size_t{128} << 20;
constexpr std::string_view kSignedIn = "Studio ";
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

int64_t offset_in(const Request& request) {
  return std::max<int64_t>(0, parse_integer(request.get_param_value("offset")).value_or(0));
}

bool is_upload(const Request& request) { return request.path.starts_with("/api/uploads/"); }

// The public paths hold no data, and the page must load before anyone can sign in.
bool is_public(const Request& request) {
  return contains(Strings{"/", "/main.js", "/main.css", "/healthz"}, request.path);
}

studio::Upload upload_in(const Request& request) {
  studio::Upload upload{request.get_param_value("name"), request.body};
  for (const auto& [key, value] : request.params) {
    if (key != "name" && key != "table") upload.options[upper(key)] = value;
  }
  return upload;
}

const char* reason_for(int refusal) {
  switch (refusal) {
    case 401: return "Log in.\n";
    case 403:
      return "The Host or Origin header is foreign. Name the server's own with --allow-host.\n";
    case 413: return "A script may have 1 MiB, and an upload 128 MiB.\n";
    default: return "Send plain JSON, with its length.\n";
  }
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
  server_->set_payload_max_length(kMostUploadBytes);
  server_->set_keep_alive_timeout(1);
  server_->set_tcp_nodelay(true);
  // cpp-httplib's default socket options would let a second server share the port.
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
    worksheets_.cancel_all();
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

int HttpServer::refusal_of(const Request& request, std::optional<session::SessionOptions>& login) {
  const std::string host = request.get_header_value("Host");
  const std::string origin = request.get_header_value("Origin");
  if (!is_own_name(host) || (request.has_header("Origin") && origin != "https://" + host &&
                             (is_secure_ || origin != "http://" + host)))
    return 403;
  if (!is_public(request)) {
    const std::string authorization = request.get_header_value("Authorization");
    login = authorization.starts_with(kSignedIn)
                ? sign_ins_.find(authorization.substr(kSignedIn.size()))
                : logins_.admit(authorization, {request.remote_addr, "HTTP"});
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
  const int64_t length =
      parse_integer(request.get_header_value("Content-Length")).value_or(INT64_MAX);
  if (static_cast<size_t>(length) > (is_upload(request) ? kMostUploadBytes : kMostBodyBytes))
    return 413;
  const char* type = is_upload(request) ? "application/octet-stream" : "application/json";
  return request.get_header_value("Content-Type").starts_with(type) ? 0 : 415;
}

void HttpServer::answer(Response& response, const std::function<Json(StudioRequest&)>& work) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): without a login the request must fail.
  StudioRequest asked(instance_, std::exchange(current_login, std::nullopt).value(), monitor_);
  const auto set_running = [&](bool is_running) {
    const std::scoped_lock lock(mutex_);
    is_running ? static_cast<void>(running_.insert(&asked.session.activity()))
               : static_cast<void>(running_.erase(&asked.session.activity()));
  };
  set_running(true);
  const std::shared_ptr<void> done(nullptr, [&](void* /*nothing*/) { set_running(false); });
  Json body;
  try {
    body = work(asked);
  } catch (const Error& error) {
    response.status = error.kind() == ErrorKind::Denied ? 403 : 400;
    body = {{"error", error.message()},
            {"hint", error.hint()},
            {"isConflict", error.kind() == ErrorKind::Conflict}};
  } catch (const Json::exception& error) {
    response.status = 400;
    body = {{"error", std::string("the request is malformed: ") + error.what()}};
  }
  if (!response.body.empty()) return;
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
    // The Studio has a form of its own, which a browser's prompt would hide.
    if (refusal == 401 && !request.has_header("X-Requested-With"))
      response.set_header("WWW-Authenticate", "Basic realm=\"Ingot\", charset=\"UTF-8\"");
    response.set_content(reason_for(refusal), kText);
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
  add_api_routes();
  add_worksheet_routes();
}

std::function<void(const Request&, Response&)> HttpServer::api(Work work) {
  return [this, work = std::move(work)](const Request& request, Response& response) {
    answer(response, [&](StudioRequest& asked) { return work(asked, request); });
  };
}

void HttpServer::add_api_routes() {
  const auto get = [&](const std::string& path, Work work) {
    server_->Get(path, api(std::move(work)));
  };
  const auto post = [&](const std::string& path, Work work) {
    server_->Post(path, api(std::move(work)));
  };
  post("/api/sign-in", [this](auto& asked, auto& /*request*/) {
    return Json{{"key", sign_ins_.add(asked.login)}};
  });
  post("/api/sign-out", [this](auto& /*asked*/, auto& request) {
    const std::string authorization = request.get_header_value("Authorization");
    if (authorization.starts_with(kSignedIn))
      sign_ins_.remove(authorization.substr(kSignedIn.size()));
    return Json::object();
  });
  get("/api/graph", [](auto& asked, auto& /*request*/) { return studio::graph(asked); });
  get("/api/definitions", [](auto& asked, auto& request) {
    return studio::definitions(asked, request.has_param("earlier"));
  });
  const std::string table = R"(/api/tables/(\d{1,18}))";
  for (const auto& [part, work] : {std::pair("", &studio::table),
                                   {"/details", &studio::details},
                                   {"/profile", &studio::profile},
                                   {"/lineage", &studio::column_lineage},
                                   {"/quality", &studio::quality},
                                   {"/versions", &studio::versions}})
    get(table + part,
        [work = work](auto& asked, auto& request) { return work(asked, number_in(request)); });
  get(table + "/quarantine", [](auto& asked, auto& request) {
    return studio::quarantine(asked, number_in(request), request.get_param_value("reason"),
                              offset_in(request));
  });
  for (const auto& [part, work] : {std::pair("/rows", &studio::rows), {"/trace", &studio::trace}})
    post(table + part, [work = work](auto& asked, auto& request) {
      return work(asked, number_in(request), Json::parse(request.body));
    });
  post(table, [](auto& asked, auto& request) {
    return studio::act(asked, number_in(request), member_of(request, "action"));
  });
  post("/api/sql",
       [](auto& asked, auto& request) { return studio::run(asked, member_of(request, "sql")); });
  get("/api/queries", [](auto& asked, auto& request) {
    return studio::query_history(asked, request.get_param_value("search"), offset_in(request));
  });
  post(R"(/api/activity/(\d{1,18})/cancel)", [](auto& asked, auto& request) {
    studio::cancel(asked, number_in(request));
    return Json::object();
  });
  post("/api/uploads/preview", [](auto& asked, auto& request) {
    return studio::preview(asked, upload_in(request),
                           parse_integer(request.get_param_value("table")).value_or(0));
  });
  post("/api/uploads/load", [](auto& asked, auto& request) {
    return studio::load(asked, upload_in(request), request.get_param_value("table"));
  });
}

void HttpServer::add_worksheet_routes() {
  const std::string connection = "/api/connections/([0-9a-f]{32})";
  server_->Post("/api/connections", api([this](auto& asked, auto& /*request*/) {
                  return Json{{"key", worksheets_.open(asked.login)}};
                }));
  server_->Post(connection + "/run", api([this](auto& asked, auto& request) {
                  return worksheets_.run(asked.login.actor, request.matches[1],
                                         member_of(request, "sql"));
                }));
  for (const auto& [part, end] : {std::pair("/cancel", &WorksheetConnections::cancel),
                                  {"/close", &WorksheetConnections::close}})
    server_->Post(connection + part, api([this, end = end](auto& asked, auto& request) {
                    (worksheets_.*end)(asked.login.actor, request.matches[1]);
                    return Json::object();
                  }));
  server_->Get(connection + R"(/results/(\d{1,9}))", [this](const Request& request,
                                                            Response& response) {
    answer(response, [&](StudioRequest& asked) {
      const auto rows =
          worksheets_.result(asked.login.actor, request.matches[1], std::stoul(request.matches[2]));
      if (!request.has_param("format"))
        return rows->page(offset_in(request), WorksheetConnections::kPageRows);
      response.set_content(rows->as_file(instance_.warehouse, request.get_param_value("format")),
                           "application/octet-stream");
      return Json();
    });
  });
}

}  // namespace ingot::server
