-- Mirrors the tables of `pgbench --initialize`, and keeps a Gold total that must always balance:
--
--   BANK_URL=postgresql://user@host/database ingot serve examples/bank

CREATE CONNECTION bank TYPE = POSTGRES URL_ENV = 'BANK_URL';

CREATE PIPE bank_in AS REPLICATE INTO bronze FROM CONNECTION bank
  TABLES = (pgbench_accounts AS accounts, pgbench_tellers AS tellers, pgbench_branches AS branches);

CREATE SCHEMA silver;
CREATE SCHEMA gold;

CREATE DYNAMIC TABLE silver.balances TARGET_LAG = DOWNSTREAM AS
SELECT 'account' AS holder, aid AS id, bid AS branch, abalance AS balance FROM bronze.accounts WHERE abalance <> 0
UNION ALL
SELECT 'teller', tid, bid, tbalance FROM bronze.tellers
UNION ALL
SELECT 'branch', bid, bid, bbalance FROM bronze.branches;

-- Each of pgbench's transactions adds one amount to an account, a teller and a branch.
CREATE DYNAMIC TABLE gold.totals TARGET_LAG = '100 milliseconds' AS
SELECT SUM(IFF(holder = 'account', balance, 0)) AS accounts,
       SUM(IFF(holder = 'teller', balance, 0)) AS tellers,
       SUM(IFF(holder = 'branch', balance, 0)) AS branches
FROM silver.balances;
