#include "connectors/postgres/change_stream.h"

#include <thread>

namespace ingot::connectors::postgres {
namespace {

/// PostgreSQL counts time from the year 2000.
constexpr int64_t kEpochMicros = 946'684'800'000'000;

/// Reads a message's fields in order.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(size_t size) {
    if (size > rest_.size()) throw invalid("PostgreSQL has sent a message that is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  char byte() { return bytes(1)[0]; }
  uint64_t number(size_t size) {
    uint64_t value = 0;
    for (const char c : bytes(size)) value = value << 8U | static_cast<unsigned char>(c);
    return value;
  }
  int64_t oid() { return static_cast<int64_t>(number(4)); }
  std::string text() {
    std::string value(bytes(rest_.find('\0')));
    bytes(1);
    return value;
  }

  Tuple tuple() {
    Tuple values(number(2));
    for (Value& value : values) {
      const char kind = byte();
      if (kind == 'u') value.kind = Value::Kind::Unchanged;
      if (kind == 't') value = {Value::Kind::Text, bytes(number(4))};
    }
    return values;
  }

 private:
  std::string_view rest_;
};

message::Relation relation_in(FieldReader& in) {
  message::Relation relation{in.oid()};
  in.text();  // The schema, the name and the replica identity.
  in.text();
  in.byte();
  relation.columns.resize(in.number(2));
  for (ResultColumn& column : relation.columns) {
    in.byte();  // Whether it is part of the key.
    column = {in.text(), in.oid(), static_cast<int32_t>(in.number(4))};
  }
  return relation;
}

message::Change change_in(FieldReader& in, message::Change::Kind kind) {
  message::Change change{kind, in.oid()};
  const bool has_old_row = in.byte() != 'N';
  if (has_old_row) change.before = in.tuple();
  if (kind == message::Change::Kind::Delete) return change;
  if (has_old_row) in.byte();
  change.after = in.tuple();
  return change;
}

message::Truncate truncate_in(FieldReader& in) {
  message::Truncate truncate;
  const uint64_t count = in.number(4);
  in.byte();  // CASCADE and RESTART IDENTITY.
  while (truncate.tables.size() < count) truncate.tables.push_back(in.oid());
  return truncate;
}

}  // namespace

Lsn lsn_in(const std::string& text) {
  if (text.empty()) return 0;
  return std::stoull(text, nullptr, 16) << 32U |
         std::stoull(text.substr(text.find('/') + 1), nullptr, 16);
}

Message decode(std::string_view bytes) {
  using Kind = message::Change::Kind;
  FieldReader in(bytes);
  if (in.byte() == 'k') {
    const Lsn position = in.number(8);
    in.bytes(8);  // The server's clock.
    return message::Keepalive{position, in.byte() != 0};
  }
  in.bytes(24);  // Two positions and the server's clock.
  switch (in.byte()) {
    case 'B': return message::Begin{in.number(8)};
    case 'C': {
      in.bytes(9);  // Flags, and the start of the commit record.
      return message::Commit{in.number(8)};
    }
    case 'R': return relation_in(in);
    case 'I': return change_in(in, Kind::Insert);
    case 'U': return change_in(in, Kind::Update);
    case 'D': return change_in(in, Kind::Delete);
    case 'T': return truncate_in(in);
    default: return message::Other{};
  }
}

void when_slot_is_free(const Interrupt& interrupt, const std::function<void()>& statement) {
  constexpr double kTimeoutMs = 5'000;
  constexpr const char* kObjectInUse = "55006";
  for (const Stopwatch watch;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    try {
      return statement();
    } catch (const ServerError& error) {
      if (error.state() != kObjectInUse) throw;
      if (watch.milliseconds() > kTimeoutMs)
        throw invalid(error.message(),
                      "Another process reads this pipe's slot, perhaps for a copy of this "
                      "warehouse. Stop it.");
    }
    interrupt();
  }
}

ChangeStream::ChangeStream(const Settings& settings, const Interrupt& interrupt,
                           const std::string& slot, const std::string& publication, Lsn start)
    : client_(settings, Client::Mode::Replication, interrupt) {
  // The replication grammar has no escape strings.
  const std::string command = fmt::format(
      "START_REPLICATION SLOT {} LOGICAL {:X}/{:X} (proto_version '1', publication_names '{}')",
      client_.quoted_name(slot), start >> 32U, start & UINT32_MAX,
      replace_all(client_.quoted_name(publication), "'", "''"));
  when_slot_is_free(interrupt, [&] { client_.start_copy(command); });
}

std::optional<Message> ChangeStream::next(Duration wait) {
  const std::optional<std::string_view> bytes = client_.read_copy(wait);
  if (!bytes)
    throw invalid("PostgreSQL has ended the replication, as it does when it shuts down",
                  "Nothing is lost: the pipe goes on from its last commit.");
  return bytes->empty() ? std::nullopt : std::optional(decode(*bytes));
}

void ChangeStream::confirm(Lsn position) {
  std::string status = "r";
  // What is written, flushed and applied, and then the time.
  for (const uint64_t number :
       {position, position, position,
        static_cast<uint64_t>(to_micros(SystemClock().now()) - kEpochMicros)}) {
    for (unsigned shift = 64; shift > 0; shift -= 8)
      status += static_cast<char>(number >> (shift - 8));
  }
  client_.write_copy(status + '\1');
}

}  // namespace ingot::connectors::postgres
