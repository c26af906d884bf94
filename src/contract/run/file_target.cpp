#include "contract/run/file_target.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <ranges>

#include "base/ranges.h"
#include "exchange/keyed_change.h"
#include "exchange/task.h"
#include "ingest/files/parquet.h"

namespace ingot::contract {
namespace {

namespace fs = std::filesystem;
using sql::aliased;

fs::path folder_for(const fs::path& path) {
  fs::path folder = fs::absolute(path).parent_path();
  std::error_code problem;
  fs::create_directories(folder, problem);
  if (problem) throw invalid(fmt::format("cannot write {}: {}", path.string(), problem.message()));
  return folder;
}

// Guards against CSV injection: a spreadsheet runs text that starts like a formula. A signed number
// is safe.
ExprPtr with_formula_escaped(const ExprPtr& text) {
  return formula(
      R"(CASE WHEN left(#1, 1) IN ('=', '+', '-', '@', chr(9), chr(13)) AND NOT regexp_full_match(#1, '[-+][0-9]+([.,][0-9]+)*([eE][-+]?[0-9]+)?') THEN '''' || #1 ELSE #1 END)",
      {text});
}

QueryPtr for_csv(storage::Transaction& transaction, const QueryPtr& rows, bool is_safe) {
  return sql::select(
      mapped(transaction.connection().describe(rows),
             [&](const Field& field) {
               const ExprPtr value = field.type.is_nested()
                                         ? as_text(sql::name(field.name), field.type)
                                         : sql::name(field.name);
               const bool is_formula =
                   !field.name.empty() &&
                   std::string_view("=+-@\t\r").find(field.name[0]) != std::string_view::npos;
               return aliased(is_safe && field.type.is_text() ? with_formula_escaped(value) : value,
                              (is_safe && is_formula ? "'" : "") + field.name);
             }),
      sql::subquery(rows));
}

void write_file(storage::Transaction& transaction, const FileTarget& target, const QueryPtr& rows,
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

QueryPtr with_other_partitions(storage::Transaction& transaction, const FileTarget& target,
                               const QueryPtr& earlier, const QueryPtr& rows) {
  return earlier ? lossless_union(transaction, rows, in_other_partitions(target, earlier, rows))
                 : rows;
}

// Values such as "a b" and "a/b" share a folder, and replacing one must not lose the other.
void keep_folder_sharers(storage::Transaction& transaction, const FileTarget& target,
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

/// The request that writes the rows, which are in `folder`.
exchange::Json write_request(storage::Transaction& transaction, const FileTarget& target,
                             const QueryPtr& rows, const ScratchFolder& folder) {
  exchange::require_open_table_place(open_format(target.format), target.path);
  exchange::write_parquet(transaction, exchange::with_open_types(transaction, rows),
                          folder.file("rows.parquet"));
  return {{"task", "write"},
          {"format", open_format(target.format)},
          {"path", target.path},
          {"input", folder.file("rows.parquet")},
          {"partition_by", target.partition_by},
          {"appends", false},
          {"follows", nullptr}};
}

std::function<void()> commit_of(storage::Transaction& transaction, const exchange::Json& request,
                                const std::shared_ptr<ScratchFolder>& folder) {
  return [folder, request, &transaction] {
    if (exchange::ask(transaction.connection().activity(), request).value("is_done", false)) return;
    throw Error(
        ErrorKind::Conflict,
        fmt::format("another writer has committed to {} meanwhile", request.value("path", "")),
        "Nothing was written to it. Run again.");
  };
}

void write_open_table(storage::Transaction& transaction, AtomicWrite& atomic_write,
                      const FileTarget& target, QueryPtr rows, FileTarget::Keep keep,
                      std::optional<std::string> follows) {
  if (keep == FileTarget::Keep::OtherPartitions && !target.partition_by.empty()) {
    const exchange::TaskResult earlier = target.read(transaction);
    rows = with_other_partitions(transaction, target, earlier.rows, rows);
    follows = earlier.cursor;
  }
  const auto folder = std::make_shared<ScratchFolder>();
  exchange::Json request = write_request(transaction, target, rows, *folder);
  request["appends"] = keep == FileTarget::Keep::Everything;
  if (follows) request["follows"] = *follows;
  target.is_auxiliary ? atomic_write.add_auxiliary(commit_of(transaction, request, folder))
                      : atomic_write.add(commit_of(transaction, request, folder));
}

// Files that stay are hard-linked into the new folder, not copied.
void write_partitions(storage::Transaction& transaction, const FileTarget& target,
                      const QueryPtr& rows, FileTarget::Keep keep, const fs::path& temporary) {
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
  fs::create_directories(temporary);
  if (fs::exists(target.path))
    fs::copy(target.path, temporary,
             fs::copy_options::recursive | fs::copy_options::create_hard_links);
  for (const auto& file : files_of(target)) {
    const fs::path inside = file.lexically_relative(target.path);
    if (keep == FileTarget::Keep::Nothing || (keep == FileTarget::Keep::OtherPartitions &&
                                              contains(folders, inside.parent_path().string())))
      fs::remove(temporary / inside);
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
               temporary / folder / (keep == FileTarget::Keep::Everything ? stamped : usual));
    if (keep == FileTarget::Keep::OtherPartitions)
      keep_folder_sharers(transaction, target, folder, own, temporary / folder / stamped);
  }
}

// Readers take a folder's types from one of its files, so all must have the same.
void write_parquet_partitions(storage::Transaction& transaction, const FileTarget& target,
                              const QueryPtr& rows, FileTarget::Keep keep,
                              const fs::path& temporary) {
  using Keep = FileTarget::Keep;
  const QueryPtr earlier = keep == Keep::Nothing ? nullptr : target.existing_rows(transaction);
  if (!earlier) return write_partitions(transaction, target, rows, keep, temporary);
  const QueryPtr added = exchange::with_exact_numbers(transaction, rows);
  const Fields stored = transaction.connection().describe(earlier);
  const Fields common = transaction.connection().describe(union_by_name(earlier, added));
  if (std::equal(stored.begin(), stored.end(), common.begin()))
    return write_partitions(transaction, target, losslessly_cast(transaction, added, stored), keep,
                            temporary);
  write_partitions(transaction, target,
                   keep == Keep::Everything
                       ? lossless_union(transaction, earlier, added)
                       : with_other_partitions(transaction, target, earlier, added),
                   Keep::Nothing, temporary);
}

fs::path backup_of(const fs::path& temporary) { return temporary.string() + ".old"; }

// Two folders are exchanged atomically, which leaves the old one at the temporary path.
void put_in_place(const fs::path& temporary, const fs::path& path) {
  const unsigned how = fs::is_directory(path) && fs::is_directory(temporary) ? RENAME_EXCHANGE : 0;
  if (renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, path.c_str(), how) != 0)
    throw write_failure(path, errno);
  flush_to_disk(temporary.parent_path());
}

void restore_previous(const fs::path& temporary, const fs::path& path) {
  const fs::path old = fs::exists(temporary) ? temporary : backup_of(temporary);
  fs::exists(old) ? put_in_place(old, path) : put_in_place(path, temporary);
}

}  // namespace

FileTarget output_file(const fs::path& path, const std::string& format, bool is_spreadsheet_safe) {
  const bool is_parquet =
      format.empty() ? same_name(path.extension().string(), ".parquet") : format == "parquet";
  return {path, is_parquet ? FileFormat::Parquet : FileFormat::Csv, {}, is_spreadsheet_safe};
}

AtomicWrite::~AtomicWrite() {
  std::error_code gone;
  for (const auto& temporary : temporaries_) {
    fs::remove_all(temporary.first, gone);
    fs::remove(backup_of(temporary.first), gone);
  }
}

// All runs take the locks in the same order, which prevents deadlock.
void AtomicWrite::lock(const std::vector<fs::path>& paths) {
  for (const auto& path : paths) {
    if (is_url(path.string())) continue;
    const fs::path folder = fs::canonical(folder_for(path));
    if (!locks_.contains(folder))
      locks_.try_emplace(folder, std::fopen(folder.c_str(), "re"), std::fclose);
  }
  for (const auto& [folder, file] : locks_) {
    if (file) flock(fileno(file.get()), LOCK_EX);
  }
}

fs::path AtomicWrite::temporary_for(const fs::path& path) {
  fs::path temporary = folder_for(path) /
                       ("." + path.filename().string() + "." + std::to_string(getpid()) + ".part");
  if (std::ranges::count(temporaries_, temporary, &std::pair<fs::path, fs::path>::first) > 0)
    throw invalid("two outputs would be written to " + path.string(), "Give each its own path.");
  temporaries_.emplace_back(temporary, path);
  return temporary;
}

void AtomicWrite::publish() {
  for (const auto& commit : auxiliary_commits_) commit();
  std::error_code missing;
  for (const auto& [temporary, path] : temporaries_) {
    if (!commits_.empty() && fs::is_regular_file(path)) {
      fs::create_hard_link(path, backup_of(temporary), missing);
      if (missing) fs::copy_file(path, backup_of(temporary));
    }
    put_in_place(temporary, path);
  }
  if (commits_.empty()) return;
  try {
    commits_[0]();
  } catch (const Error& error) {
    // An interrupted commit may have gone through.
    if (error.kind() == ErrorKind::Cancelled) throw;
    for (const auto& [temporary, path] : temporaries_) restore_previous(temporary, path);
    throw;
  }
  try {
    for (const auto& commit : commits_ | std::views::drop(1)) commit();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled) throw;
    throw invalid("the target is written, and the quarantine is not: " + error.message(),
                  "Get the rejected rows with --output-bad, without --materialize.");
  }
}

exchange::TaskResult FileTarget::read(storage::Transaction& transaction) const {
  if (!open_format(format).empty()) {
    exchange::Json task = exchange::reading_task(open_format(format), path);
    task["may_be_missing"] = true;
    return exchange::run_task(transaction, task);
  }
  const Exprs paths =
      mapped(files_of(*this), [](const fs::path& file) { return sql::literal_path(file); });
  if (paths.empty()) return {};
  Exprs arguments{sql::call("list_value", paths), aliased(sql::boolean(true), "union_by_name"),
                  aliased(sql::boolean(false), "hive_partitioning")};
  if (format == FileFormat::Csv) {
    append(arguments,
           {aliased(sql::boolean(true), "header"), aliased(sql::boolean(true), "all_varchar"),
            aliased(sql::boolean(false), "allow_quoted_nulls"), aliased(sql::string(","), "delim"),
            aliased(sql::string("\""), "quote"), aliased(sql::string("\""), "escape"),
            aliased(sql::string(""), "comment"), aliased(sql::integer(0), "skip")});
  }
  return {sql::select(
      {sql::star()},
      sql::share(sql::TableRef{
          .kind = sql::TableKind::Function,
          .function =
              sql::call(format == FileFormat::Csv ? "read_csv" : "read_parquet", arguments)}))};
}

Fields FileTarget::columns(storage::Transaction& transaction) const {
  if (!is_url(path.string()) && !fs::exists(path)) return {};
  exchange::Json task = exchange::reading_task(open_format(format), path);
  task.update({{"may_be_missing", true}, {"has_no_rows", true}});
  const QueryPtr rows = open_format(format).empty() ? existing_rows(transaction)
                                                    : exchange::run_task(transaction, task).rows;
  return rows ? transaction.connection().describe(rows) : Fields();
}

void FileTarget::replace(storage::Transaction& transaction, AtomicWrite& atomic_write,
                         const QueryPtr& rows, const exchange::TaskResult& existing,
                         const Strings& key) const {
  if (open_format(format).empty() || !existing.rows)
    return write(transaction, atomic_write, rows, Keep::Nothing, &existing.cursor);
  const auto folder = std::make_shared<ScratchFolder>();
  const QueryPtr wanted =
      sql::select({sql::star()},
                  sql::table(transaction.store(exchange::with_open_types(transaction, rows)).name));
  exchange::Json request = write_request(transaction, *this, wanted, *folder);
  request["follows"] = existing.cursor;
  if (const auto change = exchange::change_by_key(transaction, existing.rows, wanted, key)) {
    request.update({{"change", folder->file("change.parquet")}, {"key", change->key}});
    exchange::write_parquet(transaction, change->rows, request["change"]);
  }
  atomic_write.add(commit_of(transaction, request, folder));
}

void FileTarget::write(storage::Transaction& transaction, AtomicWrite& atomic_write,
                       const QueryPtr& rows, Keep keep, const std::string* follows) const {
  if (!open_format(format).empty())
    return write_open_table(transaction, atomic_write, *this, rows, keep,
                            follows ? std::optional(*follows) : std::nullopt);
  if (fs::exists(path) && !fs::is_regular_file(path) &&
      (partition_by.empty() || !fs::is_directory(path)))
    throw invalid(path.string() + " is not a file", "Name a file to write.");
  if (!partition_by.empty())
    return (format == FileFormat::Csv ? write_partitions : write_parquet_partitions)(
        transaction, *this, rows, keep, atomic_write.temporary_for(path));
  const QueryPtr earlier = keep == Keep::Everything ? existing_rows(transaction) : nullptr;
  write_file(transaction, *this,
             !earlier ? rows
                      : lossless_union(transaction, earlier,
                                       format == FileFormat::Csv
                                           ? for_csv(transaction, rows, is_spreadsheet_safe)
                                           : rows),
             atomic_write.temporary_for(path));
}

}  // namespace ingot::contract
