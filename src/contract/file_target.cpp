#include "contract/file_target.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "base/ranges.h"
#include "exchange/task.h"
#include "ingest/parquet.h"

namespace ingot::contract {
namespace {

namespace fs = std::filesystem;
using sql::aliased;

fs::path folder_for(const fs::path& path) {
  fs::path folder = fs::absolute(path).parent_path();
  std::error_code problem;
  fs::create_directories(folder, problem);
  if (problem) throw invalid("cannot write " + path.string() + ": " + problem.message());
  return folder;
}

// A spreadsheet runs text that starts like a formula. A negative number is not one.
ExprPtr defused(const ExprPtr& text) {
  return formula(
      R"(CASE WHEN left(#1, 1) IN ('=', '+', '-', '@', chr(9), chr(13)) AND NOT regexp_full_match(#1, '[-+][0-9]+([.,][0-9]+)*([eE][-+]?[0-9]+)?') THEN '''' || #1 ELSE #1 END)",
      {text});
}

QueryPtr for_csv(engine::Transaction& transaction, const QueryPtr& rows, bool is_safe) {
  return sql::select(
      mapped(transaction.connection().describe(rows),
             [&](const Field& field) {
               const ExprPtr value = field.type.is_nested()
                                         ? as_text(sql::name(field.name), field.type)
                                         : sql::name(field.name);
               const bool is_formula =
                   !field.name.empty() &&
                   std::string_view("=+-@\t\r").find(field.name[0]) != std::string_view::npos;
               return aliased(is_safe && field.type.is_text() ? defused(value) : value,
                              (is_safe && is_formula ? "'" : "") + field.name);
             }),
      sql::subquery(rows));
}

void write_file(engine::Transaction& transaction, const FileTarget& target, const QueryPtr& rows,
                const fs::path& path) {
  const bool is_csv = target.format == FileFormat::Csv;
  fs::create_directories(path.parent_path());
  transaction.run(
      sql::command::CopyTo{is_csv ? for_csv(transaction, rows, target.is_spreadsheet_safe)
                                  : exchange::with_exact_numbers(transaction, rows),
                           path,
                           {{"format", {sql::string(is_csv ? "csv" : "parquet")}},
                            {"use_tmp_file", {sql::boolean(false)}},
                            {"compression",
                             {sql::string(!is_csv                            ? "snappy"
                                          : target.path.extension() == ".gz" ? "gzip"
                                                                             : "none")}}}});
  flush_to_disk(path);
}

std::string extension_of(FileFormat format) {
  return format == FileFormat::Csv ? ".csv" : ".parquet";
}

std::vector<fs::path> files_of(const FileTarget& target) {
  if (!fs::is_directory(target.path))
    return fs::exists(target.path) ? std::vector{target.path} : std::vector<fs::path>();
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(target.path)) {
    if (entry.is_regular_file() && entry.path().filename().string().starts_with("data") &&
        entry.path().extension() == extension_of(target.format))
      files.insert(entry.path());
  }
  return {files.begin(), files.end()};
}

ExprPtr folder_of_row(const Strings& columns) {
  Exprs parts{sql::string("/")};
  for (const auto& column : columns)
    parts.push_back(formula(
        R"(#1 || coalesce(left(regexp_replace(CAST(#2 AS VARCHAR), '[/\\ :\x00-\x1F]', '_', 'g'), 60), '__HIVE_DEFAULT_PARTITION__'))",
        {sql::string(replace_all(column, "/", "_") + "="), sql::name(column)}));
  return sql::call("concat_ws", parts);
}

std::string open_format(FileFormat format) {
  return format == FileFormat::Delta ? "delta" : format == FileFormat::Iceberg ? "iceberg" : "";
}

QueryPtr in_other_partitions(const FileTarget& target, const QueryPtr& earlier,
                             const QueryPtr& rows) {
  const auto value = [&](const char* side, const std::string& column) {
    const ExprPtr own = sql::name(side, column);
    return open_format(target.format).empty() ? sql::cast(own, Type("VARCHAR")) : own;
  };
  const Exprs same = mapped(target.partition_by, [&](const std::string& column) {
    return sql::same(value("_old", column), value("_new", column));
  });
  return sql::select({sql::star()}, sql::joined(sql::JoinKind::Anti, sql::subquery(earlier, "_old"),
                                                sql::subquery(rows, "_new"), sql::all_of(same)));
}

QueryPtr with_other_partitions(engine::Transaction& transaction, const FileTarget& target,
                               const QueryPtr& rows) {
  const QueryPtr earlier =
      target.partition_by.empty() ? nullptr : target.existing_rows(transaction);
  return earlier ? union_by_name(rows, in_other_partitions(target, earlier, rows)) : rows;
}

// Values such as "a b" and "a/b" share a folder, and replacing one must not lose the other.
void keep_lodgers(engine::Transaction& transaction, const FileTarget& target,
                  const std::string& folder, const QueryPtr& rows, const fs::path& file) {
  const QueryPtr earlier =
      FileTarget{target.path / folder, target.format}.existing_rows(transaction);
  if (!earlier) return;
  const plan::Relation others = transaction.store(in_other_partitions(
      target, earlier,
      target.format == FileFormat::Csv ? for_csv(transaction, rows, target.is_spreadsheet_safe)
                                       : rows));
  if (others.rows > 0)
    write_file(transaction, target, sql::select({sql::star()}, sql::table(others.name)), file);
}

void write_open_table(engine::Transaction& transaction, Publication& publication,
                      const FileTarget& target, const QueryPtr& rows, FileTarget::Keep keep) {
  const auto folder = std::make_shared<ScratchFolder>();
  const QueryPtr all = keep == FileTarget::Keep::OtherPartitions
                           ? with_other_partitions(transaction, target, rows)
                           : rows;
  exchange::write_parquet(transaction, exchange::with_open_types(transaction, all),
                          folder->file("rows.parquet"));
  const exchange::Json request{{"task", "write"},
                               {"format", open_format(target.format)},
                               {"path", target.path},
                               {"input", folder->file("rows.parquet")},
                               {"partition_by", target.partition_by},
                               {"appends", keep == FileTarget::Keep::Everything}};
  publication.add([folder, request, &transaction] {
    exchange::ask(transaction.connection().activity(), request);
  });
}

// What stays is linked into the new folder, not copied.
void write_partitions(engine::Transaction& transaction, const FileTarget& target,
                      const QueryPtr& rows, FileTarget::Keep keep, const fs::path& draft) {
  const sql::TablePtr stored = sql::table(
      transaction
          .store(sql::select(
              {sql::star(), aliased(folder_of_row(target.partition_by), "_ingot_folder")},
              sql::subquery(rows)))
          .name);
  sql::Query distinct = *sql::select({sql::name("_ingot_folder")}, stored);
  distinct.duplicates = sql::Duplicates::Remove;
  const Strings folders = mapped(transaction.run(sql::share(distinct)).all_rows(),
                                 [](const duck::Row& row) { return row[0].value_or(""); });
  fs::create_directories(draft);
  if (fs::exists(target.path))
    fs::copy(target.path, draft, fs::copy_options::recursive | fs::copy_options::create_hard_links);
  for (const auto& file : files_of(target)) {
    const fs::path inside = file.lexically_relative(target.path);
    if (keep == FileTarget::Keep::Nothing || (keep == FileTarget::Keep::OtherPartitions &&
                                              contains(folders, inside.parent_path().string())))
      fs::remove(draft / inside);
  }
  const std::string stamp = replace_all(
      replace_all(replace_all(replace_all(format_time(transaction.time()), "-", ""), ":", ""), " ",
                  "T"),
      ".", "_");
  const Exprs columns = names_of(transaction.connection().describe(rows));
  const std::string usual = "data" + extension_of(target.format);
  const std::string stamped = "data_" + stamp + extension_of(target.format);
  for (const auto& folder : folders) {
    const QueryPtr own =
        sql::select(columns, stored, sql::equal(sql::name("_ingot_folder"), sql::string(folder)));
    write_file(transaction, target, own,
               draft / folder / (keep == FileTarget::Keep::Everything ? stamped : usual));
    if (keep == FileTarget::Keep::OtherPartitions)
      keep_lodgers(transaction, target, folder, own, draft / folder / stamped);
  }
}

}  // namespace

Publication::~Publication() {
  std::error_code gone;
  for (const auto& draft : drafts_) fs::remove_all(draft.first, gone);
}

void Publication::lock(const fs::path& path) {
  const fs::path folder = fs::canonical(folder_for(path));
  const auto [entry, is_new] =
      locks_.try_emplace(folder, std::fopen(folder.c_str(), "re"), std::fclose);
  if (is_new && entry->second) flock(fileno(entry->second.get()), LOCK_EX);
}

fs::path Publication::draft_of(const fs::path& path) {
  fs::path draft = folder_for(path) /
                   ("." + path.filename().string() + "." + std::to_string(getpid()) + ".part");
  if (std::ranges::count(drafts_, draft, &std::pair<fs::path, fs::path>::first) > 0)
    throw invalid("two outputs would be written to " + path.string(), "Give each its own path.");
  drafts_.emplace_back(draft, path);
  return draft;
}

void Publication::publish() {
  for (const auto& [draft, path] : drafts_) {
    const unsigned how = fs::is_directory(path) && fs::is_directory(draft) ? RENAME_EXCHANGE : 0;
    if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), how) != 0)
      throw invalid("cannot write " + path.string() + ": " + std::strerror(errno));
    flush_to_disk(draft.parent_path());
  }
  for (const auto& commit : commits_) commit();
}

QueryPtr FileTarget::existing_rows(engine::Transaction& transaction) const {
  if (!open_format(format).empty()) {
    exchange::Json task = exchange::reading_task(open_format(format), path);
    task["may_be_missing"] = true;
    return exchange::run_task(transaction, task).rows;
  }
  const Exprs paths =
      mapped(files_of(*this), [](const fs::path& file) { return sql::literal_path(file); });
  if (paths.empty()) return nullptr;
  Exprs arguments{sql::call("list_value", paths), aliased(sql::boolean(true), "union_by_name"),
                  aliased(sql::boolean(false), "hive_partitioning")};
  if (format == FileFormat::Csv) {
    append(arguments,
           {aliased(sql::boolean(true), "header"), aliased(sql::boolean(true), "all_varchar"),
            aliased(sql::boolean(false), "allow_quoted_nulls"), aliased(sql::string(","), "delim"),
            aliased(sql::string("\""), "quote"), aliased(sql::string("\""), "escape"),
            aliased(sql::string(""), "comment"), aliased(sql::integer(0), "skip")});
  }
  return sql::select({sql::star()},
                     sql::share(sql::TableRef{
                         .kind = sql::TableKind::Function,
                         .function = sql::call(
                             format == FileFormat::Csv ? "read_csv" : "read_parquet", arguments)}));
}

void FileTarget::write(engine::Transaction& transaction, Publication& publication,
                       const QueryPtr& rows, Keep keep) const {
  if (!open_format(format).empty())
    return write_open_table(transaction, publication, *this, rows, keep);
  if (fs::exists(path) && !fs::is_regular_file(path) &&
      (partition_by.empty() || !fs::is_directory(path)))
    throw invalid(path.string() + " is not a file", "Name a file to write.");
  if (!partition_by.empty())
    return write_partitions(transaction, *this, rows, keep, publication.draft_of(path));
  const QueryPtr earlier = keep == Keep::Everything ? existing_rows(transaction) : nullptr;
  write_file(transaction, *this,
             !earlier ? rows
                      : union_by_name(earlier, format == FileFormat::Csv
                                                   ? for_csv(transaction, rows, is_spreadsheet_safe)
                                                   : rows),
             publication.draft_of(path));
}

QueryPtr union_by_name(const QueryPtr& first, const QueryPtr& second) {
  const auto nested = [](const QueryPtr& query) {
    return sql::select({sql::star()}, sql::subquery(query));
  };
  return nested(sql::share(sql::Query{
      .kind = sql::QueryKind::UnionByName, .left = nested(first), .right = nested(second)}));
}

}  // namespace ingot::contract
