#include "exchange/task.h"

#include <filesystem>
#include <regex>

#include "base/ranges.h"
#include "sql/build.h"

namespace ingot::exchange {
namespace {

sql::QueryPtr with_casts(Transaction& transaction, const sql::QueryPtr& rows,
                         Type (*type_for)(const Type&)) {
  return sql::select(mapped(transaction.connection().describe(rows),
                            [&](const Field& field) {
                              return sql::aliased(
                                  sql::cast(sql::name(field.name), type_for(field.type.storable())),
                                  field.name);
                            }),
                     sql::subquery(rows));
}

/// Replaces type names, also inside lists, structs and maps. `from` is a regular expression.
Type with_replaced(const Type& type, const std::string& from, const std::string& to) {
  return Type(
      std::regex_replace(type.name(), std::regex(R"(\b(?:)" + from + R"()\b(?=$|[\[,)]))"), to));
}

// DuckDB would write 128-bit integers as floats.
Type exact_in_parquet(const Type& type) {
  return with_replaced(type, "U?HUGEINT", "DECIMAL(38,0)");
}

Type open_type(const Type& own) {
  Type type = own;
  for (const auto& [from, to] : {std::pair("UTINYINT|USMALLINT|UINTEGER", "BIGINT"),
                                 {"UBIGINT", "DECIMAL(20,0)"},
                                 {"TIMESTAMP_S|TIMESTAMP_MS", "TIMESTAMP"},
                                 {"TIMESTAMP_NS", "VARCHAR"}})
    type = with_replaced(type, from, to);
  const std::string& name = type.name();
  const bool is_foreign = is_one_of(name, "TIME INTERVAL UUID JSON BIT") ||
                          name == "TIME WITH TIME ZONE" || name.starts_with("ENUM");
  return is_foreign ? Type("VARCHAR") : type;
}

sql::QueryPtr rows_in(const std::string& path, const std::string& format) {
  const sql::ExprPtr file = sql::literal_path(path);
  const sql::ExprPtr whole = sql::aliased(sql::boolean(false), "hive_partitioning");
  const sql::ExprPtr reader =
      format == "csv"
          ? sql::call("read_csv", {file, whole, sql::aliased(sql::boolean(true), "header"),
                                   sql::aliased(sql::integer(-1), "sample_size")})
          : sql::call("read_parquet", {file, whole});
  return sql::select({sql::star()}, sql::share(sql::TableRef{.kind = sql::TableKind::Function,
                                                             .function = reader}));
}

void write_inputs(Transaction& transaction, Json& task, const sql::QueryPtr& input,
                  const ScratchFolder& folder) {
  task["input"] = folder.file("input.parquet");
  write_parquet(transaction, input, task["input"]);
  int number = 0;
  for (const auto& [name, path] : task["links"].items()) {
    sql::Query link = *sql::select({sql::star()}, sql::table({name}));
    link.ctes = input->ctes;
    path = folder.file("link" + std::to_string(++number) + ".parquet");
    write_parquet(transaction, sql::share(std::move(link)), path);
  }
}

}  // namespace

Json ask(engine::Activity& activity, const Json& request) {
  const Stopwatch watch;
  const int64_t seconds = request.value("timeout_seconds", 0);
  return worker::Worker().call(request, [&] {
    activity.throw_if_cancelled();
    // Python reports a timeout itself, with the traceback, unless it is too stuck for that.
    if (seconds > 0 && watch.milliseconds() > static_cast<double>(seconds + 10) * 1000)
      throw invalid("the hook ran for more than " + counted(seconds, "second"),
                    "Raise external_logic.timeout_seconds.");
  });
}

TaskResult run_task(Transaction& transaction, Json task, const sql::QueryPtr& input,
                    const std::string& cursor) {
  const ScratchFolder folder;
  if (input) write_inputs(transaction, task, input, folder);
  task.update({{"output", folder.file("output.parquet")}, {"cursor", cursor}});
  const Json answer = ask(transaction.connection().activity(), task);
  TaskResult fetched{nullptr, answer.value("is_addition", false), answer.value("cursor", ""),
                     answer.value("is_handled", false), answer.value("is_change", false)};
  if (answer.contains("file"))
    fetched.rows = sql::select(
        {sql::star()},
        sql::table(
            transaction.store(rows_in(answer["file"], answer.value("format", "parquet"))).name));
  return fetched;
}

Json reading_task(const std::string& format, const std::string& path) {
  if (is_url(path)) require_open_table_place(format, path);
  return {{"task", "read"}, {"format", format}, {"path", path}};
}

std::string open_table_place(const std::string& folder, const std::string& written) {
  if (is_url(written))
    return written.substr(0, std::max(written.find("://") + 2, written.find_last_not_of('/')) + 1);
  const std::filesystem::path path =
      std::filesystem::absolute(in_folder(folder, written)).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

void require_open_table_place(const std::string& format, const std::string& place, Offset offset) {
  if (is_url(place) && !(place.starts_with("s3://") && format != "parquet") &&
      !(place.starts_with("iceberg://") && format == "iceberg"))
    throw invalid(
        fmt::format("{} is no place for {}", place.substr(0, place.find("://") + 3), upper(format)),
        "Delta and Iceberg take a path or s3://bucket/prefix, Iceberg also "
        "iceberg://catalog/namespace.table, and Parquet a path.",
        offset);
  if (is_url(place) && split(place + "/", '/').at(2).empty())
    throw invalid(place + " names no bucket or catalog", {}, offset);
  if (is_url(place) && contains(split(place, '/').at(2), '@'))
    throw invalid("a login in the address would be stored",
                  "Give the keys in AWS's own variables or profile.");
  if (format != "delta") return;
  const std::string whole =
      is_url(place) ? place
                    : std::filesystem::weakly_canonical(std::filesystem::absolute(place)).string();
  std::smatch found;
  if (std::regex_search(whole, found, std::regex(R"(%[0-9A-Fa-f]{2}|[\[\]\\|\t\r\n])")))
    throw invalid(
        fmt::format("deltalake cannot write to {}, as the path has '{}'", whole, found.str()),
        "Name a path without it.", offset);
}

void write_parquet(Transaction& transaction, const sql::QueryPtr& rows, const std::string& path) {
  transaction.run(sql::command::CopyTo{
      with_exact_numbers(transaction, rows),
      path,
      {{"format", {sql::string("parquet")}},
       {"kv_metadata",
        {sql::call("struct_pack", {sql::aliased(sql::string("ingot"), "written_by")})}}}});
}

bool is_own_parquet(Transaction& transaction, const std::string& path) {
  const sql::TablePtr notes = sql::share(
      sql::TableRef{.kind = sql::TableKind::Function,
                    .function = sql::call("parquet_kv_metadata", {sql::literal_path(path)})});
  try {
    return transaction
               .run(sql::select({sql::call("count_star")}, notes,
                                sql::equal(sql::cast(sql::name("value"), Type("VARCHAR")),
                                           sql::string("ingot"))))
               .count() > 0;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled) throw;
    return false;
  }
}

sql::QueryPtr with_exact_numbers(Transaction& transaction, const sql::QueryPtr& rows) {
  return with_casts(transaction, rows, exact_in_parquet);
}

sql::QueryPtr with_open_types(Transaction& transaction, const sql::QueryPtr& rows) {
  return with_casts(transaction, rows, open_type);
}

}  // namespace ingot::exchange
