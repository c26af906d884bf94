#include "server/postgres/cursors.h"

#include "server/settings.h"

namespace ingot::server::postgres {
namespace {

/// Where a FETCH or a MOVE goes.
struct Movement {
  /// Each of `count` rows in a direction, or the one row at a place.
  enum class Kind { Each, Absolute, Relative } kind = Kind::Each;
  /// Negative for backwards, or from the end.
  int64_t count = 1;
};

std::optional<int64_t> count_in(sql::Cursor& in) {
  if (in.accept("ALL")) return INT32_MAX;
  if (in.accept("-")) return -in.integer();
  in.accept("+");
  return in.peek().kind == sql::TokenKind::Number ? std::optional(in.integer()) : std::nullopt;
}

Movement movement_in(sql::Cursor& in) {
  using Kind = Movement::Kind;
  const auto movement = [&]() -> Movement {
    if (in.peek(1).kind == sql::TokenKind::End || in.peek(1).is(";") || in.accept("NEXT"))
      return {};
    if (in.accept("PRIOR")) return {Kind::Each, -1};
    if (in.accept("FIRST")) return {Kind::Absolute, 1};
    if (in.accept("LAST")) return {Kind::Absolute, -1};
    if (in.accept("ABSOLUTE|RELATIVE")) {
      const Kind kind = in.previous().is("ABSOLUTE") ? Kind::Absolute : Kind::Relative;
      if (const auto count = count_in(in)) return {kind, *count};
      throw in.expected("a number");
    }
    const int64_t sign = !in.accept("FORWARD") && in.accept("BACKWARD") ? -1 : 1;
    const int64_t count = sign * count_in(in).value_or(1);
    return {count == 0 ? Kind::Relative : Kind::Each, count};
  }();
  in.accept("FROM|IN");
  return movement;
}

// Drivers put the name in double quotes, which make a string in Singdata's dialect.
bool is_quoted(const sql::Token& name) {
  return name.kind == sql::TokenKind::QuotedName || name.kind == sql::TokenKind::String;
}

std::string cursor_name(sql::Cursor& in) {
  return is_quoted(in.peek()) ? in.value() : lower(in.identifier());
}

}  // namespace

std::optional<Declaration> Declaration::parse(sql::Cursor in) {
  if (!in.accept("DECLARE") || !(in.peek().is_name() || is_quoted(in.peek()))) return std::nullopt;
  Declaration declaration{cursor_name(in)};
  if (in.sees("BINARY"))
    throw unsupported("a BINARY cursor is not supported", "Ask for binary values when you fetch.");
  while (in.accept("INSENSITIVE|ASENSITIVE") || in.accept("NO SCROLL") || in.sees("SCROLL"))
    declaration.scrolls = in.accept("SCROLL") || declaration.scrolls;
  if (!in.accept("CURSOR")) return std::nullopt;
  declaration.outlives_commit = !in.accept("WITHOUT HOLD") && in.accept("WITH HOLD");
  in.expect("FOR");
  declaration.query = in.required("a query", {"FOR READ ONLY", ";"}).text;
  in.accept("FOR READ ONLY");
  in.accept(";");
  return in.at_end() ? std::optional(declaration) : std::nullopt;
}

std::optional<duck::Row> Cursors::Open::go_to(int64_t target) {
  if (declaration.scrolls) {
    position = std::clamp<int64_t>(target, 0, rows->size() + 1);
    return position > 0 && position <= rows->size() ? std::optional(rows->at(position - 1))
                                                    : std::nullopt;
  }
  if (target < position || (target == position && position > 0))
    throw invalid("the cursor " + declaration.name + " can only move forwards",
                  "Declare it with SCROLL.")
        .with(Condition::ForwardOnlyCursor);
  std::optional<duck::Row> row;
  for (; position < target && !is_exhausted; ++position) {
    row = rows->next();
    is_exhausted = !row;
  }
  return row;
}

void Cursors::add(const Declaration& declaration, Fields fields, std::shared_ptr<RowStream> rows,
                  size_t depth) {
  if (contains(declaration.name))
    throw invalid("the cursor " + declaration.name + " already exists", "CLOSE it first.")
        .with(Condition::DuplicateCursor);
  if (open_.size() >= limit::kNamedStatements)
    throw unsupported("a connection may keep " + counted(limit::kNamedStatements, "cursor"));
  if (declaration.scrolls) rows->detach();
  open_[declaration.name] =
      std::make_shared<Open>(Open{declaration, std::move(fields), std::move(rows), depth});
}

const std::shared_ptr<Cursors::Open>& Cursors::named(sql::Cursor& in) const {
  const std::string name = cursor_name(in);
  in.accept(";");
  in.expect_end();
  if (!contains(name))
    throw invalid(fmt::format("there is no cursor \"{}\"", name)).with(Condition::UndefinedPortal);
  return open_.at(name);
}

std::optional<Fields> Cursors::describe(sql::Cursor in) const {
  if (!in.accept("FETCH")) return std::nullopt;
  movement_in(in);
  return named(in)->fields;
}

std::optional<Answer> Cursors::run(sql::Cursor in) {
  if (in.accept("CLOSE ALL")) {
    close_all();
    return Answer{"CLOSE CURSOR ALL"};
  }
  if (in.accept("CLOSE")) {
    close(std::string(named(in)->declaration.name));
    return Answer{"CLOSE CURSOR"};
  }
  if (!in.accept("FETCH|MOVE")) return std::nullopt;
  const bool fetches = in.previous().is("FETCH");
  const Movement movement = movement_in(in);
  const std::shared_ptr<Open> cursor = named(in);
  const bool is_each = movement.kind == Movement::Kind::Each;
  const auto target = [cursor, movement, is_each]() -> int64_t {
    if (is_each) return cursor->position + (movement.count < 0 ? -1 : 1);
    if (movement.kind == Movement::Kind::Relative) return cursor->position + movement.count;
    if (movement.count >= 0) return movement.count;
    return cursor->declaration.scrolls ? cursor->rows->size() + 1 + movement.count : -1;
  };
  Answer answer{"FETCH", cursor->fields,
                [cursor, target, left = is_each ? std::abs(movement.count) : 1]() mutable {
                  return left-- > 0 ? cursor->go_to(target()) : std::nullopt;
                }};
  if (fetches) return answer;
  int64_t passed = 0;
  while (answer.next_row()) ++passed;
  return Answer{"MOVE " + std::to_string(passed)};
}

void Cursors::roll_back(size_t depth) {
  std::erase_if(open_, [&](const auto& entry) { return entry.second->depth >= depth; });
}

void Cursors::release(size_t depth) {
  for (auto& [name, cursor] : open_) {
    if (cursor->depth > depth) cursor->depth = depth;
  }
}

void Cursors::commit() {
  std::erase_if(open_,
                [](const auto& entry) { return !entry.second->declaration.outlives_commit; });
  for (auto& [name, cursor] : open_) cursor->rows->detach();
  for (auto& [name, cursor] : open_) cursor->depth.reset();
}

}  // namespace ingot::server::postgres
