#pragma once

#include "project/step.h"

namespace ingot::project {

enum class Change { Unchanged, Created, Altered, Rebuilt };

enum class RowPolicy {
  /// Rows that cannot be recomputed must be kept.
  KeepRows,
  /// The user has named the object in --rebuild.
  Discard,
};

/// Creates or alters the step's object to match its definition, in the session's transaction. Does
/// not refresh dynamic tables.
Change define(session::Session& session, const Step& step, RowPolicy policy);

/// Binds an unchanged definition again, so that it follows its sources' columns. Returns whether
/// its columns changed.
bool follow_columns(session::Session& session, const Step& step);

/// The object that the step defines, writes or alters; null if there is none.
catalog::ObjectPtr subject_of(const Step& step, const catalog::Catalog& catalog);

/// The existing objects that the step defines: for a contract, all its tables.
std::vector<catalog::ObjectPtr> objects_of(const Step& step, const catalog::Catalog& catalog);

/// Whether the object is a dynamic table with a REFRESH USING body.
bool is_custom(const catalog::Object& object);

/// Whether the object may have rows that no query can recompute.
bool has_own_rows(const catalog::Object& object);

/// Drops the object as DROP does, so it can be undropped.
void drop(storage::Transaction& transaction, catalog::Object object);

}  // namespace ingot::project
