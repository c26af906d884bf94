#pragma once

#include <variant>

#include "base/type.h"
#include "sql/tree.h"

/// The statements that Ingot sends to an engine.
namespace ingot::sql::command {

/// How to store 128-bit numbers. DuckDB reads them many times more slowly when they are compressed.
enum class WideNumbers { Compressed, Plain };

struct CreateTable {
  Strings name;
  Fields columns;
  WideNumbers wide_numbers = WideNumbers::Compressed;
};

struct CreateScratch {
  std::string name;
  QueryPtr query;
};

struct CreateView {
  Strings name;
  QueryPtr query;
};

enum class ObjectKind { Schema, Table, View, Sequence };

/// Creates a schema or a sequence, unless it exists.
struct Create {
  ObjectKind kind;
  Strings name;
  /// A sequence's options, such as START, each with its number if it takes one.
  std::vector<std::pair<std::string, std::optional<int64_t>>> options;
};

struct Drop {
  ObjectKind kind;
  Strings name;
};

struct AddColumn {
  Strings table;
  Field column;
  ExprPtr initial;
};

struct RetypeColumn {
  Strings table;
  Field column;
};

struct Insert {
  Strings table;
  Strings columns;
  QueryPtr query;
};

struct Delete {
  Strings table;
  ExprPtr where;
};

/// A REFRESH USING body, which Ingot itself parses. The CTE `arrivals` has the rows inserted into
/// `table`. A row of `changes`, aliased _change, deletes the rows that it matches by `on`. If it
/// matches none, it is inserted unless `deletes` is true.
struct MergeIntoSelf {
  std::string arrivals;
  Strings table;
  QueryPtr changes;
  ExprPtr on;
  ExprPtr deletes;
  Strings columns;
};

struct CopyTo {
  QueryPtr query;
  std::string path;
  /// Each option's name and its values.
  std::vector<std::pair<std::string, Exprs>> options;
};

struct Attach {
  std::string path;
  std::string name;
};

struct Set {
  std::string name;
  std::string value;
};

struct Describe {
  QueryPtr query;
};

struct Explain {
  QueryPtr query;
  bool analyze = false;
};

}  // namespace ingot::sql::command

namespace ingot::sql {

using Command =
    std::variant<QueryPtr, command::CreateTable, command::CreateScratch, command::CreateView,
                 command::Create, command::Drop, command::AddColumn, command::Insert,
                 command::Delete, command::CopyTo, command::Attach, command::Set, command::Describe,
                 command::RetypeColumn, command::Explain, command::MergeIntoSelf>;

}  // namespace ingot::sql
