#include "access/audit_table.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "access/audit_log.h"
#include "base/ranges.h"
#include "duck/vectors/table.h"
#include "sql/build.h"
#include "sql/print.h"
#include "storage/transaction.h"

namespace ingot::access {
namespace {

namespace fs = std::filesystem;

Strings audit_table() { return {catalog::kInternalSchema, "audit"}; }

// The name of a day's file ends in its date.
sql::ExprPtr is_retained(storage::Warehouse& warehouse) {
  const Time oldest = SystemClock().now() - warehouse.catalog()->get(catalog::kAccount).retention;
  return sql::infix(sql::call("right", {sql::name("file"), sql::integer(10)}),
                    ">=", sql::string(format_time(oldest).substr(0, 10)));
}

// The texts have columns of their own, where ERASE finds them.
void read_entries(const fs::path& path, std::vector<duck::Row>& rows) {
  std::ifstream in(path);
  for (std::string line; std::getline(in, line);) {
    auto entry = nlohmann::json::parse(line, nullptr, false);
    if (!entry.is_object()) continue;
    const duck::Row texts{entry.value("text", ""), entry.value("error", "")};
    entry.erase("text");
    entry.erase("error");
    rows.push_back({path.stem().string(), entry.dump(), texts[0], texts[1]});
  }
}

}  // namespace

void store_audit_log(storage::Connection& connection) {
  constexpr uintmax_t kMostBytes = 1 << 20;
  storage::Warehouse& warehouse = connection.warehouse();
  // A session that ends does not queue behind another's commit. The next one moves the entries.
  if (!std::unique_lock(warehouse.transactions().commit_mutex, std::try_to_lock)) return;
  // An ERASE must find each entry in one place or the other.
  const std::unique_lock erasure(warehouse.erasure_mutex, std::try_to_lock);
  if (!erasure) return;
  AuditLog::of(warehouse).hand_over([&](const Strings& files) {
    const auto is_large = [](const std::string& file) { return fs::file_size(file) > kMostBytes; };
    if (files.empty() || std::ranges::any_of(files, is_large)) return false;
    std::vector<duck::Row> rows;
    for (const auto& file : files) read_entries(file, rows);
    if (rows.empty()) return true;
    storage::Transaction transaction(connection);
    transaction.note_side_effect();
    duck::Connection& local = transaction.connection().local().raw();
    local.run(sql::print(sql::command::Delete{audit_table(), sql::negation(is_retained(warehouse))})
                  .text());
    duck::Table(local, audit_table()).append(duck::RowBatch::of_texts(rows, rows[0].size()));
    transaction.commit();
    return true;
  });
}

sql::QueryPtr stored_entries(storage::Warehouse& warehouse, const std::string& history,
                             const Fields& members) {
  const sql::Exprs items = mapped(members, [](const Field& member) {
    const sql::ExprPtr text =
        is_one_of(member.name, "text error")
            ? sql::name(member.name)
            : sql::call("json_extract_string", {sql::name("entry"), sql::string(member.name)});
    return sql::aliased(sql::cast(text, member.type), member.name);
  });
  return sql::select(
      items, sql::table(audit_table()),
      sql::all_of({sql::call("starts_with", {sql::name("file"), sql::string(history)}),
                   is_retained(warehouse)}));
}

}  // namespace ingot::access
