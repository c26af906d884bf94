#pragma once

#include <variant>

#include "base/shared_map.h"
#include "catalog/progress.h"
#include "catalog/storage.h"

namespace ingot::catalog {

inline constexpr ObjectId kDefaultDatabase = 1;
inline constexpr ObjectId kDefaultSchema = 2;
inline constexpr const char* kPublic = "public";

/// The edit that removes an object from the catalog for good.
struct Erased {};

/// One change to the catalog. The journal stores these.
struct Edit {
  ObjectId id;
  std::variant<Object, TableState, Horizon, Progress, Storage, Erased> value;
};

/// A warehouse's metadata at one moment: its objects, and their versions and progress. Copies are
/// cheap, because they share the objects.
class Catalog {
 public:
  void apply(const Edit& edit);

  /// Changes whenever an object is created, altered or dropped, or a clone gets rows of its own, so
  /// caches can be keyed by it.
  int64_t epoch() const { return epoch_; }
  /// Like `epoch`, but ignores edits of tables and dynamic tables.
  int64_t non_table_epoch() const { return non_table_epoch_; }
  const std::map<ObjectId, ObjectPtr>& objects() const { return objects_; }
  /// Null if the object has been purged.
  ObjectPtr find(ObjectId id) const;
  const Object& get(ObjectId id) const { return *objects_.at(id); }
  TableState state(ObjectId id) const;
  Horizon horizon(ObjectId id) const;
  Progress progress(ObjectId id) const;
  /// Whether a project has made the table again, and has yet to load all its rows.
  bool awaits_reload(ObjectId id) const;
  /// Throws if the table has a column without values until its next refresh.
  void require_filled(ObjectId id) const;
  /// The reference is valid until the table's Storage is next edited.
  const Storage& storage(ObjectId id) const;
  /// The clones that read the table's physical tables, as they have none of their own.
  std::vector<ObjectId> sharers_of(ObjectId table) const;
  /// The earliest table whose history this one continues; the table itself if there is none.
  ObjectId root_of(ObjectId table) const;
  /// The pipe that replicates into the table, which nothing else may then write; null if none does.
  ObjectPtr replicating_pipe(ObjectId table) const;
  /// The id of the table's latest entry in the refresh history; zero if it has none.
  int64_t last_logged(ObjectId table) const { return last_logged_.value_or(table); }
  void note_logged(ObjectId table, int64_t refresh_id);
  /// Whether the table's latest history entry is a scheduled refresh that found no data. Such an
  /// entry also stands for the like ones after it, which are not logged.
  bool is_at_rest(ObjectId table) const;

  /// Whether the object exists, and neither it nor its schema or database has been dropped.
  bool is_live(ObjectId id) const;
  /// The live objects of one kind, in order of creation, without temporary ones.
  std::vector<ObjectPtr> live(Kind kind) const;
  /// The live tables, then dynamic tables, then views.
  std::vector<ObjectPtr> relations_in(ObjectId database) const;
  /// Finds a live child by name; null if there is none. Tables, views and streams share one
  /// namespace, and every other kind has its own; `like` selects the namespace.
  ObjectPtr child(ObjectId parent, std::string_view name, Kind like = Kind::Table,
                  SessionKey session = 0) const;

  /// The schema or database that would contain `name`, resolved from `current_schema`. Null if it
  /// does not exist.
  ObjectPtr find_parent(const sql::Name& name, Kind kind, ObjectId current_schema) const;
  ObjectPtr find(const sql::Name& name, Kind like, const SearchPath& path) const;
  /// The routine and the others of its name, in order of creation.
  std::vector<ObjectPtr> overloads_of(const Object& routine) const;
  /// Throwing forms of `find_parent` and `find`; the error suggests the nearest name. For
  /// Kind::Table, `get` accepts any relation.
  ObjectId parent_for(const sql::Name& name, Kind kind, ObjectId current_schema) const;
  ObjectPtr get(const sql::Name& name, Kind kind, const SearchPath& path) const;

  /// The qualified name for messages, which omits the default database and its public schema.
  std::string display_name(ObjectId id) const;
  /// The object under whose name this one is reported: for a contract's hidden table, the
  /// contract's.
  ObjectId reported_as(ObjectId id) const;
  const Object& schema_of(ObjectId id) const { return get(get(id).parent); }
  const Object& database_of(ObjectId id) const { return get(schema_of(id).parent); }

 private:
  void forget_name(ObjectId id);
  ObjectPtr find_overload(const sql::Name& name, Kind kind, const SearchPath& path) const;

  int64_t epoch_ = 0;
  int64_t non_table_epoch_ = 0;
  std::map<ObjectId, ObjectPtr> objects_;
  /// The objects that are not dropped, by their parent and their name in lower case.
  SharedMap<std::pair<ObjectId, std::string>, std::set<ObjectId>> by_name_;
  SharedMap<ObjectId, TableState> states_;
  SharedMap<ObjectId, Horizon> horizons_;
  SharedMap<ObjectId, std::shared_ptr<const Progress>> progress_;
  SharedMap<ObjectId, std::shared_ptr<const Storage>> storage_;
  SharedMap<ObjectId, int64_t> last_logged_;
};

/// Whether this is a system schema, which users cannot change.
bool is_reserved_schema(std::string_view name);

}  // namespace ingot::catalog
