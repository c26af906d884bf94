#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "catalog/progress.h"
#include "duck/vectors/table.h"
#include "engine/local_connection.h"

/// Finding and reading a few rows of a large table without scanning it.
///
/// Rows are appended and deleted, and never updated. So whatever is known of a table's first rows
/// stays true, whoever writes it, and is brought up to date by reading the rows after them. Which
/// of those rows a transaction sees is always left to DuckDB.
namespace ingot::storage {

class IndexCache;

/// One transaction's use of one physical table.
struct TableAccess {
  engine::LocalConnection& connection;
  IndexCache& cache;
  /// Tells this transaction from others.
  int64_t transaction;
  /// The object that the physical table belongs to.
  catalog::ObjectId owner;
  Strings name;
  /// Whether rows have an identity and a version, as those of stages do not.
  bool is_versioned;
  size_t memory_limit;

  duck::Table table{connection.raw(), name};
  duck::Generation generation = table.generation();
  duck::Address end = table.committed_end();
};

/// Tracks how many of a table's first rows a cache entry still has the right addresses for. A
/// checkpoint may drop deleted rows, and so move the later ones. If a row is where it was, so are
/// all before it.
class Coverage {
 public:
  /// How many of the `known` first rows are at their addresses.
  size_t still_valid(const TableAccess& access, size_t known);
  /// Notes that all rows up to the snapshot's end are now known.
  void extend(const TableAccess& access);
  bool is_gone() const { return generation_.is_gone(); }

 private:
  /// The last row of a row group.
  struct Mark {
    duck::Address address;
    int64_t identity;
    int64_t version;

    bool operator==(const Mark&) const = default;
  };

  static std::vector<Mark> marks_at(const TableAccess& access, const duck::Addresses& addresses);

  duck::Generation generation_;
  std::vector<Mark> marks_;
};

/// An index or a copied column of one table, which may be evicted at any time.
class CacheEntry {
 public:
  enum class Kind { Index, Column, Stamps };

  struct Description {
    Kind kind = Kind::Index;
    catalog::ObjectId owner = 0;
    std::string table;
    Strings columns;
    size_t rows = 0;
    size_t bytes = 0;
  };

  virtual ~CacheEntry() = default;

 protected:
  /// Whether the entry is worth building: an earlier transaction has asked for it too, or this one
  /// has often, as a recursion does. For a single use, a scan is cheaper.
  bool is_wanted_again(const TableAccess& access);

  /// Guards `coverage_`, and the members of subclasses.
  std::mutex mutex_;
  Coverage coverage_;

 private:
  friend class IndexCache;

  int64_t first_transaction_ = 0;
  int64_t times_wanted_ = 0;
  /// The cache's mutex guards the rest. Uses are numbered in order.
  Description description_;
  int64_t last_use_ = 0;
  int64_t last_transaction_ = 0;
  /// The last use by a transaction before the latest.
  int64_t earlier_use_ = 0;
  bool is_listed_ = true;
};

/// A warehouse's indexes and copied columns, within their share of the memory limit. Thread-safe.
class IndexCache {
 public:
  /// Finds or makes an entry. `expression` tells apart those over the same columns.
  template <typename Entry>
  std::shared_ptr<Entry> entry(const TableAccess& access, const Strings& columns,
                               std::string_view expression = {}) {
    return std::static_pointer_cast<Entry>(
        find_or_add(access, Entry::kKind, columns, expression,
                    []() -> std::shared_ptr<CacheEntry> { return std::make_shared<Entry>(); }));
  }

  /// Lets the entry have this size, if there is room once the entries that have been idle since its
  /// last use are dropped. Entries that are all in use thus never push each other out in turn.
  bool try_resize(const TableAccess& access, CacheEntry& entry, size_t rows, size_t bytes);
  void clear();
  /// The entries that take memory.
  std::vector<CacheEntry::Description> contents();

 private:
  using Entries = std::unordered_map<std::string, std::shared_ptr<CacheEntry>>;

  std::shared_ptr<CacheEntry> find_or_add(const TableAccess& access, CacheEntry::Kind kind,
                                          const Strings& columns, std::string_view expression,
                                          std::shared_ptr<CacheEntry> (*make)());
  Entries::iterator drop(Entries::iterator entry);
  void drop_those_of_gone_tables();

  std::mutex mutex_;
  Entries entries_;
  std::map<CacheEntry::Kind, size_t> bytes_;
  int64_t uses_ = 0;
  int64_t next_sweep_ = 0;
};

}  // namespace ingot::storage
