#pragma once

#include "server/postgres/answer.h"
#include "server/postgres/wire.h"

namespace ingot::server::postgres {

/// The rows of a SUBSCRIBE. `next_row` waits for changes, and sends what is buffered before it
/// does.
Answer answer_of(const std::shared_ptr<session::Subscription>& subscription, Wire& wire);

}  // namespace ingot::server::postgres
