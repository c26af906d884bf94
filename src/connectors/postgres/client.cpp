#include "connectors/postgres/client.h"

#include <libpq-fe.h>
#include <poll.h>

#include <array>

#include "base/ranges.h"

namespace ingot::connectors::postgres {
namespace {

constexpr Duration kPoll = std::chrono::milliseconds(50);
constexpr double kConnectTimeoutMs = 10'000;

// With row_security off, a policy that would hide rows is an error. Keepalives take the place of
// wal_sender_timeout, which a long write on this side would trip.
constexpr const char* kSessionSettings =
    "SET DateStyle = ISO; SET IntervalStyle = postgres; SET TimeZone = UTC; SET bytea_output = "
    "hex; "
    "SET extra_float_digits = 3; SET lc_monetary = 'C'; SET row_security = off; "
    "SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; "
    "SET wal_sender_timeout = 0; SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 5";

std::string on_one_line(std::string_view text) {
  return join(filtered(mapped(split(text, '\n'),
                              [](const std::string& line) { return std::string(trim(line)); }),
                       [](const std::string& line) { return !line.empty(); }),
              " ");
}

// A statement that is still running would otherwise keep its locks, or its slot.
void close_connection(PGconn* connection) {
  if (PQtransactionStatus(connection) == PQTRANS_ACTIVE && PQisBusy(connection) == 1) {
    const std::unique_ptr<PGcancel, void (*)(PGcancel*)> cancel(PQgetCancel(connection),
                                                                PQfreeCancel);
    std::array<char, 256> ignored{};
    PQcancel(cancel.get(), ignored.data(), ignored.size());
  }
  PQfinish(connection);
}

ServerError error_in(const PGresult* result) {
  const auto field = [&](int code) {
    const char* text = PQresultErrorField(result, code);
    return on_one_line(text ? text : "");
  };
  const std::string message = field(PG_DIAG_MESSAGE_PRIMARY);
  return {
      invalid(
          "PostgreSQL: " + (message.empty() ? on_one_line(PQresultErrorMessage(result)) : message),
          std::string(trim(field(PG_DIAG_MESSAGE_DETAIL) + " " + field(PG_DIAG_MESSAGE_HINT)))),
      field(PG_DIAG_SQLSTATE)};
}

std::string taken(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owner(text, PQfreemem);
  if (!text) throw invalid("a name or a value for PostgreSQL is not UTF-8");
  return text;
}

// libpq's own message is left out, as it may quote a password. A / or @ in a password makes libpq
// take the rest of it for the host, the port or the database.
std::map<std::string, std::string> parameters_of(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  std::map<std::string, std::string> parameters;
  for (const PQconninfoOption* option = options.get(); option && option->keyword; ++option) {
    if (option->val) parameters[option->keyword] = option->val;
  }
  const auto is_misread = [&](const auto& parameter) {
    const auto& [name, value] = parameter;
    return name == "port"
               ? value.find_first_not_of("0123456789, ") != std::string::npos
               : is_one_of(name, "host dbname") && value.find('@', 1) != std::string::npos &&
                     url.find("%40") == std::string::npos;
  };
  if (!options || std::ranges::any_of(parameters, is_misread))
    throw invalid("the URL is not one of PostgreSQL",
                  "Write it as postgresql://user@host:5432/database, and give a password with "
                  "PASSWORD_ENV or PASSWORD_FILE.");
  return parameters;
}

void require_valid_url(const std::string& url) { parameters_of(url); }

}  // namespace

bool has_parameter(const std::string& url, std::string_view names) {
  return std::ranges::any_of(
      parameters_of(url), [&](const auto& parameter) { return is_one_of(parameter.first, names); });
}

Client::Client(const Settings& settings, Mode mode, Interrupt interrupt)
    : interrupt_(std::move(interrupt)),
      connection_(nullptr, close_connection),
      copied_(nullptr, PQfreemem) {
  std::string url = settings.value("URL");
  // SQLAlchemy's URLs name a driver, as in postgresql+psycopg2://.
  if (url.starts_with("postgresql+") && is_url(url))
    url = "postgresql" + url.substr(url.find("://"));
  require_valid_url(url);
  const std::string password = settings.value("PASSWORD");
  // The URL, given as dbname, overrides the keys before it; the keys after it override the URL.
  const std::array<const char*, 10> keys{"fallback_application_name",
                                         "keepalives_idle",
                                         "keepalives_interval",
                                         "keepalives_count",
                                         "tcp_user_timeout",
                                         "dbname",
                                         "password",
                                         "client_encoding",
                                         "replication",
                                         nullptr};
  const std::array<const char*, 10> values{"ingot",
                                           "20",
                                           "5",
                                           "4",
                                           "60000",
                                           url.c_str(),
                                           password.c_str(),
                                           "UTF8",
                                           mode == Mode::Replication ? "database" : "false",
                                           nullptr};
  connection_.reset(PQconnectStartParams(keys.data(), values.data(), 1));
  await_connection();
  PQsetNoticeProcessor(connection_.get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  constexpr int kOldestVersion = 130'000;
  if (server_version() < kOldestVersion)
    throw unsupported("PostgreSQL is older than release 13",
                      "Upgrade it, or read it through Debezium.");
  money_scale_ = std::stoi(run("SELECT scale(1::money::numeric)").at(0).at(0));
  run(kSessionSettings);
}

std::string Client::address() const {
  return fmt::format("{}:{}/{}", PQhost(connection_.get()), PQport(connection_.get()),
                     PQdb(connection_.get()));
}

void Client::await_connection() {
  const Stopwatch watch;
  for (auto state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;) {
    if (PQstatus(connection_.get()) == CONNECTION_BAD)
      throw invalid("PostgreSQL: " + on_one_line(PQerrorMessage(connection_.get())),
                    "Check the connection's URL and its PASSWORD_ENV or PASSWORD_FILE.");
    if (watch.milliseconds() > kConnectTimeoutMs)
      throw invalid(fmt::format("PostgreSQL at {}:{} does not answer", PQhost(connection_.get()),
                                PQport(connection_.get())),
                    "Check the connection's URL, and any firewall.");
    if (await_socket(state == PGRES_POLLING_READING ? POLLIN : POLLOUT, kPoll))
      state = PQconnectPoll(connection_.get());
  }
}

bool Client::await_socket(int16_t events, Duration wait) {
  interrupt_();
  pollfd socket{PQsocket(connection_.get()), events, 0};
  return poll(&socket, 1,
              static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(wait).count())) > 0;
}

void Client::receive(Duration wait) {
  await_socket(POLLIN, wait);
  if (PQconsumeInput(connection_.get()) == 0) throw lost();
}

Error Client::lost() const {
  return invalid(
      "the connection to PostgreSQL is lost: " + on_one_line(PQerrorMessage(connection_.get())),
      "Nothing is lost: the pipe goes on from its last commit.");
}

Client::Result Client::execute(const std::string& statements) {
  if (PQsendQuery(connection_.get(), statements.c_str()) == 0) throw lost();
  return last_result();
}

Client::Result Client::last_result() {
  Result last(nullptr, PQclear);
  const auto has_status = [&](ExecStatusType status) {
    return last && PQresultStatus(last.get()) == status;
  };
  while (!has_status(PGRES_COPY_OUT) && !has_status(PGRES_COPY_BOTH)) {
    while (PQisBusy(connection_.get()) == 1) {
      await_socket(POLLIN, kPoll);
      if (PQconsumeInput(connection_.get()) == 0) break;
    }
    Result next(PQgetResult(connection_.get()), PQclear);
    if (!next) break;
    if (!has_status(PGRES_FATAL_ERROR)) last = std::move(next);
  }
  if (has_status(PGRES_FATAL_ERROR)) throw error_in(last.get());
  return last;
}

Rows Client::run(const std::string& statements) {
  const Result result = execute(statements);
  Rows rows(static_cast<size_t>(PQntuples(result.get())));
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column)
      rows[static_cast<size_t>(row)].emplace_back(PQgetvalue(result.get(), row, column));
  }
  return rows;
}

std::vector<ResultColumn> Client::describe(const std::string& query) {
  if (PQsendPrepare(connection_.get(), "", query.c_str(), 0, nullptr) == 0) throw lost();
  last_result();
  if (PQsendDescribePrepared(connection_.get(), "") == 0) throw lost();
  const Result result = last_result();
  std::vector<ResultColumn> columns;
  columns.reserve(PQnfields(result.get()));
  for (int i = 0; i < PQnfields(result.get()); ++i)
    columns.push_back(
        {PQfname(result.get(), i), PQftype(result.get(), i), PQfmod(result.get(), i)});
  return columns;
}

int Client::server_version() const { return PQserverVersion(connection_.get()); }

std::string Client::quoted_name(const std::string& name) const {
  return taken(PQescapeIdentifier(connection_.get(), name.data(), name.size()));
}

std::string Client::quoted_text(const std::string& text) const {
  return taken(PQescapeLiteral(connection_.get(), text.data(), text.size()));
}

void Client::start_copy(const std::string& statement) { execute(statement); }

std::optional<std::string_view> Client::read_copy(Duration wait) {
  char* data = nullptr;
  int size = PQgetCopyData(connection_.get(), &data, 1);
  if (size == 0) {
    receive(wait);
    size = PQgetCopyData(connection_.get(), &data, 1);
  }
  copied_.reset(data);
  if (size >= 0) return std::string_view(data, static_cast<size_t>(size));
  if (size != -1) throw lost();
  last_result();
  return std::nullopt;
}

void Client::write_copy(std::string_view message) {
  if (PQputCopyData(connection_.get(), message.data(), static_cast<int>(message.size())) != 1 ||
      PQflush(connection_.get()) == -1)
    throw lost();
}

}  // namespace ingot::connectors::postgres
