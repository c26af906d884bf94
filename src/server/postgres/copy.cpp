#include "server/postgres/copy.h"

#include "base/ranges.h"
#include "base/restorer.h"
#include "duck/feed.h"
#include "files/content.h"
#include "files/encoding.h"
#include "server/postgres/copy_rows.h"

namespace ingot::server::postgres {
namespace {

char character_in(sql::Cursor& in) {
  const Offset offset = in.offset();
  const std::string text = in.string();
  if (text.size() != 1) throw invalid("this must be one character", {}, offset);
  return text[0];
}

// Clients write NULL '\N' whatever the dialect, unless they know that its strings have escapes, and
// then they double the backslash.
std::string null_marker_in(sql::Cursor& in) {
  const sql::Token literal = sql::next_token(in.raw(in.peek()), 0, sql::Dialect::Postgres);
  const std::string escaped = in.string();
  const bool is_doubled = literal.text.find("\\\\") != std::string::npos;
  return literal.kind == sql::TokenKind::String && !is_doubled ? literal.text : escaped;
}

void read_copy_options(sql::Cursor& in, Copy& copy) {
  std::optional<char> delimiter;
  std::optional<std::string> null;
  while (!in.at_end()) {
    if (in.accept("CSV")) {
      copy.format = Copy::Format::Csv;
    } else if (in.accept("FORMAT") || in.sees("BINARY")) {
      const auto format = find_name({"text", "csv", "binary"}, in.value());
      if (!format)
        throw unsupported(fmt::format("COPY in the format {} is not supported", in.previous().text),
                          "Use text, csv or binary.");
      copy.format = static_cast<Copy::Format>(*format);
    } else if (in.accept("HEADER")) {
      copy.has_header = !in.sees("FALSE|OFF") && in.peek().text != "0";
      if (in.sees("TRUE|ON|FALSE|OFF") || is_one_of(in.peek().text, "0 1")) in.next();
    } else if (in.accept("DELIMITER AS") || in.accept("DELIMITER")) {
      delimiter = character_in(in);
    } else if (in.accept("QUOTE AS") || in.accept("QUOTE")) {
      copy.quote = character_in(in);
    } else if (in.accept("NULL AS") || in.accept("NULL")) {
      null = null_marker_in(in);
    } else if (!in.accept("WITH|(|)|,|;")) {
      throw in.expected("FORMAT, HEADER, DELIMITER, QUOTE or NULL");
    }
  }
  copy.delimiter = delimiter.value_or(copy.is_csv() ? ',' : '\t');
  copy.null = null.value_or(copy.is_csv() ? "" : "\\N");
}

class CopyFeed final : public duck::Feed {
 public:
  CopyFeed(std::unique_ptr<Part> rows, size_t width) : rows_(std::move(rows)), width_(width) {}

  Fields fields() const override {
    Fields fields;
    for (size_t i = 1; i <= width_; ++i)
      fields.push_back({"c" + std::to_string(i), Type("VARCHAR")});
    return fields;
  }
  bool is_parallel() const override { return false; }
  std::unique_ptr<Part> next_part() override { return std::move(rows_); }

 private:
  std::unique_ptr<Part> rows_;
  size_t width_;
};

std::string line_of(const Copy& copy, const duck::Row& row) {
  const std::string mark{copy.quote};
  const auto field = [&](const duck::Cell& cell) {
    if (!cell) return copy.null;
    if (copy.is_csv())
      return *cell == copy.null || *cell == "\\." ||
                     cell->find_first_of({copy.delimiter, copy.quote, '\r', '\n', '\0'}) !=
                         std::string::npos
                 ? mark + replace_all(*cell, mark, mark + mark) + mark
                 : *cell;
    std::string text;
    for (const char c : *cell)
      text += kEscapes.find(c) % 2 == 1 && c < ' ' && c > 0 && kEscapes.find(c) < kEscapes.size()
                  ? std::string{'\\', kEscapes[kEscapes.find(c) - 1]}
              : c == '\\' || c == copy.delimiter ? std::string{'\\', c}
                                                 : std::string{c};
    return text;
  };
  return join(mapped(row, field), std::string{copy.delimiter}) + "\n";
}

// The body of the message that starts a COPY in either direction.
std::string layout_of(const Copy& copy, const Fields& fields) {
  const int format = copy.format == Copy::Format::Binary ? 1 : 0;
  return encoded(format, 1) + encoded(std::ssize(fields), 2) +
         join(Strings(fields.size(), encoded(format, 2)), "");
}

files::BytesPtr received(Wire& wire) {
  files::Spool spool;
  for (Message message = wire.receive(); message.type != 'c'; message = wire.receive()) {
    if (message.type == 'f')
      throw Error(ErrorKind::Cancelled, "the client gave up its COPY: " + message.body.text());
    if (message.type == 'd') spool.write(message.body.rest());
    if (message.type != 'd' && message.type != 'H' && message.type != 'S')
      wire.hang_up("08P01", "another message came during COPY");
  }
  return spool.finish();
}

}  // namespace

std::optional<Copy> Copy::parse(const std::string& text, sql::Dialect dialect) {
  sql::Cursor in({text, 0}, dialect);
  if (!in.accept("COPY") || in.sees("INTO|OVERWRITE")) return std::nullopt;
  Copy copy;
  const size_t start = in.position();
  if (in.sees("(")) {
    copy.query = in.parenthesized().text;
  } else {
    in.name();
    const std::string table = in.since(start).text;
    copy.query = "SELECT " + (in.sees("(") ? in.parenthesized().text : "*") + " FROM " + table;
    copy.target = in.since(start).text;
  }
  copy.is_inward = !copy.target.empty() && in.accept("FROM STDIN");
  if (!copy.is_inward && !in.accept("TO STDOUT")) return std::nullopt;
  read_copy_options(in, copy);
  return copy;
}

int64_t copy_out(Wire& wire, const Copy& copy, const Answer& answer) {
  const Fields fields = answer.fields.value_or(Fields());
  const bool is_binary = copy.format == Copy::Format::Binary;
  wire.send('H', layout_of(copy, fields));
  if (copy.has_header && !is_binary)
    wire.send(
        'd',
        line_of(copy, mapped(fields, [](const Field& field) { return duck::Cell(field.name); })));
  // Some clients expect the header of the binary format in one message with what follows it.
  std::string header =
      is_binary ? std::string(kBinarySignature) + encoded(0, 4) + encoded(0, 4) : "";
  const auto types = oids_of(fields);
  int64_t count = 0;
  for (auto row = answer.next_row(); row; row = answer.next_row(), ++count) {
    for (size_t i = 0; i < types.size(); ++i) {
      if (duck::Cell& cell = (*row)[i])
        cell = to_wire(*cell, types[i], is_binary ? Encoding::Binary : Encoding::Text);
    }
    wire.send('d', is_binary ? std::exchange(header, "") + encoded(std::ssize(*row), 2) +
                                   join(mapped(*row, sized), "")
                             : line_of(copy, *row));
  }
  if (is_binary) wire.send('d', header + encoded(-1, 2));
  wire.send('c');
  return count;
}

int64_t copy_in(Wire& wire, session::Session& session, const Copy& copy, const Fields& fields) {
  wire.send('G', layout_of(copy, fields));
  wire.flush();
  const files::BytesPtr bytes = received(wire);
  if (copy.format != Copy::Format::Binary) files::require_utf8(*bytes);
  Strings warnings;
  const duck::OpenFeed feed(
      std::make_shared<CopyFeed>(copy_rows(bytes->view(), copy, fields, warnings), fields.size()));
  session::Parsed insert = session::parse(
      "INSERT INTO " + copy.target + " SELECT * FROM _feed(" + std::to_string(feed.id()) + ")",
      sql::Dialect::DuckDB);
  const Restorer own(session.state().feed, feed.id());
  session.execute(insert);
  for (const auto& warning : warnings) wire.send_report("WARNING", "01000", warning);
  return session.state().rows_affected;
}

}  // namespace ingot::server::postgres
