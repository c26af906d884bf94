-- Gold: what the dashboards read. A definition may mix joins, aggregates and windows.
CREATE SCHEMA gold;

CREATE DYNAMIC TABLE gold.district_days TARGET_LAG = '5 minutes' AS
SELECT day, district, COUNT(*) AS trips, ROUND(AVG(seconds) / 60, 1) AS mean_minutes
FROM silver.rides
GROUP BY ALL;

CREATE DYNAMIC TABLE gold.busiest_stations TARGET_LAG = '5 minutes' AS
SELECT district, station, COUNT(*) AS trips
FROM silver.rides
GROUP BY district, station
QUALIFY ROW_NUMBER() OVER (PARTITION BY district ORDER BY trips DESC, station) = 1;
