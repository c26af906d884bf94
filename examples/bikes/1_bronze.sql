-- Bronze: a year of a bike-share scheme, as its docks report it. The rows are made up.
CREATE SCHEMA bronze;

CREATE TABLE bronze.stations AS
SELECT range AS station_id,
       ' dock ' || range AS name,
       ['Harbour', 'Old Town', 'University', 'Hills', 'Riverside'][range % 5] AS district
FROM range(200);

CREATE TABLE bronze.rides AS
SELECT range AS ride_id,
       range * range % 1009 % 200 AS station_id,
       DATEADD(second, range * 15, '2025-01-01') AS started_at,
       IFF(range % 97 = 0, 'n/a', (60 + range * 7919 % 3000)::VARCHAR) AS seconds
FROM range(2000000);
