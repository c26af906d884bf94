#pragma once

#include "contract/materialize/observing.h"
#include "query/dependencies.h"
#include "query/prepare.h"
#include "sql/statements/statement.h"

/// A contract in a project: a few dynamic tables, which refresh like any others.
namespace ingot::contract {

/// The definition of a pipe into a Bronze table, for a source or a link that is files, or for a
/// live source.
struct PipeSpec {
  Strings table;
  std::string path;
  sql::FileOptions options;
  Offset offset = kNoOffset;
  /// Set in place of the path and the options.
  std::optional<sql::LiveSource> live;
};

/// The pipes that the contract needs. Relative paths start from `folder`.
std::vector<PipeSpec> pipe_specs_of(const Contract& contract, const std::string& folder);

/// The objects that the steps and rules name, other than the source and the links.
std::vector<query::Reference> tables_in_sql_of(const Contract& contract);
/// All the objects that the contract reads.
std::vector<query::Reference> references_of(const Contract& contract);

/// The schema-qualified names of the tables that the contract defines.
std::vector<Strings> tables_of(const Contract& contract);
/// Whether a copy of the table is kept outside the warehouse.
bool is_published(const Contract& contract);
/// The table that has every source row with its RowStatus.
Strings checked_table_of(const Contract& contract);
/// Whether the contract needs a table of observations. An append from files does not, as its Bronze
/// table holds them all.
bool keeps_observations(const Contract& contract);
/// The name of the table of observations, whether or not it exists. Its rows cannot be recomputed.
Strings kept_table_of(const Contract& contract);

/// The table of surrogate keys that keep the first release's hash. It exists only if there are any.
Strings stored_keys_table_of(const Contract& contract);
/// The table that holds the rows of the contract's source, or of one of its links.
Strings table_behind(const Contract& contract, const Value& source);

/// The contract's notices, plus one about the keys that only `--contract` uses.
Strings project_notices(const Contract& contract);

/// The circumstances in which a contract's tables are defined.
struct Deploy {
  /// The folder that relative paths start from.
  std::string folder;
  Revisions revisions;
  /// Whether an earlier release applied this same contract. Its observations are then kept as they
  /// are, if possible.
  bool is_upgrade = false;
  /// Whether the user named the contract in --rebuild.
  bool starts_again = false;
};

/// Calls `define` for each table in dependency order. `define` must create the table, as the next
/// one is bound against it.
void define_tables(const Contract& contract, query::Transaction& transaction, const Deploy& deploy,
                   const std::function<void(sql::Create)>& define);

}  // namespace ingot::contract
