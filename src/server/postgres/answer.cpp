#include "server/postgres/answer.h"

#include "base/ranges.h"
#include "server/postgres/wire.h"

namespace ingot::server::postgres {

bool RowStream::fetch() try {
  std::vector<duck::Row> rows = rows_ ? rows_->values.next_rows() : std::vector<duck::Row>();
  if (rows.empty()) rows_.reset();
  std::ranges::move(rows, std::back_inserter(waiting_));
  return rows_.has_value();
} catch (const Error& error) {
  rows_.reset();
  failure_ = error;
  throw;
}

std::optional<duck::Row> RowStream::next() {
  if (failure_) throw Error(*failure_);
  if (spooled_) return next_spooled_ < size() ? std::optional(at(next_spooled_++)) : std::nullopt;
  if (waiting_.empty() && !fetch()) return std::nullopt;
  duck::Row row = std::move(waiting_.front());
  waiting_.pop_front();
  return row;
}

void RowStream::detach() { spool(limit::kSpooledRows, limit::kSpooledBytes); }

void RowStream::spool(size_t most_rows, size_t most_bytes) {
  if (spooled_ || failure_) return;
  files::Spool spool;
  do {
    for (const duck::Row& row : std::exchange(waiting_, {})) {
      starts_.push_back(spool.size());
      for (const duck::Cell& cell : row) spool.write(sized(cell));
    }
    if (starts_.size() > most_rows || spool.size() > most_bytes) {
      rows_.reset();
      throw Error(failure_.emplace(
          unsupported(fmt::format("an earlier query still has more than {} or 2 GB to give",
                                  counted(limit::kSpooledRows, "row")),
                      "Read or close it before the next statement.")));
    }
  } while (fetch());
  spooled_ = spool.finish();
}

duck::Row RowStream::at(int64_t index) const {
  const size_t start = starts_.at(static_cast<size_t>(index));
  const size_t end =
      index + 1 < size() ? starts_[static_cast<size_t>(index) + 1] : spooled_->view().size();
  duck::Row row;
  for (Reader in(std::string(spooled_->view().substr(start, end - start))); !in.at_end();)
    row.push_back(in.sized());
  return row;
}

Answer Answer::showing(const Strings& columns, std::vector<duck::Row> rows) {
  const Fields fields =
      mapped(columns, [](const std::string& name) { return Field{name, Type("VARCHAR")}; });
  const auto stream =
      std::make_shared<RowStream>(session::Rows{fields, duck::Result(std::move(rows))});
  return {"SHOW", fields, [stream] { return stream->next(); }};
}

std::string command_tag(const session::Parsed& parsed, int64_t rows_affected) {
  const auto& action = parsed.statement.action;
  const std::string count = std::to_string(rows_affected);
  if (const auto* write = std::get_if<sql::Write>(&action)) {
    const auto* remove = std::get_if<sql::Delete>(&write->action);
    constexpr std::array kVerbs{"INSERT 0 ", "UPDATE ", "DELETE ", "MERGE "};
    return remove && remove->truncates ? "TRUNCATE TABLE"
                                       : kVerbs.at(write->action.index()) + count;
  }
  if (std::holds_alternative<sql::MultiInsert>(action)) return "INSERT 0 " + count;
  const auto* create = std::get_if<sql::Create>(&action);
  if (create && !create->body.empty() && !create->says_no_data &&
      (create->kind == sql::ObjectKind::Table || create->is_materialized_view))
    return "SELECT " + count;
  if (create && create->says_no_data && create->kind == sql::ObjectKind::Table)
    return "CREATE TABLE AS";
  if (std::holds_alternative<sql::RefreshView>(action)) return "REFRESH MATERIALIZED VIEW";
  sql::Cursor in({parsed.text}, parsed.dialect);
  std::string tag = upper(in.next().text);
  if (!is_one_of(tag, "CREATE ALTER DROP")) return tag;
  while (in.accept("OR REPLACE|ALTER") || in.accept("IF NOT EXISTS") ||
         in.accept("LOCAL|GLOBAL|TEMP|TEMPORARY|VOLATILE|UNLOGGED|TRANSIENT|SECURE|UNIQUE")) {
  }
  if (in.sees("MATERIALIZED|DYNAMIC|FILE")) tag += " " + upper(in.next().text);
  return tag + " " + upper(in.next().text);
}

}  // namespace ingot::server::postgres
