#pragma once

#include "refresh/inspect/impact.h"

/// A standby holds a dynamic table's rows and stages under another definition: a new one that is
/// built aside, or an old one that may be put back. A refresh finds it as a donor
/// (compile/reuse.h).
namespace ingot::refresh {

/// Keeps what the table had before this transaction, for as long as its retention. It shares the
/// table's rows, so it must be made before they are written.
void retire(Transaction& transaction, const Impact& impact);

/// Builds standbys for the tables that need a rebuild, and for the changed tables that those read,
/// and then catches them up. Nothing is locked that another refresh or statement needs. The impacts
/// come from a transaction that has been rolled back. Returns the tables that it has left out.
std::vector<catalog::ObjectPtr> build_aside(storage::Connection& connection,
                                            const std::vector<Impact>& impacts);

}  // namespace ingot::refresh
