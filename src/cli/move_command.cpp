#include <iostream>

#include "cli/commands.h"
#include "cli/messages.h"
#include "engine/backends.h"
#include "sql/build.h"
#include "sql/print.h"
#include "storage/file/checkpoint.h"
#include "storage/plain_views.h"
#include "storage/tables.h"
#include "storage/versions.h"

// Moving a warehouse between engines. A Spark warehouse may keep any of its rows in its file, so it
// works after every step, and an interrupted move goes on when it is run again.

namespace ingot::cli {
namespace {

using engine::EngineKind;
using engine::Placement;

/// The open warehouse, on the engine that it has now.
class Mover {
 public:
  explicit Mover(const storage::WarehouseOptions& options)
      : instance_(options), session_(instance_, {}) {}

  bool is_embedded() const { return instance_.warehouse.capabilities().keeps_rows_in_file; }

  void change_engine(EngineKind engine, const std::map<std::string, std::string>& spark_settings) {
    storage::Transaction transaction(session_.connection());
    transaction.lock(storage::kNames);
    transaction.note_side_effect();
    const catalog::Catalog none;
    const catalog::Catalog& all = transaction.catalog();
    const bool to_spark = engine == EngineKind::Spark;
    storage::update_plain_views(session_.connection(), to_spark ? all : none,
                                to_spark ? none : all);
    engine::change_engine(session_.connection().local().raw(), engine, spark_settings);
    transaction.commit();
  }

  /// Throws, naming the table, unless the engine can store every table and refresh it.
  void require_supported() {
    const storage::CatalogPtr catalog = instance_.warehouse.catalog();
    for (const auto& policy : catalog->live(catalog::Kind::RowAccessPolicy))
      throw unsupported("Spark does not run row access policies, such as " + policy->name,
                        "Drop them first.");
    if (!catalog->live(catalog::Kind::User).empty() && !catalog->live(catalog::Kind::View).empty())
      std::cerr << format_message(
          "Warning", "on Spark, an error in a user's condition may quote a row that a view hides",
          "");
    for (const auto& [id, table] : catalog->objects()) try {
        if (!table->has_rows()) continue;
        storage::Transaction transaction(session_.connection());
        transaction.catalog();
        transaction.engine().require_supported(
            sql::select({sql::star()}, storage::live_source(*catalog, id)));
        if (table->kind == catalog::Kind::DynamicTable && catalog->is_live(id) &&
            table->dynamic().mode != catalog::RefreshMode::Custom)
          instance_.refresher.cache().get(transaction, *table);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Unsupported) continue;
        if (catalog->is_live(id)) throw error.within(catalog->display_name(id)).at(kNoOffset);
        throw unsupported(
            fmt::format("a dropped or replaced {}: {}", catalog->display_name(id), error.message()),
            "Wait until its retention is over; or UNDROP it, set DATA_RETENTION_TIME_IN_DAYS = 0, "
            "and drop it again.");
      }
  }

  void relocate_tables(Placement placement) {
    const storage::CatalogPtr catalog = instance_.warehouse.catalog();
    for (const auto& [id, table] : catalog->objects()) {
      if (table->has_rows()) storage::relocate_table(session_.connection(), id, placement);
    }
  }

  /// Removes the Delta tables that are no longer used. Throws if their folder cannot be reached.
  void vacuum() { storage::try_checkpoint(session_.connection(), std::chrono::seconds(1)); }

 private:
  session::Instance instance_;
  session::Session session_;
};

void move_to_spark(const storage::WarehouseOptions& options) {
  storage::WarehouseOptions plain = options;
  plain.spark_settings.clear();
  bool was_embedded = false;
  if (Mover before(plain); before.is_embedded()) {
    before.change_engine(EngineKind::Spark, options.spark_settings);
    was_embedded = true;
  }
  try {
    Mover mover(options);
    mover.require_supported();
    mover.vacuum();
  } catch (const Error& error) {
    if (was_embedded) Mover(plain).change_engine(EngineKind::Embedded, {});
    throw error.within("nothing has been moved");
  }
  Mover mover(options);
  mover.relocate_tables(Placement::BySize);
  mover.vacuum();
}

void move_to_file(const storage::WarehouseOptions& options) {
  Mover mover(options);
  if (mover.is_embedded()) return;
  mover.relocate_tables(Placement::InFile);
  try {
    mover.vacuum();
  } catch (const Error& error) {
    std::cerr << format_message(
        "Warning", "the Delta tables are no longer needed, but stay: " + error.message(), "");
  }
  mover.change_engine(EngineKind::Embedded, {});
}

}  // namespace

int move_command(const Settings& settings, EngineKind engine) {
  require_warehouse(settings.warehouse.path);
  storage::WarehouseOptions options = settings.warehouse;
  options.engine.reset();
  engine == EngineKind::Spark ? move_to_spark(options) : move_to_file(options);
  std::cerr << format_message("Notice",
                              fmt::format("{} now runs on {}", options.path,
                                          engine == EngineKind::Spark ? "Spark" : "DuckDB"),
                              "");
  return kDone;
}

}  // namespace ingot::cli
