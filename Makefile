BUILD := build
CMAKE_FLAGS ?=
.PHONY: all setup configure test packages test-packages test-spark test-warehouses test-clients test-sanitized fuzz demo lint format bench clean

all: configure
	@cmake --build $(BUILD) --target ingot

setup:
	@scripts/setup build

configure: setup
	@test -f $(BUILD)/build.ninja && test -z "$(CMAKE_FLAGS)" || cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)

test: configure
	@scripts/setup test
	@cmake --build $(BUILD)
	@ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc)

packages: all
	@scripts/setup test
	@scripts/packages

test-packages: packages
	@scripts/test-packages

test-spark: packages
	@scripts/setup spark
	@cmake --build $(BUILD) --target ingot ingot_property
	@scripts/test-spark

test-warehouses: packages
	@scripts/setup warehouses
	@scripts/test-warehouses

test-clients: packages
	@scripts/setup clients
	@scripts/test-clients

test-sanitized: configure
	@scripts/setup sanitize
	@scripts/sanitize memory
	@scripts/sanitize threads

fuzz: configure
	@scripts/setup sanitize
	@scripts/sanitize fuzz $(FUZZ)

demo: all
	@examples/bikes/demo $(BUILD)/ingot

lint: all
	@scripts/setup lint
	@scripts/lint $(BUILD)

format:
	@scripts/setup lint
	@scripts/lint --fix

bench: configure
	@scripts/setup test
	@scripts/setup bench
	@cmake --build $(BUILD) --target ingot ingot_bench
	@bench/run $(BUILD) $(BENCH)

clean:
	rm -rf $(BUILD)
