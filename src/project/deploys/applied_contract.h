#pragma once

#include "contract/model/contract.h"
#include "project/step.h"

namespace ingot::project {

/// A contract that was applied earlier, as the catalog shows it.
struct AppliedContract {
  const catalog::Catalog& catalog;
  /// Its schema and its table.
  Strings name;
  catalog::ObjectPtr checked;
  /// The contract's table and its table of observations. Either may be null.
  catalog::ObjectPtr table;
  catalog::ObjectPtr kept;

  /// The folder of the project that applied the contract.
  std::string folder() const { return checked->definition.folder; }
  int64_t kept_rows() const { return kept ? catalog.state(kept->id).rows() : 0; }
  bool has_columns(const std::vector<contract::ModelField>& fields) const;
  bool has_most_of(const std::vector<contract::ModelField>& fields) const;

  /// Looks a name up in the contract's database.
  catalog::ObjectPtr find(const Strings& object, Kind kind) const;
  Strings source_name() const;
  catalog::ObjectPtr source() const;
  /// Whether `bronze` is one of the contract's own Bronze tables.
  bool loads(const Strings& bronze) const;
  bool loads_source() const { return loads(source_name()); }
  bool has_qualified_bronze() const;
  /// Whether the step's contract reads the same table, or the same files.
  bool has_source_of(const Step& step) const;
};

std::vector<AppliedContract> applied_contracts(const catalog::Catalog& catalog,
                                               const std::string& database);

}  // namespace ingot::project
