#include "ingest/unload.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/ranges.h"
#include "base/scratch_folder.h"
#include "session/statements.h"
#include "sql/build.h"
#include "sql/parse.h"

// COPY INTO a stage or a volume.

namespace ingot::session {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUnloadOptions = "SINGLE INCLUDE_QUERY_ID DETAILED_OUTPUT MAX_FILE_SIZE";
constexpr const char* kPartition = "_partition";

sql::FileQuery without_unload_options(sql::FileQuery target) {
  std::erase_if(target.options, [](const sql::FileOption& option) {
    return is_one_of(option.key, kUnloadOptions);
  });
  return target;
}

class Unloader {
 public:
  Unloader(Context& context, const sql::Unload& unload)
      : context_(context),
        unload_(unload),
        location_(context.connection, context.catalog(), without_unload_options(unload.target),
                  context.environment()),
        writer_(location_.options(), unload.target.source.form) {}

  Rows run() {
    if (location_.folder().empty())
      throw unsupported("COPY INTO does not write to a bucket",
                        "Unload to a local stage, and upload its files.",
                        unload_.target.source.offset);
    if (std::ranges::count(unload_.target.options, "MAX_FILE_SIZE", &sql::FileOption::key) > 0)
      context_.notice("MAX_FILE_SIZE has no effect");
    const query::Prepared source =
        context_.prepare(sql::parse_query(unload_.query, context_.dialect));
    fields_ = context_.connection.describe(source.query);
    const auto parts =
        unload_.partition_by.empty() ? Parts{{"", source.query}} : partitions(source.query);
    const auto files = mapped(
        parts, [&](const auto& part) { return std::pair(free_path(part.first), part.second); });
    query::RowsBuilder detailed("file_name file_size:BIGINT row_count:BIGINT");
    int64_t rows = 0;
    int64_t bytes = 0;
    for (const auto& [path, query] : files) {
      const int64_t count =
          context_.options.is_rehearsal && !location_.is_internal() ? 0 : write(query, path);
      if (count == 0) continue;
      const auto size = static_cast<int64_t>(fs::file_size(path));
      detailed.add({sql::string(path.lexically_relative(location_.address().folder)),
                    sql::integer(size), sql::integer(count)});
      rows += count;
      bytes += size;
    }
    query::consume_streams(context_.transaction, source);
    query::RowsBuilder summary("rows_unloaded:BIGINT output_bytes:BIGINT");
    summary.add({sql::integer(rows), sql::integer(bytes)});
    return context_.rows_of(says("DETAILED_OUTPUT") ? detailed : summary);
  }

 private:
  /// The rows of each subfolder.
  using Parts = std::vector<std::pair<std::string, sql::QueryPtr>>;

  bool says(const char* key) const {
    const auto option = std::ranges::find(unload_.target.options, key, &sql::FileOption::key);
    if (option == unload_.target.options.end()) return false;
    if (!is_one_of(join(option->values, ","), "TRUE FALSE"))
      throw invalid(option->key + " takes TRUE or FALSE", {}, option->offset);
    return same_name(option->values[0], "TRUE");
  }

  int64_t write(const sql::QueryPtr& rows, const fs::path& path) const {
    const ingest::Options& options = location_.options();
    if (options.time_formats.empty() || options.format.type == files::FileType::Parquet)
      return writer_.write(context_.transaction, rows, fields_, path);
    Strings columns;
    const sql::Exprs items = mapped(fields_, [&](const Field& field) {
      const sql::ExprPtr value =
          sql::name(columns.emplace_back(fmt::format("f{}", columns.size())));
      const auto format =
          options.time_formats.find(field.type.is_date()                         ? "DATEFORMAT"
                                    : field.type.name().starts_with("TIMESTAMP") ? "TIMESTAMPFORMAT"
                                                                                 : "");
      const char* function = context_.dialect == sql::Dialect::Singdata ? "date_format" : "to_char";
      return sql::aliased(format == options.time_formats.end()
                              ? value
                              : sql::call(function, {value, sql::string(format->second)}),
                          field.name);
    });
    sql::TableRef source = *sql::subquery(rows, "_rows", columns);
    source.translated = true;
    const sql::QueryPtr texts = context_.prepare(sql::select(items, sql::share(source))).query;
    return writer_.write(context_.transaction, texts, context_.connection.describe(texts), path);
  }

  Parts partitions(const sql::QueryPtr& rows) const {
    sql::TableRef source = *sql::subquery(rows, "_rows");
    source.translated = true;
    const sql::ExprPtr key =
        sql::cast(sql::parse_expr(unload_.partition_by, context_.dialect), Type("VARCHAR"));
    query::Environment environment = context_.environment();
    environment.is_given_json = true;
    const sql::QueryPtr keyed = sql::select(
        {sql::star(),
         sql::aliased(sql::call("coalesce", {key, sql::string("__NULL__")}), kPartition)},
        sql::share(source));
    const auto stored =
        context_.transaction.store(query::prepare(context_.transaction, keyed, environment).query);
    sql::Query keys = *sql::select({sql::name(kPartition)}, sql::table(stored.name));
    keys.duplicates = sql::Duplicates::Remove;
    keys.order = {{sql::name(kPartition)}};
    sql::Exprs columns =
        mapped(context_.connection.describe(sql::select({sql::star()}, sql::table(stored.name))),
               [](const Field& field) { return sql::name(field.name); });
    columns.pop_back();
    return mapped(context_.transaction.run(sql::share(keys)).all_rows(), [&](const duck::Row& row) {
      const std::string folder = row[0].value_or("");
      return std::pair(folder, sql::select(columns, sql::table(stored.name),
                                           sql::equal(sql::name(kPartition), sql::string(folder))));
    });
  }

  // The path after the stage's name is a folder and then the start of the file's name.
  fs::path free_path(const std::string& partition) const {
    const fs::path prefix = location_.folder();
    const bool is_folder = !prefix.has_filename() || !partition.empty();
    const std::string stem = is_folder ? "data" : prefix.filename().string();
    const bool is_unique = says("INCLUDE_QUERY_ID") || !partition.empty() ||
                           unload_.target.source.form == ingest::Form::Volume;
    const std::string name =
        says("SINGLE") ? stem
                       : (is_unique ? unique_name(stem) : stem) + "_0_0_0" + writer_.extension();
    if (contains(split(partition, '/'), "..") || partition.starts_with('/'))
      throw invalid(fmt::format("the partition '{}' would lie outside the stage", partition), {},
                    unload_.partition_by.offset);
    fs::path path = (is_folder ? prefix / partition : prefix.parent_path()) / name;
    std::error_code missing;
    for (const char* suffix : {"", ".wal", ".lock"}) {
      if (fs::equivalent(path, context_.instance.warehouse.options().path + suffix, missing))
        throw invalid(name + " is part of the warehouse itself", "Name another file.");
    }
    if (fs::exists(path) && !location_.options().overwrites)
      throw invalid(fmt::format("{} is already at {}", name, location_.name()),
                    "Add OVERWRITE = TRUE to replace it.", unload_.target.source.offset);
    return path;
  }

  Context& context_;
  const sql::Unload& unload_;
  ingest::Location location_;
  ingest::FileWriter writer_;
  Fields fields_;
};

}  // namespace

Rows run(Context& context, const sql::Unload& unload) { return Unloader(context, unload).run(); }

}  // namespace ingot::session
