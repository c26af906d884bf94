#include "project/starter.h"

#include <filesystem>

#include "base/error.h"
#include "base/ranges.h"
#include "files/bytes.h"

namespace ingot::project {
namespace {

struct StarterFile {
  const char* name;
  const char* text;
};

constexpr StarterFile kStarterFiles[] = {
    {"bronze.sql",
     R"(-- Bronze: each file in landing/orders/ is loaded once. The table takes the files' columns.
CREATE PIPE orders_pipe AS COPY INTO bronze.orders FROM 'landing/orders/';
)"},
    {"silver.sql", R"(-- Silver: the latest state of each order.
CREATE SCHEMA silver;

CREATE DYNAMIC TABLE silver.orders TARGET_LAG = DOWNSTREAM AS
SELECT order_id, INITCAP(TRIM(customer)) AS customer, status, amount::NUMBER(12, 2) AS amount
FROM bronze.orders
QUALIFY ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY updated_at DESC) = 1;
)"},
    {"gold.sql", R"(-- Gold: what the dashboard reads.
CREATE SCHEMA gold;

CREATE DYNAMIC TABLE gold.revenue TARGET_LAG = '5 seconds' AS
SELECT customer, COUNT(*) AS orders, SUM(amount) AS revenue
FROM silver.orders
WHERE status <> 'cancelled'
GROUP BY customer;
)"},
    {"landing/orders/first.csv", R"(order_id,customer,status,amount,updated_at
1,north shop,paid,25.00,2026-01-05 09:00:00
2,harbour cafe,paid,40.50,2026-01-05 10:30:00
3,North Shop,paid,12.25,2026-01-06 08:15:00
2,harbour cafe,cancelled,40.50,2026-01-06 11:00:00
4,harbour cafe,paid,8.00,2026-01-06 12:45:00
)"},
    {"tests/cancelled_orders.sql", R"(-- An order that is cancelled later does not count.
INSERT INTO bronze.orders (order_id, customer, status, amount, updated_at) VALUES
  (1, 'mill', 'paid', 10, '2026-01-01 09:00'),
  (2, 'mill', 'paid', 5, '2026-01-01 10:00'),
  (2, 'mill', 'cancelled', 5, '2026-01-01 11:00');

EXPECT SELECT customer, orders, revenue FROM gold.revenue ROWS ('Mill', 1, 10);

EXPECT SELECT order_id FROM silver.orders GROUP BY order_id HAVING COUNT(*) > 1 EMPTY;
)"},
    {"ingot.yaml",
     R"(# A CDC contract's table has no op, ts_ms or source.lsn unless its model declares them.
keep_cdc_fields: false
)"},
    {".gitignore", "*.ingot\n*.ingot.*\n"},
};

}  // namespace

Strings write_starter(const std::string& folder) {
  namespace fs = std::filesystem;
  Strings written;
  for (const auto& [name, text] : kStarterFiles) {
    if (name[0] != '.' && fs::exists(fs::path(folder) / name))
      throw invalid((fs::path(folder) / name).string() + " already exists",
                    "Name a new or an empty folder.");
  }
  for (const auto& [name, text] : kStarterFiles) {
    if (!fs::exists(fs::path(folder) / name))
      files::write_whole(written.emplace_back(fs::path(folder) / name), text);
  }
  return written;
}

}  // namespace ingot::project
