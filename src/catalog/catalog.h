#pragma once

#include <variant>

#include "catalog/objects.h"

namespace ingot::catalog {

inline constexpr ObjectId kDefaultDatabase = 1;
inline constexpr ObjectId kDefaultSchema = 2;
inline constexpr const char* kPublic = "public";

/// The object is gone for good.
struct Erased {};

/// One change to the catalog. The journal stores these.
struct Edit {
  ObjectId id;
  std::variant<Object, TableState, Horizon, Progress, Erased> value;
};

/// Everything that is known about a warehouse at one moment. Copies are cheap.
class Catalog {
 public:
  void apply(const Edit& edit);

  /// Differs whenever any object does.
  int64_t epoch() const { return epoch_; }
  /// Differs whenever any object but a table does.
  int64_t outline() const { return outline_; }
  const std::map<ObjectId, ObjectPtr>& objects() const { return objects_; }
  /// Null if it has been purged.
  ObjectPtr find(ObjectId id) const;
  const Object& get(ObjectId id) const { return *objects_.at(id); }
  TableState state(ObjectId id) const;
  Horizon horizon(ObjectId id) const;
  Progress progress(ObjectId id) const;

  /// Neither it nor anything around it has been dropped.
  bool is_live(ObjectId id) const;
  /// In the order of creation.
  std::vector<ObjectPtr> live(Kind kind) const;
  /// The live tables, then dynamic tables, then views.
  std::vector<ObjectPtr> relations_in(ObjectId database) const;
  /// Tables, views and streams in one parent share their names; other kinds have their own.
  ObjectPtr child(ObjectId parent, std::string_view name, Kind like = Kind::Table) const;

  /// The schema or database that would hold `name`, seen from `current_schema`. Null if none does.
  ObjectPtr find_parent(const sql::Name& name, Kind kind, ObjectId current_schema) const;
  ObjectPtr find(const sql::Name& name, Kind like, ObjectId current_schema) const;
  /// The schema from which to look for `name`: `first`, unless only `second` leads to it.
  ObjectId starting_schema(const sql::Name& name, Kind like, ObjectId first, ObjectId second) const;
  /// These two throw, with the nearest name. `get` takes any relation for Kind::Table.
  ObjectId parent_for(const sql::Name& name, Kind kind, ObjectId current_schema) const;
  ObjectPtr get(const sql::Name& name, Kind kind, ObjectId current_schema) const;

  /// As messages show it: without the default database, and without its public schema.
  std::string display_name(ObjectId id) const;
  const Object& schema_of(ObjectId id) const { return get(get(id).parent); }
  const Object& database_of(ObjectId id) const { return get(schema_of(id).parent); }

 private:
  int64_t epoch_ = 0;
  int64_t outline_ = 0;
  std::map<ObjectId, ObjectPtr> objects_;
  std::map<ObjectId, TableState> states_;
  std::map<ObjectId, Horizon> horizons_;
  std::map<ObjectId, std::shared_ptr<const Progress>> progress_;
};

/// Schemas that belong to Ingot.
bool is_reserved_schema(std::string_view name);

}  // namespace ingot::catalog
