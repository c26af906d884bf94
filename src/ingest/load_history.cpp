#include "ingest/load_history.h"

#include <array>
#include <utility>

#include "base/ranges.h"
#include "sql/build.h"

namespace ingot::ingest {
namespace {

/// Part of the file format, in the order of LoadState.
constexpr std::array kStateNames{"LOADED",  "PARTIALLY_LOADED", "LOAD_FAILED", "DUPLICATE",
                                 "CHANGED", "RETRACTED",        "TOUCHED",     "PURGED",
                                 "GONE",    "TRUNCATED",        "OVERWRITTEN", "RENAMED"};

Load load_in(const duck::Row& row) {
  const auto text = [&](size_t column) { return row[column].value_or(""); };
  return {.file = text(0),
          .state =
              static_cast<LoadState>(std::ranges::find(kStateNames, text(1)) - kStateNames.begin()),
          .rows_loaded = duck::as_integer(row[2]),
          .error = text(3),
          .stamp = text(4),
          .hash = text(5),
          .attempt = text(6),
          .pipe = text(7),
          .id = duck::as_integer(row[8]),
          .time = text(9)};
}

}  // namespace

std::string to_string(LoadState state) { return kStateNames.at(static_cast<size_t>(state)); }

struct LoadHistory::Cache {
  std::mutex mutex;
  /// The warehouse's count of erasures. An ERASE blanks messages in the stored entries, so it
  /// empties the cache.
  int64_t erasures = 0;
  std::map<ObjectId, LoadHistory> histories;
};

LoadHistory::LoadHistory(Transaction& transaction, ObjectId table) {
  auto& cache = transaction.warehouse().shared<Cache>();
  const int64_t erasures = transaction.warehouse().erasures;
  const catalog::Catalog& catalog = transaction.catalog();
  {
    const std::scoped_lock lock(cache.mutex);
    if (std::exchange(cache.erasures, erasures) != erasures) cache.histories.clear();
    if (cache.histories.contains(table)) *this = cache.histories.at(table);
  }
  if (!catch_up(transaction, table)) {
    *this = LoadHistory();
    catch_up(transaction, table);
  }
  // A writer may have read its own entries, which may yet be rolled back.
  if (transaction.is_writer()) return;
  const std::scoped_lock lock(cache.mutex);
  std::erase_if(cache.histories, [&](const auto& entry) { return !catalog.is_live(entry.first); });
  if (cache.erasures == erasures) cache.histories.insert_or_assign(table, *this);
}

bool LoadHistory::catch_up(Transaction& transaction, ObjectId table) {
  sql::Query query = *sql::select(
      mapped(
          split("file state rows_loaded error stamp content_hash attempt pipe_name load_id", ' '),
          [](const std::string& column) { return sql::name(column); }),
      sql::table({catalog::kInternalSchema, "loads"}),
      sql::all_of({sql::equal(sql::name("table_id"), sql::integer(table)),
                   sql::infix(sql::name("load_id"), ">=", sql::integer(last_id_))}));
  query.items.push_back(sql::cast(sql::name("load_time"), Type("VARCHAR")));
  query.order = {{sql::name("load_id")}};
  const Loads loads = mapped(transaction.run(sql::share(query)).all_rows(), load_in);
  const int64_t known = last_id_;
  if (known > 0 && (loads.empty() || loads[0].id != known)) return false;
  for (const auto& load : loads) {
    if (load.id > known) note(load);
  }
  return true;
}

const LoadHistory::File* LoadHistory::find(const std::string& name) const {
  return files_.find(name);
}

std::string LoadHistory::loaded_as(const std::string& hash) const {
  return contents_.value_or(hash);
}

void LoadHistory::for_each_file(
    const std::function<void(const std::string&, const File&)>& visit) const {
  files_.visit_from("", [&](const std::string& name, const File& file) {
    visit(name, file);
    return true;
  });
}

bool LoadHistory::is_late(const Load& load) const {
  bool is_late = false;
  files_.visit_from(load.file, [&](const std::string& name, const File& file) {
    is_late = name != load.file && file.last.id < load.id;
    return !is_late;
  });
  return is_late;
}

const LoadHistory::File& LoadHistory::named(const std::string& name) const {
  if (const File* file = find(name)) return *file;
  Strings found;
  for_each_file([&](const std::string& whole, const File& /*file*/) {
    if (whole.ends_with("/" + name)) found.push_back(whole);
  });
  if (found.size() == 1) return *find(found[0]);
  if (found.empty())
    throw invalid("the load history has no file " + name, "sys.load_history lists the files.");
  throw invalid(fmt::format("{} may mean {} or {}", name, found[0], found[1]),
                "Write the whole name.");
}

bool LoadHistory::has_lost_rows(const File& file) const {
  const File* original = find(file.renamed_from);
  return original && original->last.state != LoadState::Retracted &&
         !contents_.find(file.last.hash);
}

bool LoadHistory::has_files_in(const std::string& folder) const {
  bool has_files = false;
  files_.visit_from(folder, [&](const std::string& name, const File& /*file*/) {
    has_files = name.starts_with(folder);
    return false;
  });
  return has_files;
}

Loads LoadHistory::stuck() const {
  Loads loads;
  ever_stuck_.visit_from("", [&](const std::string& name, bool /*is_listed*/) {
    const File* file = find(name);
    if (file && file->last.is_stuck() && !file->last.pipe.empty()) loads.push_back(file->last);
    return true;
  });
  return loads;
}

void LoadHistory::forget_rows(File& file) {
  for (const auto& hash : std::exchange(file.hashes, {})) {
    if (loaded_as(hash) == file.last.file) contents_.erase(hash);
  }
}

void LoadHistory::note(const Load& load) {
  last_id_ = load.id;
  if (load.state == LoadState::Truncated || load.state == LoadState::Overwritten) {
    // As in Snowflake, a pipe does not load its files again after a TRUNCATE.
    Strings forgotten;
    for_each_file([&](const std::string& name, const File& file) {
      if (file.last.pipe.empty()) forgotten.push_back(name);
    });
    for (const auto& name : forgotten) {
      forget_rows(files_[name]);
      files_.erase(name);
    }
    return;
  }
  File& file = files_[load.file];
  if (load.state == LoadState::Touched) {
    // A file that had changed may have got its loaded content back.
    if (contains(file.hashes, load.hash))
      std::tie(file.last.state, file.last.error) = std::pair(LoadState::Loaded, "");
    std::tie(file.last.stamp, file.last.hash, file.last.attempt) =
        std::tie(load.stamp, load.hash, load.attempt);
    return;
  }
  file.renamed_from = load.state == LoadState::Renamed ? loaded_as(load.hash) : "";
  if (load.state == LoadState::Renamed) return;
  if (load.state == LoadState::Retracted) forget_rows(file);
  file.last = load;
  if (load.is_stuck()) ever_stuck_[load.file] = true;
  if (!load.has_rows() || load.rows_loaded == 0) return;
  if (!load.time.empty()) latest_load_time_ = load.time;
  file.hashes.push_back(load.hash);
  if (!contents_.find(load.hash)) contents_[load.hash] = load.file;
}

int64_t LoadHistory::add(Load load) {
  load.id = last_id_ + 1;
  note(load);
  unsaved_.push_back(std::move(load));
  return last_id_;
}

void LoadHistory::save(Transaction& transaction, ObjectId table) {
  if (unsaved_.empty()) return;
  transaction.savepoints().forbid_undo(table, "changed a table's load history");
  using sql::integer;
  using sql::string;
  using sql::text_or_null;
  const catalog::Catalog& catalog = transaction.catalog();
  const bool exists = catalog.get(table).has_rows();
  const auto rows = mapped(std::exchange(unsaved_, {}), [&](const Load& load) {
    return sql::Exprs{integer(table),
                      integer(load.id),
                      exists ? string(catalog.schema_of(table).name) : sql::null(),
                      exists ? string(catalog.get(table).name) : sql::null(),
                      text_or_null(load.pipe),
                      string(load.file),
                      string(to_string(load.state)),
                      integer(load.rows_loaded),
                      integer(load.rows_rejected),
                      text_or_null(load.error),
                      text_or_null(load.note),
                      string(format_time(transaction.time())),
                      integer(load.size),
                      string(load.stamp),
                      text_or_null(load.hash),
                      string(load.attempt)};
  });
  transaction.run(sql::command::Insert{
      {catalog::kInternalSchema, "loads"}, {}, sql::select({sql::star()}, sql::values(rows))});
}

}  // namespace ingot::ingest
