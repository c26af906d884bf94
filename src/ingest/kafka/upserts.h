#pragma once

#include "ingest/kafka/events.h"
#include "storage/writer.h"

namespace ingot::ingest {

/// Makes the table have the last row of each key among the events, and no row of a key whose last
/// event is a delete. `rows_of_events` has each event's row, or duck::kNoRow. Returns how many
/// unchanged values had no earlier row to come from, and are NULL.
int64_t upsert(Transaction& transaction, const catalog::Object& table, const Events& events,
               const duck::Indexes& rows_of_events, const storage::BatchRows& rows);

}  // namespace ingot::ingest
